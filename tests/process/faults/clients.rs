//! The hosts that post, and a page that follows the stream. Each goes to any server that is up.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Server, Stream, event, until, whole_turn};

/// Every conversation ends in a turn of this id. Its events come in order, so its wait is sure to open attention.
pub const LAST_TURN: &str = "last";
/// The follower stops at the row of this id.
const LAST_ROW: &str = "the-end";

pub struct Clients<'a> {
    servers: &'a [Server],
    is_stopped: AtomicBool,
    acknowledged: AtomicUsize,
}

impl<'a> Clients<'a> {
    pub fn new(servers: &'a [Server]) -> Self {
        Self { servers, is_stopped: false.into(), acknowledged: 0.into() }
    }

    /// Posts conversations until it is stopped. Returns their events, all acknowledged.
    pub fn post(&self, seed: u64) -> Vec<Value> {
        let mut rng = Rng::with_seed(seed);
        let mut sent = Vec::new();
        while !self.is_stopped.load(Ordering::Relaxed) {
            for request in requests_of_a_conversation(&format!("{seed}-{}", sent.len()), &mut rng) {
                self.deliver(&request.clone().into(), &mut rng);
                sent.extend(request);
                thread::sleep(Duration::from_millis(rng.u64(..30)));
            }
        }
        sent
    }

    fn deliver(&self, events: &Value, rng: &mut Rng) {
        until("an acknowledgement", || self.any_server(rng).offer(events).then_some(()));
        self.acknowledged.fetch_add(1, Ordering::Relaxed);
    }

    pub fn wait_for_acknowledgements(&self, count: usize) {
        let wanted = self.acknowledged.load(Ordering::Relaxed) + count;
        until("progress", || (self.acknowledged.load(Ordering::Relaxed) >= wanted).then_some(()));
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    /// Keeps rows by their id through every break, until [`Self::end_the_stream`].
    pub fn follow(&self, mut cursor: String) -> BTreeMap<String, Value> {
        let mut rng = Rng::with_seed(0);
        let mut rows = BTreeMap::<String, Value>::new();
        let mut was_reset = false;
        loop {
            let mut stream = until("a stream", || Stream::open(self.any_server(&mut rng), &format!("cursor={cursor}")));
            for frame in stream.by_ref() {
                if frame.name == "reset" {
                    assert!(std::env::var_os("TEST_POSTGRES_RESTART").is_some(), "only a crash may reset a stream");
                    rows.clear();
                    was_reset = true;
                }
                if frame.name != "conversation.row" {
                    continue;
                }
                let id = frame.data["id"].as_str().unwrap().to_owned();
                if id == LAST_ROW {
                    if was_reset {
                        self.list_again(&mut rows);
                    }
                    return rows;
                }
                let known_version = rows.get(&id).and_then(|row| row["version"].as_i64());
                assert!(known_version < frame.data["version"].as_i64(), "{id} went back");
                rows.insert(id, frame.data);
            }
            if !stream.last_id.is_empty() {
                cursor = stream.last_id;
            }
        }
    }

    /// Adds the rows that have not changed since a reset. Any that has must have come on the stream.
    fn list_again(&self, rows: &mut BTreeMap<String, Value>) {
        let first_streamed_version = rows.values().filter_map(|row| row["version"].as_i64()).min();
        for row in self.servers[0].all("/v1/conversations?limit=500") {
            if first_streamed_version.is_none() || row["version"].as_i64() < first_streamed_version {
                rows.insert(row["id"].as_str().unwrap().to_owned(), row);
            }
        }
    }

    pub fn end_the_stream(&self) {
        self.deliver(&event("conversation.updated", LAST_ROW, 0, json!({"archived": true})), &mut Rng::with_seed(0));
    }

    fn any_server(&self, rng: &mut Rng) -> &Server {
        &self.servers[rng.usize(..self.servers.len())]
    }
}

/// Up to two turns with their events shuffled, then the last turn, then the session's end.
fn requests_of_a_conversation(id: &str, rng: &mut Rng) -> Vec<Vec<Value>> {
    let mut earlier = Vec::new();
    for turn in 0..rng.i64(0..3) {
        earlier.extend(whole_turn(id, &format!("t{turn}"), turn * 20));
    }
    rng.shuffle(&mut earlier);
    let mut requests: Vec<_> = earlier.chunks(rng.usize(1..5)).map(<[Value]>::to_vec).collect();

    let mut until_the_wait = whole_turn(id, LAST_TURN, 60);
    let resolved = until_the_wait.iter().position(|event| event["type"] == "approval.resolved").unwrap();
    let after_the_wait = until_the_wait.split_off(resolved);
    requests.extend([until_the_wait, after_the_wait, vec![event("session.ended", id, 99, json!({"event_id": "end"}))]]);
    requests
}
