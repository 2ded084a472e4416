//! Writes a conversation's messages, and the ids of the events that it has had.

use crate::base::id::{ConversationId, EventId};
use crate::domain::fold::SavedMessage;
use crate::store::db::{Plan, Sql, Stage, Statement, values};

const SAVE: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO messages (conversation_id, message_id, at_ms, number, saved_ms, turn_id, role, streaming, body_bytes, \
    content_json, metadata_json) {rows} ON CONFLICT (conversation_id, message_id) DO UPDATE SET \
    saved_ms = excluded.saved_ms, turn_id = excluded.turn_id, role = excluded.role, streaming = excluded.streaming, \
    body_bytes = excluded.body_bytes, content_json = excluded.content_json, metadata_json = excluded.metadata_json",
);
const SAVE_EVENT_ID: Statement =
    Statement::new(Stage::Write, "INSERT INTO event_ids (conversation_id, event_id) {rows}");

const STRIP: [&str; 3] = [
    "UPDATE messages SET content_json = NULL, metadata_json = NULL, body_bytes = 0 \
    WHERE conversation_id IN ({rows}) AND body_bytes > 0",
    "DELETE FROM turn_texts WHERE conversation_id IN ({rows}) AND kind IN ('reply', 'output')",
    "DELETE FROM search WHERE conversation_id IN ({rows}) AND subject LIKE 'reply:%'",
];

/// The tables that grow with a conversation but not with its turns, each with the column that completes its key.
pub const RECORD_TABLES: [[&str; 2]; 3] = [["messages", "message_id"], ["event_ids", "event_id"], ["summaries", "id"]];

pub fn plan_save(plan: &mut Plan, id: &ConversationId, SavedMessage { head, message }: &SavedMessage) {
    let body_bytes: usize = message.content.iter().chain(&message.metadata).map(|json| json.len()).sum();
    let mut columns = values![id, &message.id, head.at, head.number, head.saved_at, &head.turn_id, &message.role];
    columns.extend(values![message.streaming, body_bytes, &message.content, &message.metadata]);
    plan.add(SAVE, columns);
}

pub fn plan_event_id(plan: &mut Plan, id: &ConversationId, event_id: &EventId) {
    plan.add(SAVE_EVENT_ID, values![id, event_id]);
}

/// Removes the bodies of a conversation's messages, and the replies and outputs of its turns.
pub fn plan_strip(plan: &mut Plan, id: &ConversationId) {
    for text in STRIP {
        plan.add(Statement::new(Stage::Remove, text), values![id]);
    }
}

/// Statements that remove up to `limit` of a conversation's rows from each of [`RECORD_TABLES`].
pub fn remove_some(id: &ConversationId, limit: usize) -> [Sql; 3] {
    RECORD_TABLES.map(|[table, key]| {
        let some = format!("SELECT {key} FROM {table} WHERE conversation_id = ? LIMIT ?");
        Sql::new(format!("DELETE FROM {table} WHERE conversation_id = ? AND {key} IN ({some})"), values![id, id, limit])
    })
}
