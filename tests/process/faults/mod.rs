//! Clients that retry until they are acknowledged, against servers that are killed and paused, a database whose
//! connections break or fall silent, and a model and a receiver that go away. In the end nothing may be missing.
//!
//! `FAULT_SEED` and `FAULT_KILLS` choose the run. `TEST_POSTGRES_RESTART` may hold a shell command that restarts the
//! database, which then takes the place of cutting its connections.

mod clients;
mod large_request;
mod outside;
mod relay;
mod verdict;

use std::collections::BTreeMap;
use std::process::Command;
use std::thread;
use std::time::Duration;

use clients::Clients;
use fastrand::Rng;
use outside::Outside;
use relay::Relay;
use reqwest::Method;
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::support::{Database, Server, Stream, event, expect, until};

const CLIENTS: u64 = 4;
/// Leases outlive a restart here, so that the totals have one right answer. Short timeouts make takeovers quick.
const SETTINGS: &str = "[timing]\non_startup = 'keep'\n[turn_summary]\nrequest_timeout_seconds = 2\n\
    [session_summary]\nrequest_timeout_seconds = 2\n";
const CUT_CONNECTIONS: &str = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'";
/// Each of the other faults comes once among this many kills.
const CYCLE_KILLS: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    Pause,
    ModelAway,
    ReceiverAway,
    /// The model and the receiver take requests and never answer them.
    OutsideSilent,
    CutConnections,
    SilenceConnections,
}

/// The faults that follow the first kills of a cycle. The last two need PostgreSQL.
const OTHER_FAULTS: [Fault; 6] = [
    Fault::ModelAway,
    Fault::Pause,
    Fault::ReceiverAway,
    Fault::OutsideSilent,
    Fault::CutConnections,
    Fault::SilenceConnections,
];

struct Postgres {
    relay: Relay,
    database: Database,
}

impl Postgres {
    fn cut_connections(&self) {
        match std::env::var("TEST_POSTGRES_RESTART") {
            Ok(restart) => assert!(Command::new("sh").args(["-c", &restart]).status().unwrap().success()),
            Err(_) => self.database.administer(CUT_CONNECTIONS),
        }
    }
}

struct Cluster {
    servers: Vec<Server>,
    outside: Outside,
    postgres: Option<Postgres>,
}

impl Cluster {
    fn start(postgres: Option<Postgres>, server_count: usize, seed: u64) -> Self {
        let outside = Outside::start(seed);
        let database = postgres.as_ref().map(|it| format!("database = '{}'\n", it.relay.url)).unwrap_or_default();
        let settings = format!("{database}{SETTINGS}{}", outside.settings());
        let servers = (0..server_count).map(|_| Server::start(&settings)).collect();
        Self { servers, outside, postgres }
    }

    /// Returns whether this fault applies to the database in use.
    fn inflict(&self, fault: Fault, rng: &mut Rng) -> bool {
        let victim = &self.servers[rng.usize(..self.servers.len())];
        let length = Duration::from_millis(rng.u64(500..3000));
        match (fault, &self.postgres) {
            (Fault::Kill, _) => {
                victim.kill();
                victim.launch();
            }
            (Fault::Pause, _) => {
                kill_process(victim.pid(), Signal::STOP).unwrap();
                thread::sleep(length);
                kill_process(victim.pid(), Signal::CONT).unwrap();
            }
            (Fault::ModelAway, _) => self.outside.model.refuse_for(length),
            (Fault::ReceiverAway, _) => self.outside.receiver.refuse_for(length),
            (Fault::OutsideSilent, _) => {
                self.outside.model.ignore_for(length / 4);
                self.outside.receiver.ignore_for(length / 4);
            }
            (Fault::CutConnections, Some(postgres)) => postgres.cut_connections(),
            (Fault::SilenceConnections, Some(postgres)) => postgres.relay.silence_open_connections(),
            (_, None) => return false,
        }
        true
    }

