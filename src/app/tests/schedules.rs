//! Schedules, missed runs and the board of tasks.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::support::{AUTH, TestApp, assert_matches, event};
use crate::store::testing::Database;

const HOUR: f64 = 3600.0;

async fn put(app: &TestApp, task: &str, schedule: Value) -> Value {
    app.request("PUT", &format!("/v1/tasks/{task}")).json(schedule).send().await.ok()
}

async fn ping(app: &TestApp, path: &str) {
    app.request("POST", &format!("/v1/ping/{path}")).send().await.ok();
}

async fn advance_to(app: &TestApp, time: &str) {
    let time_ms = time.parse::<Timestamp>().unwrap().as_millisecond();
    app.advance((time_ms - app.now().unix_ms()) as f64 / 1000.0).await;
}

/// The first task of the board.
async fn task(app: &TestApp) -> Value {
    app.get("/v1/tasks").await["items"][0].take()
}

/// The states of that task's runs, oldest first.
async fn runs(app: &TestApp) -> Vec<String> {
    let task = task(app).await;
    task["runs"].as_array().unwrap().iter().rev().map(|run| run["state"].as_str().unwrap().to_owned()).collect()
}

async fn check_a_week_of_misses(app: TestApp) {
    put(&app, "backup", json!({"schedule": "0 2 * * *"})).await;
    advance_to(&app, "2026-03-05T02:04:59Z").await;
    assert_matches(&app.row("backup").await, json!({"state": "idle", "attention": null}));
    advance_to(&app, "2026-03-05T02:05:00Z").await;
    let first = app.row("backup").await;
    let attention = json!({"reason": "missed", "since": "2026-03-05T02:05:00.000Z"});
    let no_clock = json!({"duration_ms": 0, "running_count": 0, "incomplete": false});
    assert_matches(
        &first,
        json!({"state": "missed", "origin": "scheduled", "attention": attention, "timing": no_clock}),
    );

    for _ in 0..7 * 4 {
        app.advance(6.0 * HOUR).await;
        put(&app, "backup", json!({"schedule": "0 2 * * *"})).await;
    }
    assert_eq!(runs(&app).await, ["missed"]);
    assert_eq!(app.row("backup").await["attention"], first["attention"]);
    assert_eq!(task(&app).await["next_due_at"], "2026-03-13T02:00:00.000Z");

    ping(&app, "backup/start").await;
    assert_matches(&app.row("backup").await, json!({"state": "running", "attention": null}));
    ping(&app, "backup").await;
    app.advance(24.0 * HOUR).await;
    assert_eq!(runs(&app).await, ["missed", "finished", "missed"]);
}

