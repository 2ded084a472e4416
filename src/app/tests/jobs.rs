//! Model jobs: their lines, retries, outages, budget and bounds.

use std::time::Duration;

use serde_json::{Value, json};

use super::support::{AUTH, Endpoint, TestApp, assert_matches, event, says, status};
use crate::store::testing::{Database, on_both_databases};

const LINE: &str = "Fixed the export";
const ONE_ATTEMPT: &str = "[jobs]\nmax_attempts = 1\n";
const LONG_NARRATION: &str =
    "I am going to read through the whole parser module to find out where the zero-rated items get dropped and why";

on_both_databases!(
    jobs_that_failed_in_an_outage_come_back_newest_first,
    the_budget_stops_calls_until_the_day_turns,
    failed_jobs_are_retried_by_kind_or_conversation,
    a_job_that_is_cut_off_again_and_again_stops_calling,
    a_damaged_conversation_costs_one_call_and_holds_up_no_other,
);

fn ended(id: &str) -> Value {
    let request = format!("Fix the export of {id}");
    event("lease.ended", json!({"conversation_id": id, "request": request, "answer": "The export works again now."}))
}

/// Ends a turn, and waits until its outcome has this status.
async fn finish(app: &TestApp, id: &str, outcome_status: &str) {
    app.send(ended(id)).await;
    reaches(app, id, outcome_status).await;
}

async fn reaches(app: &TestApp, id: &str, outcome_status: &str) {
    app.until(&format!("/v1/conversations/{id}"), json!({"outcome_status": outcome_status})).await;
}

async fn jobs_are(app: &TestApp, items: Value) -> Value {
    app.until("/v1/jobs", json!({"items": items})).await["items"].take()
}

fn retry_path(job: &Value) -> String {
    format!("/v1/jobs/{}/retry", job["id"].as_str().unwrap())
}

#[tokio::test]
async fn a_model_writes_the_headline_the_outcome_and_the_title() {
    let model = Endpoint::answering(status(500)).await;
    model.follow(|request| says(&format!("Some {}", request.headers["turnline-job"].to_str().unwrap())));
    let settings = format!("[turn_summary]\ntitles = true\nextra_instruction = 'Be dry.'{}", model.as_model());
    let app = TestApp::with(&settings).await;

    app.send(event("lease.started", json!({"request": "Why is the VAT line missing?"}))).await;
    app.until("/v1/conversations/c1", json!({"display_title": "Some title", "title_source": "model"})).await;
    app.send(event("round", json!({"narration": LONG_NARRATION}))).await;
    app.until("/v1/conversations/c1", json!({"subtitle": "Some headline"})).await;
    app.send(event("lease.ended", json!({"answer": "The filter dropped it."}))).await;
    app.until("/v1/conversations/c1", json!({"outcome": {"text": "Some outcome", "provenance": "model"}})).await;

    let asked = model.bodies(3).await[2]["messages"].to_string();
    for part in ["VAT line", "Some headline", "The filter dropped it.", "Be dry."] {
        assert!(asked.contains(part), "{part} is not in {asked}");
    }
    jobs_are(&app, json!([])).await;
}

#[tokio::test]
async fn a_retry_waits_as_long_as_the_server_asks() {
    let model = Endpoint::answering(status(429).insert_header("retry-after", "90")).await;
    let app = TestApp::with(&model.as_model()).await;
    app.send(ended("c1")).await;
    let waiting = json!({"status": "pending", "attempts": 1, "next_attempt_at": "2026-03-04T10:01:30.000Z"});
    let jobs = jobs_are(&app, json!([waiting])).await;
    app.request("POST", &retry_path(&jobs[0])).send().await.refused(409, "pending");

    model.answer(says(LINE));
    app.move_clock(90.0);
    reaches(&app, "c1", "published").await;
}

#[tokio::test]
async fn a_prompt_that_is_too_long_is_halved_within_one_attempt() {
    let model = Endpoint::answering(status(500)).await;
    model.follow(|request| if request.body.len() > 3000 { status(413) } else { says(LINE) });
    let app = TestApp::with(&format!("{ONE_ATTEMPT}{}", model.as_model())).await;
    app.send(event("lease.ended", json!({"answer": "It works again now. ".repeat(1000)}))).await;
    reaches(&app, "c1", "published").await;
    assert_eq!(model.prompts().await.len(), 3);
}

