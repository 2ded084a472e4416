//! What events do to a row, as a caller sees it.

use serde_json::json;

use super::support::{START, TestApp, assert_matches, event};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(usage_adds_up_exactly_and_once, a_silent_session_is_ended_by_the_watchdog);

#[tokio::test]
async fn a_quiet_origin_keeps_its_clock_and_waits_and_gets_no_lines() {
    let app = TestApp::start().await;
    let results = app
        .send(json!([
            event("lease.started", json!({"origin": "CLI"})),
            event("round", json!({"narration": "Reading the parser"})),
            event("tool.finished", json!({"tool": "write_file", "path": "a.py"})),
            event("turn.metadata", json!({"kind": "outcome", "text": "Fixed the parser"})),
        ]))
        .await;
    let quiet = json!({"status": "ignored", "reason": "quiet_origin"});
    assert_matches(&results, json!([{"status": "applied"}, quiet, quiet, quiet]));
    app.move_clock(3.0);
    app.send(event("question.asked", json!({"text": "Which parser?"}))).await;
    assert_matches(&app.row("c1").await, json!({"state": "waiting", "subtitle": "Which parser?", "meta": null}));
    app.move_clock(60.0);
    app.send(event("lease.ended", json!({"answer": "I fixed the parser of dates."}))).await;
    let timing = json!({"duration_ms": 3000, "waiting_ms": 60_000});
    assert_matches(&app.row("c1").await, json!({"outcome": null, "outcome_status": "quiet_origin", "timing": timing}));
}

#[tokio::test]
async fn an_older_turn_keeps_its_clock_and_files_but_cannot_reach_the_row() {
    let app = TestApp::start().await;
    app.send(event("lease.started", json!({}))).await;
    app.move_clock(1.0);
    app.send(event("lease.started", json!({"turn_id": "t2", "request": "Now the totals"}))).await;
    app.move_clock(1.0);
    let results = app
        .send(json!([
            event("round", json!({"narration": "Reading the parser"})),
            event("tool.finished", json!({"tool": "write_file", "path": "./a.py"})),
            event("lease.ended", json!({"answer": "I fixed the parser of dates."})),
        ]))
        .await;
    assert_matches(&results, json!([{"reason": "stale_turn"}, {"status": "applied"}, {"status": "applied"}]));
    let row = json!({"turn_id": "t2", "subtitle": "“Now the totals”", "meta": null, "timing": {"duration_ms": 3000}});
    assert_matches(&app.row("c1").await, row);
    let turn = json!({"outcome_status": "stale", "files": ["a.py"], "timing": {"duration_ms": 2000}});
    assert_matches(&app.get("/v1/conversations/c1/turns/t1").await, turn);
}

async fn a_silent_session_is_ended_by_the_watchdog(database: Database) {
    let app = TestApp::on(database, "session_summary.idle_seconds = 600").await;
    for (id, origin) in [("attended", "web"), ("unattended", "scheduled"), ("quiet", "cli")] {
        let turn = json!({"conversation_id": id, "origin": origin, "answer": "I fixed the parser of dates."});
        app.send(event("lease.ended", turn)).await;
    }
    app.send(event("lease.started", json!({"conversation_id": "live"}))).await;
    app.advance(599.0).await;
    assert_eq!(app.get("/v1/summaries").await["items"], json!([]));
    app.advance(2.0).await;
    assert_matches(&app.get("/v1/summaries").await["items"], json!([{"conversation_id": "attended"}]));
    assert_matches(&app.row("attended").await, json!({"summary": {"status": "ready", "provenance": "excerpt"}}));
}

