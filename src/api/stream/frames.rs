//! Writes server-sent events.

use serde::Serialize;

use super::cursor::Cursor;
use crate::domain::conversation as stored;
use crate::store::Change;
use crate::wire::figures::RenderContext;
use crate::wire::output::write_json;
use crate::wire::problem::Problem;
use crate::wire::row::{Activity, Outcome, Row};
use crate::wire::stream::{
    ChangedPart, DELETED_EVENT, Deleted, METADATA_EVENT, RESET_EVENT, ROW_EVENT, Reset, TurnMetadata, UNAVAILABLE_EVENT,
};

/// How long a client waits before it connects again.
const RECONNECT_MS: u32 = 2000;

pub struct Frame {
    /// When what it tells of last changed. A client that was caught up by then does not get it.
    pub version: i64,
    pub bytes: Vec<u8>,
}

/// JSON holds no raw line break, so users' text cannot start a field of its own.
pub fn event(name: &str, id: Option<&Cursor>, data: &impl Serialize) -> Vec<u8> {
    let id_line = id.map(|id| format!("id: {id}\n")).unwrap_or_default();
    let mut bytes = format!("event: {name}\n{id_line}data: ").into_bytes();
    write_json(&mut bytes, data);
    bytes.extend(b"\n\n");
    bytes
}

/// What a stream opens with. Warnings go out as comments.
pub fn greeting(at: &Cursor, is_reset: bool, warnings: &[String]) -> Vec<u8> {
    let mut text = format!("retry: {RECONNECT_MS}\n");
    for warning in warnings {
        text += &format!(": {}\n", warning.escape_debug());
    }
    // The id comes with the reset, so that a client cannot get the one without the other.
    let rest = if is_reset { reset(at) } else { format!("id: {at}\n\n").into_bytes() };
    [text.into_bytes(), rest].concat()
}

pub fn reset(at: &Cursor) -> Vec<u8> {
    event(RESET_EVENT, Some(at), &Reset {})
}

/// The id keeps the cursor of a quiet filter from growing old.
pub fn keep_alive(at: &Cursor) -> Vec<u8> {
    format!(": keep-alive\nid: {at}\n\n").into_bytes()
}

pub fn unavailable(problem: &Problem) -> Vec<u8> {
    [format!("retry: {RECONNECT_MS}\n").into_bytes(), event(UNAVAILABLE_EVENT, None, problem)].concat()
}

pub fn of_change(change: &Change, id: &Cursor, context: RenderContext) -> Vec<Frame> {
    match change {
        Change::Departure(departure) => {
            let deleted = Deleted { id: departure.id.clone() };
            vec![Frame { version: id.version, bytes: event(DELETED_EVENT, Some(id), &deleted) }]
        }
        Change::Row(row) => {
            let mut frames =
                vec![Frame { version: id.version, bytes: event(ROW_EVENT, Some(id), &Row::of(row, context)) }];
            frames.extend(of_parts(row, context));
            frames
        }
    }
}

fn of_parts(row: &stored::Row, context: RenderContext) -> Vec<Frame> {
    let Some(turn) = &row.turn else { return Vec::new() };
    let parts = [
        (row.changed.line, Activity::of(turn, context.locale).map(ChangedPart::Activity)),
        (row.changed.facts, Some(ChangedPart::Facts { facts: turn.facts.clone() })),
        (row.changed.outcome, turn.outcome.as_ref().map(Outcome::of).map(ChangedPart::Outcome)),
    ];
    let mut frames = Vec::new();
    for (version, part) in parts {
        if let Some(part) = part
            && version > 0
        {
            let data = TurnMetadata { conversation_id: row.id.clone(), turn_id: turn.id.clone(), part };
            frames.push(Frame { version, bytes: event(METADATA_EVENT, None, &data) });
        }
    }
    frames
}
