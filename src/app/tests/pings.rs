//! Runs that are reported by pings.

use axum::body::Body;
use serde_json::{Value, json};

use super::support::{TestApp, assert_matches};

async fn ping(app: &TestApp, path: &str, output: impl Into<Body>) {
    app.request("POST", &format!("/v1/ping/{path}")).body(output).send().await.ok();
}

/// Of the task `job`, newest first.
async fn turns(app: &TestApp) -> Value {
    app.get("/v1/conversations/job/turns").await["items"].take()
}

#[tokio::test]
async fn a_start_and_an_end_make_one_timed_run() {
    let app = TestApp::start().await;
    ping(&app, "job/start", "").await;
    assert_matches(&app.row("job").await, json!({"state": "running", "origin": "scheduled", "display_title": "job"}));
    app.advance(90.0).await;
    ping(&app, "job/0", "Reading\r\n\x1b[32mSaved 12 tables\x1b[0m\r\n=====\r\n").await;
    let timing = json!({"duration_ms": 90_000, "incomplete": false});
    assert_matches(
        &app.row("job").await,
        json!({"state": "finished", "subtitle": "Saved 12 tables", "timing": timing}),
    );
    assert_matches(&turns(&app).await, json!([{"exit_code": 0, "output_tail": null, "task_id": "job"}]));
}

#[tokio::test]
async fn each_kind_of_end_gives_its_line() {
    let app = TestApp::start().await;
    for (path, output, subtitle) in [
        ("job", "", "Finished"),
        ("job", "OK", "Finished"),
        ("job", r#"{"type": "lease.started"}"#, r#"{"type": "lease.started"}"#),
        ("job/fail", "", "Failed"),
        ("job/FAIL", "ERROR: no feed\nCleaning up", "Failed · ERROR: no feed"),
        ("job/3", "", "Failed · Exit code 3"),
        ("job/137", "Loading batch 7", "Failed · Killed by SIGKILL (exit code 137)"),
    ] {
        ping(&app, path, output).await;
        assert_eq!(app.row("job").await["subtitle"], subtitle, "{path} {output}");
    }
    assert_eq!(turns(&app).await.as_array().unwrap().len(), 7);
}

#[tokio::test(flavor = "multi_thread")]
async fn any_output_is_taken_and_only_its_redacted_end_is_kept() {
    let app = TestApp::with("[secrets]\nvalues = ['hunter22']").await;
    let mut log = b"Copied caf\xe9 \0\n".repeat(100_000);
    log.extend(b"ERROR: the password hun\x1b[1mter22 was refused\n");
    ping(&app, "job/1", log).await;
    let turn = turns(&app).await[0].take();
    assert_eq!(turn["outcome"]["text"], "ERROR: the password [secret] was refused");
    let tail = turn["output_tail"].as_str().unwrap();
    assert!(
        (8000..=8192).contains(&tail.len()) && tail.starts_with("Copied") && tail.ends_with("[secret] was refused")
    );
}

#[tokio::test]
async fn a_run_id_pairs_overlapping_runs_and_makes_a_repeat_harmless() {
    let app = TestApp::start().await;
    for path in ["job/start?rid=a", "job/start?rid=b", "job/fail?rid=a", "job?rid=b", "job?rid=b"] {
        ping(&app, path, "").await;
        app.advance(10.0).await;
    }
    let run = |id, state| json!({"turn_id": id, "state": state, "timing": {"duration_ms": 20_000}});
    assert_matches(&turns(&app).await, json!([run("b", "finished"), run("a", "failed")]));
    assert_matches(&app.row("job").await["attention"], json!({"reason": "failed", "turn_id": "a"}));
}

#[tokio::test]
async fn a_long_run_outlives_a_restart_and_its_end_makes_it_whole() {
    let mut app = TestApp::start().await;
    ping(&app, "job/start", "").await;
    ping(&app, "patient/start?ttl_seconds=7200", "").await;
    app.restart("").await;
    assert_eq!(app.row("job").await["state"], "running");
    app.advance(3600.0).await;
    assert_eq!(app.ids("state=interrupted").await, ["job"]);
    ping(&app, "job", "").await;
    let timing = json!({"duration_ms": 3_600_000, "incomplete": false});
    assert_matches(&app.row("job").await, json!({"state": "finished", "attention": null, "timing": timing}));
}

#[tokio::test]
async fn a_wrong_ping_is_refused_and_stores_nothing() {
    let app = TestApp::start().await;
    app.request("POST", "/v1/ping/job/done").send().await.refused(400, "start, fail or an exit code");
    app.request("POST", "/v1/ping/job/start?ttl_seconds=-1").send().await.refused(400, "ttl_seconds");
    assert!(app.ids("").await.is_empty());
}