#[tokio::test]
async fn a_retry_takes_the_turn_over_and_a_failure_says_why() {
    let app = TestApp::start().await;
    let failure =
        json!({"state": "failed", "error": "Disk full\nat line 3", "exit_code": 3, "output_tail": "ENOSPC\n"});
    app.send(json!([event("lease.started", json!({})), event("lease.ended", failure)])).await;
    let attention = json!({"reason": "failed", "text": "Disk full", "turn_id": "t1"});
    assert_matches(&app.row("c1").await, json!({"subtitle": "Failed · Disk full", "attention": attention}));
    let turn = "/v1/conversations/c1/turns/t1";
    assert_matches(&app.get(turn).await, json!({"attempt": 1, "exit_code": 3, "output_tail": "ENOSPC\n"}));

    app.move_clock(60.0);
    let warned = app.send(event("lease.started", json!({}))).await;
    assert!(warned[0]["warnings"][0].as_str().unwrap().contains("attempt"), "{warned}");
    app.send(event("lease.started", json!({"attempt": 2}))).await;
    assert_matches(&app.row("c1").await, json!({"state": "running", "attention": null}));
    assert_matches(&app.get(turn).await, json!({"attempt": 2, "error": null, "exit_code": null, "output_tail": null}));
}

async fn usage_adds_up_exactly_and_once(database: Database) {
    let app = TestApp::on(database, "").await;
    app.send(event("lease.ended", json!({"project_id": "shop", "task_id": "export"}))).await;
    assert_matches(&app.row("c1").await, json!({"usage": {"input_tokens": 0, "cost_usd": null}}));
    for event_id in [1, 2, 3, 3] {
        let used = json!({"event_id": event_id, "input_tokens": 100, "cost_usd": 0.1, "model": "small"});
        app.send(event("usage.recorded", used)).await;
    }
    let total = json!({"usage": {"input_tokens": 300, "output_tokens": 0, "cost_usd": 0.3}});
    let project = app.get("/v1/durations?project_id=shop").await;
    for view in [&app.row("c1").await, &app.get("/v1/conversations/c1/turns/t1").await, &project, &project["tasks"][0]]
    {
        assert_matches(view, total.clone());
    }
}

#[tokio::test]
async fn imported_history_calls_for_nobodys_attention() {
    let app = TestApp::start().await;
    let last_year = START.unix_ms() / 1000 - 365 * 86_400;
    let failed = event("lease.ended", json!({"state": "failed", "started_at": last_year, "at": last_year + 4}));
    let reply = app.request("POST", "/v1/events?backfill=true&dry_run=1").json(failed).send().await.ok();
    assert_eq!(reply["warnings"], json!(["unknown parameter dry_run was ignored"]));
    let expected = json!({"state": "failed", "attention": null, "unread": false, "timing": {"duration_ms": 4000}});
    assert_matches(&app.get("/v1/conversations/c1?reader=u1").await, expected);
    app.request("POST", "/v1/events?backfill=maybe").json(json!([])).send().await.refused(400, "true or false");
}

#[tokio::test]
async fn a_secret_is_hidden_in_every_field_and_in_a_refusal() {
    let app = TestApp::with("secrets.values = [\"hunter-two\"]").await;
    let secret = "hunter-two";
    let link = format!("https://app.example/?key={secret}");
    let call = json!({"name": secret, "path": secret, "description": secret});
    let end = json!({"state": "failed", "error": secret, "output_tail": secret, "answer": secret, "result": secret});
    app.send(json!([
        event("lease.started", json!({"request": secret, "origin": secret, "cwd": secret})),
        event("round", json!({"agent": secret, "tool_calls": [call]})),
        event("tool.finished", json!({"tool": "write_file", "path": secret})),
        event("usage.recorded", json!({"event_id": 1, "model": secret})),
        event("message.saved", json!({"message_id": 1, "role": secret, "content": [secret], "metadata": {secret: 1}})),
        event(
            "conversation.updated",
            json!({"title": secret, "tags": [secret], "url": link, "metadata": {secret: secret}})
        ),
        event("lease.ended", end),
    ]))
    .await;
    let refusal = app.request("POST", "/v1/events").json(event("lease.ended", json!({"state": secret}))).send().await;
    let shown = json!([
        refusal.refused(422, "state"),
        app.get(&format!("/v1/conversations?detail_id=c1&{secret}=1")).await,
        app.get("/v1/conversations/c1/turns/t1").await,
        app.get("/v1/conversations/c1/turns/t1/headlines").await,
    ]);
    assert!(!shown.to_string().contains(secret), "{shown}");
}
