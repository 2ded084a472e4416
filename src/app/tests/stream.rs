//! The stream of changes: what it sends, where it resumes, and when it asks for a fresh list.

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::support::{AUTH, TestApp, assert_matches, event};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(
    a_client_that_comes_back_gets_each_row_once_with_what_changed_on_it,
    a_move_is_a_deletion_only_for_those_who_lose_sight_of_the_row,
    a_viewer_far_behind_gets_their_own_rows_and_no_others,
    clients_that_resume_together_each_get_every_row,
);

const ROW: &str = "conversation.row";

fn started(id: &str) -> Value {
    event("lease.started", json!({"conversation_id": id}))
}

async fn cursor(app: &TestApp) -> String {
    app.get("/v1/conversations?limit=1").await["stream_cursor"].as_str().unwrap().to_owned()
}

async fn a_client_that_comes_back_gets_each_row_once_with_what_changed_on_it(database: Database) {
    let mut app = TestApp::on(database, "").await;
    let listed_at = cursor(&app).await;
    let mut stream = app.request("GET", "/v1/stream").stream().await;
    app.send(json!([started("seen"), started("gone"), started("c1")])).await;
    app.send(json!([event("tool.finished", json!({"tool": "write_file"})), event("lease.paused", json!({}))])).await;
    stream.until(ROW, json!({"id": "c1", "state": "paused"})).await;
    let last_id = stream.last_id.clone();
    drop(stream);

    app.request("DELETE", "/v1/conversations/gone").send().await.ok();
    for text in ["Reading the parser", "Reading the tests"] {
        app.send(event("turn.metadata", json!({"kind": "activity", "text": text}))).await;
    }
    app.restart("timing.on_startup = \"keep\"").await;
    app.send(started("last")).await;
    let request = app.request("GET", &format!("/v1/stream?cursor={listed_at}")).header("last-event-id", &last_id);
    let events = request.stream().await.until(ROW, json!({"id": "last"})).await;
    let events: Value = events.into_iter().map(|event| json!({event.name: event.data})).collect();
    let expected = json!([
        {"conversation.deleted": {"id": "gone"}},
        {ROW: {"id": "c1", "subtitle": "Reading the tests"}},
        {"conversation.turn_metadata": {"turn_id": "t1", "kind": "activity", "text": "Reading the tests"}},
        {ROW: {"id": "last"}},
    ]);
    assert_matches(&events, expected);
}

async fn a_move_is_a_deletion_only_for_those_who_lose_sight_of_the_row(database: Database) {
    let app = TestApp::on(database, "").await;
    app.send(event("lease.started", json!({"project_id": "shop", "user_id": "u1"}))).await;
    app.move_clock(5.0);
    let mut by_project = app.request("GET", "/v1/stream?project_id=shop").stream().await;
    let mut by_user = app.request("GET", "/v1/stream?user_id=u1").stream().await;
    app.send(event("conversation.updated", json!({"project_id": "bank"}))).await;
    let events = by_project.until("durations", json!({"timing": {"duration_ms": 0}})).await;
    assert_eq!(events.iter().map(|event| &event.name).collect::<Vec<_>>(), ["conversation.deleted", "durations"]);
    assert_eq!(by_user.until(ROW, json!({"project_id": "bank"})).await.len(), 1);
}

async fn a_viewer_far_behind_gets_their_own_rows_and_no_others(database: Database) {
    let app = TestApp::on(database, AUTH).await;
    let listed_at = cursor(&app).await;
    for batch in 0..3 {
        let row = |number: usize| {
            event("lease.started", json!({"conversation_id": batch * 400 + number, "user_id": number % 8}))
        };
        app.send((0..400).map(row).collect()).await;
    }
    app.send(event("lease.started", json!({"conversation_id": "last", "user_id": 3}))).await;
    let request = app.request("GET", &format!("/v1/stream?cursor={listed_at}")).token(&app.viewer(json!({"sub": 3})));
    let events = request.stream().await.until(ROW, json!({"id": "last"})).await;
    assert_eq!(events.len(), 151);
    assert!(events.iter().all(|event| event.data["user_id"] == "3"));
    assert!(events.is_sorted_by_key(|event| event.data["version"].as_i64()));
}

async fn clients_that_resume_together_each_get_every_row(database: Database) {
    let app = TestApp::on(database, "").await;
    let path = format!("/v1/stream?cursor={}", cursor(&app).await);
    app.send((0..300).map(|number| started(&number.to_string())).collect()).await;
    let resume = async |_| app.request("GET", &path).stream().await.until(ROW, json!({"id": "last"})).await.len();
    let (row_counts, _) = tokio::join!(futures_util::future::join_all((0..5).map(resume)), app.send(started("last")));
    assert_eq!(row_counts, [301; 5]);
}

