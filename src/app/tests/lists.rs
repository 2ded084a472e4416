//! Reading lists: their parameters, their pages, their bounds, and what damage does to them.

use serde_json::{Value, json};

use super::support::{TestApp, assert_matches, event};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(
    each_filter_finds_its_rows,
    every_list_pages_to_its_end_in_the_order_of_one_page,
    a_damaged_row_or_turn_takes_nothing_else_with_it,
);

const MIB: usize = 1 << 20;

async fn each_filter_finds_its_rows(database: Database) {
    let app = TestApp::on(database, "").await;
    for (id, state, edit) in [
        ("old", "cancelled", json!({"tags": ["a,b", "q1"]})),
        ("hidden", "failed", json!({"archived": true})),
        ("new", "finished", json!({"tags": ["q1"], "pinned": true})),
    ] {
        app.send(event("lease.ended", json!({"conversation_id": id, "state": state}))).await;
        app.request("PATCH", &format!("/v1/conversations/{id}")).json(edit).send().await.ok();
        app.move_clock(3600.0);
    }
    let cases: &[(&str, &[&str])] = &[
        ("project_id=&limit=", &["new", "old"]),
        ("state=Canceled,%20completed&state=cancelled", &["new", "old"]),
        ("tag=q1&tag=a,b", &["old"]),
        ("pinned=TRUE", &["new"]),
        ("pinned=false", &["old"]),
        ("attention=true", &["hidden"]),
        ("attention=true&archived=false", &[]),
        ("archived=any&sort=attention", &["hidden", "new", "old"]),
        ("archived=any&since=2026-03-04T11:00:00Z", &["new", "hidden"]),
        ("archived=any&until=2026-03-04T12:00:00+01:00", &["old"]),
        ("since=2026-03-04&until=2030-01-01", &["new", "old"]),
    ];
    for (query, expected) in cases {
        assert_eq!(app.ids(query).await, *expected, "{query}");
    }
}

#[tokio::test]
async fn a_bad_parameter_is_refused_and_an_unknown_one_is_pointed_out() {
    let app = TestApp::start().await;
    for (query, words) in [
        ("limit=501", "limit must be a whole number from 1 to 500"),
        ("state=done", "state must be one of idle, queued"),
        ("sort=name", "sort must be one of updated, attention"),
        ("since=soon", "since must be a date"),
        ("pinned=1", "pinned must be true or false"),
        ("user_id=a&user_id=b", "user_id may be given only once"),
        ("user_id=%00", "user_id must be a string"),
        ("tag=%00", "tag may hold no control character"),
        ("cursor=WzAsMCwiXHUwMDAwIl0", "cursor"),
        ("locale=xx", "locale must be one of en"),
    ] {
        app.request("GET", &format!("/v1/conversations?{query}")).send().await.refused(400, words);
    }
    assert_eq!(
        app.get("/v1/conversations?userid=u1").await["warnings"],
        json!(["unknown parameter userid was ignored"])
    );
    assert_eq!(app.get("/v1/conversations?user_id=u1").await.get("warnings"), None);
}

#[tokio::test]
async fn the_parameter_locale_beats_the_header() {
    let app = TestApp::start().await;
    app.send(event("lease.ended", json!({}))).await;
    let subtitle = async |query: &str| {
        let request =
            app.request("GET", &format!("/v1/conversations?{query}")).header("accept-language", "fr, hu;q=0.5");
        request.send().await.ok()["items"][0]["subtitle"].take()
    };
    assert_ne!(subtitle("").await, "Finished");
    assert_eq!(subtitle("").await, subtitle("locale=hu").await);
    assert_eq!(subtitle("locale=en-GB").await, "Finished");
}

/// The items of each page.
async fn pages(app: &TestApp, path: &str, key: &str) -> Vec<Vec<Value>> {
    let mut pages = Vec::new();
    let mut cursor = String::new();
    loop {
        let page = app.get(&format!("{path}&cursor={cursor}")).await;
        pages.push(page[key].as_array().unwrap().clone());
        let Some(next) = page["next_cursor"].as_str() else { return pages };
        cursor = next.to_owned();
    }
}

