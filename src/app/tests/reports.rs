//! Projects, counts and reports, as a caller meets them.

use serde_json::{Value, json};

use super::support::{TestApp, assert_matches, event};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(projects_are_paged_by_id_and_found_by_part_of_it, nothing_is_left_of_a_deleted_conversation);

/// A turn in Kolkata that runs from 23:30 to 23:50, waits until 00:10, and fails at 00:30.
fn turn_over_midnight(project_id: &str) -> Value {
    json!([
        event("lease.started", json!({"at": "2026-03-02T18:00:00Z", "project_id": project_id, "user_id": "u1"})),
        event("question.asked", json!({"at": "2026-03-02T18:20:00Z"})),
        event("question.resolved", json!({"at": "2026-03-02T18:40:00Z"})),
        event(
            "usage.recorded",
            json!({"at": "2026-03-02T18:50:00Z", "event_id": "e", "input_tokens": 7, "cost_usd": 0.1})
        ),
        event("lease.ended", json!({"at": "2026-03-02T19:00:00Z", "state": "failed"})),
    ])
}

#[tokio::test]
async fn time_is_split_at_local_midnight_and_a_turn_counts_where_it_started() {
    let app = TestApp::start().await;
    app.send(turn_over_midnight("shop")).await;
    let halves = json!([
        {"key": "2026-03-02", "duration_ms": 1_200_000, "waiting_ms": 600_000, "turns": 1, "failed": 1,
            "usage": {"input_tokens": 7, "cost_usd": 0.1}},
        {"key": "2026-03-03", "duration_ms": 1_200_000, "waiting_ms": 600_000, "turns": 0, "usage": {"cost_usd": null}},
    ]);
    for zone in ["Asia/Kolkata", "+05:30", "%2B05:30"] {
        let report = app.get(&format!("/v1/stats?tz={zone}")).await;
        assert_matches(&report, json!({"items": halves, "from": "2026-02-03", "to": "2026-03-04"}));
    }
}

#[tokio::test]
async fn a_turn_that_runs_counts_up_to_now_and_not_into_tomorrow() {
    let app = TestApp::start().await;
    app.send(event("lease.started", json!({}))).await;
    app.move_clock(90.0);
    let report = app.get("/v1/stats?from=2026-03-01&to=2026-03-31").await;
    assert_matches(&report["items"], json!([{"key": "2026-03-04", "duration_ms": 90_000}]));
    let report = app.get("/v1/stats?from=2026-03-01&to=2026-03-31&group_by=user").await;
    assert_matches(&report["items"], json!([{"key": null, "duration_ms": 90_000}]));
}

#[tokio::test]
async fn a_sheet_keeps_an_id_from_being_a_formula() {
    let app = TestApp::start().await;
    app.send(turn_over_midnight("=cmd|\"x\",é")).await;
    let sheet = app.request("GET", "/v1/stats?group_by=project&format=csv").send().await;
    assert_eq!(sheet.header("content-type"), "text/csv; charset=utf-8");
    assert_eq!(
        sheet.text(),
        "\u{feff}key,duration_ms,waiting_ms,turns,failed,input_tokens,output_tokens,cached_tokens,cost_usd,incomplete\r\n\
        \"'=cmd|\"\"x\"\",é\",2400000,1200000,1,1,7,0,0,0.1,false\r\n"
    );
}

#[tokio::test]
async fn a_bad_parameter_is_named_with_what_it_takes() {
    let app = TestApp::start().await;
    for (query, words) in [
        ("from=yesterday", "from must be a date such as"),
        ("to=2026-02-30", "to must be a date such as"),
        ("from=2026-03-02&to=2026-03-01", "from must not be after to"),
        ("from=1999-01-01", "less than 3660 days"),
        ("tz=Mars/Olympus", "tz must be a time zone"),
        ("tz=-00:07", "whole quarters of an hour"),
        ("group_by=week", "day, project, user, task, origin"),
        ("format=xlsx", "json, csv"),
    ] {
        app.request("GET", &format!("/v1/stats?{query}")).send().await.refused(400, words);
    }
    let report = app.get("/v1/stats?from=1970-01-01&to=9998-12-31&group_by=task&userid=u1").await;
    assert!(report["warnings"][0].as_str().unwrap().contains("userid"), "{report}");
}

async fn projects_are_paged_by_id_and_found_by_part_of_it(database: Database) {
    let app = TestApp::on(database, "").await;
    for (number, project_id) in ["shop", "Workshop", "bank", "100%", "shop", "gone"].into_iter().enumerate() {
        app.send(event("lease.started", json!({"conversation_id": number, "project_id": project_id}))).await;
    }
    app.request("DELETE", "/v1/conversations/5").send().await.ok();
    let first = app.get("/v1/projects?limit=3").await;
    assert_matches(
        &first["items"],
        json!([{"project_id": "100%"}, {"project_id": "Workshop"}, {"project_id": "bank"}]),
    );
    let second = app.get(&format!("/v1/projects?limit=3&cursor={}", first["next_cursor"].as_str().unwrap())).await;
    let shop = json!({"project_id": "shop", "conversations": 2, "timing": {"running_count": 2}});
    assert_matches(&second, json!({"items": [shop], "next_cursor": null}));
    assert_matches(&app.get("/v1/projects?q=SHOP").await["items"], json!([{"project_id": "Workshop"}, shop]));
    assert_matches(&app.get("/v1/projects?q=%25").await["items"], json!([{"project_id": "100%"}]));
}

async fn nothing_is_left_of_a_deleted_conversation(database: Database) {
    let app = TestApp::on(database, "").await;
    app.send(turn_over_midnight("shop")).await;
    app.services().store.settle_reports().await.unwrap();
    assert!(app.database.count("reports").await > 0);
    app.request("DELETE", "/v1/conversations/c1").send().await.ok();
    app.services().store.settle_reports().await.unwrap();
    for table in ["reports", "report_changes", "listings"] {
        assert_eq!(app.database.count(table).await, 0, "{table}");
    }
}
