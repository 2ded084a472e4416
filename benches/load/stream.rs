//! How long a change takes to reach many stream clients.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use memchr::memmem::Finder;
use tokio::io::AsyncReadExt;

use crate::http::Connection;
use crate::mix::{Conversation, Mix};
use crate::{Subject, report, run};

const CLIENTS: usize = 1000;
/// Each to a conversation of its own, so that none is coalesced away.
const CHANGES: usize = 500;
const INTERVAL: Duration = Duration::from_millis(10);
const MARKER: &str = r#""title":"change "#;

pub fn delivery() {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit { current: limit.maximum, ..limit },
    )
    .unwrap();
    let Subject { server, postgres: _kept } = Subject::start();
    Mix::start(&server, false);
    let (posted, finder) = (RefCell::new(Vec::<Instant>::new()), Finder::new(MARKER));
    let listen = async |mut client: Connection| {
        let (mut delays, mut buffer) = (Vec::new(), Vec::with_capacity(1 << 14));
        while delays.len() < CHANGES {
            assert!(client.socket.read_buf(&mut buffer).await.unwrap() > 0, "a stream ended");
            let whole = memchr::memrchr(b'\n', &buffer).unwrap_or(0);
            for start in finder.find_iter(&buffer[..whole]).map(|found| found + MARKER.len()) {
                let number: usize = std::str::from_utf8(&buffer[start..start + 4]).unwrap().parse().unwrap();
                delays.push(posted.borrow()[number].elapsed());
            }
            buffer.drain(..whole);
        }
        delays
    };
    let post = async |(number, mut connection): (usize, Connection), began: Instant| {
        tokio::time::sleep_until((began + INTERVAL * number as u32).into()).await;
        let id = Conversation::new(number, false).id().to_owned();
        connection
            .call(
                "/v1/events",
                &format!(r#"{{"type":"conversation.updated","conversation_id":"{id}","title":"change {number:04}"}}"#),
            )
            .await;
    };
    let mut delays: Vec<Duration> = run(async {
        let mut connections = Vec::new();
        for number in 0..CLIENTS + CHANGES {
            connections.push(Connection::open(&server).await);
            if number < CLIENTS {
                connections[number].send("/v1/stream", "").await;
                connections[number].socket.readable().await.unwrap();
            }
        }
        // Delays count from when a post was due, so a stall cannot hide by holding later posts back.
        let began = Instant::now() + INTERVAL;
        posted.replace((0..CHANGES).map(|number| began + INTERVAL * number as u32).collect());
        let posts: FuturesUnordered<_> =
            connections.split_off(CLIENTS).into_iter().enumerate().map(|entry| post(entry, began)).collect();
        let clients: FuturesUnordered<_> = connections.into_iter().map(listen).collect();
        tokio::join!(clients.concat(), posts.count()).0
    });
    delays.sort_unstable();
    let p99_ms = delays[delays.len() * 99 / 100].as_millis();
    report(
        "1,000 stream clients at 100 changes a second: p99 from post to delivery",
        format!("{p99_ms} ms"),
        "report",
        "50 ms",
    );
}