    /// Lets the clients get some way between one fault and the next. Returns how often each fault came.
    fn torment(&self, clients: &Clients, seed: u64, kills: u64) -> BTreeMap<Fault, u64> {
        let mut rng = Rng::with_seed(seed);
        let mut counts = BTreeMap::new();
        for kill in 0..kills {
            let other = OTHER_FAULTS.get((kill % CYCLE_KILLS) as usize).copied();
            for fault in [Some(Fault::Kill), other].into_iter().flatten() {
                clients.wait_for_acknowledgements(rng.usize(5..40));
                if self.inflict(fault, &mut rng) {
                    *counts.entry(fault).or_default() += 1;
                }
            }
        }
        clients.wait_for_acknowledgements(40);
        counts
    }
}

fn number(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn withstand(postgres: Option<Postgres>, server_count: usize) {
    let seed = number("FAULT_SEED", 1);
    let kills = number("FAULT_KILLS", OTHER_FAULTS.len() as u64);
    println!("FAULT_SEED={seed} FAULT_KILLS={kills}");
    let cluster = &Cluster::start(postgres, server_count, seed);
    let server = &cluster.servers[0];
    let cursor = server.get("/v1/conversations")["stream_cursor"].as_str().unwrap().to_owned();
    let clients = &Clients::new(&cluster.servers);

    // Each step that can fail has a thread, so that the others are told to stop before the failure is raised.
    let (events, streamed, faults) = thread::scope(|scope| {
        let follower = scope.spawn(|| clients.follow(cursor));
        let posters: Vec<_> = (0..CLIENTS).map(|index| scope.spawn(move || clients.post(seed * 100 + index))).collect();
        let faults = scope.spawn(|| cluster.torment(clients, seed, kills)).join();
        clients.stop();
        let posted: Vec<_> = posters.into_iter().map(|poster| poster.join()).collect();
        let drained = scope.spawn(|| verdict::wait_for_every_job(server)).join();
        clients.end_the_stream();
        drained.unwrap();
        (posted.into_iter().flat_map(Result::unwrap).collect::<Vec<_>>(), follower.join().unwrap(), faults.unwrap())
    });

    let deliveries = cluster.outside.deliveries();
    verdict::check_rows(server, &events, &streamed);
    let notice_count = verdict::check_notices(&streamed, &deliveries);
    verdict::check_events(server, &events);
    println!("{faults:?}");
    println!("{} events in {} conversations", events.len(), streamed.len());
    println!("{notice_count} notices in {} deliveries", deliveries.len());
}

#[test]
fn one_sqlite_process_loses_nothing() {
    withstand(None, 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn three_replicas_lose_nothing() {
    let database = Database::postgres();
    withstand(Some(Postgres { relay: Relay::start(&database.url), database }), 3);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn while_postgresql_is_away_writes_get_503_and_then_all_resumes() {
    let database = Database::postgres();
    let server = Server::start(&database.setting());
    let mut stream = Stream::open(&server, "").unwrap();
    server.send(event("lease.started", "c1", 0, json!({"ttl_seconds": 1})));
    stream.until("conversation.row", json!({}));

    database.administer("ALTER DATABASE {name} ALLOW_CONNECTIONS false");
    database.administer(CUT_CONNECTIONS);
    until("readiness to fail", || (server.call(Method::GET, "/readyz", "").status == 503).then_some(()));
    let refused = server.call(Method::POST, "/v1/events", &event("lease.started", "c2", 0, json!({})).to_string());
    expect(&refused.refused(503), json!({"code": "database_unavailable"}));
    assert!(refused.headers.contains_key("retry-after"));
    assert_eq!(server.call(Method::GET, "/healthz", "").status, 200);

    database.administer("ALTER DATABASE {name} ALLOW_CONNECTIONS true");
    server.eventually("/v1/conversations", json!({"items": [{"id": "c1", "state": "interrupted"}]}));
}
