//! Closes a working copy: rebuilds the row, and works out from before and after what else must be stored.

use std::collections::BTreeMap;

use super::{Context, MessageHead, Need, Needs, Working};
use crate::domain::conversation::{Departure, Shown};
use crate::domain::event::Message;
use crate::domain::job::{Job, JobKind, JobResult};
use crate::domain::outcome::OutcomeStatus;
use crate::domain::tally::{Account, Tally, WHOLE};
use crate::domain::turn::Turn;

/// A row lists no more waits than this, the oldest first.
const ROW_WAITS_MAX: usize = 100;
/// While a turn is live, only retention reads the time of receipt, so it alone is worth a write this rarely.
const RECEIPT_SLACK_MS: i64 = 3_600_000;

/// Everything to store besides the conversation and its slots.
#[derive(Debug, Default)]
pub struct Changes {
    /// Remove all that was stored of the conversation, before storing anything else.
    pub purge: bool,
    pub strip_bodies: bool,
    pub departure: Option<Departure>,
    pub event_ids: Vec<String>,
    pub messages: BTreeMap<String, (MessageHead, Message)>,
    /// Amounts to add, by account and task.
    pub totals: Vec<(Account, String, Tally)>,
    /// Texts to index; an empty one is removed.
    pub texts: Vec<(Subject, String)>,
    /// By job id. A job that is running is left running.
    pub jobs: BTreeMap<String, JobChange>,
    /// By job id and claim.
    pub releases: Vec<(String, i64, Release)>,
    /// By summary id.
    pub summaries: Vec<(String, SummaryChange)>,
    /// Turns whose lease was lost, with the cause.
    pub lost: Vec<(String, &'static str)>,
}

#[derive(Debug, PartialEq)]
pub enum Subject {
    Title,
    Request(String),
    Outcome(String),
    Summary(String),
}

#[derive(Debug, PartialEq)]
pub enum JobChange {
    Queue(Job),
    Drop,
}

#[derive(Debug, PartialEq)]
pub enum Release {
    Done,
    /// Its input changed while it ran.
    Again,
    Failed(String),
}

#[derive(Clone, Debug)]
pub enum SummaryChange {
    /// Store the excerpt of the turns that now carry this id.
    Open {
        at_ms: i64,
        pending: bool,
    },
    Close(JobResult),
    Reopen,
}

impl SummaryChange {
    pub fn opens(&self) -> bool {
        matches!(self, Self::Open { .. })
    }
}

impl Working {
    pub fn finish(&mut self, context: Context) -> Result<(), Needs> {
        self.reconcile(context)?;
        let [before, now] = [&self.before, &self.now].map(|side| side.as_ref().map(|side| &side.row));
        let shown = self.now.as_ref().and_then(|now| now.ledger.shown_turn_id()).map(String::from);
        let changes_hands = shown.as_ref() != now.and_then(|row| Some(&row.turn.as_ref()?.id));
        let moves = before.zip(now).is_some_and(|(before, now)| before.owner != now.owner);
        let carries_tasks = (moves || self.changes.purge) && before.is_some_and(|row| row.tally.turns > 0);
        let turn = shown.clone().filter(|_| changes_hands).map(Need::Turn);
        self.require(turn.into_iter().chain(carries_tasks.then_some(Need::Tasks)))?;

        self.rebuild_row(shown.as_deref(), context);
        self.count_totals(moves);
        self.list_jobs();
        self.list_texts();
        if let (Some(before), Some(now), false) = (&self.before, &mut self.now, self.changes.purge) {
            let (from, to) = (&before.row.owner, &now.row.owner);
            let leaves = |from: &Option<String>, to| from.is_some() && from != to;
            if leaves(&from.project_id, &to.project_id) || leaves(&from.user_id, &to.user_id) {
                let (id, from, to) = (self.id.clone(), from.clone(), Some(to.clone()));
                self.changes.departure = Some(Departure { id, from, to, deleted_ms: None });
            }
            let received_ms = std::mem::replace(&mut now.ledger.received_ms, before.ledger.received_ms);
            if now != before || now.ledger.live.is_empty() || received_ms > before.ledger.received_ms + RECEIPT_SLACK_MS
            {
                now.ledger.received_ms = received_ms;
            }
        }
        Ok(())
    }

    fn rebuild_row(&mut self, shown: Option<&str>, context: Context) {
        let Some(now) = &mut self.now else { return };
        let (row, ledger) = (&mut now.row, &mut now.ledger);
        match shown.map(|id| self.turns.get(id)) {
            None => row.turn = None,
            Some(Some(slot)) => row.turn = Some(Shown::of(&slot.turn, context.settings)),
            Some(None) => {}
        }
        let waits = ledger.live.iter().flat_map(|(id, live)| live.waits.iter().map(|open| (id.clone(), open.clone())));
        row.waits = waits.collect();
        row.waits.sort_by_key(|(_, open)| open.opened_ms);
        row.waits.truncate(ROW_WAITS_MAX);

        let before = self.before.as_ref().filter(|_| !self.changes.purge);
        let was_untimed = before.is_some_and(|before| before.ledger.untimed_history);
        row.tally.incomplete += i64::from(ledger.untimed_history) - i64::from(was_untimed);
        for slot in self.turns.values() {
            row.tally += slot.turn.tally() - slot.before.as_ref().map(Turn::tally).unwrap_or_default();
        }
        if let Some(due_ms) = ledger.idle_deadline_ms(context) {
            ledger.arm(due_ms);
        }
    }

