//! The table `conversations` as the writer sees it, and the removal of all that belongs to a conversation.

use std::collections::BTreeSet;

use super::totals::account_key;
use crate::base::digest::digest;
use crate::base::id::ConversationId;
use crate::base::time::Instant;
use crate::domain::conversation::ledger::Ledger;
use crate::domain::conversation::{Conversation, Departure, Row};
use crate::domain::document::FORMAT;
use crate::domain::owner::Owner;
use crate::domain::totals::Account;
use crate::store::db::{self, Connection, Error, Plan, Result, Sql, Stage, Statement, Store, Value, to_json, values};

/// Conversations share this many locks, which fits PostgreSQL's default lock table however large a request is.
const LOCK_COUNT: u64 = 4096;
/// The first half of every lock's key, to stay clear of other programs' locks.
const LOCK_SPACE: i32 = 7411;

/// SQLite rewrites an index entry whenever its column is assigned, so the indexed columns have statements of their own.
const SAVE: Statement = Statement::new(
    Stage::Numbered,
    "INSERT INTO conversations \
    (id, project_id, user_id, format, version, row_json, received_ms, has_bodies, has_requests, ledger, host_json) {rows} \
    ON CONFLICT (id) DO UPDATE SET version = excluded.version, row_json = excluded.row_json, \
    received_ms = excluded.received_ms, has_bodies = excluded.has_bodies, has_requests = excluded.has_requests, \
    ledger = excluded.ledger, host_json = excluded.host_json",
);
const SAVE_LEDGER: Statement = Statement::new(
    Stage::Write,
    "UPDATE conversations SET received_ms = column2, has_bodies = column3, has_requests = column4, ledger = column5, \
    host_json = column6 FROM ({rows}) AS k WHERE id = column1",
);
const SET_FORMAT: Statement =
    Statement::new(Stage::Write, "UPDATE conversations SET format = column2 FROM ({rows}) AS k WHERE id = column1");
const MOVE: Statement = Statement::new(
    Stage::Write,
    "UPDATE conversations SET project_id = column2, user_id = column3 FROM ({rows}) AS k WHERE id = column1",
);
const MOVE_SUMMARIES: Statement = Statement::new(
    Stage::Write,
    "UPDATE summaries SET project_id = column2, user_id = column3 FROM ({rows}) AS k WHERE conversation_id = column1",
);
const DEPART: Statement =
    Statement::new(Stage::Numbered, "INSERT INTO departures (version, conversation_id, at_ms, departure_json) {rows}");

const PURGE: [&str; 13] = [
    "DELETE FROM conversations WHERE id IN ({rows})",
    "DELETE FROM turns WHERE conversation_id IN ({rows})",
    "DELETE FROM marks WHERE conversation_id IN ({rows})",
    "DELETE FROM trail WHERE conversation_id IN ({rows})",
    "DELETE FROM writes WHERE conversation_id IN ({rows})",
    "DELETE FROM turn_texts WHERE conversation_id IN ({rows})",
    "DELETE FROM event_ids WHERE conversation_id IN ({rows})",
    "DELETE FROM messages WHERE conversation_id IN ({rows})",
    "DELETE FROM summaries WHERE conversation_id IN ({rows})",
    "DELETE FROM search WHERE conversation_id IN ({rows})",
    "DELETE FROM jobs WHERE conversation_id IN ({rows})",
    "DELETE FROM timers WHERE conversation_id IN ({rows})",
    "DELETE FROM tasks WHERE conversation_id IN ({rows})",
];
const PURGE_TOTALS: Statement = Statement::new(Stage::Remove, "DELETE FROM totals WHERE account IN ({rows})");

/// A conversation as it was read.
pub struct Loaded {
    /// A document that could not be read is replaced by a blank one, which serves only to delete the conversation.
    pub conversation: Conversation,
    pub damage: Option<Error>,
}

/// Stores a conversation whose row has changed.
pub fn plan_save(plan: &mut Plan, conversation: &Conversation, version: Value) {
    let Conversation { row, ledger, .. } = conversation;
    let mut columns = values![&row.id, &row.owner.project_id, &row.owner.user_id, ledger.format, version, to_json(row)];
    columns.extend(ledger_columns(conversation));
    plan.add(SAVE, columns);
}

