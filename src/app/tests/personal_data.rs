//! Export and erasure, and who may see the figures and the data of whom.

use serde_json::{Value, json};

use super::support::{AUTH, TestApp, assert_matches, event, merged};
use crate::domain::fold::Input;
use crate::store::testing::{Database, on_both_databases};
use crate::writer::Operation;

on_both_databases!(
    an_export_holds_all_of_a_conversation,
    an_export_and_an_erasure_find_every_conversation_of_a_user,
    a_damaged_conversation_is_named_in_an_export_and_can_be_erased,
    time_that_retention_left_loses_its_users_name,
    an_erasure_takes_back_the_users_read_marks,
);

/// A session of two seconds, in which every kind of text holds `word`.
fn session(conversation_id: &str, owner: Value, word: &str) -> Vec<Value> {
    let at = |second: i64| json!({"conversation_id": conversation_id, "at": 1_772_600_000 + second});
    let start = merged(owner, json!({"request": format!("Feed the {word}"), "cwd": "/srv/zoo"}));
    let message = json!({"message_id": "m1", "role": "user", "content": {"text": word}});
    vec![
        event("lease.started", merged(at(0), start)),
        event("message.saved", merged(at(0), message)),
        event("round", merged(at(1), json!({"narration": format!("Looking for the {word}")}))),
        event("lease.ended", merged(at(2), json!({"answer": format!("The {word} has been fed now.")}))),
        event("conversation.updated", merged(at(3), json!({"title": word, "tags": [word]}))),
        event("session.ended", at(4)),
    ]
}

/// The user `u1` has `c1` in `shop` and `c3` in `bank`, where `u2` has `c2`.
async fn two_users() -> TestApp {
    let app = TestApp::with(AUTH).await;
    app.send(session("c1", json!({"user_id": "u1", "project_id": "shop"}), "aardvark").into()).await;
    app.send(session("c2", json!({"user_id": "u2", "project_id": "bank"}), "badger").into()).await;
    app.send(session("c3", json!({"user_id": "u1", "project_id": "bank"}), "capybara").into()).await;
    app
}

