//! Retention: each setting removes its own part, and nothing before its time.

use serde_json::json;

use super::support::{Endpoint, TestApp, assert_matches, event, status};
use crate::store::testing::{Database, on_both_databases};
use crate::upkeep;

on_both_databases!(each_period_removes_its_own_part, many_and_large_bodies_go_by_pages_and_all_go);

async fn pass_days(app: &TestApp, days: f64) {
    app.move_clock(days * 86_400.0);
    upkeep::retire(app.services()).await.unwrap();
}

async fn each_period_removes_its_own_part(database: Database) {
    let app = TestApp::on(database, "[retention]\nmessage_days = 1\nrequest_days = 2\nconversation_days = 3").await;
    app.send(json!([
        event("lease.started", json!({"request": "Why is the VAT line missing?", "project_id": "shop"})),
        event("message.saved", json!({"message_id": "m1", "role": "user", "content": "Private"})),
    ]))
    .await;
    app.move_clock(9.0);
    app.send(event("lease.ended", json!({"result": "Kept zero-rated items"}))).await;
    let content = async || app.get("/v1/conversations/c1/messages").await["items"][0]["content"].take();
    let request = async || app.get("/v1/conversations/c1/turns/t1").await["request"].take();

    pass_days(&app, 0.9).await;
    assert_eq!(content().await, "Private");
    pass_days(&app, 0.2).await;
    assert_eq!([content().await, request().await], [json!(null), json!("Why is the VAT line missing?")]);
    pass_days(&app, 1.0).await;
    assert_eq!(request().await, json!(null));
    assert_matches(&app.row("c1").await, json!({"display_title": "c1", "subtitle": "Kept zero-rated items"}));
    assert_eq!(app.ids("q=VAT").await, [""; 0]);
    pass_days(&app, 1.0).await;
    assert_eq!(app.ids("").await, [""; 0]);
    assert_eq!(app.get("/v1/durations?project_id=shop").await["timing"]["duration_ms"], 9000);
}

async fn many_and_large_bodies_go_by_pages_and_all_go(database: Database) {
    let app = TestApp::on(database, "[retention]\nmessage_days = 1").await;
    let message = |id: usize| {
        let content = "x".repeat(if id < 4 { 1 << 20 } else { 1 });
        event("message.saved", json!({"message_id": format!("{id:03}"), "role": "user", "content": content}))
    };
    app.send((0..900).map(message).collect()).await;
    let commits_before = app.database.store.commit_count();
    pass_days(&app, 1.0).await;
    assert!(app.database.store.commit_count() >= commits_before.map(|count| count + 5));
    assert_eq!(app.database.count("messages WHERE content_json IS NULL").await, 900);
}

#[tokio::test]
async fn a_failed_job_is_kept_for_its_period() {
    let model = Endpoint::answering(status(401)).await;
    let app = TestApp::with(&model.as_model()).await;
    app.send(event("lease.ended", json!({"answer": "The export works again now."}))).await;
    app.until("/v1/jobs", json!({"items": [{"status": "failed"}]})).await;
    pass_days(&app, 29.9).await;
    assert_eq!(app.database.count("jobs").await, 1);
    pass_days(&app, 0.2).await;
    assert_eq!(app.database.count("jobs").await, 0);
}

#[tokio::test]
async fn a_damaged_conversation_stops_neither_expiry_nor_retention() {
    let settings = "[timing]\non_startup = 'keep'\n[retention]\nconversation_days = 1";
    let mut app = TestApp::with(settings).await;
    app.send(json!(["broken", "whole"].map(|id| event("lease.started", json!({"conversation_id": id}))))).await;
    app.database.execute("UPDATE conversations SET ledger = '{' WHERE id = 'broken'").await;
    app.restart(settings).await;
    app.advance(1801.0).await;
    assert_eq!(app.row("whole").await["state"], "interrupted");
    pass_days(&app, 2.0).await;
    assert_eq!(app.ids("").await, ["broken"]);
}
