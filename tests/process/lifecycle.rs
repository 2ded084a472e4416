//! Starting, stopping, and what the service says about itself.

use std::io::{Read, Write};
use std::net::TcpStream;

use reqwest::Method;
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Server, Stream, event, expect, output, turnline, until};

#[test]
fn a_start_that_fails_says_what_to_change() {
    let running = Server::start("");
    std::fs::write(running.path("notes.txt"), "Not a database, but long enough to be taken for the start of one.")
        .unwrap();
    let down = Server::prepare("");
    let path = |name| running.path(name).to_str().unwrap().to_owned();
    for (listen, database, words) in [
        (running.address(), path("other.db"), "already in use"),
        ("nonsense", path("other.db"), "setting listen"),
        ("127.0.0.1:0", path("turnline.db"), "another turnline is using it"),
        ("127.0.0.1:0", path("missing/turnline.db"), "cannot write in"),
        ("127.0.0.1:0", path("notes.txt"), "not a database"),
        ("127.0.0.1:0", "mysql://user:hunter2@db/x".into(), "postgres://"),
        ("127.0.0.1:0", format!("postgres://user:hunter2@{}/x", down.address()), "refused"),
    ] {
        let printed = output(turnline().args(["--listen", listen, "--database", &database]));
        assert!(!printed.is_success() && printed.says(words) && !printed.says("hunter2"), "{}", printed.stderr);
    }
    let log = running.log();
    assert!([running.url.as_str(), "turnline.db", "excerpts stand in"].iter().all(|part| log.contains(part)), "{log}");
}

#[test]
fn sigterm_finishes_the_request_in_flight_and_ends_streams() {
    let server = Server::start("");
    let stream = Stream::open(&server, "").unwrap();
    let body = event("lease.ended", "c1", 0, json!({})).to_string();
    let mut socket = TcpStream::connect(server.address()).unwrap();
    write!(
        socket,
        "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        body.len()
    )
    .unwrap();
    socket.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    kill_process(server.pid(), Signal::TERM).unwrap();
    until("the stop to begin", || server.log().contains("stopping").then_some(()));
    socket.write_all(body.as_bytes()).unwrap();
    assert!(std::io::read_to_string(socket).unwrap().contains("applied"));
    assert_eq!(stream.count(), 0);
    assert_eq!(server.wait(), Some(0));
    server.launch();
    expect(&server.get("/v1/conversations/c1"), json!({"state": "finished"}));
}

#[test]
fn ignored_events_and_lost_leases_are_logged_and_counted() {
    let server = Server::start("");
    let id = "c1 \u{202e}\"quoted\"";
    server.send(json!([
        event("lease.started", id, 0, json!({"ttl_seconds": 0.01})),
        event("round", id, 1, json!({"tool_calls": []}))
    ]));
    server.eventually("/v1/conversations", json!({"items": [{"state": "interrupted"}]}));
    let _stream = Stream::open(&server, "").unwrap();
    until("the loss to be logged", || server.log().contains("lease lost").then_some(()));
    let metrics = server.call(Method::GET, "/metrics", "").text;
    for line in [
        r#"turnline_events_total{type="round",result="no_tool_calls"} 1"#,
        r#"turnline_leases_lost_total{cause="ttl"} 1"#,
        r#"turnline_request_seconds_count{route="/v1/events",status="2xx"} 1"#,
        r#"turnline_jobs{kind="outcome",status="failed"} 0"#,
        "turnline_stream_clients 1",
        "turnline_write_queue_depth 0",
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line} is missing from\n{metrics}");
    }
    let ignored = r#"conversation_id="c1 \u{202e}\"quoted\"" turn_id="t1" event="round" reason="no_tool_calls""#;
    assert!(server.log().contains(ignored), "{}", server.log());
}

#[test]
fn the_readmes_example_ends_in_a_finished_row() {
    let server = Server::start("");
    let mut blocks = include_str!("../../README.md").split("```sh\n").filter_map(|block| block.split("```").next());
    let example = blocks.find(|block| block.starts_with("curl")).unwrap();
    let script = example.replace("127.0.0.1:7411", server.address()).replace("localhost:7411", server.address());
    let printed = output(std::process::Command::new("sh").args(["-ec", &script]).env("no_proxy", "*"));
    let row = serde_json::Deserializer::from_str(&printed.stdout).into_iter::<Value>().last().unwrap().unwrap();
    let finished =
        json!({"state": "finished", "outcome_status": "published", "meta": "±1 file", "timing": {"display": "15s"}});
    expect(&row, finished);
}
