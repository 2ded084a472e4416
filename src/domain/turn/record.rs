//! A turn as it is stored. Whatever grows with its length (marks, trail, files, long texts) is kept beside it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use super::clock::Clock;
use super::headline::Lines;
use super::marks::Moment;
use super::outcome::Outcome;
use super::run::Phase;
use crate::base::id::{SummaryId, TaskId, TurnId};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::attention::{Attention, AttentionReason};
use crate::domain::document::{FORMAT, Unknown, is_default};
use crate::domain::event::POSTED_CHARS_MAX;
use crate::domain::origin::DEFAULT_ORIGIN;
use crate::domain::policy::Policy;
use crate::domain::state::State;
use crate::domain::totals::{Part, RUNNING, Totals, WAITING};

pub const FILES_CHANGED: &str = "files_changed";

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub id: TurnId,
    /// It is 0 in a turn of format 1 or 2 that has not been upgraded yet.
    pub format: u32,
    pub clock: Clock,
    /// It is a maintenance or subagent lease, and so no turn to a reader.
    pub no_clock: bool,
    /// When an outcome was posted, or a run missed, for a turn that nothing else had opened.
    pub posted: Option<Moment>,
    pub is_missed: bool,
    /// Only imported events have touched it.
    pub is_imported: bool,
    /// A ping started it. Its sender cannot renew a lease, so a restart of the service leaves it running.
    pub is_pinged: bool,
    /// Whether its origin was quiet at its last change. It is stored so that the turn and its row always agree.
    pub is_quiet: bool,
    /// Its open clock starts in the service's future, so sums of clocks leave it out until then.
    pub is_ahead: bool,
    /// Which of its conversation's owners its task's totals and its reports are counted under.
    pub ownership: u32,
    #[serde(rename = "received_ms")]
    pub received_at: Instant,
    /// The date of the latest `session.ended` that expired it, so that a repeat does not do so again.
    #[serde(rename = "session_ended_ms")]
    pub session_ended_at: Option<Instant>,
    pub summary_id: Option<SummaryId>,
    pub described: Option<Described>,
    pub origin: Option<String>,
    /// The first line of what the person asked.
    pub request_line: Option<Redacted>,
    pub task_id: Option<TaskId>,
    pub cwd: Option<String>,
    pub ttl_ms: Option<i64>,
    pub error: Option<Redacted>,
    pub exit_code: Option<i64>,
    /// The end of a run's output is stored beside it.
    pub has_output: bool,
    /// It was cancelled, but not by a person.
    pub was_stopped: bool,
    pub asked: Option<Asked>,
    pub lines: Lines,
    pub outcome: Outcome,
    /// How many spellings of writes are stored beside it.
    pub write_count: i64,
    pub files_changed: i64,
    pub posted_facts: BTreeMap<String, PostedFact>,
    pub usage: Totals,
    /// The date of its earliest usage, which places it in reports if nothing opens it.
    pub used_at: Option<Instant>,
    /// The models that its usage named.
    pub models: Vec<Redacted>,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// Which event described the turn. The lowest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize_tuple, Deserialize_tuple)]
pub struct Described {
    /// It is 0 for a start, 1 for an end and 2 for metadata.
    pub rank: u8,
    pub at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub struct PostedFact {
    pub value: i64,
    pub at: Instant,
}

/// A question that did not stop the clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    pub text: Redacted,
    pub at: Instant,
}

/// A turn's rank in its conversation. One that never left the queue ranks below all that did.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    #[serde(rename = "left")]
    pub is_dequeued: bool,
    pub moment: Moment,
    pub turn_id: TurnId,
}

impl Turn {
    pub fn new(id: &TurnId) -> Self {
        Self { id: id.clone(), format: FORMAT, ..Self::default() }
    }

    /// Notes that an event of it was received.
    pub fn receive(&mut self, now: Instant, is_imported: bool) {
        let is_first = self.received_at == Instant::default();
        self.is_imported = is_imported && (is_first || self.is_imported);
        self.received_at = self.received_at.max(now);
    }

    /// When it was opened. It is `None` for what is no turn to a reader: a lease with no clock, or an id that only a
    /// message or usage has named.
    pub fn opened(&self) -> Option<Moment> {
        self.clock.run.opened.or(self.posted)
    }

    pub fn ended(&self) -> Option<Moment> {
        let run = &self.clock.run;
        if run.opened.is_some() { run.ended.map(|ended| ended.moment) } else { self.posted }
    }

