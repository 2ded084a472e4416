//! Loads the parts that a batch's conversations lack, with one statement for each kind of part where it can.

use std::collections::{BTreeMap, HashMap};

use super::open::{OpenConversation, damage_in};
use crate::base::id::ConversationId;
use crate::domain::conversation::Departure;
use crate::domain::fold::{BodySize, Found, MessageHead, Need, TextKind};
use crate::domain::turn::Turn;
use crate::domain::turn::files::Write;
use crate::store::db::{Connection, Result, Row, Sql, Value, values};
use crate::store::tables::records;
use crate::store::tables::tail::{StoredTurn, Tail};

const SELECT_TURNS: &str = "SELECT turn_id, turn_json, tail_json FROM turns WHERE conversation_id = ?";

/// A conversation, and what it lacks.
pub struct Lacking<'a> {
    pub open: &'a mut OpenConversation,
    pub needs: Vec<Need>,
}

/// A kind of part that is found by its key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lookup {
    Turn,
    Marks,
    Writes,
    AllWrites,
    Text(TextKind),
    EventId,
    Message,
    Deletion,
}

pub(super) async fn load(connection: &mut Connection, batch: Vec<Lacking<'_>>) -> Result<()> {
    let mut keys: BTreeMap<Lookup, Vec<Vec<Value>>> = BTreeMap::new();
    let mut conversations = HashMap::new();
    for Lacking { open, needs } in batch {
        let id = open.workspace.id().clone();
        for need in needs {
            match Lookup::of(&id, &need) {
                Some((lookup, key)) => keys.entry(lookup).or_default().push(key),
                None => load_range(connection, open, need).await?,
            }
        }
        conversations.insert(id, open);
    }
    for (lookup, keys) in keys {
        for row in connection.for_rows(&lookup.statement(), keys).await? {
            let Some(open) = conversations.get_mut(row.text("conversation_id")?) else { continue };
            if let Some(found) = lookup.read(&row, open)? {
                open.workspace.supply(found);
            }
        }
    }
    Ok(())
}

impl Lookup {
    /// `None` for a need that is a range.
    fn of(id: &ConversationId, need: &Need) -> Option<(Self, Vec<Value>)> {
        Some(match need {
            Need::Turn(turn_id) => (Self::Turn, values![id, turn_id]),
            Need::Marks(turn_id) => (Self::Marks, values![id, turn_id]),
            Need::Writes { turn_id, key } => (Self::Writes, values![id, turn_id, key]),
            Need::AllWrites(turn_id) => (Self::AllWrites, values![id, turn_id]),
            Need::Text(turn_id, kind) => (Self::Text(*kind), values![id, turn_id, <&str>::from(kind)]),
            Need::EventId(event_id) => (Self::EventId, values![id, event_id]),
            Need::Message(message_id) => (Self::Message, values![id, message_id]),
            Need::Deletion => (Self::Deletion, values![id]),
            _ => return None,
        })
    }

    fn statement(self) -> String {
        let [table, columns, filter] = match self {
            Self::Turn => ["turns", "turn_id, turn_json, tail_json", "AND turn_id = column2"],
            Self::Marks => ["marks", "turn_id, mark_json", "AND turn_id = column2"],
            Self::Writes => ["writes", "turn_id, name, path", "AND turn_id = column2 AND name = column3"],
            Self::AllWrites => ["writes", "turn_id, name, path", "AND turn_id = column2"],
            Self::Text(_) => ["turn_texts", "turn_id, text", "AND turn_id = column2 AND kind = column3"],
            Self::EventId => ["event_ids", "event_id", "AND event_id = column2"],
            Self::Message => ["messages", "message_id, at_ms, number, saved_ms, turn_id", "AND message_id = column2"],
            Self::Deletion => ["departures", "departure_json", ""],
        };
        // SQLite takes CROSS JOIN as the order to join in: the keys first, then one index lookup for each.
        format!(
            "SELECT conversation_id, {columns} FROM ({{rows}}) AS k CROSS JOIN {table} \
            WHERE conversation_id = column1 {filter}"
        )
    }

