//! Turns what a batch changed into rows for each statement.

use std::collections::BTreeMap;

use super::reads::account_key;
use super::sql::{Sql, Value, to_json, values};
use super::statement::{Depth, Statement};
use crate::domain::clock::State;
use crate::domain::conversation::{Conversation, Row};
use crate::domain::fold::{JobChange, Release, Slot, Subject, Working};
use crate::domain::listed::Listed;
use crate::domain::search::index_terms;
use crate::domain::tail::Tail;
use crate::domain::tally::{Account, Tally};
use crate::domain::turn::Turn;

/// With a tail of this size, a usual turn still fits in one of SQLite's pages.
const TAIL_BYTES_MAX: usize = 900;
const TURN_TABLES: [&str; 4] = ["marks", "trail", "writes", "turn_texts"];
const CONVERSATION_TABLES: [&str; 7] = ["turns", "event_ids", "messages", "summaries", "search", "jobs", "timers"];

pub struct Plan {
    rows: BTreeMap<Statement, Vec<Vec<Value>>>,
    /// Amounts to add, by account and task.
    totals: BTreeMap<(Account, String), Tally>,
    tail_bytes_max: usize,
}

/// What was stored and still is, before this save.
fn kept(working: &Working) -> Option<&Conversation> {
    working.before.as_ref().filter(|_| !working.changes.purge)
}

fn row_changed(working: &Working) -> bool {
    working.now.as_ref().is_some_and(|now| Some(&now.row) != kept(working).map(|before| &before.row))
}

/// How many versions [`Plan::conversation`] gives out for it.
pub fn version_count(working: &Working) -> i64 {
    i64::from(row_changed(working)) + i64::from(working.changes.departure.is_some())
}

impl Plan {
    /// On PostgreSQL no tail is kept: during an upgrade, replicas of the first format still write beside this one.
    pub fn new(postgres: bool) -> Self {
        Self {
            rows: BTreeMap::new(),
            totals: BTreeMap::new(),
            tail_bytes_max: if postgres { 0 } else { TAIL_BYTES_MAX },
        }
    }

    fn add(&mut self, statement: Statement, row: Vec<Value>) {
        self.rows.entry(statement).or_default().push(row);
    }

    /// What has been planned so far, in the order to run it in.
    pub fn take(&mut self) -> Vec<Sql> {
        self.add_totals();
        let statements = std::mem::take(&mut self.rows).into_iter();
        statements.flat_map(|(statement, rows)| Sql::for_rows(&statement.text(), rows)).collect()
    }

    /// Everything that takes no version.
    pub fn parts(&mut self, working: &mut Working, now_ms: i64) {
        working.turns.values_mut().for_each(|slot| self.turn(&working.id, slot));
        let Working { id, changes, .. } = &*working;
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

    fn turn(&mut self, id: &str, slot: &mut Slot) {
        let (turn, turn_id) = (&slot.turn, &slot.turn.id);
        if slot.wiped {
            TURN_TABLES.iter().for_each(|table| self.add(Statement::Wipe(table), values![id, turn_id]));
        }
        if slot.before.as_ref().map_or_else(|| *turn != Turn::new(turn_id), |before| before != turn) {
            let mut tail_json = to_json(&slot.tail);
            if tail_json.len() > self.tail_bytes_max {
                self.move_tail(id, turn, std::mem::take(&mut slot.tail));
                tail_json = to_json(&slot.tail);
            }
            let place = turn.place();
            let moved = slot.before.as_ref().is_none_or(|before| before.place() != place);
            let (standing, moment) = place.map(|place| (1 + i64::from(place.left), place.moment)).unwrap_or_default();
            let row = values![id, turn_id, standing, moment.0, moment.1, &turn.summary_id, to_json(turn), tail_json];
            self.add(Statement::Turn { moved }, row);
        }
        for (kind, text) in [("request", &slot.new_request), ("reply", &slot.new_reply)] {
            text.iter().for_each(|text| self.add(Statement::Text, values![id, turn_id, kind, text]));
        }
    }

    fn move_tail(&mut self, id: &str, turn: &Turn, tail: Tail) {
        let first = tail.moved(turn);
        for (number, mark) in (first.marks..).zip(tail.marks) {
            self.add(Statement::Mark, values![id, &turn.id, number, to_json(&mark)]);
        }
        for (number, line) in (first.trail..).zip(tail.trail) {
            self.add(Statement::Trail, values![id, &turn.id, number, to_json(&line)]);
        }
        for (number, write) in (first.writes..).zip(tail.writes) {
            self.add(Statement::Write, values![id, &turn.id, number, write.name, &write.path]);
        }
    }

    pub fn index(&mut self, id: &str, subject: &Subject, text: &str) {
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

    /// The conversation itself and its share of the totals. Its changes take the versions after `version`.
    pub fn conversation(&mut self, working: &mut Working, version: &mut i64, now_ms: i64) {
        for (account, task_id, tally) in working.changes.totals.drain(..) {
            *self.totals.entry((account, task_id)).or_default() += tally;
        }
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
        let listed = listing(row);
        let depth = match before {
            _ if !changed => Depth::Ledger,
            Some(before) if listing(&before.row) == listed => Depth::Row,
            _ => Depth::Listing,
        };
        let (project_id, user_id, archived, state, origin, updated_ms, waiting_since_ms) = listed;
        let columns = values![
            &working.id,
            project_id,
            user_id,
            archived,
            state.as_str(),
            origin,
            updated_ms,
            waiting_since_ms,
            row.version,
            to_json(row),
            ledger.received_ms,
            ledger.has_bodies,
            to_json(ledger),
            &*host
        ];
        self.add(Statement::Conversation(depth), columns);
    }

    fn add_totals(&mut self) {
        for ((account, task_id), sum) in &std::mem::take(&mut self.totals) {
            let conversation_id = if let Account::Conversation(id) = account { Some(id.as_str()) } else { None };
            let mut row = values![account_key(account), task_id, conversation_id];
            row.extend(<[i64; 8]>::from(*sum).map(Value::from));
            self.add(Statement::Total, row);
            if sum.turns < 0 || *sum == Tally::default() {
                self.add(Statement::DropEmptyTotal, values![account_key(account), task_id]);
            }
        }
    }
}

/// The columns that lists filter and sort by.
type Listing<'a> = (&'a Option<String>, &'a Option<String>, bool, State, Option<&'a str>, i64, Option<i64>);

fn listing(row: &Row) -> Listing<'_> {
    let (owner, origin) = (&row.owner, row.turn.as_ref().map(|turn| turn.origin.as_str()));
    (&owner.project_id, &owner.user_id, row.archived, row.state(), origin, row.updated_ms, row.waiting_since_ms())
}
