//! How request bodies are read: their forms, their packing and their bounds.

use std::convert::Infallible;
use std::io::Write;

use axum::body::{Body, Bytes};
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::oneshot;

use super::support::{AUTH, TestApp, assert_matches, event};

const MIB: usize = 1 << 20;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn started(id: &str) -> String {
    event("lease.started", json!({"conversation_id": id})).to_string()
}

#[tokio::test]
async fn events_may_come_as_lines_in_utf_16_or_packed() {
    let app = TestApp::start().await;
    let post = || app.request("POST", "/v1/events");
    let utf_16: Vec<u8> = format!("\u{feff}{}", started("c")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    post().body(format!("\u{feff}{}\r\n\r\n{}\r\n", started("a"), started("b"))).send().await.ok();
    post().body(utf_16).send().await.ok();
    post().header("content-encoding", "GZip").body(gzip(started("d").as_bytes())).send().await.ok();
    assert_eq!(app.ids("").await, ["d", "c", "b", "a"]);
}

#[tokio::test]
async fn an_unreadable_body_is_refused_with_its_cause() {
    let app = TestApp::start().await;
    let post = || app.request("POST", "/v1/events");
    let packed = gzip(started("a").as_bytes());
    post().send().await.refused(400, "empty");
    post().body("{\"type\": ").send().await.refused(400, "not valid JSON");
    post().body(packed.clone()).send().await.refused(400, "Content-Encoding: gzip");
    post().header("content-encoding", "gzip").body(started("a")).send().await.refused(400, "not valid gzip");
    post()
        .header("content-encoding", "gzip")
        .body(packed[..packed.len() - 4].to_vec())
        .send()
        .await
        .refused(400, "gzip");
    post().header("content-encoding", "br").body(packed).send().await.refused(415, "gzip");
    assert!(app.ids("").await.is_empty());
}

#[tokio::test]
async fn every_bad_field_of_every_event_is_named_and_nothing_is_stored() {
    let app = TestApp::start().await;
    let events = json!([
        event("lease.started", json!({})),
        event("lease.ended", json!({"turn_id": null, "state": "over", "at": "yesterday"})),
        7,
    ]);
    let problem = app.request("POST", "/v1/events").json(events).send().await.refused(422, "nothing was stored");
    let expected = json!([
        {"index": 1, "field": "turn_id"},
        {"index": 1, "field": "state"},
        {"index": 1, "field": "at"},
        {"index": 2, "field": ""},
    ]);
    assert_matches(&problem["errors"], expected);
    assert!(app.ids("").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_body_beyond_the_limits_is_413_however_it_is_sent() {
    let app = TestApp::start().await;
    let post = || app.request("POST", "/v1/events");
    let blanks = Bytes::from(vec![b' '; MIB]);
    let in_chunks = stream::repeat(blanks).take(33).map(Ok::<_, Infallible>);
    post().body(vec![b' '; 32 * MIB + 1]).send().await.refused(413, "32 MiB");
    post().body(Body::from_stream(in_chunks)).send().await.refused(413, "32 MiB");
    post().header("content-encoding", "gzip").body(gzip(&vec![b' '; 33 * MIB])).send().await.refused(413, "32 MiB");
    post().body(started("a").repeat(10_001)).send().await.refused(413, "10000 events");
    assert!(app.ids("").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn one_tokens_stalled_uploads_leave_room_for_another_token() {
    let app = TestApp::with(&format!("limits.body_mib_in_flight = 64\n{AUTH}")).await;
    let post = |name: &str| app.request("POST", "/v1/events").token(&app.token(name));
    let mut stalled = Vec::new();
    for _ in 0..2 {
        let (held, is_held) = oneshot::channel();
        let stall = stream::once(async {
            held.send(()).unwrap();
            std::future::pending().await
        });
        let body = stream::iter([Ok::<_, Infallible>(vec![b' '; 24 * MIB])]).chain(stall);
        stalled.push(tokio::spawn(post("shop").body(Body::from_stream(body)).send()));
        is_held.await.unwrap();
    }
    let large = |id: &str| started(id) + &" ".repeat(100_000);
    let refused = post("shop").body(large("a")).send().await;
    refused.refused(503, "in flight");
    assert_eq!(refused.header("retry-after"), "1");
    post("shop").body(started("small")).send().await.ok();
    post("bank").body(large("b")).send().await.ok();

    for upload in stalled {
        upload.abort();
        upload.await.unwrap_err();
    }
    post("shop").body(large("a")).send().await.ok();
}

#[tokio::test]
async fn a_client_that_closes_its_sending_side_gets_its_reply() {
    let app = TestApp::start().await;
    let body = started("c1");
    let request =
        format!("POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let mut reply = String::new();
    app.over_tcp(async |address| {
        let mut socket = TcpStream::connect(address).await.unwrap();
        socket.write_all(request.as_bytes()).await.unwrap();
        socket.shutdown().await.unwrap();
        socket.read_to_string(&mut reply).await.unwrap();
    })
    .await;
    assert!(reply.starts_with("HTTP/1.1 200") && reply.contains("applied"), "{reply}");
}
