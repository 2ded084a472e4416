//! The statements that store a batch. Each takes any number of rows.

use super::reads::TALLY_COLUMNS;

/// The statements of a save, in the order they run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Statement {
    Purge(&'static str),
    PurgeTotals,
    PurgeConversation,
    Wipe(&'static str),
    StripMessages,
    StripReplies,
    /// SQLite rewrites an index entry whenever its column is assigned, so only what changed is assigned.
    Turn {
        moved: bool,
    },
    Mark,
    Trail,
    Write,
    Text,
    EventId,
    Message,
    Index,
    Unindex,
    Arm,
    Disarm,
    ReleaseJob,
    FinishJob,
    DropJob,
    QueueJob,
    MoveSummaries,
    Departure,
    Conversation(Depth),
    Total,
    DropEmptyTotal,
}

/// How much of a conversation changed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Ledger,
    Row,
    Listing,
}

fn assign(columns: &str) -> String {
    columns.split(", ").map(|column| format!("{column} = excluded.{column}")).collect::<Vec<_>>().join(", ")
}

/// Inserts or updates. The columns are the key, then those only inserted, then those assigned on a conflict too.
fn upsert(table: &str, key: &str, kept: &str, assigned: &str) -> String {
    let columns = [key, kept, assigned].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ");
    format!("INSERT INTO {table} ({columns}) {{rows}} ON CONFLICT ({key}) DO UPDATE SET {}", assign(assigned))
}

fn delete(table: &str, key: &str) -> String {
    format!("DELETE FROM {table} WHERE ({key}) IN (SELECT * FROM ({{rows}}) AS k)")
}

impl Statement {
    pub fn text(self) -> String {
        const TURN: &str = "conversation_id, turn_id";
        const ORDER: &str = "standing, order_ms, order_receipt";
        const LISTING: &str = "project_id, user_id, archived, state, origin, updated_ms, waiting_since_ms";
        const LEDGER: &str = "row_json, received_ms, has_bodies, ledger_json, host_json";
        match self {
            Self::Purge(table) => delete(table, "conversation_id"),
            Self::PurgeTotals => delete("totals", "account"),
            Self::PurgeConversation => delete("conversations", "id"),
            Self::Wipe(table) => delete(table, TURN),
            Self::StripMessages => "UPDATE messages SET content_json = NULL, metadata_json = NULL, body_bytes = 0 \
                WHERE conversation_id IN ({rows}) AND body_bytes > 0"
                .into(),
            Self::StripReplies => delete("turn_texts", "conversation_id") + " AND kind = 'reply'",
            Self::Turn { moved: true } => {
                upsert("turns", TURN, "", &format!("{ORDER}, summary_id, turn_json, tail_json"))
            }
            Self::Turn { moved: false } => upsert("turns", TURN, ORDER, "summary_id, turn_json, tail_json"),
            Self::Mark => "INSERT INTO marks (conversation_id, turn_id, number, mark_json) {rows}".into(),
            Self::Trail => "INSERT INTO trail (conversation_id, turn_id, number, headline_json) {rows}".into(),
            Self::Write => "INSERT INTO writes (conversation_id, turn_id, number, name, path) {rows}".into(),
            Self::Text => upsert("turn_texts", "conversation_id, turn_id, kind", "", "text"),
            Self::EventId => "INSERT INTO event_ids (conversation_id, event_id) {rows}".into(),
            Self::Message => upsert(
                "messages",
                "conversation_id, message_id",
                "at_ms, number",
                "saved_ms, turn_id, role, streaming, body_bytes, content_json, metadata_json",
            ),
            Self::Index => upsert("search", "conversation_id, subject", "summary_id", "words"),
            Self::Unindex => delete("search", "conversation_id, subject"),
            Self::Arm => upsert("timers", "conversation_id", "", "due_ms"),
            Self::Disarm => delete("timers", "conversation_id"),
            Self::ReleaseJob => "UPDATE jobs SET status = column3, error = column4, due_ms = column5, claim = 0, \
                attempts = CASE WHEN column3 = 'failed' THEN attempts ELSE 0 END \
                FROM ({rows}) AS k WHERE id = column1 AND claim = column2"
                .into(),
            Self::FinishJob => delete("jobs", "id, claim"),
            Self::DropJob => delete("jobs", "id") + " AND status <> 'running'",
            // A job that is already waiting or running keeps its place, so a busy conversation cannot jump the queue.
            Self::QueueJob => {
                upsert("jobs", "id", "kind, conversation_id, status, attempts, claim, created_ms, due_ms", "subject")
                    + ", attempts = CASE WHEN jobs.status = 'failed' THEN 0 ELSE jobs.attempts END, \
                    status = CASE WHEN jobs.status = 'failed' THEN 'pending' ELSE jobs.status END"
            }
            Self::MoveSummaries => "UPDATE summaries SET project_id = column2, user_id = column3 \
                FROM ({rows}) AS k WHERE conversation_id = column1"
                .into(),
            Self::Departure => "INSERT INTO departures (version, conversation_id, at_ms, departure_json) {rows}".into(),
            Self::Conversation(Depth::Listing) => {
                upsert("conversations", "id", "", &format!("{LISTING}, version, {LEDGER}"))
            }
            Self::Conversation(Depth::Row) => upsert("conversations", "id", LISTING, &format!("version, {LEDGER}")),
            Self::Conversation(Depth::Ledger) => upsert("conversations", "id", &format!("{LISTING}, version"), LEDGER),
            Self::Total => {
                let sums =
                    TALLY_COLUMNS.split(", ").map(|column| format!("{column} = totals.{column} + excluded.{column}"));
                format!(
                    "INSERT INTO totals (account, task_id, conversation_id, {TALLY_COLUMNS}) {{rows}} \
                    ON CONFLICT (account, task_id) DO UPDATE SET {}",
                    sums.collect::<Vec<_>>().join(", ")
                )
            }
            Self::DropEmptyTotal => delete("totals", "account, task_id") + " AND turns = 0 AND incomplete = 0",
        }
    }
}