async fn jobs_that_failed_in_an_outage_come_back_newest_first(database: Database) {
    let model = Endpoint::answering(status(503)).await;
    let app = TestApp::on(database, &format!("{ONE_ATTEMPT}{}concurrency = 1", model.as_model())).await;
    for id in ["first", "second", "third"] {
        finish(&app, id, "model_error").await;
        app.move_clock(0.1);
    }
    app.move_clock(5.0);
    let probed = json!([{"status": "failed", "attempts": 2}, {"attempts": 1}, {"attempts": 1}]);
    jobs_are(&app, probed).await;
    app.until("/v1/usage", json!({"items": [{"calls": 4}]})).await;

    model.answer(says(LINE));
    // A call of its own shows that the role is back, and wakes the others.
    app.move_clock(4.0);
    finish(&app, "new", "published").await;
    reaches(&app, "first", "published").await;
    app.move_clock(60.0);
    jobs_are(&app, json!([])).await;
    let prompts = model.prompts().await;
    assert_eq!(prompts.len(), 8);
    for (prompt, id) in prompts[3..].iter().zip(["third", "new", "second", "first", "third"]) {
        assert!(prompt.contains(id), "{id} is not in {prompt}");
    }
}

#[tokio::test]
async fn a_failed_job_comes_back_after_a_restart_unless_it_no_longer_matters() {
    let model = Endpoint::answering(status(503)).await;
    let settings = format!("{ONE_ATTEMPT}{}", model.as_model());
    let mut app = TestApp::with(&settings).await;
    finish(&app, "wanted", "model_error").await;
    finish(&app, "overtaken", "model_error").await;
    app.send(event("lease.started", json!({"conversation_id": "overtaken", "turn_id": "t2"}))).await;
    model.answer(status(400));
    finish(&app, "hopeless", "model_error").await;

    model.answer(says(LINE));
    app.restart(&settings).await;
    app.move_clock(60.0);
    jobs_are(&app, json!([{"conversation_id": "hopeless", "attempts": 1}])).await;
    assert_eq!(app.row("wanted").await["subtitle"], LINE);
    assert_eq!(app.get("/v1/conversations/overtaken/turns/t1").await["outcome_status"], "stale");
    assert_eq!(model.prompts().await.len(), 4);
}

async fn the_budget_stops_calls_until_the_day_turns(database: Database) {
    let model = Endpoint::answering(says(LINE)).await;
    let settings = format!("{}daily_token_budget = 200", model.as_model());
    let mut app = TestApp::on(database, &settings).await;
    finish(&app, "c1", "published").await;
    finish(&app, "c2", "published").await;
    app.restart(&settings).await;
    app.move_clock(13.0 * 3600.0);
    finish(&app, "c3", "budget").await;
    let detail = app.get("/v1/conversations/c3/turns/t1").await["outcome_detail"].take();
    assert!(detail.as_str().unwrap().contains("200 tokens (models.default.daily_token_budget)"));
    assert_eq!(model.prompts().await.len(), 2);

    app.move_clock(3600.0);
    reaches(&app, "c3", "published").await;
    let day = |day, calls, tokens| json!({"day": day, "kind": "outcome", "calls": calls, "total_tokens": tokens});
    let first_page = app.get("/v1/usage?limit=1").await;
    assert_matches(&first_page["items"], json!([day("2026-03-05", 1, 100)]));
    let next_page = app.get(&format!("/v1/usage?cursor={}", first_page["next_cursor"].as_str().unwrap())).await;
    assert_matches(&next_page, json!({"items": [day("2026-03-04", 2, 200)], "next_cursor": null}));
}

#[tokio::test]
async fn a_backlog_keeps_neither_a_headline_nor_a_new_outcome_waiting() {
    let model = Endpoint::answering(says(LINE).set_delay(Duration::from_secs(600))).await;
    let settings = format!("{}concurrency = 1", model.as_model());
    let mut app = TestApp::with(&settings).await;
    app.send((0..30).map(|number| ended(&format!("old{number}"))).collect()).await;
    model.bodies(1).await;
    app.move_clock(900.0);
    app.send(json!([ended("fresh"), event("round", json!({"narration": LONG_NARRATION, "conversation_id": "live"}))]))
        .await;

    model.answer(says(LINE));
    app.move_clock(1.0);
    app.restart(&format!("[timing]\non_startup = 'keep'{settings}")).await;
    model.bodies(6).await;
    let next = model.prompts().await[1..6].concat();
    assert!(next.contains("zero-rated") && next.contains("fresh") && next.contains("old"), "{next}");
}