#[tokio::test]
async fn a_cursor_that_cannot_be_resumed_gets_a_reset_and_the_stream_goes_on() {
    let app = TestApp::start().await;
    let too_old = cursor(&app).await;
    app.send(started("c1")).await;
    app.database.execute("UPDATE meta SET pruned_version = version").await;
    let from_the_future = format!("{}000", cursor(&app).await);
    for (number, last_id) in
        [too_old.as_str(), from_the_future.as_str(), "0badc0de-1", "nonsense"].into_iter().enumerate()
    {
        let mut stream = app.request("GET", "/v1/stream").header("last-event-id", last_id).stream().await;
        assert_eq!(stream.next().await.unwrap().name, "reset", "{last_id}");
        app.send(started(&number.to_string())).await;
        assert_eq!(stream.until(ROW, json!({"id": number.to_string()})).await.len(), 1);
    }
    app.request("GET", "/v1/stream?cursor=nonsense").send().await.refused(400, "cursor");
}

#[tokio::test]
#[ignore = "needs TEST_POSTGRES_URL"]
async fn an_open_stream_gets_a_reset_when_postgresql_may_have_lost_commits() {
    let app = TestApp::on(Database::postgres().await, "").await;
    let mut stream = app.request("GET", "/v1/stream").stream().await;
    app.send(started("before")).await;
    stream.until(ROW, json!({"id": "before"})).await;
    // A crash or a failover empties this unlogged table.
    app.database.execute("DELETE FROM era").await;
    stream.until("reset", json!({})).await;
    app.send(started("after")).await;
    assert_eq!(stream.until(ROW, json!({"id": "after"})).await.len(), 1);
}

#[tokio::test]
async fn a_read_mark_reaches_the_readers_other_devices_and_leaves_other_readers_as_they_were() {
    let app = TestApp::start().await;
    app.send(event("lease.ended", json!({}))).await;
    let mut own = app.request("GET", "/v1/stream?reader=u1").stream().await;
    let mut other = app.request("GET", "/v1/stream?reader=u2").stream().await;
    app.request("POST", "/v1/conversations/c1/read?reader=u1").send().await.ok();
    assert_eq!(own.next().await.unwrap().data["unread"], false);
    assert_eq!(other.next().await.unwrap().data["unread"], true);
}

#[tokio::test]
async fn a_stream_ends_when_its_token_expires() {
    let app = TestApp::with(AUTH).await;
    let token = app.viewer(json!({"sub": "u1", "exp": app.now().unix_ms() as f64 / 1000.0 + 0.05}));
    assert!(app.request("GET", "/v1/stream").token(&token).stream().await.next().await.is_none());
}

#[tokio::test]
async fn one_viewer_cannot_take_every_place_and_an_event_source_is_told_to_come_back() {
    let app = TestApp::with(&format!("limits.stream_clients = 4\n{AUTH}")).await;
    let open = |claims: Value| app.request("GET", "/v1/stream").token(&app.viewer(claims));
    let mut held = Vec::new();
    for project in ["a", "b", "c"] {
        held.push(open(json!({"sub": "u1", "projects": [project]})).stream().await);
    }
    open(json!({"sub": "u1"})).send().await.refused(503, "stream_clients");
    let turned_away = open(json!({"sub": "u1"})).header("accept", "text/event-stream").send().await;
    assert_eq!(turned_away.status, 200);
    assert!(turned_away.text().starts_with("retry: 2000\nevent: unavailable\n"), "{turned_away:?}");
    held.push(open(json!({"sub": "u2"})).stream().await);
}

#[tokio::test]
async fn a_stream_is_closed_as_soon_as_its_client_leaves() {
    let app = TestApp::start().await;
    let mut rest = String::new();
    app.over_tcp(async |address| {
        let mut socket = TcpStream::connect(address).await.unwrap();
        socket.write_all(b"GET /v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n").await.unwrap();
        socket.read_u8().await.unwrap();
        socket.shutdown().await.unwrap();
        let mut limited = socket.take(4096);
        let _ = tokio::time::timeout(std::time::Duration::from_secs(20), limited.read_to_string(&mut rest)).await;
    })
    .await;
    assert!(rest.contains("200 OK") && !rest.contains("keep-alive"), "{rest}");
}
