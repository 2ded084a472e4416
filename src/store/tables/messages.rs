//! Writes a conversation's messages, and the ids of the events that it has had.

use crate::base::id::{ConversationId, EventId, MessageId};
use crate::domain::fold::SavedMessage;
use crate::store::db::{Plan, Stage, Statement, values};

const SAVE: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO messages (conversation_id, message_id, at_ms, number, saved_ms, turn_id, role, streaming, body_bytes, \
    content_json, metadata_json) {rows} ON CONFLICT (conversation_id, message_id) DO UPDATE SET \
    saved_ms = excluded.saved_ms, turn_id = excluded.turn_id, role = excluded.role, streaming = excluded.streaming, \
    body_bytes = excluded.body_bytes, content_json = excluded.content_json, metadata_json = excluded.metadata_json",
);
const SAVE_EVENT_ID: Statement =
    Statement::new(Stage::Write, "INSERT INTO event_ids (conversation_id, event_id) {rows}");
const STRIP: Statement = Statement::new(
    Stage::Remove,
    "UPDATE messages SET content_json = NULL, metadata_json = NULL, body_bytes = 0 FROM ({rows}) AS k \
    WHERE conversation_id = column1 AND message_id = column2",
);

pub fn plan_save(plan: &mut Plan, id: &ConversationId, SavedMessage { head, message }: &SavedMessage) {
    let mut columns = values![id, &message.id, head.at, head.number, head.saved_at, &head.turn_id, &message.role];
    columns.extend(values![message.streaming, message.body_bytes(), &message.content, &message.metadata]);
    plan.add(SAVE, columns);
}

pub fn plan_event_id(plan: &mut Plan, id: &ConversationId, event_id: &EventId) {
    plan.add(SAVE_EVENT_ID, values![id, event_id]);
}

/// Removes a message's body.
pub fn plan_strip(plan: &mut Plan, id: &ConversationId, message_id: &MessageId) {
    plan.add(STRIP, values![id, message_id]);
}
