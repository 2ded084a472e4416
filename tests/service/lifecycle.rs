//! Starting, stopping, and what the service says about itself.

use std::io::{Read, Write};
use std::net::TcpStream;

use reqwest::Method;
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::support::{Server, Stream, event, expect, output, turnline, until};

#[test]
fn a_start_that_fails_says_what_to_change() {
    let running = Server::start("");
    std::fs::write(running.path("notes.txt"), "Not a database, but long enough to be taken for the start of one.")
        .unwrap();
    let path = |name| running.path(name).to_str().unwrap().to_owned();
    for (listen, database, words) in [
        (running.address(), path("other.db"), "already in use"),
        ("nonsense", path("other.db"), "setting listen"),
        ("127.0.0.1:0", path("turnline.db"), "another turnline is using it"),
        ("127.0.0.1:0", path("missing/turnline.db"), "cannot write in"),
        ("127.0.0.1:0", path("notes.txt"), "not a database"),
        ("127.0.0.1:0", "mysql://user:hunter2@db/x".into(), "postgres://"),
        ("127.0.0.1:0", "postgres://user:hunter2@127.0.0.1:1/x".into(), "refused"),
    ] {
        let (started, said) = output(turnline().args(["--listen", listen, "--database", &database]));
        assert!(!started && said.contains(words) && !said.contains("hunter2"), "{said}");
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
    assert_eq!((stream.count(), server.wait()), (0, Some(0)));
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
fn the_demo_fills_a_list_and_cleans_up() {
    let server = Server::prepare("");
    let mut demo = server.command();
    demo.args(["demo", "--listen", server.address()])
        .env("TMPDIR", server.path(""))
        .stdout(std::process::Stdio::null());
    let mut demo = demo.spawn().unwrap();
    until("the demo to start", || server.request(Method::GET, "/readyz").send().ok());
    for state in ["waiting", "failed", "running", "finished"] {
        until(state, || {
            server.get(&format!("/v1/conversations?state={state}"))["items"][0]["title"]
                .as_str()?
                .strip_prefix("Simulated")
                .map(drop)
        });
    }
    kill_process(rustix::process::Pid::from_child(&demo), Signal::INT).unwrap();
    assert!(demo.wait().unwrap().success());
    assert_eq!(server.path("").read_dir().unwrap().count(), 1, "only the settings file stays");
}
