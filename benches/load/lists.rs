//! The first page of the list, as users meet it: while its rows change.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use crate::bench::Bench;
use crate::conversation::{Source, TURN_STEPS};
use crate::figures::{Race, Rate, report, side_by_side};
use crate::http::{Connection, Request, empty_route, rate, run};
use crate::mix::{Loaded, Mix};
use crate::support::Server;

const READERS: usize = 16;
const PAGE_ROWS: usize = 50;
const EVENTS_PER_SECOND: u32 = 1000;

pub fn busy_and_idle(bench: &Bench) {
    let mut rivals = Loaded::rivals(bench, Source::Events);
    for Loaded { subject, mix } in &mut rivals {
        // A whole turn of each brings these conversations to the top, where only they take each other's places.
        let body: String = (0..PAGE_ROWS * TURN_STEPS).map(|index| mix.next_of(index % PAGE_ROWS)).collect();
        subject.server.call(reqwest::Method::POST, "/v1/events", &body).ok();
    }
    let mut slowest_feeds = vec![f64::MAX; rivals.len()];
    let mut fed: Vec<_> = rivals.iter_mut().zip(&mut slowest_feeds).collect();
    let busy = Race::run(bench.rounds, &mut fed, |(Loaded { subject, mix }, slowest_feed)| {
        let server = &subject.server;
        let empty_route = empty_route(server, READERS);
        let (measured, feed) = run(async { tokio::join!(lists(server, bench), feed(server, mix, bench.span())) });
        **slowest_feed = slowest_feed.min(feed);
        Rate { measured, empty_route }
    });
    report("a 50-row list while 1,000 events a second change its rows", &busy.result());
    let feeds: Vec<_> = slowest_feeds.iter().map(|feed| format!("{feed:.0}/s")).collect();
    report("the events taken meanwhile, in the slowest round", &side_by_side(&feeds));

    let idle = Race::run(bench.rounds, &mut rivals, |rival| {
        let empty_route = empty_route(&rival.subject.server, READERS);
        Rate { measured: run(lists(&rival.subject.server, bench)), empty_route }
    });
    report("the same list, idle", &idle.result());
    rivals.iter().for_each(Loaded::verify);
}

async fn lists(server: &Server, bench: &Bench) -> f64 {
    rate(&[server], READERS, bench.span(), |_| Request::get("/v1/conversations")).await
}

/// Posts to the listed conversations at an even pace, each from its own connection. Returns the rate reached.
async fn feed(server: &Server, mix: &mut Mix, span: Duration) -> f64 {
    let mix = RefCell::new(mix);
    let spacing = Duration::from_secs(1) / EVENTS_PER_SECOND;
    let began = Instant::now();
    let post = async |number: usize| {
        let mut connection = Connection::open(server).await;
        let mut due = spacing * number as u32;
        let mut count = 0;
        while due < span && began.elapsed() < span {
            tokio::time::sleep_until((began + due).into()).await;
            let event = mix.borrow_mut().next_of(number);
            connection.call(&Request::events(event)).await;
            due += spacing * PAGE_ROWS as u32;
            count += 1;
        }
        count
    };
    let counts: Vec<u32> = (0..PAGE_ROWS).map(post).collect::<FuturesUnordered<_>>().collect().await;
    f64::from(counts.iter().sum::<u32>()) / span.as_secs_f64()
}
