//! Rates and latencies of writing, each against a baseline from the same run.

use std::time::Instant;

use reqwest::Method;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions};

use crate::bench::{self, Bench};
use crate::conversation::{Conversation, Source, TURN_STEPS};
use crate::figures::{Race, Rate, median, micros, report, side_by_side};
use crate::http::{Connection, Request, empty_route, rate, run};
use crate::mix::{Loaded, Mix};
use crate::support::Server;

const CONNECTIONS: usize = 64;

pub fn posts(bench: &Bench) {
    let mut rivals = Loaded::rivals(bench, Source::Events);
    report("single posts", &race(bench, &mut rivals, 1).result());
    let peaks: Vec<_> = rivals.iter().map(|rival| format!("{} MiB", rival.subject.server.peak_mib())).collect();
    report("peak memory under that load", &side_by_side(&peaks));
    rivals.iter().for_each(Loaded::verify);
}

pub fn batches(bench: &Bench) {
    let mut rivals = Loaded::rivals(bench, Source::Events);
    report("events in requests of 100", &race(bench, &mut rivals, 100).result());
    rivals.iter().for_each(Loaded::verify);
}

pub fn hooks(bench: &Bench) {
    let mut rivals = Loaded::rivals(bench, Source::Hooks);
    report("Claude Code hook posts", &race(bench, &mut rivals, 1).result());
    rivals.iter().for_each(Loaded::verify);
}

/// Measures events a second, in requests of `count`.
fn race(bench: &Bench, rivals: &mut [Loaded], count: usize) -> Race {
    Race::run(bench.rounds, rivals, |Loaded { subject, mix }| {
        let empty_route = empty_route(&subject.server, CONNECTIONS);
        let next = |connection| mix.request(connection, CONNECTIONS, count);
        let requests = run(rate(&[&subject.server], CONNECTIONS, bench.span(), next));
        Rate { measured: requests * count as f64, empty_route }
    })
}

pub fn latency(bench: &Bench) {
    const COMMITS: usize = 200;
    let subject = bench.subject();
    let mut mix = Mix::start(&subject.server, Source::Events);
    let options = SqliteConnectOptions::new()
        .filename(subject.server.path("bare.db"))
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .disable_statement_logging();
    let mut bare_us = Vec::new();
    let mut event_us = Vec::new();
    run(async {
        let mut database = options.connect().await.unwrap();
        let mut connection = Connection::open(&subject.server).await;
        sqlx::raw_sql("CREATE TABLE bare (n)").execute(&mut database).await.unwrap();
        for _ in 0..3 * bench.rounds {
            // One call for all of them, so that no hand-over between threads pads the baseline.
            let inserts = AssertSqlSafe("INSERT INTO bare VALUES (1);".repeat(COMMITS));
            let began = Instant::now();
            sqlx::raw_sql(inserts).execute(&mut database).await.unwrap();
            bare_us.push(micros(began.elapsed()) / COMMITS as f64);

            let began = Instant::now();
            for _ in 0..COMMITS {
                connection.call(&mix.request(0, 1, 1)).await;
            }
            event_us.push(micros(began.elapsed()) / COMMITS as f64);
        }
    });
    let bare = median(bare_us);
    let event = median(event_us);
    let result = format!("{:.1}× ({event:.0} µs to {bare:.0} µs)", event / bare);
    report("one event's latency, against a bare SQLite commit", &result);
    mix.verify(&[&subject.server]);
}

pub fn long_turn(bench: &Bench) {
    let subject = bench.subject();
    let mut long_turn = endless_turn(&subject.server, 0, 50_000);
    let mut short_turn = endless_turn(&subject.server, 1, 500);
    let mut long_us = Vec::new();
    let mut short_us = Vec::new();
    run(async {
        let mut connection = Connection::open(&subject.server).await;
        for _ in 0..3 * bench.rounds {
            long_us.push(event_cost_us(&mut connection, &mut long_turn).await);
            short_us.push(event_cost_us(&mut connection, &mut short_turn).await);
        }
    });
    let long = median(long_us);
    let short = median(short_us);
    let result = format!("{:.2}× ({long:.0} µs to {short:.0} µs)", long / short);
    report("an event in a turn of 50,000 events, against one of 500", &result);
}

fn endless_turn(server: &Server, number: usize, events: usize) -> Conversation {
    let mut conversation = Conversation::endless(number);
    while conversation.position < events {
        let body: String = (0..500).map(|_| conversation.event()).collect();
        server.call(Method::POST, "/v1/events", &body).ok();
    }
    conversation
}

/// The mean over each kind of step.
async fn event_cost_us(connection: &mut Connection, conversation: &mut Conversation) -> f64 {
    let began = Instant::now();
    for _ in 0..TURN_STEPS {
        connection.call(&Request::events(conversation.event())).await;
    }
    micros(began.elapsed()) / TURN_STEPS as f64
}

pub fn replicas(bench: &Bench) {
    let subject = bench.subject();
    let Some(database) = &subject.postgres else { return };
    let first = &subject.server;
    let second = bench::launch(&bench.binary, &database.setting());
    let mut mix = Mix::start(first, Source::Events);
    for (name, servers) in [("one replica", &[first][..]), ("two replicas", &[first, &second])] {
        let mut posts = Vec::new();
        for _ in 0..bench.rounds {
            let next = |connection| mix.request(connection, CONNECTIONS, 1);
            posts.push(run(rate(servers, CONNECTIONS, bench.span(), next)));
        }
        let lists = run(rate(servers, 16, bench.span(), |_| Request::get("/v1/conversations")));
        report(name, &format!("{:.0} single posts/s, {lists:.0} idle lists/s", median(posts)));
    }
    mix.verify(&[first, &second]);
}
