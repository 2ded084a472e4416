//! Summaries without a model, their corrections, and the context that is made from them.

use serde_json::{Value, json};

use super::support::{AUTH, TestApp, assert_matches, event, merged};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(
    a_summary_quotes_its_whole_session,
    of_very_long_turns_fewer_are_read_with_the_first_and_the_last,
    a_summary_can_be_corrected_and_removed,
    the_context_holds_open_sessions_and_no_empty_ones,
    the_context_can_be_one_users_and_put_matches_first,
);

/// A finished turn in the project `shop`, a second after whatever came before.
async fn turn(app: &TestApp, id: &str, request: &str, answer: &str, more: Value) {
    app.move_clock(1.0);
    let turn_id = format!("t{}", app.now().unix_ms());
    let fields =
        json!({"conversation_id": id, "turn_id": turn_id, "project_id": "shop", "request": request, "answer": answer});
    app.send(event("lease.ended", merged(fields, more))).await;
}

/// Returns the summary.
async fn end(app: &TestApp, id: &str) -> Value {
    app.send(json!({"type": "session.ended", "conversation_id": id})).await;
    app.get(&format!("/v1/summaries?conversation_id={id}")).await["items"][0].take()
}

async fn session(app: &TestApp, id: &str, request: &str, answer: &str, more: Value) -> Value {
    turn(app, id, request, answer, more).await;
    end(app, id).await
}

async fn context(app: &TestApp, query: &str) -> String {
    let reply = app.request("GET", &format!("/v1/context?project_id=shop&format=text&{query}")).send().await;
    assert_eq!(reply.status, 200, "{}", reply.text());
    reply.text().to_owned()
}

#[track_caller]
fn assert_holds(text: &Value, wanted: &[&str], unwanted: &[&str]) {
    let text = text.as_str().unwrap();
    assert!(wanted.iter().all(|part| text.contains(part)), "{wanted:?} in {text}");
    assert!(!unwanted.iter().any(|part| text.contains(part)), "no {unwanted:?} in {text}");
}

async fn a_summary_quotes_its_whole_session(database: Database) {
    let app = TestApp::on(database, "").await;
    turn(&app, "c1", "/model", "", json!({})).await;
    turn(&app, "c1", "Build a theme system for the shop", "Perfect! I added the theme loader.", json!({})).await;
    for number in 0..60 {
        let turn_id = format!("work{number}");
        let paths = if number % 2 == 0 { vec!["/srv/shop/theme.css"] } else { vec!["theme.css", "app.py"] };
        for path in paths.into_iter().chain((number < 1).then_some("a.md")) {
            app.send(event("tool.finished", json!({"turn_id": turn_id, "tool": "write_file", "path": path}))).await;
        }
        let answer = match number {
            30 => "Warning: migration 0042 drops the audit table, so never rerun it.".to_owned(),
            _ => format!("I renamed the colour helper {number}."),
        };
        turn(&app, "c1", "yes, go on", &answer, json!({"turn_id": turn_id, "cwd": "/srv/shop"})).await;
    }
    let last = "I released the dark theme.\n\nNext steps:\n- add a light theme\n- document the tokens\n\nWant me to?";
    turn(&app, "c1", "Release the dark theme", last, json!({})).await;

    let summary = end(&app, "c1").await;
    let wanted = json!({
        "status": "ready",
        "provenance": "excerpt",
        "request": "Build a theme system for the shop\nRelease the dark theme",
        "notes": "63 turns.",
        "files": ["theme.css", "app.py", "a.md"],
    });
    assert_matches(&summary, wanted);
    assert_holds(&summary["learned"], &["migration 0042"], &["renamed"]);
    assert_holds(&summary["completed"], &["theme loader", "renamed", "released the dark"], &["Perfect", "Want me"]);
    assert_holds(&summary["next_steps"], &["light theme", "document the tokens"], &["Want me"]);
    assert_matches(&app.row("c1").await["summary"], json!({"id": summary["id"], "provenance": "excerpt"}));
}

async fn of_very_long_turns_fewer_are_read_with_the_first_and_the_last(database: Database) {
    let app = TestApp::on(database, "").await;
    for number in 0..32 {
        turn(&app, "c1", &"Read this log. ".repeat(6600), &format!("I fixed fault {number}."), json!({})).await;
    }
    let material = app.database.store.open_material(&"c1".into(), None).await.unwrap();
    let replies: Vec<&str> = material.turns.iter().map(|turn| turn.reply.as_str()).collect();
    assert_eq!([material.turn_count, replies.len()], [32, 16]);
    assert_eq!([replies[0], replies[15]], ["I fixed fault 0.", "I fixed fault 31."]);
}

async fn a_summary_can_be_corrected_and_removed(database: Database) {
    let app = TestApp::on(database, AUTH).await;
    let older = session(&app, "c1", "Set up staging", "I created the staging cluster.", json!({})).await;
    let summary = session(&app, "c1", "Which port does it use?", "Staging listens on port 8080.", json!({})).await;
    let path = format!("/v1/summaries/{}", summary["id"].as_str().unwrap());
    let patch = |body: Value| app.request("PATCH", &path).json(body);

    patch(json!({"learned": "x"})).token(&app.token("writer")).send().await.refused(403, "admin");
    app.request("DELETE", &path).token(&app.token("reader")).send().await.refused(403, "admin");
    patch(json!({"lerned": "x"})).send().await.refused(422, "at least one");
    patch(json!({"learned": "x".repeat(2001)})).send().await.refused(422, "2000");
    let edited = patch(json!({"learned": "It listens on 9090."})).send().await.ok();
    assert_matches(&edited, json!({"provenance": "edited", "request": "Which port does it use?"}));
    assert_eq!(app.row("c1").await["summary"]["provenance"], "edited");
    assert_matches(
        &app.get("/v1/summaries?q=9090").await["items"],
        json!([{"match": {"text": "It listens on 9090."}}]),
    );
    assert_eq!(app.get("/v1/summaries?q=8080").await["items"], json!([]));

    assert_eq!(app.request("DELETE", &path).send().await.status, 204);
    app.request("GET", &path).send().await.refused(404, "no summary");
    assert_eq!(app.row("c1").await["summary"]["id"], older["id"]);
    assert_eq!(app.get("/v1/summaries?q=9090").await["items"], json!([]));
    assert_eq!(end(&app, "c1").await["id"], older["id"]);
    assert_holds(&context(&app, "").await.into(), &["staging cluster"], &["port"]);
}

