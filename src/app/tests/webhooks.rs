//! Webhooks: what they are told, in which order, and what happens when a receiver fails.

use std::time::Duration;

use serde_json::{Value, json};

use super::support::{Endpoint, TestApp, assert_matches, event, status};
use crate::store::testing::{Database, on_both_databases};
use crate::upkeep;

on_both_databases!(
    a_wait_and_its_end_are_told_with_the_row_of_their_time,
    a_retry_keeps_its_id_and_its_place_and_holds_up_no_other_conversation,
);

fn asks(id: &str) -> Value {
    event("approval.requested", json!({"conversation_id": id, "text": "May I?"}))
}

fn answers(id: &str) -> Value {
    event("approval.resolved", json!({"conversation_id": id}))
}

/// What a receiver was told, as `type id`, once nothing waits for it.
async fn told(app: &TestApp, receiver: &Endpoint) -> Vec<String> {
    app.until("/v1/jobs?kind=webhook", json!({"items": []})).await;
    let bodies = receiver.bodies(0).await;
    bodies.iter().map(|body| format!("{} {}", body["type"], body["data"]["id"]).replace('"', "")).collect()
}

async fn a_wait_and_its_end_are_told_with_the_row_of_their_time(database: Database) {
    let receiver = Endpoint::answering(status(204)).await;
    let app = TestApp::on(database, &receiver.as_webhook("team")).await;
    app.send(asks("c1")).await;
    let waiting = app.row("c1").await;
    app.move_clock(3.0);
    app.send(answers("c1")).await;

    let bodies = receiver.bodies(2).await;
    assert_eq!(
        bodies[0],
        json!({"type": "attention.opened", "timestamp": "2026-03-04T10:00:00.000Z", "data": waiting})
    );
    assert_matches(&bodies[1], json!({"type": "attention.cleared", "data": app.row("c1").await}));
    assert!(!receiver.requests().await[0].headers.contains_key("webhook-signature"));
}

async fn a_retry_keeps_its_id_and_its_place_and_holds_up_no_other_conversation(database: Database) {
    let receiver = Endpoint::answering(status(500)).await;
    let mut app = TestApp::on(database, &receiver.as_webhook("team")).await;
    app.send(asks("c1")).await;
    let error = "The delivery failed: the receiver answered HTTP 500.";
    app.until("/v1/jobs", json!({"items": [{"webhook": "team", "status": "pending", "error": error}]})).await;
    receiver.answer(status(200));
    app.send(json!([answers("c1"), asks("c2")])).await;
    app.until("/v1/jobs", json!({"items": [{"conversation_id": "c1"}, {"conversation_id": "c1"}]})).await;

    app.restart(&format!("timing.on_startup = 'keep'{}", receiver.as_webhook("team"))).await;
    app.move_clock(3.0);
    let order = ["attention.opened c1", "attention.opened c2", "attention.opened c1", "attention.cleared c1"];
    assert_eq!(told(&app, &receiver).await, order);
    let requests = receiver.requests().await;
    assert_eq!(requests[0].body, requests[2].body);
    let same_id = requests.iter().map(|request| request.headers["webhook-id"] == requests[0].headers["webhook-id"]);
    assert_eq!(same_id.collect::<Vec<_>>(), [true, false, true, false]);
}

#[tokio::test]
async fn a_receiver_that_hangs_delays_no_other() {
    let hanging = Endpoint::answering(status(200).set_delay(Duration::from_secs(600))).await;
    let healthy = Endpoint::answering(status(200)).await;
    let app = TestApp::with(&(hanging.as_webhook("hanging") + &healthy.as_webhook("healthy"))).await;
    app.send((0..30).map(|number| asks(&format!("c{number}"))).collect()).await;
    healthy.bodies(30).await;
    assert_eq!(hanging.bodies(8).await.len(), 8);
}

