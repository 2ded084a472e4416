//! How long a single post can be held up by other people's slow requests.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::json;

use crate::bench::{Bench, Subject};
use crate::conversation::{Conversation, Source};
use crate::figures::{median, millis, report};
use crate::growth::MONTH;
use crate::history::USERS;
use crate::http::{Connection, Request, run};
use crate::mix::{LIVE, Mix};
use crate::support::{BASE_MS, Server, event};

/// Of the conversation that each round deletes.
const DELETED_TURNS: i64 = 10_000;

pub fn longest_wait(bench: &Bench, large: &Subject) {
    let server = &large.server;
    let report_path = format!("/v1/stats?{MONTH}&tz=Asia/Kolkata&group_by=user");
    let slow_reads = ["/v1/conversations?q=the+export+filter+test&limit=500", "/v1/export?project_id=p2", &report_path];
    let mut conversation = Conversation::new(bench.conversations);
    let mut longest_ms = Vec::new();
    for round in 0..bench.rounds as usize {
        let doomed = format!("doomed-{round}");
        fill(server, &doomed);
        let is_over = AtomicBool::new(false);
        let longest = thread::scope(|scope| {
            for path in slow_reads {
                scope.spawn(|| read_until(server, path, &is_over));
            }
            let deleter = scope.spawn(|| {
                server.call(Method::DELETE, &format!("/v1/conversations/{doomed}"), "").ok();
                server.call(Method::DELETE, &format!("/v1/users/u{}", round % USERS), "").ok();
            });
            let began = Instant::now();
            let goes_on = || began.elapsed() < bench.span() || !deleter.is_finished();
            let longest = run(post_while(server, &mut conversation, goes_on));
            is_over.store(true, Ordering::Relaxed);
            longest
        });
        longest_ms.push(millis(longest));
    }
    let worst = longest_ms.iter().copied().fold(0.0, f64::max);
    let result = format!("{:.0} ms ({worst:.0} ms in the worst round)", median(longest_ms));
    report("the longest wait of a single post while others search, export, report and delete", &result);
}

/// A request is stored whole or not at all, so it is one commit however large it is.
pub fn behind_a_large_request(bench: &Bench) {
    let subject = bench.subject();
    let server = &subject.server;
    let mut mix = Mix::start(server, Source::Events);
    let mut conversation = Conversation::new(LIVE);
    for count in [1000, 10_000] {
        let mut longest_ms = Vec::new();
        for _ in 0..bench.rounds {
            let large = mix.request(0, 1, count);
            let longest = thread::scope(|scope| {
                let sender = scope.spawn(|| server.call(Method::POST, large.path, &large.body).ok());
                run(post_while(server, &mut conversation, || !sender.is_finished()))
            });
            longest_ms.push(millis(longest));
        }
        let measure = format!("the longest wait of a single post behind a request of {count} events");
        report(&measure, &format!("{:.0} ms", median(longest_ms)));
    }
}

fn fill(server: &Server, conversation_id: &str) {
    for first in (0..DELETED_TURNS).step_by(500) {
        let turns = (first..first + 500).map(|turn| {
            let fields = json!({
                "turn_id": turn, "project_id": "p3", "started_at": BASE_MS + turn * 10_000,
                "request": format!("Fix export {turn}"), "answer": "The export keeps zero-rated items now.",
            });
            event("lease.ended", conversation_id, turn * 10 + 5, fields)
        });
        server.send(turns.collect());
    }
}

fn read_until(server: &Server, path: &str, is_over: &AtomicBool) {
    while !is_over.load(Ordering::Relaxed) {
        let mut reply = server.request(Method::GET, path).send().unwrap().error_for_status().unwrap();
        reply.copy_to(&mut std::io::sink()).unwrap();
    }
}

/// Posts one event after another, so that no stall can fall between two. Returns the longest wait.
async fn post_while(server: &Server, conversation: &mut Conversation, goes_on: impl Fn() -> bool) -> Duration {
    let mut connection = Connection::open(server).await;
    let mut longest = Duration::ZERO;
    while goes_on() {
        longest = longest.max(connection.call(&Request::events(conversation.event())).await);
    }
    longest
}
