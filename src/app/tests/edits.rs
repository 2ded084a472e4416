//! Editing, deleting and reading rows, as a product's own list does.

use serde_json::{Value, json};

use super::support::{AUTH, TestApp, assert_matches, event};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(an_edit_changes_what_it_names_and_no_more, read_marks_belong_to_each_reader);

const ROW: &str = "/v1/conversations/c1";

/// `c1` is of the user `u1` and `c2` of `u2`. Both are in the project `shop`, and both have failed.
async fn two_rows(database: Database) -> TestApp {
    let app = TestApp::on(database, AUTH).await;
    for (id, user_id) in [("c1", "u1"), ("c2", "u2")] {
        let about = json!({"conversation_id": id, "project_id": "shop", "user_id": user_id, "state": "failed"});
        app.send(event("lease.ended", about)).await;
    }
    app
}

async fn an_edit_changes_what_it_names_and_no_more(database: Database) {
    let app = two_rows(database).await;
    let patch = async |edit: Value| app.request("PATCH", ROW).json(edit).send().await.ok();
    let edit =
        json!({"title": "VAT", "pinned": true, "url": "https://app.example/c/1", "metadata": {"ticket": 7, "a": 1}});
    assert_matches(&patch(edit.clone()).await, edit);

    let row = patch(json!({"metadata": {"ticket": null, "team": "core"}, "tags": [" q1 ", "", "q1", 2026]})).await;
    assert_eq!(row["metadata"], json!({"a": 1, "team": "core"}));
    assert_matches(&row, json!({"display_title": "VAT", "title_source": "host", "tags": ["q1", "2026"]}));
    assert_matches(&row["attention"], json!({"reason": "failed"}));

    let row =
        patch(json!({"title": "", "url": "", "user_id": "", "pinned": null, "acknowledge": true, "titel": 1})).await;
    assert_matches(&row, json!({"title": null, "url": null, "user_id": null, "pinned": true, "attention": null}));
    assert_eq!(row["warnings"], json!(["unknown field titel was ignored"]));
}

#[tokio::test]
async fn a_bad_edit_names_its_field_and_changes_nothing() {
    let app = two_rows(Database::sqlite().await).await;
    app.request("PATCH", ROW).json(json!({"metadata": {"first": "x".repeat(3000)}})).send().await.ok();
    let before = app.row("c1").await;
    let nested = (0..40).fold(json!(1), |inner, _| json!({"n": inner}));
    for (field, value, words) in [
        ("url", json!("mailto:someone@example.org"), "http or https"),
        ("url", json!("https://"), "http or https"),
        ("tags", json!((0..21).collect::<Vec<_>>()), "at most 20"),
        ("tags", json!(["two\nlines"]), "one line"),
        ("metadata", json!({"large": "x".repeat(5000)}), "4096"),
        ("metadata", json!({"second": "x".repeat(3000)}), "metadata"),
        ("metadata", nested, "deep"),
        ("pinned", json!("very"), "true or false"),
        ("project_id", json!(".."), "to clear it"),
    ] {
        let problem = app.request("PATCH", ROW).json(json!({"title": "New", field: value})).send().await;
        assert_matches(&problem.refused(422, words)["errors"], json!([{"field": field}]));
    }
    app.request("PATCH", ROW).json(json!([{"title": "New"}])).send().await.refused(422, "JSON object");
    app.request("PATCH", "/v1/conversations/c9").json(json!({"title": "New"})).send().await.refused(404, "c9");
    assert_eq!(app.row("c1").await, before);
    assert_eq!(app.ids("").await.len(), 2);
}

#[tokio::test]
async fn a_viewer_who_may_edit_changes_only_their_own_rows_and_moves_none() {
    let app = two_rows(Database::sqlite().await).await;
    let editor = app.viewer(json!({"sub": "u1", "projects": ["shop"], "edit": true}));
    let call = |method: &str, id: &str, edit: Value| {
        app.request(method, &format!("/v1/conversations/{id}")).token(&editor).json(edit).send()
    };
    assert_matches(&call("PATCH", "c1", json!({"title": "Mine"})).await.ok(), json!({"title": "Mine", "unread": true}));
    for moved in [json!({"user_id": "u2"}), json!({"project_id": "bank"}), json!({"project_id": ""})] {
        call("PATCH", "c1", moved).await.refused(403, "move");
    }
    call("PATCH", "c2", json!({"title": "Theirs"})).await.refused(403, "own user");
    call("DELETE", "c2", json!({})).await.refused(403, "own user");
    assert_eq!(call("DELETE", "c1", json!({})).await.status, 204);
    call("DELETE", "c1", json!({})).await.refused(404, "c1");
    assert_matches(&app.get("/v1/conversations").await["items"], json!([{"id": "c2", "title": null}]));
}

async fn read_marks_belong_to_each_reader(database: Database) {
    let app = two_rows(database).await;
    let viewer = app.viewer(json!({"sub": "u1", "projects": ["shop"]}));
    let before = app.row("c1").await;
    assert_eq!(before.get("unread"), None);

    let marked = app.request("POST", &format!("{ROW}/read?reader=u2")).token(&viewer).send().await.ok();
    assert_eq!(marked["unread"], false);
    assert!(marked["version"].as_i64() > before["version"].as_i64());
    assert_eq!(app.ids("unread=true&reader=u1").await, ["c2"]);
    assert_eq!(app.ids("unread=false&reader=u1").await, ["c1"]);
    assert_eq!(app.ids("unread=true&reader=u2").await, ["c2", "c1"]);

    // News is what arrives later, whatever its date.
    app.send(event("lease.ended", json!({"turn_id": "t0", "at": app.now().unix_ms() - 60_000}))).await;
    assert_eq!(app.request("GET", ROW).token(&viewer).send().await.ok()["unread"], true);
    app.request("POST", &format!("{ROW}/read")).send().await.refused(400, "reader");
    app.request("GET", "/v1/conversations?unread=true").send().await.refused(400, "reader");
}
