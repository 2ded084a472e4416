//! A scheduled task: when its next run is due, and when that run counts as missed.

use serde::{Deserialize, Serialize};

use crate::base::id::{TaskId, TurnId};
use crate::base::time::Instant;
use crate::domain::document::{Unknown, is_default};
use crate::domain::schedule::Schedule;

/// A run that starts this much before its cron time, by a clock that is a little slow, is still that run.
const EARLY_START_MS: i64 = 5000;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub schedule: Option<Schedule>,
    /// When a run is or was due that has not started.
    pub due_at: Option<Instant>,
    pub last_start_at: Option<Instant>,
    pub last_success_at: Option<Instant>,
    /// The turn that stands for the runs missed since `due_at`.
    pub missed_turn: Option<TurnId>,
    /// The run that a ping started with no `rid`, which the next such ping ends.
    pub open_run: Option<TurnId>,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Task {
    pub fn new(id: TaskId) -> Self {
        Self { id, ..Self::default() }
    }

    /// Repeating a schedule keeps the due time. Time that was paused is held against nobody.
    pub fn set_schedule(&mut self, schedule: Schedule, now: Instant) {
        let was_paused = self.schedule.as_ref().is_some_and(|earlier| earlier.paused);
        let is_repeat = self.schedule.as_ref().is_some_and(|earlier| earlier.has_same_times(&schedule));
        if was_paused && !schedule.paused {
            self.due_at = schedule.next_due(now);
            self.missed_turn = None;
        } else if !is_repeat {
            let counts_from = if schedule.period_ms().is_some() { self.last_start_at } else { None };
            self.due_at = schedule.next_due(counts_from.unwrap_or(now));
            // Runs that are still overdue under the new schedule belong to the miss that has been told.
            if self.due_at.is_none_or(|due_at| due_at > now) {
                self.missed_turn = None;
            }
        }
        self.schedule = Some(schedule);
    }

    pub fn remove_schedule(&mut self) {
        self.schedule = None;
        self.due_at = None;
        self.missed_turn = None;
    }

    /// Takes a run's start. Returns the turn of a miss that this start disproves: it was in time, but told late.
    pub fn note_start(&mut self, at: Instant) -> Option<TurnId> {
        if self.last_start_at >= Some(at) {
            return None;
        }
        self.last_start_at = Some(at);
        let schedule = self.schedule.as_ref()?;
        let early_ms = if schedule.period_ms().is_some() { 0 } else { EARLY_START_MS.min(schedule.grace_ms) };
        let next_due_at = schedule.next_due(at.plus_ms(early_ms));
        if next_due_at.is_some() && next_due_at <= self.due_at {
            return None;
        }
        let was_in_time = self.due_at.is_some_and(|due_at| at <= due_at.plus_ms(schedule.grace_ms));
        self.due_at = next_due_at;
        let missed_turn = self.missed_turn.take();
        if was_in_time { missed_turn } else { None }
    }

    /// When the run that is due counts as missed. A service that has just come up waits one grace more.
    pub fn missed_at(&self, up_since: Instant) -> Option<Instant> {
        let schedule = self.schedule.as_ref()?;
        if schedule.paused || self.missed_turn.is_some() {
            return None;
        }
        Some(self.due_at?.max(up_since).plus_ms(schedule.grace_ms))
    }

    /// When a run is next expected. A run that is late but within its grace is still the next one.
    pub fn next_due_at(&self, now: Instant) -> Option<Instant> {
        let schedule = self.schedule.as_ref().filter(|schedule| !schedule.paused)?;
        let due_at = self.due_at?;
        if self.missed_turn.is_none() {
            return Some(due_at);
        }
        match schedule.period_ms() {
            Some(period_ms) => Some(due_at.plus_ms((now.ms_since(due_at) / period_ms + 1) * period_ms)),
            None => schedule.next_due(now),
        }
    }
}
