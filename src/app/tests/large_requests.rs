//! A request that is applied in slices is still stored whole or not at all, once, and with the same result.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::support::{AUTH, START, TestApp, assert_matches, event};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(
    it_takes_several_commits_and_answers_for_each_event_in_its_place,
    the_same_import_sent_three_times_at_once_counts_once,
    a_refusal_of_its_last_event_stores_nothing,
    limits_hold_for_the_whole_and_not_part_of_the_way,
    each_session_of_a_long_conversation_gets_its_own_turns,
    what_an_outage_left_is_applied_whoever_tries,
    a_start_applies_what_a_crash_left,
    a_conversation_that_went_out_of_reach_meanwhile_is_left_alone,
    what_is_applied_late_undoes_no_later_write_or_deletion,
    an_erasure_takes_what_waits_in_slices_too,
);

/// This many new conversations fill four slices.
const COUNT: usize = 600;

/// A turn of one second. Ids sort by `number`, and so do slices.
fn finished(number: usize) -> Value {
    let at = START.unix_ms() - 1000;
    let id = format!("c{number:04}");
    event("lease.ended", json!({"conversation_id": id, "at": at, "started_at": at - 1000, "project_id": "shop"}))
}

fn spend(number: usize) -> Value {
    let id = format!("c{number:04}");
    event("usage.recorded", json!({"conversation_id": id, "event_id": id, "input_tokens": 1}))
}

fn import() -> Vec<Value> {
    (0..COUNT).map(finished).chain((0..COUNT).map(spend)).collect()
}

async fn assert_imported(app: &TestApp, count: usize) {
    let totals = json!({"timing": {"duration_ms": count * 1000}, "usage": {"input_tokens": count}});
    assert_matches(&app.get("/v1/durations?project_id=shop").await, totals);
    assert_eq!(app.database.count("slices").await, 0);
}

/// Sends the events while the database refuses the slice of one, and then lifts that refusal.
async fn send_part_of_the_way(app: &TestApp, token: &str, mut events: Vec<Value>, first_unapplied: usize) {
    app.database.execute("CREATE UNIQUE INDEX one_event_id ON event_ids (event_id)").await;
    app.send(event("conversation.updated", json!({"conversation_id": "other", "event_id": "taken"}))).await;
    events[first_unapplied]["event_id"] = "taken".into();
    let results = vec![json!({"status": "applied"}); events.len()];
    let reply = app.request("POST", "/v1/events").token(&app.token(token)).json(events.into()).send().await.ok();
    assert_eq!(reply["results"], json!(results));
    assert!(app.database.count("slices WHERE number > 1").await > 0);
    assert_eq!(app.database.count("slices WHERE number = 1").await, 0);
    app.database.execute("DROP INDEX one_event_id").await;
}

async fn import_part_of_the_way(app: &TestApp, token: &str) {
    send_part_of_the_way(app, token, import(), COUNT / 2).await;
}

async fn it_takes_several_commits_and_answers_for_each_event_in_its_place(database: Database) {
    let app = TestApp::on(database, "").await;
    let mut events = import();
    events.reverse();
    events.insert(7, spend(599));
    let commits_before = app.database.store.commit_count();
    let results = app.send(events.into()).await;
    for (index, result) in results.as_array().unwrap().iter().enumerate() {
        assert_eq!(result["reason"].as_str(), (index == 7).then_some("duplicate"), "{index}");
    }
    assert_imported(&app, COUNT).await;
    assert!(app.database.store.commit_count() >= commits_before.map(|count| count + 3));
}

async fn the_same_import_sent_three_times_at_once_counts_once(database: Database) {
    let app = TestApp::on(database, "").await;
    let replies = join_all([(); 3].map(|()| app.send(import().into()))).await;
    let results = replies.iter().flat_map(|results| results.as_array().unwrap());
    assert_eq!(results.filter(|result| result["reason"] == "duplicate").count(), 2 * COUNT);
    assert_imported(&app, COUNT).await;
}

async fn a_refusal_of_its_last_event_stores_nothing(database: Database) {
    let app = TestApp::on(database, AUTH).await;
    app.send(event("lease.started", json!({"conversation_id": "theirs", "project_id": "bank"}))).await;
    let mut events = import();
    events.push(event("lease.renewed", json!({"conversation_id": "theirs"})));
    let request = app.request("POST", "/v1/events").token(&app.token("shop")).json(events.into());
    request.send().await.refused(403, "theirs");

    let mut events = import();
    events.extend((0..1001).map(|turn| event("lease.started", json!({"conversation_id": "zoo", "turn_id": turn}))));
    app.request("POST", "/v1/events").json(events.into()).send().await.refused(422, "live turns");
    assert_eq!([app.database.count("conversations").await, app.database.count("slices").await], [1, 0]);
}