async fn export(app: &TestApp, query: &str) -> Vec<Value> {
    let reply = app.request("GET", &format!("/v1/export?{query}")).send().await;
    assert_eq!((reply.status, reply.header("content-type")), (200, "application/x-ndjson"));
    reply.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

async fn an_export_holds_all_of_a_conversation(database: Database) {
    let app = TestApp::on(database, "").await;
    app.send(session("c1", json!({}), "aardvark").into()).await;
    let lines = export(&app, "conversation_id=c1").await;
    let expected = json!([
        {"type": "conversation", "id": "c1", "title": "aardvark"},
        {"type": "turn", "conversation_id": "c1", "request": "Feed the aardvark", "cwd": "/srv/zoo",
            "reply": "The aardvark has been fed now.", "intervals": [{"state": "running"}]},
        {"type": "headline", "conversation_id": "c1", "turn_id": "t1", "text": "Looking for the aardvark"},
        {"type": "message", "conversation_id": "c1", "content": {"text": "aardvark"}},
        {"type": "summary", "conversation_id": "c1", "status": "ready"},
    ]);
    assert_matches(&lines.into(), expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_export_pages_through_long_conversations_and_keeps_each_item_on_one_line() {
    let app = TestApp::start().await;
    let mut events = Vec::new();
    for number in 0..450 {
        events.push(event("round", json!({"narration": format!("Step {number}")})));
        events.push(event("message.saved", json!({"message_id": number, "role": "user", "content": "x".repeat(9000)})));
    }
    events.extend((0..450).map(|number| event("lease.ended", json!({"turn_id": number}))));
    app.send(events.into()).await;
    let spread = json!({"message_id": "last", "role": "user", "content": {"a": [1, 2]}});
    let body = serde_json::to_string_pretty(&event("message.saved", spread)).unwrap();
    app.request("POST", "/v1/events").body(body).send().await.ok();

    let lines = export(&app, "conversation_id=c1").await;
    let of_type = |kind: &'static str| lines.iter().filter(move |line| line["type"] == kind);
    assert_eq!([of_type("turn").count(), of_type("message").count()], [451, 451]);
    let steps: Vec<_> = of_type("headline").map(|line| line["text"].as_str().unwrap()).collect();
    assert_eq!(steps, (0..450).map(|number| format!("Step {number}")).collect::<Vec<_>>());
}

#[tokio::test]
async fn an_export_is_of_exactly_one_owner() {
    let app = TestApp::start().await;
    for query in ["", "userid=u1", "user_id=u1&project_id=shop"] {
        app.request("GET", &format!("/v1/export?{query}")).send().await.refused(400, "exactly one of");
    }
    app.request("GET", "/v1/export?conversation_id=none").send().await.refused(404, "none");
    assert!(export(&app, "user_id=nobody").await.is_empty());
}

async fn an_export_and_an_erasure_find_every_conversation_of_a_user(database: Database) {
    let app = TestApp::on(database, "").await;
    let start = |number: usize| {
        let project_id = [None, Some("bank"), Some("shop")][number % 3];
        let user_id = if number < 400 { "u1" } else { "u2" };
        event("lease.started", json!({"conversation_id": number, "project_id": project_id, "user_id": user_id}))
    };
    app.send((0..402).map(start).collect()).await;
    for (query, count) in [("user_id=u1", 400), ("project_id=shop", 134)] {
        let lines = export(&app, query).await;
        assert_eq!(lines.iter().filter(|line| line["type"] == "conversation").count(), count, "{query}");
    }
    app.request("DELETE", "/v1/users/u1").send().await.ok();
    assert_eq!(app.ids("").await, ["401", "400"]);
    assert_matches(&app.get("/v1/stats?group_by=user").await["items"], json!([{"key": "u2", "turns": 2}]));
    assert_eq!(app.database.count("reports WHERE user_id = 'u1'").await, 0);
}

async fn a_damaged_conversation_is_named_in_an_export_and_can_be_erased(database: Database) {
    let mut app = TestApp::on(database, "").await;
    app.send(session("c1", json!({"user_id": "u1"}), "aardvark").into()).await;
    app.database.execute("UPDATE conversations SET row_json = '{'").await;
    app.restart("").await;
    let lines = export(&app, "user_id=u1").await;
    assert_matches(&lines[..2].into(), json!([{"type": "damaged", "conversation_id": "c1"}, {"type": "turn"}]));
    app.request("DELETE", "/v1/users/u1").send().await.ok();
    for table in ["conversations", "turns", "messages", "listings"] {
        assert_eq!(app.database.count(table).await, 0, "{table}");
    }
}

async fn time_that_retention_left_loses_its_users_name(database: Database) {
    let app = TestApp::on(database, &format!("[retention]\nconversation_days = 1\n{AUTH}")).await;
    app.send(session("c1", json!({"user_id": "u1", "project_id": "shop"}), "aardvark").into()).await;
    app.move_clock(2.0 * 86_400.0);
    app.services().writer.run(vec![Operation { conversation_id: "c1".into(), input: Input::Retire }]).await.unwrap();
    assert!(app.ids("").await.is_empty());
    assert_matches(&app.get("/v1/stats?group_by=user").await["items"], json!([{"key": "u1", "duration_ms": 2000}]));

    app.request("DELETE", "/v1/users/u1").send().await.ok();
    assert_matches(&app.get("/v1/stats?group_by=user").await["items"], json!([{"key": null, "duration_ms": 2000}]));
    assert_eq!(app.get("/v1/durations?project_id=shop").await["timing"]["duration_ms"], 2000);
    let own_part = app.request("GET", "/v1/durations?project_id=shop").token(&app.viewer(json!({"sub": "u1"})));
    assert_eq!(own_part.send().await.ok()["timing"]["duration_ms"], 0);
}

#[tokio::test]
async fn erased_text_is_in_no_file_once_the_reply_has_come() {
    let app = two_users().await;
    // Enough other text for the search index to have several segments.
    for number in 0..60 {
        app.send(session(&format!("other{number}"), json!({}), &format!("word{number}")).into()).await;
    }
    let mut stream = app.request("GET", "/v1/stream").token(&app.viewer(json!({"sub": "u1"}))).stream().await;
    let is_stored = |word: &str| {
        let files = ["", "-wal"].map(|suffix| std::fs::read(format!("{}{suffix}", app.database.scratch.url)).unwrap());
        files.iter().any(|bytes| memchr::memmem::find(bytes, word.as_bytes()).is_some())
    };
    // The index leaves out the letters that a word shares with the one before it.
    assert_eq!(["rdvark", "pybara", "adger"].map(is_stored), [true; 3]);
    app.request("DELETE", "/v1/users/u1").send().await.ok();
    assert_eq!(["rdvark", "pybara", "adger"].map(is_stored), [false, false, true]);
    assert_eq!(app.ids("q=badger").await, ["c2"]);
    stream.until("conversation.deleted", json!({"id": "c1"})).await;
}

async fn an_erasure_takes_back_the_users_read_marks(database: Database) {
    let app = TestApp::on(database, "").await;
    app.send(session("c1", json!({"user_id": "u2"}), "badger").into()).await;
    for reader in ["u1", "u2"] {
        app.request("POST", &format!("/v1/conversations/c1/read?reader={reader}")).send().await.ok();
    }
    app.request("DELETE", "/v1/users/u1").send().await.ok();
    assert_eq!(app.ids("unread=true&reader=u1").await, ["c1"]);
    assert_eq!(app.ids("unread=false&reader=u2").await, ["c1"]);
}

#[tokio::test]
async fn no_figure_and_no_export_shows_what_a_token_cannot_read() {
    let app = two_users().await;
    let outsiders = [app.token("shop"), app.viewer(json!({"sub": "u1"})), app.viewer(json!({"projects": ["shop"]}))];
    for (path, sign_of_c2) in [
        ("/v1/export?user_id=u2", "badger"),
        ("/v1/export?project_id=bank", "badger"),
        ("/v1/export?conversation_id=c2", "badger"),
        ("/v1/stats?group_by=user", "u2"),
        ("/v1/stats?group_by=user&format=csv", "u2"),
        ("/v1/stats?user_id=u2", "2000"),
        ("/v1/stats?project_id=bank", "4000"),
        ("/v1/counts?user_id=u2", "finished"),
        ("/v1/counts", r#""conversations":3"#),
        ("/v1/projects?q=bank", r#""conversations":2"#),
    ] {
        let allowed = app.request("GET", path).token(&app.token("reader")).send().await;
        assert!(allowed.text().contains(sign_of_c2), "{path}: {}", allowed.text());
        for token in &outsiders {
            let reply = app.request("GET", path).token(token).send().await;
            assert!([200, 404].contains(&reply.status) && !reply.text().contains(sign_of_c2), "{path}: {reply:?}");
        }
        app.request("GET", path).token(&app.token("writer")).send().await.refused(403, "read");
        app.request("GET", path).without_token().send().await.refused(401, "token");
    }
}

#[tokio::test]
async fn an_erasure_needs_admin_and_stays_within_the_tokens_projects() {
    let app = two_users().await;
    for token in [app.token("reader"), app.token("writer"), app.viewer(json!({"sub": "u1", "edit": true}))] {
        app.request("DELETE", "/v1/users/u1").token(&token).send().await.refused(403, "admin");
    }
    assert_eq!(app.ids("").await.len(), 3);
    for user_id in ["u1", "u2"] {
        app.request("DELETE", &format!("/v1/users/{user_id}")).token(&app.token("shop")).send().await.ok();
    }
    assert_eq!(app.ids("").await, ["c3", "c2"]);
    let by_user = json!([{"key": "u1", "duration_ms": 2000}, {"key": "u2", "duration_ms": 2000}]);
    assert_matches(&app.get("/v1/stats?group_by=user").await["items"], by_user);
}
