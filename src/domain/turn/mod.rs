//! A turn as it is stored. Whatever grows with its length (marks, trail, files, long texts) is kept beside it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::clock::{Clock, Moment, State};
use super::document;
use super::event::DEFAULT_ORIGIN;
use super::headline::Lines;
use super::outcome::Outcome;
use super::tally::Tally;
use crate::config::{Settings, period_ms};

pub const FILES_CHANGED: &str = "files_changed";

document!(Turn {
    pub id: String,
    pub clock: Clock,
    /// A maintenance or subagent lease.
    pub no_clock: bool,
    /// When an outcome was posted for a turn that nothing else had opened.
    pub posted: Option<Moment>,
    pub received_ms: i64,
    /// The date of the latest `session.ended` that expired it, so that a repeat does not do so again.
    pub session_ended_ms: Option<i64>,
    pub summary_id: Option<String>,
    /// Which event described the turn. A start outranks an end, which outranks metadata; then the earlier wins.
    pub described: Option<(u8, i64)>,
    pub origin: Option<String>,
    pub request_line: Option<String>,
    pub task_id: Option<String>,
    pub cwd: Option<String>,
    pub ttl_ms: Option<i64>,
    pub error: Option<String>,
    pub lines: Lines,
    pub outcome: Outcome,
    pub write_count: i64,
    pub files_changed: i64,
    /// Each posted fact with its date.
    pub posted_facts: BTreeMap<String, (i64, i64)>,
});

/// A turn's rank in its conversation. One that never left `queued` ranks below all that did.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub left: bool,
    pub moment: Moment,
    pub turn_id: String,
}

impl Turn {
    pub fn new(id: &str) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    /// When it was opened. `None` for what is no turn to a reader: a lease with no clock, or an id that only a
    /// message has named.
    pub fn opened(&self) -> Option<Moment> {
        self.clock.run.opened.or(self.posted)
    }

    pub fn place(&self) -> Option<Place> {
        let left = if self.clock.run.opened.is_some() { self.clock.run.left } else { self.posted };
        Some(Place { left: left.is_some(), moment: left.or(self.opened())?, turn_id: self.id.clone() })
    }

    pub fn state(&self) -> State {
        match self.clock.run.state() {
            State::Idle if self.posted.is_some() => State::Finished,
            state => state,
        }
    }

    pub fn ended(&self) -> Option<Moment> {
        let run = &self.clock.run;
        if run.opened.is_some() { run.ended.map(|(moment, _)| moment) } else { self.posted }
    }

    pub fn origin(&self) -> &str {
        self.origin.as_deref().unwrap_or(DEFAULT_ORIGIN)
    }

    pub fn tally(&self) -> Tally {
        self.opened().map_or_else(Tally::default, |_| self.clock.run.tally())
    }

    /// Writes may be counted before a late start reveals a quiet origin, so they are hidden here.
    pub fn facts(&self, settings: &Settings) -> BTreeMap<String, i64> {
        let mut facts = BTreeMap::from([(FILES_CHANGED.to_owned(), 0)]);
        if !settings.is_quiet(self.origin()) {
            facts.insert(FILES_CHANGED.into(), self.files_changed);
            facts.extend(self.posted_facts.iter().map(|(name, (value, _))| (name.clone(), *value)));
        }
        facts
    }

    /// When a live lease is lost unless an event is received. `i64::MAX` if never.
    pub fn deadline_ms(&self, settings: &Settings) -> i64 {
        let ttl_ms = match (self.state(), self.ttl_ms) {
            (State::Running, Some(ttl_ms)) => Some(ttl_ms).filter(|ttl_ms| *ttl_ms > 0),
            (State::Running, None) => period_ms(settings.timing.running_ttl_seconds),
            _ => period_ms(settings.timing.waiting_ttl_seconds),
        };
        ttl_ms.map_or(i64::MAX, |ttl_ms| self.received_ms.saturating_add(ttl_ms))
    }
}
