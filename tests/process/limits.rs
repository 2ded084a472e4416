//! The bounds on memory, disk and time hold under pressure. Linux only, since these read `/proc` and set limits.

use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;

use reqwest::Method;
use rustix::process::{Resource, Rlimit, prlimit};
use serde_json::json;

use crate::support::{PATIENCE, Reply, Server, Stream, event, expect, until, whole_turn};

fn connect(server: &Server, sent: &str) -> TcpStream {
    let mut socket = TcpStream::connect(server.address()).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.write_all(sent.as_bytes()).unwrap();
    socket
}

/// Gives the whole reply, with its status line and headers.
fn post_message(server: &Server, conversation_id: usize, content: &str) -> String {
    let opening = format!(
        r#"{{"type":"message.saved","conversation_id":{conversation_id},"message_id":1,"role":"user","content":""#
    );
    let closing = "\"}";
    let length = opening.len() + content.len() + closing.len();
    let head = format!("POST /v1/events HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {length}");
    let mut socket = connect(server, &format!("{head}\r\n\r\n{opening}"));
    socket.write_all(content.as_bytes()).unwrap();
    socket.write_all(closing.as_bytes()).unwrap();
    std::io::read_to_string(socket).unwrap()
}

#[test]
fn forty_large_bodies_at_once_get_200_or_503_within_bounded_memory() {
    let server = &Server::start("limits.body_mib_in_flight = 32");
    let content = &"x".repeat(8 << 20);
    let replies: Vec<String> = thread::scope(|scope| {
        let posts: Vec<_> = (0..40).map(|number| scope.spawn(move || post_message(server, number, content))).collect();
        posts.into_iter().map(|post| post.join().unwrap()).collect()
    });
    let (stored, refused): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.starts_with("HTTP/1.1 200"));
    for reply in refused {
        assert!(reply.starts_with("HTTP/1.1 503") && reply.contains("retry-after"), "{reply}");
    }
    assert!(!stored.is_empty());
    assert_eq!(server.all("/v1/conversations?").len(), stored.len());
    assert!(server.peak_mib() < 320, "320 MiB were sent, and it took {} MiB", server.peak_mib());
}

#[test]
fn a_full_disk_refuses_writes_whole_keeps_reading_and_recovers() {
    let server = Server::start("");
    let limit_files = |bytes| {
        prlimit(Some(server.pid()), Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
    };
    let request = |number: usize| {
        let id = number.to_string();
        let mut events = whole_turn(&id, "t1", 0);
        events.push(event(
            "message.saved",
            &id,
            0,
            json!({"message_id": 1, "role": "user", "content": "x".repeat(100_000)}),
        ));
        json!(events)
    };
    let assert_holds = |count: usize| {
        assert_eq!(server.all("/v1/conversations?").len(), count);
        expect(&server.get("/v1/durations?project_id=shop"), json!({"timing": {"duration_ms": count * 3000}}));
    };

    limit_files(Some(2 << 20));
    let stored = (0..100).take_while(|number| server.offer(&request(*number))).count();
    assert!((1..100).contains(&stored));
    let problem = server.call(Method::POST, "/v1/events", &request(stored).to_string()).refused(507);
    expect(&problem, json!({"code": "storage_full"}));
    assert_holds(stored);

    limit_files(None);
    expect(&server.send(request(stored))[0], json!({"status": "applied"}));
    server.kill();
    server.launch();
    assert_holds(stored + 1);
}

#[test]
fn the_log_of_sqlite_stays_bounded_under_overlapping_readers() {
    const MESSAGES: usize = 150;
    let server = Server::start("");
    let is_writing = AtomicBool::new(true);
    let largest_bytes = AtomicU64::new(0);
    let content = "x".repeat(1 << 20);
    let is_all_stored = thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while is_writing.load(Ordering::Relaxed) {
                    server.call(Method::GET, "/v1/conversations", "");
                    largest_bytes
                        .fetch_max(server.path("turnline.db-wal").metadata().unwrap().len(), Ordering::Relaxed);
                }
            });
        }
        let is_all_stored = (0..MESSAGES).all(|number| post_message(&server, number, &content).contains("applied"));
        is_writing.store(false, Ordering::Relaxed);
        is_all_stored
    });
    assert!(is_all_stored);
    // Writes go on while the log is copied, so it passes its bound by what arrives meanwhile.
    assert!(largest_bytes.load(Ordering::Relaxed) < 128 << 20, "{largest_bytes:?} bytes");
}

#[test]
fn a_client_that_stops_reading_costs_bounded_memory_and_delays_nobody() {
    let server = Server::start("[limits]\nidle_timeout_seconds = 600");
    let mut stalled = Stream::open(&server, "").unwrap();
    let mut lively = Stream::open(&server, "conversation_id=0").unwrap();
    let ids: Vec<String> = (0..10).map(|id| id.to_string()).collect();
    for id in &ids {
        let ask = |wait_id| event("question.asked", id, 0, json!({"wait_id": wait_id, "text": "x".repeat(1000)}));
        server.send((0..100).map(ask).collect());
    }
    // Each round changes ten rows of 100 kB, and is only over when the lively client has seen it.
    let mut change = |round: usize| {
        server.send(ids.iter().map(|id| event("conversation.updated", id, 0, json!({"title": round}))).collect());
        lively.until("conversation.row", json!({"title": round.to_string()}));
    };
    (0..40).for_each(&mut change);
    let settled_mib = server.peak_mib();
    (40..120).for_each(&mut change);
    let peak_mib = server.peak_mib();
    assert!(peak_mib < settled_mib + 40, "80 MB of changes took it from {settled_mib} to {peak_mib} MiB");
    let caught_up = stalled.until("conversation.row", json!({"id": "9", "title": "119"}));
    assert!(caught_up.len() < 600, "the stalled client got {} events, and not just the newest", caught_up.len());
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
    Reply::to(server.request(Method::GET, "/v1/stream")).refused(503);
    drop(first);
    until("the place to be free again", || Stream::open(&server, ""));
}