    fn read(self, row: &Row, open: &mut OpenConversation) -> Result<Option<Found>> {
        Ok(Some(match self {
            Self::Turn => Found::Turn(read_turn(row, open)?),
            Self::Marks => Found::Mark(row.get("turn_id")?, row.json("mark_json")?),
            Self::Writes | Self::AllWrites => {
                Found::Write(row.get("turn_id")?, Write { key: row.get("name")?, path: row.get("path")? })
            }
            Self::Text(kind) => Found::Text(row.get("turn_id")?, kind, row.get("text")?),
            Self::EventId => Found::EventId(row.get("event_id")?),
            Self::Message => {
                let head = MessageHead {
                    at: row.get("at_ms")?,
                    number: row.get("number")?,
                    saved_at: row.get("saved_ms")?,
                    turn_id: row.get("turn_id")?,
                };
                Found::Message(row.get("message_id")?, head)
            }
            Self::Deletion => return Ok(row.json::<Departure>("departure_json")?.deleted_at.map(Found::Deletion)),
        }))
    }
}

async fn load_range(connection: &mut Connection, open: &mut OpenConversation, need: Need) -> Result<()> {
    let id = open.workspace.id().clone();
    let mut select = Sql::new(SELECT_TURNS, values![&id]);
    match &need {
        Need::TurnsAfter { after, limit } => {
            select.push(" AND turn_id > ? ORDER BY turn_id LIMIT ?", values![after, limit]);
        }
        Need::Unsummarised { after, limit } => {
            select.push(" AND summary_id IS NULL AND standing > 0", vec![]);
            if let Some(after) = after {
                let position = values![after.moment.at, after.moment.receipt, &after.turn_id];
                select.push(" AND (order_ms, order_receipt, turn_id) > (?, ?, ?)", position);
            }
            select.push(" ORDER BY order_ms, order_receipt, turn_id LIMIT ?", values![limit]);
        }
        Need::NewestTurns { limit } => return load_newest_turns(connection, open, *limit).await,
        Need::ManyRecords(page) => {
            if connection.read_one(records::exceed(&id, *page), |_| Ok(())).await?.is_some() {
                open.workspace.supply(Found::ManyRecords);
            }
            return Ok(());
        }
        Need::BodiesAfter { after, limit } => {
            let select = "SELECT message_id, body_bytes FROM messages WHERE conversation_id = ? AND message_id > ? \
                ORDER BY message_id LIMIT ?";
            let read = |row: &Row| Ok(BodySize { message_id: row.get("message_id")?, bytes: row.get("body_bytes")? });
            let bodies = connection.read(Sql::new(select, values![&id, after, limit]), read).await?;
            open.workspace.supply(Found::Bodies(bodies));
            return Ok(());
        }
        Need::Summary(summary_id) => {
            if let Some(summary) = connection.summary(summary_id).await?.filter(|found| found.conversation_id == id) {
                open.workspace.supply(Found::Summary(Box::new(summary)));
            }
            return Ok(());
        }
        Need::NewestSummaries { limit } => {
            for summary in connection.newest_summaries(&id, *limit).await? {
                open.workspace.supply(Found::Summary(Box::new(summary)));
            }
            return Ok(());
        }
        _ => unreachable!("every other need is found by its key"),
    }
    let mut turns = Vec::new();
    for row in connection.fetch(select.text, select.values).await? {
        turns.push(*read_turn(&row, open)?);
    }
    open.workspace.supply(Found::Page(need, turns));
    Ok(())
}

/// A turn that left the queue ranks above all that did not.
async fn load_newest_turns(connection: &mut Connection, open: &mut OpenConversation, limit: usize) -> Result<()> {
    let select =
        format!("{SELECT_TURNS} AND standing = ? ORDER BY order_ms DESC, order_receipt DESC, turn_id DESC LIMIT ?");
    for standing in [2, 1] {
        let rows = connection.fetch(&select, values![open.workspace.id(), standing, limit]).await?;
        for row in &rows {
            let turn = read_turn(row, open)?;
            open.workspace.supply(Found::Turn(turn));
        }
        if rows.len() == limit {
            break;
        }
    }
    Ok(())
}

fn read_turn(row: &Row, open: &mut OpenConversation) -> Result<Box<Turn>> {
    let stored = match StoredTurn::read(row) {
        Err(_) if open.tolerates_damage => {
            StoredTurn { turn: Box::new(Turn::new(&row.get("turn_id")?)), tail: Tail::default() }
        }
        stored => stored.map_err(|error| damage_in(open.workspace.id(), &error))?,
    };
    Ok(open.hold_tail(stored))
}