async fn limits_hold_for_the_whole_and_not_part_of_the_way(database: Database) {
    let app = TestApp::on(database, "").await;
    let mut events = Vec::new();
    for kind in ["lease.started", "lease.ended"] {
        events.extend((0..1200).map(|turn| event(kind, json!({"turn_id": turn}))));
    }
    app.send(events.into()).await;
    assert_eq!(app.row("c1").await["state"], "finished");
    assert_eq!([app.database.count("turns").await, app.database.count("slices").await], [1200, 0]);
}

async fn each_session_of_a_long_conversation_gets_its_own_turns(database: Database) {
    let app = TestApp::on(database, "").await;
    let mut events = Vec::new();
    for (session, turn_count) in [('a', 800), ('b', 5), ('c', 400)] {
        events.extend((0..turn_count).map(|turn| event("lease.ended", json!({"turn_id": format!("{session}{turn}")}))));
        events.push(event("session.ended", json!({})));
    }
    app.send(events.into()).await;
    for (session, turn_count) in [('a', 800), ('b', 5), ('c', 400)] {
        let of_session =
            format!("turns WHERE summary_id = (SELECT summary_id FROM turns WHERE turn_id = '{session}0')");
        assert_eq!(app.database.count(&of_session).await, turn_count);
    }
}

async fn what_an_outage_left_is_applied_whoever_tries(database: Database) {
    let app = TestApp::on(database, AUTH).await;
    import_part_of_the_way(&app, "writer").await;
    let take_over = async || app.services().writer.take_over_large_requests().await.unwrap();
    take_over().await;
    assert!(app.database.count("slices").await > 0, "its own process still holds it");
    app.move_clock(10.0);
    tokio::join!(take_over(), take_over(), take_over());
    assert_imported(&app, COUNT).await;
}

async fn a_start_applies_what_a_crash_left(database: Database) {
    let mut app = TestApp::on(database, AUTH).await;
    import_part_of_the_way(&app, "writer").await;
    app.restart(AUTH).await;
    assert_imported(&app, COUNT).await;
}

async fn a_conversation_that_went_out_of_reach_meanwhile_is_left_alone(database: Database) {
    let mut app = TestApp::on(database, AUTH).await;
    import_part_of_the_way(&app, "shop").await;
    app.send(event("conversation.updated", json!({"conversation_id": "c0599", "project_id": "bank"}))).await;
    app.restart(AUTH).await;
    assert_imported(&app, COUNT - 1).await;
    assert_matches(&app.row("c0599").await, json!({"project_id": "bank", "turn_id": null}));
}

async fn what_is_applied_late_undoes_no_later_write_or_deletion(database: Database) {
    let mut app = TestApp::on(database, AUTH).await;
    let name = |id: &str, title: &str| event("conversation.updated", json!({"conversation_id": id, "title": title}));
    app.send(name("deleted", "First")).await;
    let events = [import(), vec![name("renamed", "Older"), name("deleted", "Older")]].concat();
    send_part_of_the_way(&app, "writer", events, COUNT / 2).await;
    app.move_clock(1.0);
    app.send(name("renamed", "Newer")).await;
    assert_eq!(app.request("DELETE", "/v1/conversations/deleted").send().await.status, 204);
    app.restart(AUTH).await;
    assert_eq!(app.row("renamed").await["title"], "Newer");
    assert_eq!(app.request("GET", "/v1/conversations/deleted").send().await.status, 404);
}

async fn an_erasure_takes_what_waits_in_slices_too(database: Database) {
    let app = TestApp::on(database, AUTH).await;
    let mut events = import();
    events[COUNT - 1]["user_id"] = "u1".into();
    send_part_of_the_way(&app, "writer", events, COUNT / 2).await;
    assert_eq!(app.request("DELETE", "/v1/users/u1").send().await.status, 204);
    assert_imported(&app, COUNT - 1).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_slice_that_cannot_be_read_stops_no_start_and_is_kept() {
    let mut app = TestApp::with(AUTH).await;
    import_part_of_the_way(&app, "writer").await;
    app.database.execute("INSERT INTO slices VALUES ('0', 1, 0, '{')").await;
    app.restart(AUTH).await;
    assert_eq!(app.database.count("conversations WHERE project_id = 'shop'").await, COUNT as i64);
    assert_eq!(app.database.count("slices").await, 1);
    app.request("DELETE", "/v1/users/u1").send().await.refused(503, "cannot be applied");
}