#[tokio::test]
async fn a_summary_out_of_reach_does_not_exist() {
    let app = TestApp::with(AUTH).await;
    let summary =
        session(&app, "c1", "Draft a post", "I wrote the post on gardens.", json!({"project_id": "blog"})).await;
    turn(&app, "c2", "Draft another", "I wrote the post on bees.", json!({"project_id": "blog"})).await;
    let path = format!("/v1/summaries/{}", summary["id"].as_str().unwrap());
    let shop = app.token("shop");
    for method in ["GET", "PATCH", "DELETE"] {
        app.request(method, &path).token(&shop).json(json!({"notes": "x"})).send().await.refused(404, "no summary");
    }
    for path in ["/v1/summaries", "/v1/summaries?q=gardens", "/v1/summaries?project_id=blog"] {
        assert_eq!(app.request("GET", path).token(&shop).send().await.ok()["items"], json!([]));
    }
    assert_eq!(app.request("GET", "/v1/context?project_id=blog").token(&shop).send().await.ok()["text"], "");
}

async fn the_context_holds_open_sessions_and_no_empty_ones(database: Database) {
    let app = TestApp::on(database, "").await;
    session(&app, "real", "Plan the coupon rework", "Coupons must be applied before tax.", json!({})).await;
    for number in 0..6 {
        session(&app, &format!("failed{number}"), "go on", "", json!({"state": "failed", "error": "rate limit"})).await;
    }
    session(&app, "greeting", "hello", "Hello! How can I help you today?", json!({})).await;
    turn(&app, "open", "Find the leak", "The upload stream was never closed.", json!({})).await;
    turn(&app, "quiet", "Count the files", "The folder has nine quiet files.", json!({"origin": "cli"})).await;
    turn(&app, "nightly", "Export all", "I exported the nightly rows.", json!({"origin": "scheduled"})).await;

    let reply = app.get("/v1/context?project_id=shop").await;
    let wanted = json!({"summaries": [{"conversation_id": "real"}], "open_sessions": [{"conversation_id": "open"}]});
    assert_matches(&reply, wanted);
    assert_holds(&reply["text"], &["still open", "upload stream", "before tax"], &["quiet", "nightly", "rate limit"]);
    assert_holds(&context(&app, "exclude=open").await.into(), &["before tax"], &["upload"]);

    end(&app, "open").await;
    let text = context(&app, "").await;
    assert!(text.matches("upload stream").count() == 1 && !text.contains("still open"), "{text}");
}

async fn the_context_can_be_one_users_and_put_matches_first(database: Database) {
    let app = TestApp::on(database, "").await;
    for animal in ["ants", "bees", "cats"] {
        let request = format!("Feed the {animal}");
        session(&app, animal, &request, &format!("I fed all the {animal}."), json!({"user_id": animal})).await;
    }
    turn(&app, "dogs", "Feed the dogs", "I fed all the dogs.", json!({"user_id": "dogs"})).await;
    assert_holds(&context(&app, "user_id=bees").await.into(), &["bees"], &["ants", "cats", "dogs"]);

    let text = context(&app, "q=ants&limit=3").await;
    let places = ["ants", "dogs", "cats"].map(|animal| text.find(animal).unwrap());
    assert!(places.is_sorted() && !text.contains("bees"), "{text}");
    assert_eq!(context(&app, "q=dogs").await, context(&app, "").await);
    for query in ["limit=0", "limit=501", "max_chars=0", "format=xml"] {
        let name = query.split('=').next().unwrap();
        app.request("GET", &format!("/v1/context?project_id=shop&{query}")).send().await.refused(400, name);
    }
}

#[tokio::test]
async fn fed_notes_come_back_in_no_summary_and_no_search() {
    let app = TestApp::start().await;
    session(&app, "a", "Rename the ledger table", "The table is now called journal.", json!({})).await;
    let fed = context(&app, "").await;
    let summary = session(&app, "b", &format!("{fed}Compress the photos"), "I halved their size.", json!({})).await;
    assert_eq!(summary["request"], "Compress the photos");
    assert_eq!(app.ids("q=ledger").await, ["a"]);
}

#[tokio::test]
async fn removing_markup_rebuilds_no_secret_in_the_notes() {
    let app = TestApp::with("[secrets]\nvalues = ['sk_live_abc123']").await;
    let summary = session(&app, "c1", r"Try sk\_live\_abc123", r"I stored the key sk\_live\_abc123.", json!({})).await;
    assert_matches(&summary, json!({"request": "Try [secret]", "completed": "I stored the key [secret]."}));
}

#[tokio::test]
async fn a_damaged_summary_takes_down_no_list() {
    let app = TestApp::start().await;
    session(&app, "c1", "Fix the export", "I fixed the export filter.", json!({})).await;
    app.database.execute("UPDATE summaries SET notes_json = '{', status = 'later'").await;
    assert_matches(&app.get("/v1/summaries").await["items"], json!([{"status": "later", "request": ""}]));
}
