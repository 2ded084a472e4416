//! Summaries by a model: how a long session is read, and what no model may overwrite.

use serde_json::{Value, json};

use super::support::{Endpoint, TestApp, event, says, status};
use crate::store::testing::{Database, on_both_databases};

const SETTINGS: &str = "turn_summary.outcome_summary = false\njobs.max_attempts = 1\n";
/// At three bytes to a token, this leaves room for an answer of 800 tokens in a window of 4,096.
const PROMPT_BYTES_MAX: usize = 9600;

on_both_databases!(a_long_session_is_read_in_stretches_and_none_twice);

fn notes(completed: &str) -> String {
    json!({"request": "Tidy the helpers", "completed": completed}).to_string()
}

/// Sends and ends a session of the conversation `c1`, whose turns have these answers.
async fn session(app: &TestApp, answers: impl Iterator<Item = String>) {
    let mut events = Vec::new();
    for (number, answer) in answers.enumerate() {
        let at = app.now().unix_ms() - 10_000 + number as i64;
        let request = format!("Take step {number} of the plan");
        let fields = json!({"turn_id": format!("t{number}"), "at": at, "request": request, "answer": answer});
        events.push(event("lease.ended", fields));
    }
    events.push(json!({"type": "session.ended", "conversation_id": "c1"}));
    for batch in events.chunks(500) {
        app.send(batch.into()).await;
    }
}

async fn summary_is(app: &TestApp, wanted: Value) -> Value {
    app.until("/v1/summaries", json!({"items": [wanted]})).await["items"][0].take()
}

async fn retry(app: &TestApp) {
    let jobs = app.until("/v1/jobs", json!({"items": [{"status": "failed"}]})).await;
    app.request("POST", &format!("/v1/jobs/{}/retry", jobs["items"][0]["id"].as_str().unwrap())).send().await.ok();
}

async fn a_long_session_is_read_in_stretches_and_none_twice(database: Database) {
    let model = Endpoint::answering(says(&notes("Read an early part"))).await;
    model.follow(|request| {
        let is_fourth = String::from_utf8_lossy(&request.body).contains("part 4 of 7");
        if is_fourth { status(400) } else { says(&notes("Read an early part")) }
    });
    let settings = format!("{SETTINGS}{}", model.as_model());
    let mut app = TestApp::on(database, &settings).await;
    let answer = |number| match number {
        133 => "Never rerun migration 0042, because it drops the audit table.".to_owned(),
        _ => format!("I renamed helper {number}. {}", "It reads better. ".repeat(20)),
    };
    session(&app, (0..210).map(answer)).await;
    summary_is(&app, json!({"status": "failed", "provenance": "excerpt"})).await;
    let early_count = model.prompts().await.len();

    app.restart(&settings).await;
    model.answer(says(&notes("Read a late part")));
    retry(&app).await;
    summary_is(&app, json!({"status": "ready", "provenance": "model", "completed": "Read a late part"})).await;
    let prompts = model.prompts().await;
    assert_eq!(prompts.len() - early_count, 5, "parts 4 to 7, and the join");
    for part in ["step 0 ", "migration 0042", "step 209 "] {
        assert!(prompts.iter().any(|prompt| prompt.contains(part)), "{part}");
    }
    let join = prompts.last().unwrap();
    assert_eq!([join.matches("an early part").count(), join.matches("a late part").count()], [3, 4]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn prompts_are_bounded_in_bytes_in_any_script() {
    let long = "导出文件缺少增值税行。".repeat(400);
    let wordy = json!({"request": long, "investigated": long, "learned": long, "completed": format!("好{long}")});
    for turn_count in [1, 4, 40] {
        let model = Endpoint::answering(says(&wordy.to_string())).await;
        let app = TestApp::with(&format!("{SETTINGS}{}", model.as_model())).await;
        session(&app, (0..turn_count).map(|_| long.clone())).await;
        summary_is(&app, json!({"provenance": "model"})).await;
        let bodies = model.bodies(1).await;
        assert_eq!(bodies.len(), if turn_count < 5 { 1 } else { 8 });
        for body in bodies {
            let messages = body["messages"].as_array().unwrap();
            let bytes: usize = messages.iter().map(|message| message["content"].as_str().unwrap().len()).sum();
            assert!(bytes <= PROMPT_BYTES_MAX, "{bytes}");
        }
    }
}

#[tokio::test]
async fn a_correction_is_never_overwritten() {
    let model = Endpoint::answering(says("I would be glad to help.")).await;
    let app = TestApp::with(&format!("{SETTINGS}{}", model.as_model())).await;
    session(&app, ["I fixed the export filter.".to_owned()].into_iter()).await;
    let summary = summary_is(&app, json!({"status": "failed", "completed": "I fixed the export filter."})).await;
    let path = format!("/v1/summaries/{}", summary["id"].as_str().unwrap());
    app.request("PATCH", &path).json(json!({"completed": "Fixed by a person"})).send().await.ok();

    model.answer(says(&notes("Fixed by a model")));
    for job in app.get("/v1/jobs").await["items"].as_array().unwrap() {
        app.request("POST", &format!("/v1/jobs/{}/retry", job["id"].as_str().unwrap())).send().await;
    }
    app.until("/v1/jobs", json!({"items": []})).await;
    summary_is(&app, json!({"status": "ready", "provenance": "edited", "completed": "Fixed by a person"})).await;
    assert_eq!(model.prompts().await.len(), 1);
}
