//! How long a change takes to reach many stream clients.

use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use memchr::memmem::Finder;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::io::AsyncReadExt;

use crate::bench::Bench;
use crate::conversation::{Source, id_of};
use crate::figures::{millis, percentile, report};
use crate::http::{Connection, Request, run};
use crate::mix::Mix;

const CLIENTS: usize = 1000;
/// Each to a conversation of its own, so that none is coalesced away.
const CHANGES: u32 = 500;
const INTERVAL: Duration = Duration::from_millis(10);
/// Four digits follow it.
const MARKER: &str = r#""title":"change "#;

pub fn delivery(bench: &Bench) {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).unwrap();
    let subject = bench.subject();
    Mix::start(&subject.server, Source::Events);
    let delays_ms = run(async {
        let mut clients = Vec::new();
        for _ in 0..CLIENTS {
            let mut client = Connection::open(&subject.server).await;
            client.send(&Request::get("/v1/stream")).await;
            client.socket.readable().await.unwrap();
            clients.push(client);
        }
        let mut posters = Vec::new();
        for _ in 0..CHANGES {
            posters.push(Connection::open(&subject.server).await);
        }
        let began = Instant::now() + INTERVAL;
        let posts: FuturesUnordered<_> =
            (0..).zip(posters).map(|(number, poster)| post(poster, number, began)).collect();
        let listeners: FuturesUnordered<_> = clients.into_iter().map(|client| listen(client, began)).collect();
        let (delays_ms, _) = tokio::join!(listeners.concat(), posts.count());
        delays_ms
    });
    let result = format!("{:.0} ms", percentile(delays_ms, 99));
    report("1,000 stream clients at 100 changes a second: p99 from post to delivery", &result);
}

async fn post(mut connection: Connection, number: u32, began: Instant) {
    tokio::time::sleep_until((began + INTERVAL * number).into()).await;
    let title = format!("change {number:04}");
    let event = json!({"type": "conversation.updated", "conversation_id": id_of(number as usize), "title": title});
    connection.call(&Request::events(event.to_string())).await;
}

/// Delays count from when a post was due, so a stall cannot hide by holding later posts back.
async fn listen(mut client: Connection, began: Instant) -> Vec<f64> {
    let finder = Finder::new(MARKER);
    let mut delays_ms = Vec::new();
    let mut buffer = Vec::with_capacity(1 << 14);
    while delays_ms.len() < CHANGES as usize {
        assert!(client.socket.read_buf(&mut buffer).await.unwrap() > 0, "a stream ended");
        let whole_lines_end = memchr::memrchr(b'\n', &buffer).unwrap_or(0);
        for found in finder.find_iter(&buffer[..whole_lines_end]) {
            let digits = &buffer[found + MARKER.len()..][..4];
            let number: u32 = std::str::from_utf8(digits).unwrap().parse().unwrap();
            delays_ms.push(millis((began + INTERVAL * number).elapsed()));
        }
        buffer.drain(..whole_lines_end);
    }
    delays_ms
}
