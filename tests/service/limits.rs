//! The bounds on memory, disk and time hold under pressure. Linux only, since these read `/proc` and set limits.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;

use reqwest::Method;
use rustix::process::{Resource, Rlimit, prlimit};
use serde_json::{Value, json};

use crate::support::{PATIENCE, Reply, Server, Stream, event, expect, until, whole_turn};

fn message(id: &str, bytes: usize) -> Value {
    event("message.saved", id, 0, json!({"message_id": "m", "role": "user", "content": "x".repeat(bytes)}))
}

fn connect(server: &Server, sent: &str) -> TcpStream {
    let mut socket = TcpStream::connect(server.address()).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.write_all(sent.as_bytes()).unwrap();
    socket
}

#[test]
fn forty_large_bodies_at_once_get_200_or_503_within_a_gibibyte() {
    let server = Server::start("");
    let content = bytes::Bytes::from("x".repeat(30 << 20));
    let post = |number: usize| {
        let opening =
            format!(r#"{{"type":"message.saved","conversation_id":{number},"message_id":1,"role":"user","content":""#);
        let length = (opening.len() + content.len() + 2) as u64;
        let body = std::io::Cursor::new(opening).chain(std::io::Cursor::new(content.clone())).chain(&b"\"}"[..]);
        let mut socket = connect(
            &server,
            &format!(
                "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
            ),
        );
        std::io::copy(&mut std::io::BufReader::with_capacity(1 << 20, body), &mut socket).unwrap();
        std::io::read_to_string(socket).unwrap()
    };
    let replies: Vec<String> = thread::scope(|scope| {
        let posts: Vec<_> = (0..40).map(|number| scope.spawn(move || post(number))).collect();
        posts.into_iter().map(|post| post.join().unwrap()).collect()
    });
    let (stored, refused): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.starts_with("HTTP/1.1 200"));
    assert!(
        refused.iter().all(|reply| reply.starts_with("HTTP/1.1 503") && reply.contains("retry-after")),
        "{refused:?}"
    );
    assert!(!stored.is_empty() && server.all("/v1/conversations?").len() == stored.len());
    assert!(server.peak_mib() < 1024, "{} MiB", server.peak_mib());
}

#[test]
fn a_full_disk_refuses_writes_whole_keeps_reading_and_recovers() {
    let server = Server::start("");
    let limit = |bytes| prlimit(Some(server.pid()), Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
    limit(Some(2 << 20));
    let request = |number: usize| {
        json!([whole_turn(&number.to_string(), "t1", 0), vec![message(&number.to_string(), 100_000)]].concat())
    };
    let stored = (0..100).take_while(|number| server.offer(&request(*number))).count();
    assert!((1..100).contains(&stored));
    expect(
        &server.call(Method::POST, "/v1/events", &request(stored).to_string()).refused(507),
        json!({"code": "storage_full"}),
    );
    let holds = |count: usize| {
        assert_eq!(server.all("/v1/conversations?").len(), count);
        expect(&server.get("/v1/durations?project_id=shop"), json!({"timing": {"duration_ms": count * 3000}}));
    };
    holds(stored);
    limit(None);
    expect(&server.send(request(stored))[0], json!({"status": "applied"}));
    server.kill();
    server.launch();
    holds(stored + 1);
}

#[test]
fn the_wal_stays_bounded_under_overlapping_readers() {
    let server = Server::start("");
    let (writing, largest) = (AtomicBool::new(true), AtomicU64::new(0));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while writing.load(Relaxed) {
                    // This filter matches nothing and has no index, so the time goes into the read itself.
                    server.get("/v1/conversations?q=export&state=paused");
                    largest.fetch_max(server.path("turnline.db-wal").metadata().unwrap().len(), Relaxed);
                }
            });
        }
        let turns = |batch: usize| {
            (0..167).flat_map(move |n| {
                whole_turn(&((batch * 167 + n) % 2000).to_string(), &batch.to_string(), batch as i64 * 20)
            })
        };
        let all_stored = (0..200).all(|batch| server.offer(&turns(batch).collect()));
        writing.store(false, Relaxed);
        assert!(all_stored);
    });
    expect(&server.get("/v1/durations?project_id=shop"), json!({"timing": {"duration_ms": 200 * 167 * 3000}}));
    assert!(largest.load(Relaxed) < 64 << 20, "{largest:?} bytes");
}

#[test]
fn a_client_that_stops_reading_costs_bounded_memory_and_delays_nobody() {
    let server = Server::start("[limits]\nidle_timeout_seconds = 600");
    let mut stalled = Stream::open(&server, "").unwrap();
    let mut lively = Stream::open(&server, "conversation_id=0").unwrap();
    let waits = |id: usize| {
        (0..100).map(move |wait| {
            event("question.asked", &id.to_string(), 0, json!({"wait_id": wait, "text": "x".repeat(1000)}))
        })
    };
    server.send((0..10).flat_map(waits).collect());
    // Each round changes ten rows of 100 kB, and is only over when the lively client has seen it.
    let mut change = |round: usize| {
        server.send(
            (0..10).map(|id| event("conversation.updated", &id.to_string(), 0, json!({"title": round}))).collect(),
        );
        lively.until("conversation.row", json!({"title": round.to_string()}));
    };
    (0..30).for_each(&mut change);
    let settled_mib = server.peak_mib();
    (30..150).for_each(&mut change);
    assert!(
        server.peak_mib() < settled_mib + 60,
        "120 MB of changes took it from {settled_mib} to {} MiB",
        server.peak_mib()
    );
    let caught_up = stalled.until("conversation.row", json!({"id": "9", "title": "149"}));
    assert!(caught_up.len() < 750, "the stalled client got {} events, not just the newest", caught_up.len());
}

#[test]
fn silent_connections_time_out_and_stream_clients_are_capped() {
    let server = Server::start("[limits]\nidle_timeout_seconds = 0.3\nstream_clients = 1");
    for (sent, reply) in [
        ("", ""),
        ("GET /healthz HTTP/1.1\r\nHost: loc", ""),
        ("POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{", "HTTP/1.1 408"),
    ] {
        assert!(std::io::read_to_string(connect(&server, sent)).unwrap().starts_with(reply));
    }
    let first = connect(&server, "GET /v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n");
    first.peek(&mut [0]).unwrap();
    Reply::to(server.request(Method::GET, "/v1/stream").header("connection", "close")).refused(503);
    drop(first);
    until("the place to be free again", || Stream::open(&server, ""));
}