#[tokio::test]
async fn a_week_of_misses_is_one_turn_until_a_run_starts() {
    check_a_week_of_misses(TestApp::start().await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_week_of_misses_is_one_turn_on_postgres() {
    check_a_week_of_misses(TestApp::on(Database::postgres().await, "").await).await;
}

#[tokio::test]
async fn a_run_in_the_hour_that_spring_skips_is_due_when_the_clock_jumps() {
    let app = TestApp::start().await;
    advance_to(&app, "2026-03-28T12:00+01:00").await;
    let stored = put(&app, "backup", json!({"schedule": "30 2 * * *", "tz": "Europe/Berlin"})).await;
    assert_eq!(stored["next_due_at"], "2026-03-29T01:00:00.000Z");
    advance_to(&app, "2026-03-29T03:00:02+02:00").await;
    ping(&app, "backup").await;
    advance_to(&app, "2026-03-30T02:34+02:00").await;
    assert_eq!(runs(&app).await, ["finished"]);
    advance_to(&app, "2026-03-30T02:35+02:00").await;
    assert_eq!(runs(&app).await, ["finished", "missed"]);
}

#[tokio::test]
async fn a_run_in_the_hour_that_autumn_repeats_is_due_once() {
    let app = TestApp::start().await;
    advance_to(&app, "2026-10-25T02:10+02:00").await;
    put(&app, "fixed", json!({"schedule": "30 2 * * *", "tz": "Europe/Berlin"})).await;
    put(&app, "hourly", json!({"schedule": "30 * * * *", "tz": "Europe/Berlin"})).await;
    advance_to(&app, "2026-10-25T02:30:01+02:00").await;
    ping(&app, "fixed").await;
    ping(&app, "hourly").await;
    advance_to(&app, "2026-10-25T02:40+01:00").await;
    assert_eq!(app.ids("state=missed").await, ["hourly"]);
    assert_eq!(task(&app).await["next_due_at"], "2026-10-26T01:30:00.000Z");
}

#[tokio::test]
async fn after_its_own_downtime_the_service_waits_one_grace() {
    let mut app = TestApp::start().await;
    for name in ["late-report", "stopped"] {
        put(&app, name, json!({"schedule": "0 12 * * *", "grace_seconds": 600})).await;
    }
    app.move_clock(5.0 * HOUR);
    app.restart("").await;
    app.advance(599.0).await;
    assert!(app.ids("attention=true").await.is_empty());
    let run =
        json!({"conversation_id": "late-report", "started_at": "2026-03-04T12:00:01Z", "at": "2026-03-04T12:03:00Z"});
    app.send(event("lease.ended", run)).await;
    app.advance(1.0).await;
    assert_eq!(app.ids("attention=true").await, ["stopped"]);
}

#[tokio::test]
async fn a_run_that_was_in_time_but_told_late_takes_the_miss_back() {
    let app = TestApp::start().await;
    put(&app, "c1", json!({"schedule": "0 12 * * *"})).await;
    advance_to(&app, "2026-03-04T15:00Z").await;
    assert_eq!(runs(&app).await, ["missed"]);
    app.send(event("lease.ended", json!({"started_at": "2026-03-04T12:00:01Z", "at": "2026-03-04T12:03:00Z"}))).await;
    assert_eq!(runs(&app).await, ["finished"]);
    assert_matches(&app.row("c1").await, json!({"state": "finished", "attention": null}));
}

#[tokio::test]
async fn a_period_counts_from_registration_and_then_from_the_latest_start() {
    let app = TestApp::start().await;
    let hourly = json!({"every_seconds": 3600, "grace_seconds": 0});
    assert_eq!(put(&app, "sync", hourly.clone()).await["next_due_at"], "2026-03-04T11:00:00.000Z");
    app.advance(600.0).await;
    assert_eq!(put(&app, "sync", hourly).await["next_due_at"], "2026-03-04T11:00:00.000Z");
    ping(&app, "sync/start").await;
    app.advance(600.0).await;
    ping(&app, "sync").await;
    let board = json!({"next_due_at": "2026-03-04T11:10:00.000Z", "last_success_at": "2026-03-04T10:20:00.000Z"});
    assert_matches(&task(&app).await, board);
    advance_to(&app, "2026-03-04T11:10Z").await;
    assert_eq!(runs(&app).await, ["finished", "missed"]);
}

#[tokio::test]
async fn a_paused_task_and_one_without_a_schedule_miss_nothing() {
    let app = TestApp::start().await;
    put(&app, "sync", json!({"every_seconds": 60, "paused": true})).await;
    let repeated = put(&app, "sync", json!({"every_seconds": 60})).await;
    assert_matches(&repeated, json!({"schedule": {"paused": true}, "next_due_at": null}));
    app.advance(HOUR).await;
    let resumed = put(&app, "sync", json!({"paused": false})).await;
    assert_matches(&resumed, json!({"schedule": {"every_seconds": 60.0}, "next_due_at": "2026-03-04T11:01:00.000Z"}));
    app.request("DELETE", "/v1/tasks/sync").send().await.ok();
    app.advance(HOUR).await;
    assert_matches(&task(&app).await, json!({"schedule": null, "next_due_at": null, "runs": []}));
    app.request("DELETE", "/v1/tasks/other").send().await.refused(404, "task");
}

#[tokio::test]
async fn a_wrong_schedule_is_refused_by_field_and_changes_nothing() {
    let app = TestApp::start().await;
    for (body, field) in [
        (json!({}), "schedule"),
        (json!({"paused": true}), "schedule"),
        (json!({"schedule": "61 * * * *"}), "schedule"),
        (json!({"schedule": "0 0 31 2 *"}), "schedule"),
        (json!({"schedule": "@daily", "tz": "Moon/Tycho"}), "tz"),
        (json!({"schedule": "@daily", "every_seconds": 60}), "every_seconds"),
        (json!({"every_seconds": 0}), "every_seconds"),
        (json!({"every_seconds": "often"}), "every_seconds"),
        (json!({"every_seconds": 60, "grace_seconds": -1}), "grace_seconds"),
    ] {
        let problem = app.request("PUT", "/v1/tasks/sync").json(body).send().await.refused(422, field);
        assert_matches(&problem["errors"], json!([{"field": field}]));
    }
    assert!(app.ids("").await.is_empty());
    let stored = put(&app, "sync", json!({"every_seconds": 60, "grace": 5})).await;
    assert!(stored["warnings"][0].as_str().unwrap().contains("grace"), "{stored}");
}

async fn check_the_board(app: TestApp) {
    for name in ["a", "b?project_id=shop", "b?project_id=ops"] {
        put(&app, name, json!({"every_seconds": 3600})).await;
    }
    for code in 0..12 {
        ping(&app, "a/start").await;
        app.advance(code.into()).await;
        ping(&app, &format!("a/{}", code % 2)).await;
    }
    let first = app.get("/v1/tasks?limit=2").await;
    assert_matches(&first["items"], json!([{"task_id": "a", "project_id": null}, {"conversation_id": "ops:b"}]));
    let runs = first["items"][0]["runs"].as_array().unwrap();
    assert_eq!(runs.len(), 10);
    assert_matches(&runs[0], json!({"state": "failed", "duration_ms": 11_000, "incomplete": false}));
    assert_matches(&runs[9], json!({"state": "finished", "duration_ms": 2000}));
    let rest = app.get(&format!("/v1/tasks?limit=2&cursor={}", first["next_cursor"].as_str().unwrap())).await;
    assert_matches(&rest, json!({"items": [{"task_id": "b", "project_id": "shop"}], "next_cursor": null}));

    app.request("PATCH", "/v1/conversations/a").json(json!({"project_id": "shop"})).send().await.ok();
    app.request("DELETE", "/v1/conversations/shop:b").send().await.ok();
    assert_matches(&app.get("/v1/tasks?project_id=shop").await["items"], json!([{"task_id": "a"}]));
    let seen_by_shop = app.request("GET", "/v1/tasks").token(&app.token("shop")).send().await.ok();
    assert_matches(&seen_by_shop["items"], json!([{"task_id": "a"}]));
}

#[tokio::test]
async fn the_board_pages_tasks_and_follows_moves_and_deletes() {
    check_the_board(TestApp::with(AUTH).await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_board_pages_tasks_on_postgres() {
    check_the_board(TestApp::on(Database::postgres().await, AUTH).await).await;
}

#[tokio::test]
async fn a_token_changes_and_sees_only_its_own_tasks() {
    let app = TestApp::with(AUTH).await;
    let hourly = json!({"every_seconds": 3600});
    put(&app, "backup?project_id=ops", hourly.clone()).await;
    let before = app.get("/v1/tasks").await;
    for token in [app.token("reader"), app.token("shop"), app.viewer(json!({"projects": ["ops"], "edit": true}))] {
        for (method, path) in [("PUT", "tasks/backup"), ("DELETE", "tasks/backup"), ("POST", "ping/backup/fail")] {
            let request = app.request(method, &format!("/v1/{path}?project_id=ops")).token(&token);
            let reply = request.json(json!({"every_seconds": 5})).send().await;
            assert!(matches!(reply.status, 403 | 404), "{method} {path}: {}", reply.text());
        }
    }
    assert_eq!(app.get("/v1/tasks").await, before);
    app.request("GET", "/v1/tasks").token(&app.token("writer")).send().await.refused(403, "read");
    for token in [app.token("shop"), app.viewer(json!({"sub": "ana"}))] {
        assert_eq!(app.request("GET", "/v1/tasks?project_id=ops").token(&token).send().await.ok()["items"], json!([]));
    }

    let own = app.request("PUT", "/v1/tasks/backup").token(&app.token("shop")).json(hourly).send().await.ok();
    assert_matches(&own, json!({"conversation_id": "backup", "project_id": "shop"}));
    let run = event("lease.ended", json!({"conversation_id": "sync", "task_id": "sync"}));
    app.request("POST", "/v1/events").token(&app.token("shop")).json(run).send().await.ok();
    assert_matches(&app.get("/v1/tasks?project_id=shop").await["items"], json!([{}, {"task_id": "sync"}]));
}

#[tokio::test]
async fn metrics_give_each_scheduled_tasks_last_success() {
    let app = TestApp::start().await;
    let lines = async || {
        let reply = app.request("GET", "/metrics").send().await;
        let lines =
            reply.text().lines().filter_map(|line| line.strip_prefix("turnline_task_last_success_timestamp_seconds"));
        lines.map(String::from).collect::<Vec<_>>()
    };
    for name in ["a%22%5C", "b?project_id=shop", "removed"] {
        put(&app, name, json!({"every_seconds": 60})).await;
    }
    for name in ["b?project_id=shop", "unscheduled"] {
        ping(&app, name).await;
    }
    assert_eq!(lines().await.len(), 3);
    app.request("DELETE", "/v1/tasks/removed").send().await.ok();
    let expected = [
        r#"{task_id="a\"\\",project_id="",conversation_id="a\"\\"} 0"#,
        r#"{task_id="b",project_id="shop",conversation_id="shop:b"} 1772618400"#,
    ];
    assert_eq!(lines().await, expected);
}

#[tokio::test]
async fn a_changed_schedule_and_a_miss_reach_the_stream() {
    let app = TestApp::start().await;
    let mut stream = app.request("GET", "/v1/stream").stream().await;
    put(&app, "sync", json!({"every_seconds": 60})).await;
    stream.until("conversation.row", json!({"id": "sync", "state": "idle", "task_id": "sync"})).await;
    app.advance(HOUR).await;
    stream.until("conversation.row", json!({"id": "sync", "state": "missed"})).await;
}
