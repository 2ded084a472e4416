//! Rates and latencies of writing, each against a baseline from the same run.

use std::time::Instant;

use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions};

use crate::http::{Connection, ROUNDS, SECONDS, rate, share};
use crate::mix::{Conversation, Mix};
use crate::support::Server;
use crate::{Subject, median, micros, report, run};

pub fn posts() {
    let Subject { server, postgres: _kept } = Subject::start();
    let mut mix = Mix::start(&server, false);
    let (single, result) = share(&server, 64, |connection| mix.request(connection, 64, 1));
    report("single-event posts, as a share of `/healthz`", result, "12%", "30%");
    report("peak memory under that load", format!("{} MiB", server.peak_mib()), "64 MiB", "32 MiB");
    let batched = 100.0
        * median(
            (0..ROUNDS).map(|_| rate(&[&server], 64, SECONDS, |connection| mix.request(connection, 64, 100))).collect(),
        );
    report(
        "events in requests of 100, against single posts",
        format!("{:.1}× ({batched:.0}/s)", batched / single),
        "4×",
        "10×",
    );
    mix.verify(&[&server]);
}

pub fn hooks() {
    let Subject { server, postgres: _kept } = Subject::start();
    let mut mix = Mix::start(&server, true);
    let (_, result) = share(&server, 64, |connection| mix.request(connection, 64, 1));
    report("Claude Code hook posts, as a share of `/healthz`", result, "8%", "25%");
    mix.verify(&[&server]);
}

pub fn latency() {
    const COMMITS: usize = 200;
    let Subject { server, postgres: _kept } = Subject::start();
    let mut mix = Mix::start(&server, false);
    let (bare, events): (Vec<_>, Vec<_>) = run(async {
        let options = SqliteConnectOptions::new().filename(server.path("bare.db")).create_if_missing(true);
        let options = options
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .disable_statement_logging();
        let (mut database, mut connection) = (options.connect().await.unwrap(), Connection::open(&server).await);
        let mut rounds = Vec::new();
        sqlx::raw_sql("CREATE TABLE bare (n)").execute(&mut database).await.unwrap();
        for _ in 0..15 {
            // One call for all of them, so that no hand-over between threads pads the baseline.
            let began = Instant::now();
            sqlx::raw_sql(AssertSqlSafe("INSERT INTO bare VALUES (1);".repeat(COMMITS)))
                .execute(&mut database)
                .await
                .unwrap();
            let (bare, began) = (micros(began.elapsed()), Instant::now());
            for (path, body) in (0..COMMITS).map(|_| mix.request(0, 1, 1)) {
                connection.call(path, &body).await;
            }
            rounds.push((bare / COMMITS as f64, micros(began.elapsed()) / COMMITS as f64));
        }
        rounds.into_iter().unzip()
    });
    let (bare, event) = (median(bare), median(events));
    report(
        "one event's latency, against a bare SQLite commit",
        format!("{:.1}× ({event:.0} µs to {bare:.0} µs)", event / bare),
        "5×",
        "2×",
    );
    mix.verify(&[&server]);
}

pub fn long_turn() {
    let Subject { server, postgres: _kept } = Subject::start();
    let grown = |number, events: usize| {
        let mut conversation = Conversation::new(number, true);
        for _ in 0..events / 500 {
            server
                .call(reqwest::Method::POST, "/v1/events", &(0..500).map(|_| conversation.event()).collect::<String>())
                .ok();
        }
        conversation
    };
    let mut turns = [(grown(0, 50_000), Vec::new()), (grown(1, 500), Vec::new())];
    run(async {
        let mut connection = Connection::open(&server).await;
        for _ in 0..15 {
            for (conversation, samples) in &mut turns {
                let began = Instant::now();
                for _ in 0..20 {
                    connection.call("/v1/events", &conversation.event()).await;
                }
                samples.push(micros(began.elapsed()) / 20.0);
            }
        }
    });
    let [long, short] = turns.map(|(_, samples)| median(samples));
    let result = format!("{:.2}× ({long:.0} µs to {short:.0} µs)", long / short);
    report("cost per event in a turn of 50,000 events, against one of 500", result, "1.5×", "1.1×");
}

pub fn replicas() {
    let Subject { server, postgres: Some(database) } = Subject::start() else { return };
    let second = Server::start(&database.setting());
    let mut mix = Mix::start(&server, false);
    for (name, servers) in [("one replica", &[&server][..]), ("two replicas", &[&server, &second])] {
        let posts = median(
            (0..ROUNDS).map(|_| rate(servers, 64, SECONDS, |connection| mix.request(connection, 64, 1))).collect(),
        );
        let lists = rate(servers, 16, SECONDS, |_| ("/v1/conversations", String::new()));
        report(name, format!("{posts:.0} single posts/s, {lists:.0} lists/s"), "", "");
    }
    mix.verify(&[&server, &second]);
}
