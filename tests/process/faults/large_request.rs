//! A request that is applied in slices, by a server that is killed part of the way through.

use std::thread;

use serde_json::{Value, json};

use crate::support::{BASE_MS, Database, Server, event, until};

const CONVERSATIONS: u64 = 3000;

fn count(server: &Server) -> u64 {
    server.get("/v1/counts")["conversations"].as_u64().unwrap()
}

/// Sends the request once, and kills the server as soon as its first rows show.
fn kill_during_a_large_request(server: &Server) {
    let turn = |id: u64| event("lease.ended", &id.to_string(), 1, json!({"started_at": BASE_MS, "project_id": "shop"}));
    let events: Value = (0..CONVERSATIONS).map(turn).collect();
    thread::scope(|scope| {
        scope.spawn(|| server.offer(&events));
        until("the first rows", || (count(server) > 0).then_some(()));
        server.kill();
    });
}

#[test]
fn the_next_start_has_all_of_it() {
    let server = Server::start("");
    kill_during_a_large_request(&server);
    server.launch();
    assert_eq!(count(&server), CONVERSATIONS);
    assert_eq!(server.get("/v1/durations?project_id=shop")["timing"]["duration_ms"], CONVERSATIONS * 1000);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn another_replica_applies_the_rest() {
    let database = Database::postgres();
    let [victim, survivor] = [(); 2].map(|()| Server::start(&database.setting()));
    kill_during_a_large_request(&victim);
    survivor.eventually("/v1/durations?project_id=shop", json!({"timing": {"duration_ms": CONVERSATIONS * 1000}}));
    assert_eq!(count(&survivor), CONVERSATIONS);
}
