//! Loads conversations and their parts for the writer, one statement per table for a whole batch.

use std::collections::BTreeSet;

use super::Result;
use super::reads::{TALLY_COLUMNS, account_key, tally};
use super::sql::{Connection, Row, Value, values};
use super::turns::stored_turn;
use crate::domain::conversation::{Conversation, Departure};
use crate::domain::digest;
use crate::domain::files::Write;
use crate::domain::fold::{MessageHead, Need, Part};
use crate::domain::tally::Account;

/// Conversations share this many locks, which fits PostgreSQL's default lock table however large a request is.
const LOCK_COUNT: u64 = 4096;
/// The first half of every lock's key, to stay clear of other programs' locks.
const LOCK_SPACE: i32 = 7411;

impl Connection {
    /// Holds these conversations, existing or not, against other replicas until the transaction ends.
    pub async fn conversations(&mut self, ids: &[&str]) -> Result<Vec<Conversation>> {
        if self.is_postgres() {
            // In sorted order, so that two batches cannot deadlock.
            let locks: BTreeSet<u64> = ids.iter().map(|id| digest(&[id]) % LOCK_COUNT).collect();
            let locks = locks.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
            let lock = format!("pg_advisory_xact_lock({LOCK_SPACE}, key)");
            self.execute(format!("SELECT {lock} FROM unnest(string_to_array(?, ',')::int[]) AS key"), values![locks])
                .await?;
        }
        let select =
            "SELECT row_json, ledger_json, host_json FROM ({rows}) AS k CROSS JOIN conversations WHERE id = column1";
        let rows = self.for_rows(select, ids.iter().map(|id| values![*id]).collect()).await?;
        let read = |row: &Row| Ok(Conversation { row: row.json(0)?, ledger: row.json(1)?, host: row.owned(2)? });
        rows.iter().map(read).collect()
    }

    /// Whatever is stored for these needs, each part with its conversation's id.
    pub async fn parts(&mut self, needs: &[(&str, &Need)]) -> Result<Vec<(String, Part)>> {
        let mut lookups: Vec<(Lookup, Vec<Vec<Value>>)> = Vec::new();
        let mut parts = Vec::new();
        for (id, need) in needs {
            let (lookup, key) = match need {
                Need::Turn(turn_id) => (Lookup::Turn, values![*id, turn_id]),
                Need::Marks(turn_id) => (Lookup::Marks, values![*id, turn_id]),
                Need::Writes(turn_id, name) => (Lookup::Writes, values![*id, turn_id, name]),
                Need::AllWrites(turn_id) => (Lookup::AllWrites, values![*id, turn_id]),
                Need::EventId(event_id) => (Lookup::EventId, values![*id, event_id]),
                Need::Message(message_id) => (Lookup::Message, values![*id, message_id]),
                Need::Tasks => (Lookup::Tasks, values![account_key(&Account::Conversation((*id).into()))]),
                Need::Unsummarised => (Lookup::Unsummarised, values![*id]),
                Need::Deletion => (Lookup::Deletion, values![*id]),
                Need::Leaders(count) => {
                    for row in self.leaders(id, *count).await? {
                        parts.push(((*id).into(), Part::Turn(stored_turn(&row, 0)?.into())));
                    }
                    continue;
                }
            };
            match lookups.iter_mut().find(|(known, _)| *known == lookup) {
                Some((_, keys)) => keys.push(key),
                None => lookups.push((lookup, vec![key])),
            }
        }
        for (lookup, keys) in lookups {
            for row in self.for_rows(&lookup.statement(), keys).await? {
                parts.push((row.text(0)?.into(), lookup.read(&row)?));
            }
        }
        Ok(parts)
    }

    async fn leaders(&mut self, conversation_id: &str, count: usize) -> Result<Vec<Row>> {
        let select = "SELECT turn_json, tail_json FROM turns WHERE conversation_id = ? AND standing = ? \
            ORDER BY order_ms DESC, order_receipt DESC, turn_id DESC LIMIT ?";
        let mut rows = self.fetch(select, values![conversation_id, 2_i64, count]).await?;
        if rows.len() < count {
            rows.extend(self.fetch(select, values![conversation_id, 1_i64, count]).await?);
        }
        Ok(rows)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Lookup {
    Turn,
    Unsummarised,
    Marks,
    Writes,
    AllWrites,
    EventId,
    Message,
    Tasks,
    Deletion,
}

impl Lookup {
    fn statement(self) -> String {
        let tasks = format!("task_id, {TALLY_COLUMNS}");
        let (table, columns, filter) = match self {
            Self::Turn => ("turns", "turn_json, tail_json", "AND turn_id = column2"),
            Self::Unsummarised => ("turns", "turn_json, tail_json", "AND summary_id IS NULL AND standing > 0"),
            Self::Marks => ("marks", "turn_id, mark_json", "AND turn_id = column2"),
            Self::Writes => ("writes", "turn_id, name, path", "AND turn_id = column2 AND name = column3"),
            Self::AllWrites => ("writes", "turn_id, name, path", "AND turn_id = column2"),
            Self::EventId => ("event_ids", "event_id", "AND event_id = column2"),
            Self::Message => ("messages", "message_id, at_ms, number, saved_ms, turn_id", "AND message_id = column2"),
            Self::Tasks => ("totals", tasks.as_str(), ""),
            Self::Deletion => ("departures", "departure_json", ""),
        };
        let key = if self == Self::Tasks { "account" } else { "conversation_id" };
        // SQLite takes CROSS JOIN as the order to join in: keys first, then one index lookup for each.
        format!(
            "SELECT conversation_id, {columns} FROM ({{rows}}) AS k CROSS JOIN {table} WHERE {key} = column1 {filter}"
        )
    }

    fn read(self, row: &Row) -> Result<Part> {
        let first = || row.text(1).map(String::from);
        Ok(match self {
            Self::Turn | Self::Unsummarised => Part::Turn(stored_turn(row, 1)?.into()),
            Self::Marks => Part::Mark(first()?, row.json(2)?),
            Self::Writes | Self::AllWrites => {
                Part::Write(first()?, Write { name: row.text(2)?.into(), path: row.owned(3)? })
            }
            Self::EventId => Part::EventId(first()?),
            Self::Message => Part::Message(
                first()?,
                MessageHead { at_ms: row.int(2)?, number: row.int(3)?, saved_ms: row.int(4)?, turn_id: row.owned(5)? },
            ),
            Self::Tasks => Part::Task(first()?, tally(row, 2)?),
            Self::Deletion => Part::Deletion(row.json::<Departure>(1)?.deleted_ms),
        })
    }
}