    pub fn place(&self) -> Option<Place> {
        let dequeued = if self.clock.run.opened.is_some() { self.clock.run.dequeued } else { self.posted };
        let moment = dequeued.or(self.opened())?;
        Some(Place { is_dequeued: dequeued.is_some(), moment, turn_id: self.id.clone() })
    }

    pub fn state(&self) -> State {
        match self.clock.run.state() {
            State::Idle if self.is_missed => State::Missed,
            State::Idle if self.posted.is_some() => State::Finished,
            state => state,
        }
    }

    pub fn origin(&self) -> &str {
        self.origin.as_deref().unwrap_or(DEFAULT_ORIGIN)
    }

    pub fn error_line(&self) -> Option<Redacted> {
        self.error.as_ref()?.first_line(POSTED_CHARS_MAX)
    }

    /// Its time and its usage.
    pub fn totals(&self) -> Totals {
        let mut totals = self.usage.clone();
        if self.opened().is_none() || self.state() == State::Missed {
            return totals;
        }
        let run = &self.clock.run;
        totals.add(Part::Turns, 1);
        totals.add(Part::Incomplete, run.is_incomplete().into());
        totals.add_closed(RUNNING, run.running_ms());
        totals.add_closed(WAITING, run.waiting_ms());
        let Some(last) = run.last_interval() else { return totals };
        let meter = match last.phase {
            Phase::Running => RUNNING,
            Phase::Waiting => WAITING,
            _ => return totals,
        };
        match last.to {
            Some(to) => totals.add_closed(meter, to.ms_since(last.from)),
            None if self.is_ahead => totals.add_ahead(meter),
            None => totals.add_open(meter, last.from),
        }
        totals
    }

    /// Writes may be counted before a late start reveals a quiet origin, so they are hidden here.
    pub fn facts(&self) -> BTreeMap<String, i64> {
        let mut facts = BTreeMap::from([(FILES_CHANGED.to_owned(), 0)]);
        if !self.is_quiet {
            facts.insert(FILES_CHANGED.into(), self.files_changed);
            for (name, fact) in &self.posted_facts {
                facts.insert(name.clone(), fact.value);
            }
        }
        facts
    }

    /// When a live lease is lost unless an event is received.
    pub fn deadline(&self, policy: &Policy) -> Instant {
        let ttl_ms = match (self.state(), self.ttl_ms) {
            (State::Running, Some(0)) => None,
            (State::Running, Some(ttl_ms)) => Some(ttl_ms),
            (State::Running, None) => policy.running_ttl_ms,
            _ => policy.waiting_ttl_ms,
        };
        ttl_ms.map_or(Instant::NEVER, |ttl_ms| self.received_at.plus_ms(ttl_ms))
    }

    /// What this turn would need a person for, waits apart, if nothing had happened since.
    pub fn trouble(&self) -> Option<Attention> {
        if self.is_imported {
            return None;
        }
        let run = &self.clock.run;
        let over_at = self.ended().map(|moment| moment.at).or(run.lost.map(|lost| lost.until));
        let reason = match self.state() {
            State::Failed => AttentionReason::Failed,
            State::Interrupted => AttentionReason::Interrupted,
            State::Cancelled if self.was_stopped => AttentionReason::Interrupted,
            State::Missed => AttentionReason::Missed,
            State::Cancelled => return None,
            _ => return self.open_question(),
        };
        let text = self.outcome.line.as_ref().map(|line| line.text.clone()).or_else(|| self.error_line());
        Some(Attention::new(reason, over_at?, text, self.id.clone()))
    }

    fn open_question(&self) -> Option<Attention> {
        let asking = |since, text| Some(Attention::new(AttentionReason::Asked, since, text, self.id.clone()));
        if let Some(asked) = &self.asked {
            return asking(asked.at, Some(asked.text.clone()));
        }
        if self.state() != State::Finished {
            return None;
        }
        let ended_at = self.ended()?.at;
        if let Some(question) = &self.clock.run.unanswered {
            let outcome = self.outcome.line.as_ref().map(|line| line.text.clone());
            return asking(ended_at, question.text.clone().or(outcome));
        }
        let question = self.outcome.reply.as_ref()?.question.as_ref()?;
        if self.is_quiet { None } else { asking(ended_at, Some(question.clone())) }
    }
}