async fn every_list_pages_to_its_end_in_the_order_of_one_page(database: Database) {
    let app = TestApp::on(database, "").await;
    for id in ["a", "B", "é", "10", "9", "c1", "_"] {
        app.send(json!([
            event("lease.ended", json!({"conversation_id": id, "state": "failed"})),
            event("lease.ended", json!({"turn_id": id, "task_id": id, "project_id": "shop"})),
            event("message.saved", json!({"message_id": id, "role": "user"})),
        ]))
        .await;
    }
    for (path, key, count) in [
        ("/v1/conversations?", "items", 7),
        ("/v1/conversations?sort=attention", "items", 7),
        ("/v1/conversations/c1/turns?", "items", 8),
        ("/v1/conversations/c1/messages?", "items", 7),
        ("/v1/durations?conversation_id=c1", "tasks", 7),
        ("/v1/durations?project_id=shop", "tasks", 7),
    ] {
        let whole = pages(&app, path, key).await.concat();
        assert_eq!(whole.len(), count, "{path}");
        assert_eq!(pages(&app, &format!("{path}&limit=2"), key).await.concat(), whole, "{path}");
    }
}

async fn a_damaged_row_or_turn_takes_nothing_else_with_it(database: Database) {
    let mut app = TestApp::on(database, "").await;
    let cursor = app.get("/v1/conversations").await["stream_cursor"].take();
    for (id, turn_id) in [("broken", "t1"), ("newer", "t1"), ("c1", "t1"), ("c1", "t2"), ("c1", "t3")] {
        app.send(event("lease.ended", json!({"conversation_id": id, "turn_id": turn_id}))).await;
    }
    let damage = r#"
        UPDATE conversations SET row_json = '{"id": ' WHERE id = 'broken';
        UPDATE conversations SET row_json = replace(row_json, '"finished"', '"dreaming"') WHERE id = 'newer';
        UPDATE turns SET turn_json = '7' WHERE turn_id = 't2'"#;
    app.database.execute(damage).await;

    let rows = pages(&app, "/v1/conversations?limit=1", "items").await.concat();
    assert_matches(&json!(rows), json!([{"id": "newer", "state": "dreaming"}, {"id": "c1"}]));
    let turns = pages(&app, "/v1/conversations/c1/turns?limit=1", "items").await.concat();
    assert_matches(&json!(turns), json!([{"turn_id": "t3"}, {"turn_id": "t1"}]));
    let mut stream = app.request("GET", &format!("/v1/stream?cursor={}", cursor.as_str().unwrap())).stream().await;
    assert_eq!(stream.until("conversation.row", json!({"id": "c1"})).await.len(), 2);
    app.request("GET", "/v1/conversations/broken").send().await.refused(500, "log");

    app.restart("").await;
    for id in ["broken", "newer", "c1"] {
        app.request("DELETE", &format!("/v1/conversations/{id}")).send().await.ok();
    }
    assert_eq!(app.database.count("conversations").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn large_replies_end_early_and_only_so_many_are_in_flight() {
    let app = TestApp::start().await;
    for id in ["c1", "c2"] {
        app.send(event("message.saved", json!({"conversation_id": id, "message_id": "m", "role": "user"}))).await;
    }
    // The size that is stored beside a body is what the bounds go by.
    app.database.execute(&format!("UPDATE messages SET body_bytes = {}", 60 * MIB)).await;
    let rows = app.get("/v1/conversations?detail_id=c1&detail_id=c2").await["items"].take();
    assert_matches(&rows, json!([{"messages": {"items": [{}], "next_cursor": null}}, {"messages": {"items": []}}]));
    let rest = format!("/v1/conversations/c1/messages?cursor={}", rows[1]["messages"]["next_cursor"].as_str().unwrap());
    assert_matches(&app.get(&rest).await["items"], json!([{"message_id": "m"}]));

    let unread = [app.request("GET", &rest).open().await, app.request("GET", &rest).open().await];
    app.request("GET", &rest).send().await.refused(503, "large replies");
    app.row("c1").await;
    drop(unread);
    app.get(&rest).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_of_turns_ends_where_its_texts_get_too_large() {
    let app = TestApp::start().await;
    for turn_id in 0..3 {
        app.send(event("lease.ended", json!({"turn_id": turn_id, "request": "Go"}))).await;
    }
    app.database.execute(&format!("UPDATE turn_texts SET text = hex(zeroblob({}))", 2 * MIB)).await;
    let sizes: Vec<usize> = pages(&app, "/v1/conversations/c1/turns?", "items").await.iter().map(Vec::len).collect();
    assert_eq!(sizes, [2, 1]);
}
