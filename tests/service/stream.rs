//! Catching up on the stream.

use serde_json::json;

use crate::support::{Database, Server, Stream, event, whole_turn};

#[test]
fn a_client_far_behind_gets_each_row_once_with_what_changed_on_it() {
    Database::each(|database| {
        let server = Server::start(database);
        server.send(whole_turn("c1", "t1", 0).into_iter().take(2).collect());
        let cursor = server.get("/v1/conversations")["stream_cursor"].take();
        // The facts change first and the row last, with several pages of other rows in between.
        server.send(event("tool.finished", "c1", 2, json!({"tool": "write_file"})));
        server.send((0..300).map(|id| event("conversation.updated", &id.to_string(), 0, json!({}))).collect());
        server.send(event("conversation.updated", "c1", 3, json!({"title": "Line one\n\nevent: reset"})));
        let seen = Stream::open(&server, &format!("cursor={}", cursor.as_str().unwrap()))
            .unwrap()
            .until("conversation.turn_metadata", json!({}));
        assert_eq!(seen.len(), 302);
        assert!(seen[..301].is_sorted_by_key(|(_, row)| row["version"].as_i64().unwrap()));
        assert_eq!(
            seen[301].1,
            json!({"conversation_id": "c1", "turn_id": "t1", "kind": "facts", "facts": {"files_changed": 1}})
        );
    });
}

#[test]
fn a_move_is_a_deletion_only_for_those_who_lose_sight_of_the_row() {
    let server = Server::start("");
    server.send(whole_turn("c1", "t1", 0).into());
    let [mut all, mut old, mut new] =
        ["", "project_id=shop", "project_id=bank"].map(|query| Stream::open(&server, query).unwrap());
    server.send(event("conversation.updated", "c1", 20, json!({"project_id": "bank"})));
    assert_eq!(all.until("conversation.row", json!({"project_id": "bank"})).len(), 1);
    assert_eq!(old.until("durations", json!({"timing": {"duration_ms": 0}}))[0].0, "conversation.deleted");
    assert_eq!(new.until("durations", json!({"timing": {"duration_ms": 3000}}))[0].0, "conversation.row");
}

#[test]
fn a_cursor_from_another_database_or_from_the_future_gets_a_reset() {
    let [server, other] = ["", ""].map(Server::start);
    let cursor = |server: &Server| server.get("/v1/conversations")["stream_cursor"].as_str().unwrap().to_owned();
    for cursor in [cursor(&other), cursor(&server) + "99"] {
        assert_eq!(
            Stream::open(&server, &format!("cursor={cursor}")).unwrap().next(),
            Some(("reset".into(), json!({})))
        );
    }
}
