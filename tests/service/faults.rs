//! Clients that retry until acknowledged, against servers that are killed, a database that restarts and a model that
//! fails. `FAULT_SEED` and `FAULT_ROUNDS` choose the run; `TEST_POSTGRES_RESTART` is a shell command that restarts
//! the server, without which its connections are cut instead.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::{Database, Model, Server, Stream, event, expect, until, whole_turn};

const CLIENTS: u64 = 6;
/// Leases outlive a restart here, so that the totals have one right answer. Short timeouts make takeovers quick.
const SETTINGS: &str = "[timing]\non_startup = 'keep'\n[turn_summary]\nrequest_timeout_seconds = 2\n\
    [session_summary]\nrequest_timeout_seconds = 2\n";
const CUT_CONNECTIONS: &str = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'";

fn number(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Posts shuffled conversations to any server until told to stop. Returns the events, all acknowledged.
fn client(servers: &[Server], seed: u64, running: &AtomicBool, acknowledged: &AtomicUsize) -> Vec<Value> {
    let (mut rng, mut sent) = (Rng::with_seed(seed), Vec::new());
    while running.load(Relaxed) {
        let id = format!("{seed}-{}", sent.len());
        let mut events: Vec<_> =
            (0..rng.i64(1..4)).flat_map(|turn| whole_turn(&id, &format!("t{turn}"), turn * 20)).collect();
        rng.shuffle(&mut events);
        events.push(event("session.ended", &id, 99, json!({"event_id": "end"})));
        for request in events.chunks(rng.usize(1..5)) {
            until("an acknowledgement", || servers[rng.usize(..servers.len())].offer(&request.into()).then_some(()));
            acknowledged.fetch_add(1, Relaxed);
            thread::sleep(Duration::from_millis(rng.u64(..30)));
        }
        sent.extend(events);
    }
    sent
}

/// Keeps rows by version through every break, until the row `last` comes.
fn follow(servers: &[Server], mut cursor: String) -> BTreeMap<String, Value> {
    let (mut rows, mut rng) = (BTreeMap::<String, Value>::new(), Rng::with_seed(0));
    loop {
        let mut stream =
            until("a stream", || Stream::open(&servers[rng.usize(..servers.len())], &format!("cursor={cursor}")));
        for (name, row) in stream.by_ref().filter(|(name, _)| name == "conversation.row" || name == "reset") {
            let id = row["id"].as_str().unwrap_or_else(|| panic!("got {name}")).to_owned();
            assert!(
                rows.get(&id).is_none_or(|known| known["version"].as_i64() < row["version"].as_i64()),
                "{id} went back"
            );
            if id == "last" {
                return rows;
            }
            rows.insert(id, row);
        }
        cursor = Some(stream.last_id).filter(|id| !id.is_empty()).unwrap_or(cursor);
    }
}

fn withstand(database: Option<&Database>, server_count: usize) {
    let (seed, rounds) = (number("FAULT_SEED", 1), number("FAULT_ROUNDS", 6));
    println!("FAULT_SEED={seed} FAULT_ROUNDS={rounds}");
    let failures = Mutex::new(Rng::with_seed(seed));
    let model = Model::start(move |job, _| match failures.lock().unwrap().u8(0..10) {
        0 => ResponseTemplate::new(401),
        1..=2 => ResponseTemplate::new(503),
        _ => Model::answers(job).set_delay(Duration::from_millis(20)),
    });
    let settings = format!("{}{SETTINGS}{}", database.map(Database::setting).unwrap_or_default(), model.settings());
    let servers: Vec<_> = (0..server_count).map(|_| Server::prepare(&settings)).collect();
    thread::scope(|scope| servers.iter().for_each(|server| drop(scope.spawn(|| server.launch()))));
    let cursor = servers[0].get("/v1/conversations")["stream_cursor"].as_str().unwrap().to_owned();
    let (running, acknowledged, server) = (AtomicBool::new(true), AtomicUsize::new(0), &servers[0]);

    let (events, streamed) = thread::scope(|scope| {
        let (servers, running, acknowledged) = (&servers, &running, &acknowledged);
        let follower = scope.spawn(|| follow(servers, cursor));
        let clients: Vec<_> = (0..CLIENTS)
            .map(|index| scope.spawn(move || client(servers, seed * 100 + index, running, acknowledged)))
            .collect();
        let faults = scope.spawn(move || {
            let mut rng = Rng::with_seed(seed);
            for round in 0..rounds {
                let count = acknowledged.load(Relaxed) + rng.usize(20..120);
                until("progress", || (acknowledged.load(Relaxed) >= count).then_some(()));
                match (database.filter(|_| round % 3 == 1), std::env::var("TEST_POSTGRES_RESTART")) {
                    (Some(_), Ok(restart)) => {
                        assert!(std::process::Command::new("sh").args(["-c", &restart]).status().unwrap().success())
                    }
                    (Some(database), _) => database.administer(CUT_CONNECTIONS),
                    (None, _) => {
                        let victim = &servers[rng.usize(..servers.len())];
                        victim.kill();
                        victim.launch();
                    }
                }
            }
            let count = acknowledged.load(Relaxed) + 20;
            until("the last recovery", || (acknowledged.load(Relaxed) >= count).then_some(()));
            running.store(false, Relaxed);
        });
        let faults = faults.join();
        running.store(false, Relaxed);
        let events: Vec<_> = clients.into_iter().flat_map(|client| client.join().unwrap()).collect();
        let settled = scope
            .spawn(|| {
                until("no job to be stuck", || {
                    server.all("/v1/jobs?limit=500").iter().all(|job| job["status"] == "failed").then_some(())
                })
            })
            .join();
        server.send(event("conversation.updated", "last", 0, json!({"archived": true})));
        faults.and(settled).unwrap();
        (events, follower.join().unwrap())
    });

    let count = |kind: &str| events.iter().filter(|event| event["type"] == kind).count();
    let timing = json!({"duration_ms": count("lease.ended") * 3000, "waiting_ms": count("lease.ended") * 10_000, "incomplete": false});
    expect(&server.get("/v1/durations?project_id=shop"), json!({"timing": timing, "tasks": [{"timing": timing}]}));
    let (rows, summaries) = (server.all("/v1/conversations?limit=500"), server.all("/v1/summaries?limit=500"));
    assert_eq!([rows.len(), streamed.len(), summaries.len()], [count("session.ended"); 3]);
    assert!(summaries.iter().all(|summary| summary["status"] != "pending"));
    for mut row in rows {
        assert!(
            row["outcome_status"] == "published"
                || row["outcome_status"] == "model_error"
                || row["outcome_status"] == "timeout",
            "{row}"
        );
        ["timing", "turn_timing"]
            .into_iter()
            .for_each(|timing| drop(row[timing].as_object_mut().unwrap().remove("as_of")));
        expect(&streamed[row["id"].as_str().unwrap()], row);
    }
    for again in events.chunks(1000) {
        assert!(
            server.send(again.into()).as_array().unwrap().iter().all(|result| result["reason"] == "duplicate"),
            "an event was lost"
        );
    }
    println!("{} events in {} conversations", events.len(), streamed.len());
}

#[test]
fn one_sqlite_process_withstands_kills() {
    withstand(None, 1);
}

#[test]
fn three_replicas_withstand_kills_and_database_restarts() {
    Database::postgres().iter().for_each(|database| withstand(Some(database), 3));
}

#[test]
fn while_postgresql_is_away_writes_get_503_and_then_all_resumes() {
    let Some(database) = Database::postgres() else { return };
    let server = Server::start(&database.setting());
    let mut stream = Stream::open(&server, "").unwrap();
    server.send(event("lease.started", "c1", 0, json!({"ttl_seconds": 1})));
    stream.until("conversation.row", json!({}));
    database.administer("ALTER DATABASE {name} ALLOW_CONNECTIONS false");
    database.administer(CUT_CONNECTIONS);
    until("readiness to fail", || (server.call(Method::GET, "/readyz", "").status == 503).then_some(()));
    let refused = server.call(Method::POST, "/v1/events", &event("lease.started", "c2", 0, json!({})).to_string());
    expect(&refused.refused(503), json!({"code": "database_unavailable"}));
    assert!(refused.headers.contains_key("retry-after") && server.call(Method::GET, "/healthz", "").status == 200);
    database.administer("ALTER DATABASE {name} ALLOW_CONNECTIONS true");
    server.eventually("/v1/conversations", json!({"items": [{"id": "c1", "state": "interrupted"}]}));
}