async fn failed_jobs_are_retried_by_kind_or_conversation(database: Database) {
    let model = Endpoint::answering(status(401)).await;
    let app = TestApp::on(database, &format!("{AUTH}{}", model.as_model())).await;
    for id in ["c1", "c2", "c3"] {
        finish(&app, id, "model_error").await;
    }
    model.answer(says(LINE));
    let retry = |query: &str| app.request("POST", &format!("/v1/jobs/retry{query}"));
    retry("").token(&app.token("writer")).send().await.refused(403, "admin");
    retry("?kind=outcomes").send().await.refused(400, "headline, outcome");
    assert_eq!(retry("").token(&app.token("shop")).send().await.ok()["retried"], 0);
    assert_eq!(retry("?kind=title").send().await.ok()["retried"], 0);

    assert_eq!(retry("").json(json!({"conversation_id": "c2"})).send().await.ok()["retried"], 1);
    reaches(&app, "c2", "published").await;
    assert_eq!(retry("?kind=outcome").send().await.ok(), json!({"retried": 2, "stale": 0, "damaged": 0}));
    jobs_are(&app, json!([])).await;
    assert_eq!(app.row("c1").await["subtitle"], LINE);
}

#[tokio::test]
async fn retrying_a_job_that_is_no_longer_wanted_says_so() {
    let model = Endpoint::answering(status(401)).await;
    let app = TestApp::with(&format!("[turn_summary]\ntitles = true{}", model.as_model())).await;
    app.send(event("lease.started", json!({"request": "Why is the VAT line missing?"}))).await;
    let jobs = jobs_are(&app, json!([{"kind": "title", "status": "failed"}])).await;
    app.send(json!({"type": "conversation.updated", "conversation_id": "c1", "title": "VAT"})).await;

    assert_eq!(app.request("POST", &retry_path(&jobs[0])).send().await.ok()["status"], "stale");
    app.request("POST", &retry_path(&jobs[0])).send().await.refused(404, "no job");
    assert_eq!(model.prompts().await.len(), 1);
}

async fn a_job_that_is_cut_off_again_and_again_stops_calling(database: Database) {
    let model = Endpoint::answering(says(LINE).set_delay(Duration::from_secs(600))).await;
    let app = TestApp::on(database, &format!("{ONE_ATTEMPT}{}", model.as_model())).await;
    app.send(ended("c1")).await;
    for calls in 1..=3 {
        model.bodies(calls).await;
        // The claim lapses, as it would if the worker had died.
        app.move_clock(51.0);
    }
    reaches(&app, "c1", "model_error").await;
    assert_eq!(model.prompts().await.len(), 3);
}

async fn a_damaged_conversation_costs_one_call_and_holds_up_no_other(database: Database) {
    let model = Endpoint::answering(status(401)).await;
    let mut app = TestApp::on(database, &model.as_model()).await;
    finish(&app, "broken", "model_error").await;
    finish(&app, "whole", "model_error").await;
    app.database.execute("UPDATE conversations SET ledger = '{' WHERE id = 'broken'").await;
    app.database.execute("UPDATE jobs SET status = 'pending' WHERE conversation_id = 'broken'").await;
    model.answer(says(LINE));
    app.restart(&model.as_model()).await;
    app.move_clock(60.0);
    let failed = app.until("/v1/jobs?conversation_id=broken", json!({"items": [{"status": "failed"}]})).await;
    assert!(failed["items"][0]["error"].as_str().unwrap().contains("cannot be completed"));

    let retried = app.request("POST", "/v1/jobs/retry").send().await.ok();
    assert_eq!(retried, json!({"retried": 1, "stale": 0, "damaged": 1}));
    reaches(&app, "whole", "published").await;
    assert_eq!(model.prompts().await.len(), 4);
}

#[tokio::test]
async fn a_job_left_from_when_a_model_was_set_falls_back_to_an_excerpt() {
    let model = Endpoint::answering(status(503)).await;
    let mut app = TestApp::with(&model.as_model()).await;
    app.send(ended("c1")).await;
    jobs_are(&app, json!([{"status": "pending", "attempts": 1}])).await;
    app.restart("").await;
    app.move_clock(3.0);
    app.until("/v1/conversations/c1", json!({"outcome": {"provenance": "excerpt"}})).await;
    jobs_are(&app, json!([])).await;
}

#[tokio::test]
async fn the_metrics_show_a_role_that_is_down() {
    let model = Endpoint::answering(status(503)).await;
    // All tests of a process share the metrics, so this role has a name of its own.
    let table = model.as_model().replace("default", "fickle");
    let app = TestApp::with(&format!("turn_summary.model_role = 'fickle'\n{ONE_ATTEMPT}{table}")).await;
    let shows = async |line: &str| app.request("GET", "/metrics").send().await.text().lines().any(|it| it == line);
    finish(&app, "c1", "model_error").await;
    assert!(shows("turnline_model_up{role=\"fickle\"} 0").await);

    model.answer(says(LINE));
    app.move_clock(5.0);
    reaches(&app, "c1", "published").await;
    assert!(shows("turnline_model_up{role=\"fickle\"} 1").await);
}
