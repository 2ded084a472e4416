//! Writes a change as server-sent events.

use serde::Serialize;
use serde_json::{Value, json};

use crate::api::views::{Activity, Row, Voice, write_json};
use crate::store::Change;

pub struct Frame {
    /// When what it tells of last changed. A client that was caught up by then does not get it.
    pub version: i64,
    pub bytes: Vec<u8>,
}

/// JSON holds no raw line break, so users' text cannot start a field of its own.
pub fn event(name: &str, id: Option<&str>, data: &impl Serialize) -> Vec<u8> {
    let mut bytes =
        format!("event: {name}\n{}data: ", id.map(|id| format!("id: {id}\n")).unwrap_or_default()).into_bytes();
    write_json(&mut bytes, data);
    bytes.extend(b"\n\n");
    bytes
}

pub fn of(change: &Change, version: i64, id: &str, voice: Voice) -> Vec<Frame> {
    let row = match change {
        Change::Departure(gone) => {
            return vec![Frame { version, bytes: event("conversation.deleted", Some(id), &json!({"id": gone.id})) }];
        }
        Change::Row(row) => row,
    };
    let mut frames = vec![Frame { version, bytes: event("conversation.row", Some(id), &Row::of(row, voice)) }];
    let Some(turn) = &row.turn else { return frames };
    for (kind, version, payload) in [
        ("activity", row.changed.line, json!(Activity::of(turn, voice.locale))),
        ("facts", row.changed.facts, json!({"facts": turn.facts})),
        ("outcome", row.changed.outcome, json!(turn.outcome)),
    ] {
        if let (Value::Object(payload), 1..) = (payload, version) {
            let mut data = json!({"conversation_id": row.id, "turn_id": turn.id, "kind": kind});
            payload.into_iter().for_each(|(name, value)| data[name] = value);
            frames.push(Frame { version, bytes: event("conversation.turn_metadata", None, &data) });
        }
    }
    frames
}