/// Stores a conversation whose row is as it was.
pub fn plan_save_ledger(plan: &mut Plan, conversation: &Conversation) {
    let mut columns = values![&conversation.row.id];
    columns.extend(ledger_columns(conversation));
    plan.add(SAVE_LEDGER, columns);
}

fn ledger_columns(Conversation { ledger, remembered, .. }: &Conversation) -> Vec<Value> {
    values![ledger.received_at, ledger.has_bodies, ledger.has_requests, to_json(ledger), remembered]
}

/// Sets the indexed columns of a stored conversation, if they have changed.
pub fn plan_indexed_columns(plan: &mut Plan, before: &Conversation, after: &Conversation) {
    let Row { id, owner, .. } = &after.row;
    if before.ledger.format != after.ledger.format {
        plan.add(SET_FORMAT, values![id, after.ledger.format]);
    }
    if before.row.owner != *owner {
        plan.add(MOVE, values![id, &owner.project_id, &owner.user_id]);
        if before.ledger.summary_count > 0 {
            plan.add(MOVE_SUMMARIES, values![id, &owner.project_id, &owner.user_id]);
        }
    }
}

pub fn plan_departure(plan: &mut Plan, departure: &Departure, version: Value, now: Instant) {
    plan.add(DEPART, values![version, &departure.id, now, to_json(departure)]);
}

pub fn plan_purge(plan: &mut Plan, id: &ConversationId) {
    for text in PURGE {
        plan.add(Statement::new(Stage::Remove, text), values![id]);
    }
    plan.add(PURGE_TOTALS, values![account_key(&Account::Conversation(id.clone()))]);
}

impl Connection {
    /// Holds these conversations, existing or not, against other replicas until the transaction ends.
    pub async fn lock_conversations(&mut self, ids: &[&ConversationId]) -> Result<()> {
        // They are taken in sorted order, so that two batches cannot deadlock.
        let locks: BTreeSet<u64> = ids.iter().map(|id| digest(&[id]) % LOCK_COUNT).collect();
        let keys: Vec<String> = locks.iter().map(u64::to_string).collect();
        let lock = format!(
            "SELECT pg_advisory_xact_lock({LOCK_SPACE}, key) FROM unnest(string_to_array(?, ',')::int[]) AS key"
        );
        self.execute(lock, values![keys.join(",")]).await?;
        Ok(())
    }

    /// Those that exist.
    pub async fn conversations(&mut self, ids: &[&ConversationId]) -> Result<Vec<Loaded>> {
        // SQLite takes CROSS JOIN as the order to join in: the keys first, then one index lookup for each.
        let select = "SELECT id, version, project_id, user_id, row_json, ledger, host_json \
            FROM ({rows}) AS k CROSS JOIN conversations WHERE id = column1";
        let rows = self.for_rows(select, ids.iter().map(|id| values![*id]).collect()).await?;
        rows.iter().map(read).collect()
    }
}

fn read(stored: &db::Row) -> Result<Loaded> {
    let mut damage = None;
    let mut row: Row = match stored.json("row_json") {
        Ok(row) => row,
        Err(error) => {
            damage = Some(error);
            let owner = Owner { project_id: stored.get("project_id")?, user_id: stored.get("user_id")? };
            Row { owner, ..Row::default() }
        }
    };
    row.id = stored.get("id")?;
    row.number(stored.get("version")?);
    let ledger = stored.json("ledger").unwrap_or_else(|error| {
        damage = Some(error);
        Ledger { format: FORMAT, ..Ledger::default() }
    });
    Ok(Loaded { conversation: Conversation { row, ledger, remembered: stored.get("host_json")? }, damage })
}

impl Store {
    /// The conversations that are still in an earlier format, in the order of their ids.
    pub async fn outdated_conversations(&self, after: &ConversationId, limit: usize) -> Result<Vec<ConversationId>> {
        let select = format!("SELECT id FROM conversations WHERE format < {FORMAT} AND id > ? ORDER BY id LIMIT ?");
        self.reader().await?.read(Sql::new(select, values![after, limit]), |row| row.get("id")).await
    }
}