    fn count_totals(&mut self, moves: bool) {
        let mut deltas: BTreeMap<&str, Tally> = BTreeMap::new();
        for slot in self.turns.values() {
            if let Some((task_id, before)) = slot.before.as_ref().and_then(|turn| Some((turn.task_id.as_ref()?, turn)))
            {
                *deltas.entry(task_id).or_default() += -before.tally();
            }
            if let Some(task_id) = &slot.turn.task_id {
                *deltas.entry(task_id).or_default() += slot.turn.tally();
            }
        }
        let totals = &mut self.changes.totals;
        let mut add = |account: &Account, task_id: &str, tally: Tally| {
            if tally != Tally::default() {
                totals.push((account.clone(), task_id.into(), tally));
            }
        };
        let purge = self.changes.purge;
        let whole = self.before.as_ref().map(|before| before.row.tally).unwrap_or_default();
        let stored = || self.stored_tasks.iter().map(|(id, tally)| (id.as_str(), *tally)).chain([(WHOLE, whole)]);

        // Retention removes a conversation but leaves its time with the project.
        let takes_its_time = if purge { self.deleted_ms.is_some() } else { moves };
        for account in self.before.iter().filter(|_| takes_its_time).flat_map(|before| before.row.owner.accounts()) {
            stored().for_each(|(task_id, tally)| add(&account, task_id, -tally));
        }
        let Some(now) = &self.now else { return };
        for account in now.row.owner.accounts() {
            stored().filter(|_| moves && !purge).for_each(|(task_id, tally)| add(&account, task_id, tally));
            deltas.iter().for_each(|(task_id, tally)| add(&account, task_id, *tally));
            add(&account, WHOLE, if purge { now.row.tally } else { now.row.tally - whole });
        }
        let own = Account::Conversation(self.id.clone());
        deltas.iter().for_each(|(task_id, tally)| add(&own, task_id, *tally));
    }

    fn list_jobs(&mut self) {
        let pending = |turn: &Turn| turn.outcome.status == Some(OutcomeStatus::Pending);
        let has_job = |turn: &Turn| pending(turn) || turn.outcome.has_failed_job();
        let ticket = |turn: &Turn| turn.lines.rewrite.as_ref().map(|rewrite| rewrite.ticket);
        let jobs = &mut self.changes.jobs;
        for (id, slot) in &self.turns {
            let (before, turn) = (slot.before.as_ref(), &slot.turn);
            let job = |kind| Job { kind, conversation_id: self.id.clone(), subject: id.clone() };
            if pending(turn) && !before.is_some_and(pending) {
                jobs.insert(job(JobKind::Outcome).id(), JobChange::Queue(job(JobKind::Outcome)));
            } else if !has_job(turn) && before.is_some_and(has_job) {
                jobs.insert(job(JobKind::Outcome).id(), JobChange::Drop);
            }
            match (before.and_then(ticket), ticket(turn)) {
                (was, Some(ticket)) if was != Some(ticket) => {
                    jobs.insert(job(JobKind::Headline).id(), JobChange::Queue(job(JobKind::Headline)));
                }
                (Some(_), None) => drop(jobs.entry(job(JobKind::Headline).id()).or_insert(JobChange::Drop)),
                _ => {}
            }
        }
        for report in &self.reports {
            let turn = self.turns.get(&report.job.subject).map(|slot| &slot.turn);
            let release = match (report.job.kind, turn, &report.result) {
                (JobKind::Headline, ..) if self.turns.values().any(|slot| ticket(&slot.turn).is_some()) => {
                    Release::Again
                }
                (JobKind::Outcome, Some(turn), _) if pending(turn) => Release::Again,
                (JobKind::Outcome, Some(turn), _) if has_job(turn) => {
                    Release::Failed(turn.outcome.detail().unwrap_or_default().into())
                }
                (JobKind::SessionSummary, _, JobResult::Failed(failure)) => Release::Failed(failure.detail.clone()),
                _ => Release::Done,
            };
            self.changes.releases.push((report.job.id(), report.claim, release));
        }
    }

    fn list_texts(&mut self) {
        let Some(now) = &self.now else { return };
        let before = self.before.as_ref().filter(|_| !self.changes.purge);
        let texts = &mut self.changes.texts;
        if now.row.title.as_ref() != before.and_then(|before| before.row.title.as_ref()) {
            texts.push((Subject::Title, now.row.title.clone().unwrap_or_default()));
        }
        for (id, slot) in &self.turns {
            if slot.new_request.is_some() || slot.wiped {
                texts.push((Subject::Request(id.clone()), slot.new_request.clone().unwrap_or_default()));
            }
            let line = slot.turn.outcome.line.as_ref();
            if line != slot.before.as_ref().and_then(|before| before.outcome.line.as_ref()) {
                texts.push((Subject::Outcome(id.clone()), line.map(|line| line.text.clone()).unwrap_or_default()));
            }
        }
    }
}
