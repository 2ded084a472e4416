//! Stores what a batch changed, one statement per table.

use std::collections::BTreeMap;

use super::Result;
use super::reads::{TALLY_COLUMNS, account_key};
use super::sql::{Connection, Value, to_json, values};
use crate::domain::conversation::{Conversation, Row};
use crate::domain::fold::{JobChange, Release, Slot, Subject, SummaryChange, Working};
use crate::domain::listed::Listed;
use crate::domain::search::index_terms;
use crate::domain::tally::{Account, Tally};
use crate::domain::turn::Turn;

const TURN_TABLES: [&str; 4] = ["marks", "trail", "writes", "turn_texts"];
const CONVERSATION_TABLES: [&str; 7] = ["turns", "event_ids", "messages", "summaries", "search", "jobs", "timers"];

/// The statements of a save, in the order they run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Statement {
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
enum Depth {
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
    fn text(self) -> String {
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
            Self::Turn { moved: true } => upsert("turns", TURN, "", &format!("{ORDER}, summary_id, turn_json")),
            Self::Turn { moved: false } => upsert("turns", TURN, ORDER, "summary_id, turn_json"),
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

#[derive(Default)]
struct Plan(BTreeMap<Statement, Vec<Vec<Value>>>);

impl Connection {
    /// Stores finished working copies. Returns the highest version given out, if any row changed.
    pub async fn save(&mut self, batch: &mut [&mut Working], now_ms: i64) -> Result<Option<i64>> {
        let mut plan = Plan::default();
        batch.iter().for_each(|working| plan.parts(working, now_ms));
        plan.run(self).await?;
        // An excerpt is read back from the turns, which the statements above have just stored.
        for working in batch.iter() {
            for (id, change) in &working.changes.summaries {
                let text = self.change_summary(working, id, change).await?;
                text.iter().for_each(|text| plan.index(&working.id, &Subject::Summary(id.clone()), text));
                if matches!(change, SummaryChange::Close(_)) {
                    plan.run(self).await?;
                }
            }
        }

        // Taking numbers locks the counter until the commit, which is what makes them commit in order. It comes as
        // late as it can, and before the totals, so that replicas never wait for each other's totals in a circle.
        let count: usize = batch
            .iter()
            .map(|working| usize::from(row_changed(working)) + working.changes.departure.iter().len())
            .sum();
        let last = match count {
            0 => None,
            _ => Some(self.int("UPDATE meta SET version = version + ? RETURNING version", values![count]).await?),
        };
        let mut version = last.unwrap_or(0) - count as i64;
        batch.iter_mut().for_each(|working| plan.conversation(working, &mut version, now_ms));
        plan.totals(batch.iter().flat_map(|working| &working.changes.totals));
        plan.run(self).await?;
        Ok(last)
    }
}

/// What was stored and still is, before this save.
fn kept(working: &Working) -> Option<&Conversation> {
    working.before.as_ref().filter(|_| !working.changes.purge)
}

fn row_changed(working: &Working) -> bool {
    working.now.as_ref().is_some_and(|now| Some(&now.row) != kept(working).map(|before| &before.row))
}

impl Plan {
    fn add(&mut self, statement: Statement, row: Vec<Value>) {
        self.0.entry(statement).or_default().push(row);
    }

    async fn run(&mut self, connection: &mut Connection) -> Result<()> {
        for (statement, rows) in std::mem::take(&mut self.0) {
            connection.for_rows(&statement.text(), rows).await?;
        }
        Ok(())
    }

    fn parts(&mut self, working: &Working, now_ms: i64) {
        let Working { id, changes, .. } = working;
        if changes.purge {
            TURN_TABLES
                .iter()
                .chain(&CONVERSATION_TABLES)
                .for_each(|table| self.add(Statement::Purge(table), values![id]));
            self.add(Statement::PurgeTotals, values![account_key(&Account::Conversation(id.clone()))]);
            self.add(Statement::PurgeConversation, values![id]);
        }
        if changes.strip_bodies {
            self.add(Statement::StripMessages, values![id]);
            self.add(Statement::StripReplies, values![id]);
        }
        let Some(now) = &working.now else { return };
        working.turns.values().for_each(|slot| self.turn(id, slot));
        changes.event_ids.iter().for_each(|event_id| self.add(Statement::EventId, values![id, event_id]));
        for (head, message) in changes.messages.values() {
            let bytes: usize = message.content.iter().chain(&message.metadata).map(|json| json.len()).sum();
            let mut row =
                values![id, &message.id, head.at_ms, head.number, head.saved_ms, &head.turn_id, &message.role];
            row.extend(values![message.streaming, bytes, &message.content, &message.metadata]);
            self.add(Statement::Message, row);
        }
        changes.texts.iter().for_each(|(subject, text)| self.index(id, subject, text));
        match now.ledger.due_ms {
            due_ms if due_ms == kept(working).and_then(|before| before.ledger.due_ms) => {}
            Some(due_ms) => self.add(Statement::Arm, values![id, due_ms]),
            None => self.add(Statement::Disarm, values![id]),
        }
        for (job_id, claim, release) in &changes.releases {
            let (status, error) = match release {
                Release::Done => {
                    self.add(Statement::FinishJob, values![job_id, *claim]);
                    continue;
                }
                Release::Again => ("pending", None),
                Release::Failed(error) => ("failed", Some(error.as_str())),
            };
            self.add(Statement::ReleaseJob, values![job_id, *claim, status, error, now_ms]);
        }
        for (job_id, change) in &changes.jobs {
            match change {
                JobChange::Drop => self.add(Statement::DropJob, values![job_id]),
                JobChange::Queue(job) => self.add(
                    Statement::QueueJob,
                    values![job_id, job.kind.as_str(), id, "pending", 0_i64, 0_i64, now_ms, now_ms, &job.subject],
                ),
            }
        }
        let owner = &now.row.owner;
        if kept(working).is_some_and(|before| before.ledger.summary_count > 0 && before.row.owner != *owner) {
            self.add(Statement::MoveSummaries, values![id, &owner.project_id, &owner.user_id]);
        }
    }

    fn turn(&mut self, id: &str, slot: &Slot) {
        let (turn, turn_id) = (&slot.turn, &slot.turn.id);
        if slot.wiped {
            TURN_TABLES.iter().for_each(|table| self.add(Statement::Wipe(table), values![id, turn_id]));
        }
        if slot.before.as_ref().map_or_else(|| *turn != Turn::new(turn_id), |before| before != turn) {
            let place = turn.place();
            let moved = slot.before.as_ref().is_none_or(|before| before.place() != place);
            let (standing, moment) = place.map(|place| (1 + i64::from(place.left), place.moment)).unwrap_or_default();
            let row = values![id, turn_id, standing, moment.0, moment.1, &turn.summary_id, to_json(turn)];
            self.add(Statement::Turn { moved }, row);
        }
        let numbers = |count: i64, new_count: usize| count - new_count as i64..count;
        for (number, mark) in numbers(turn.clock.mark_count, slot.new_marks.len()).zip(&slot.new_marks) {
            self.add(Statement::Mark, values![id, turn_id, number, to_json(mark)]);
        }
        for (number, line) in numbers(turn.lines.trail_count, slot.new_trail.len()).zip(&slot.new_trail) {
            self.add(Statement::Trail, values![id, turn_id, number, to_json(line)]);
        }
        for (number, write) in numbers(turn.write_count, slot.new_writes.len()).zip(&slot.new_writes) {
            self.add(Statement::Write, values![id, turn_id, number, &write.name, &write.path]);
        }
        for (kind, text) in [("request", &slot.new_request), ("reply", &slot.new_reply)] {
            text.iter().for_each(|text| self.add(Statement::Text, values![id, turn_id, kind, text]));
        }
    }

    fn index(&mut self, id: &str, subject: &Subject, text: &str) {
        let (subject, summary_id) = match subject {
            Subject::Title => ("title".into(), None),
            Subject::Request(turn_id) => (format!("request:{turn_id}"), None),
            Subject::Outcome(turn_id) => (format!("outcome:{turn_id}"), None),
            Subject::Summary(summary_id) => (format!("summary:{summary_id}"), Some(summary_id.as_str())),
        };
        match index_terms(text) {
            words if words.is_empty() => self.add(Statement::Unindex, values![id, subject]),
            words => self.add(Statement::Index, values![id, subject, summary_id, words]),
        }
    }

    fn conversation(&mut self, working: &mut Working, version: &mut i64, now_ms: i64) {
        if let Some(departure) = &working.changes.departure {
            *version += 1;
            self.add(Statement::Departure, values![*version, &working.id, now_ms, to_json(departure)]);
        }
        let changed = row_changed(working);
        let before = working.before.as_ref().filter(|_| !working.changes.purge);
        let Some(now) = working.now.as_mut().filter(|now| Some(&**now) != before) else { return };
        let Conversation { row, ledger, host } = now;
        if changed {
            *version += 1;
            row.stamp(before.map(|before| &before.row), *version);
        }
        let depth = match before.map(|before| listing(&before.row)) {
            _ if !changed => Depth::Ledger,
            Some(before) if before == listing(row) => Depth::Row,
            _ => Depth::Listing,
        };
        let mut columns = values![&working.id];
        columns.extend(listing(row));
        columns.extend(values![
            row.version,
            to_json(row),
            ledger.received_ms,
            ledger.has_bodies,
            to_json(ledger),
            &*host
        ]);
        self.add(Statement::Conversation(depth), columns);
    }

    fn totals<'a>(&mut self, amounts: impl Iterator<Item = &'a (Account, String, Tally)>) {
        let mut sums: BTreeMap<(&Account, &String), Tally> = BTreeMap::new();
        for (account, task_id, tally) in amounts {
            *sums.entry((account, task_id)).or_default() += *tally;
        }
        for ((account, task_id), sum) in sums {
            let conversation_id = if let Account::Conversation(id) = account { Some(id.as_str()) } else { None };
            let mut row = values![account_key(account), task_id, conversation_id];
            row.extend(<[i64; 8]>::from(sum).map(Value::from));
            self.add(Statement::Total, row);
            if sum.turns < 0 || sum == Tally::default() {
                self.add(Statement::DropEmptyTotal, values![account_key(account), task_id]);
            }
        }
    }
}

/// The columns that lists filter and sort by.
fn listing(row: &Row) -> Vec<Value> {
    let (owner, origin) = (&row.owner, row.turn.as_ref().map(|turn| turn.origin.as_str()));
    values![
        &owner.project_id,
        &owner.user_id,
        row.archived,
        row.state().as_str(),
        origin,
        row.updated_ms,
        row.waiting_since_ms()
    ]
}