#[tokio::test]
async fn a_delivery_is_given_up_after_a_day_and_then_is_not_cleared() {
    let receiver = Endpoint::answering(status(503)).await;
    let app = TestApp::with(&receiver.as_webhook("team")).await;
    app.send(asks("c1")).await;
    app.until("/v1/jobs", json!({"items": [{"status": "pending", "attempts": 1}]})).await;
    app.move_clock(86_000.0);
    app.until("/v1/jobs", json!({"items": [{"status": "pending", "attempts": 2}]})).await;
    app.move_clock(400.0);
    app.until("/v1/jobs", json!({"items": [{"status": "failed", "attempts": 3}]})).await;

    receiver.answer(status(200));
    app.send(answers("c1")).await;
    app.until("/v1/jobs", json!({"items": [{"status": "failed"}]})).await;
    assert_eq!(receiver.requests().await.len(), 3);
    assert_eq!(app.request("POST", "/v1/jobs/retry?kind=webhook").send().await.ok()["retried"], 1);
    assert_eq!(told(&app, &receiver).await, ["attention.opened c1"; 4]);
}

#[tokio::test]
async fn attention_that_ends_within_the_delay_is_never_told() {
    let receiver = Endpoint::answering(status(200)).await;
    let app = TestApp::with(&format!("{}delay_seconds = 60", receiver.as_webhook("team"))).await;
    app.send(json!([asks("brief"), asks("lasting")])).await;
    app.advance(59.0).await;
    app.send(answers("brief")).await;
    assert_eq!(told(&app, &receiver).await, [""; 0]);
    app.advance(1.0).await;
    app.send(answers("lasting")).await;
    assert_eq!(told(&app, &receiver).await, ["attention.opened lasting", "attention.cleared lasting"]);
}

#[tokio::test]
async fn projects_and_reasons_narrow_what_is_told() {
    let receiver = Endpoint::answering(status(200)).await;
    let app = TestApp::with(&format!("{}projects = ['shop']\nreasons = ['failed']", receiver.as_webhook("team"))).await;
    let fails =
        |id, project| event("lease.ended", json!({"conversation_id": id, "project_id": project, "state": "failed"}));
    app.send(event("lease.started", json!({"conversation_id": "waits", "project_id": "shop"}))).await;
    app.send(json!([asks("waits"), fails("elsewhere", "bank"), fails("ours", "shop")])).await;
    app.send(answers("waits")).await;
    assert_eq!(told(&app, &receiver).await, ["attention.opened ours"]);
}

#[tokio::test]
async fn ends_outcomes_and_summaries_read_as_sentences() {
    let receiver = Endpoint::answering(status(200)).await;
    let choices = "format = 'slack'\nevents = ['turn.ended', 'outcome.published', 'summary.ready']";
    let app = TestApp::with(&format!("{}{choices}", receiver.as_webhook("team"))).await;
    app.send(event("lease.ended", json!({"request": "Fix the export", "result": "Kept zero-rated items"}))).await;
    app.send(json!({"type": "session.ended", "conversation_id": "c1"})).await;
    let texts: Vec<_> = receiver.bodies(3).await.iter().map(|body| body["text"].clone()).collect();
    let expected = [
        "“Fix the export” finished: Kept zero-rated items",
        "“Fix the export” has a result: Kept zero-rated items",
        "The session notes of “Fix the export” are ready",
    ];
    assert_eq!(texts, expected);
}

#[tokio::test]
async fn a_backlog_is_bounded_and_ends_when_its_webhook_is_removed() {
    let receiver = Endpoint::answering(status(503).insert_header("retry-after", "3600")).await;
    let mut app = TestApp::with(&receiver.as_webhook("team")).await;
    for id in ["c1", "c2", "c3", "c4", "c5"] {
        app.send(asks(id)).await;
        let waiting = json!({"items": [{"status": "pending", "attempts": 1}]});
        app.until(&format!("/v1/jobs?conversation_id={id}"), waiting).await;
        app.move_clock(1.0);
    }
    upkeep::bound_webhook_backlogs(app.services(), 2).await.unwrap();
    let job = |id, status| json!({"conversation_id": id, "status": status});
    let left = json!([job("c5", "pending"), job("c4", "pending"), job("c3", "failed"), job("c2", "failed")]);
    assert_matches(&app.get("/v1/jobs").await["items"], left);

    app.restart("").await;
    app.move_clock(86_400.0);
    upkeep::retire(app.services()).await.unwrap();
    assert_matches(&app.get("/v1/jobs?status=pending").await, json!({"items": []}));
}
