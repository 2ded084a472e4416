//! One turn's clock. It takes marks in any order, and says when its [`Run`] must be folded again from all of them.
//!
//! A mark in order costs one step. A late one costs a replay, which is what makes the result independent of the order
//! of arrival. Plain work (renewals, rounds, tools) costs neither unless it changes the result.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::marks::{Attempt, Mark, Moment, Step};
use super::run::{Ended, Interval, Run};
use crate::base::time::Instant;
use crate::domain::document::{Unknown, is_default};

/// Takeovers that are remembered. An event of a still older attempt is stored, and a replay then passes over it.
const TAKEOVERS_MAX: usize = 32;

/// The first event of an attempt after the first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Takeover {
    attempt: Attempt,
    moment: Moment,
}

/// A loss that a restart of the service caused.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Cut {
    moment: Moment,
    until: Instant,
    /// An event received before this proves that the lease never lapsed.
    heals_before: Instant,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    pub mark_count: i64,
    /// The time of the latest event, marked or not.
    #[serde(rename = "latest_ms")]
    latest_at: Instant,
    /// The latest mark that the run has taken.
    last: Option<Mark>,
    /// Some time was lost or lies between attempts, so the exact time of plain work matters.
    has_loss: bool,
    /// Rising in both attempt and moment.
    takeovers: Vec<Takeover>,
    cut: Option<Cut>,
    pub run: Run,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// Whether the run is up to date after a mark.
#[derive(Clone, Copy, PartialEq)]
#[must_use]
pub enum Taken {
    InOrder,
    NeedsReplay,
}

impl Clock {
    /// The highest attempt seen.
    pub fn attempt(&self) -> Attempt {
        self.takeovers.last().map_or(Attempt::FIRST, |takeover| takeover.attempt)
    }

    /// The first event of the highest attempt.
    pub fn attempt_began(&self) -> Option<Moment> {
        self.takeovers.last().map(|takeover| takeover.moment).or(self.run.opened)
    }

    /// Whether a higher attempt had taken over before this moment.
    pub fn supersedes(&self, attempt: Attempt, moment: Moment) -> bool {
        self.takeovers.iter().any(|takeover| takeover.attempt > attempt && takeover.moment < moment)
    }

    /// The service itself never dates an event before this.
    pub fn floor(&self) -> Instant {
        self.last.as_ref().map_or(self.latest_at, |last| last.moment.at.max(self.latest_at))
    }

    /// Whether [`Self::take`] will ask for a replay, so that the stored marks must be at hand.
    pub fn needs_replay_for(&self, mark: &Mark) -> bool {
        if self.passes_over(mark) {
            return false;
        }
        let is_late = self.last.as_ref().is_some_and(|last| mark <= last);
        let undoes_losses = self.has_loss && matches!(mark.step, Step::Vouch | Step::Heal(_));
        let splits_plain_work = self.is_a_break(mark) && mark.moment.at < self.latest_at;
        is_late || undoes_losses || splits_plain_work
    }

    /// Takes a mark, and adds to `new_marks` what must be stored for it.
    pub fn take(&mut self, mark: Mark, new_marks: &mut Vec<Mark>) -> Taken {
        let at = mark.moment.at;
        if self.passes_over(&mark) {
            // A takeover may yet arrive that is dated just after this work, and would then keep the time up to it.
            if mark.moment.is_dated_by_host() && at != self.latest_at {
                self.mark_count += 1;
                new_marks.push(mark);
            }
            self.latest_at = self.latest_at.max(at);
            return Taken::InOrder;
        }

        let taken = if self.needs_replay_for(&mark) { Taken::NeedsReplay } else { Taken::InOrder };
        if self.is_a_break(&mark) {
            self.has_loss = true;
            // A break keeps the time up to the latest event, so that event needs a mark now.
            let is_unmarked = self.last.as_ref().is_some_and(|last| last.moment.at < self.latest_at);
            if is_unmarked && self.latest_at <= at {
                let work = Mark { moment: Moment::dated(self.latest_at), step: Step::Work, attempt: self.attempt() };
                self.keep(work, taken, new_marks);
            }
        }
        if mark.attempt > self.attempt() {
            // The earlier attempt may have sent later events, which no longer count.
            self.latest_at = at;
            self.cut = None;
            if taken == Taken::NeedsReplay {
                self.run.ended = None;
            }
        } else if !matches!(mark.step, Step::Lose(_) | Step::Heal(_)) {
            self.latest_at = self.latest_at.max(at);
        }
        self.note_takeover(&mark);
        self.keep(mark, taken, new_marks);
        taken
    }

    /// Folds the run again. Repeats are removed from `new_marks`.
    pub fn replay(&mut self, stored: &[Mark], new_marks: &mut Vec<Mark>) {
        let mut marks: Vec<&Mark> = stored.iter().collect();
        marks.sort();
        new_marks.sort();
        new_marks.dedup();
        new_marks.retain(|mark| marks.binary_search(&mark).is_err());
        self.mark_count = (stored.len() + new_marks.len()) as i64;
        marks.extend(new_marks.iter());
        marks.sort();
        marks.dedup();
        self.run = Run::replay(&marks, &mut Vec::new());
        // The run has now taken plain work too, so a mark dated before that work is late.
        self.last = marks.last().copied().cloned();
    }

    /// The mark that gives up the lease. `ended_at` dates the loss, if its cause has a date of its own.
    pub fn loss(&self, ended_at: Option<Instant>, now: Instant) -> Mark {
        let at = self.floor().max(ended_at.unwrap_or_default());
        let mut moment = Moment::dated(at);
        let mut until = at.max(ended_at.unwrap_or(now));
        if let Some(last) = self.last.as_ref().filter(|last| last.moment.at == at) {
            moment = last.moment;
            // The lease is live, so that loss was healed. This one must not be taken for a repeat of it.
            if let Step::Lose(healed_until) = last.step {
                until = until.max(healed_until.plus_ms(1));
            }
        }
        Mark { moment, step: Step::Lose(until), attempt: self.attempt() }
    }

    /// Remembers that a restart of the service caused this loss.
    pub fn note_cut(&mut self, loss: &Mark, heals_before: Instant) {
        if let Step::Lose(until) = loss.step {
            self.cut = Some(Cut { moment: loss.moment, until, heals_before });
        }
    }

    /// The mark that takes back a restart's loss, if an event of this attempt, received now, proves it wrong.
    pub fn healing(&self, attempt: Attempt, now: Instant) -> Option<Mark> {
        let cut = self.cut.filter(|cut| attempt == self.attempt() && now < cut.heals_before)?;
        Some(Mark { moment: cut.moment, step: Step::Heal(cut.until), attempt })
    }

    /// Whether this is plain work that cannot change the run: it neither opens the turn nor bears on a loss.
    fn passes_over(&self, mark: &Mark) -> bool {
        if mark.step != Step::Work || mark.attempt != self.attempt() {
            return false;
        }
        let run = &self.run;
        let opens = run.opened.is_none_or(|opened| !run.started && mark.moment.at < opened.at);
        let precedes_a_mark = self.last.as_ref().is_some_and(|last| mark.moment.at <= last.moment.at);
        let revives = run.lost.is_some() && run.ended.is_none();
        let bears_on_a_loss = self.has_loss && (precedes_a_mark || revives);
        !opens && !bears_on_a_loss
    }

    /// Whether the time before this mark counts only up to the last sign of life.
    fn is_a_break(&self, mark: &Mark) -> bool {
        matches!(mark.step, Step::Recover(_) | Step::Lose(_)) || mark.attempt > self.attempt()
    }

    fn note_takeover(&mut self, mark: &Mark) {
        let is_known = |known: &Takeover| known.attempt >= mark.attempt && known.moment <= mark.moment;
        if mark.attempt == Attempt::FIRST || self.takeovers.iter().any(is_known) {
            return;
        }
        self.takeovers.retain(|known| known.attempt > mark.attempt || known.moment < mark.moment);
        self.takeovers.push(Takeover { attempt: mark.attempt, moment: mark.moment });
        self.takeovers.sort_by_key(|takeover| takeover.attempt);
        if self.takeovers.len() > TAKEOVERS_MAX {
            self.takeovers.remove(0);
        }
    }

    fn keep(&mut self, mark: Mark, taken: Taken, new_marks: &mut Vec<Mark>) {
        match (taken, &mark.step) {
            (Taken::InOrder, _) => self.run.step(&mark, &mut Vec::new()),
            // A long turn replays once for each batch. Until then, the rules that follow must know which end counts.
            (Taken::NeedsReplay, Step::End(Reverse(ending))) if mark.attempt == self.attempt() => {
                let is_earliest =
                    |ended: Ended| (mark.moment, Reverse(*ending)) < (ended.moment, Reverse(ended.ending));
                if self.run.ended.is_none_or(is_earliest) {
                    self.run.ended = Some(Ended { moment: mark.moment, ending: *ending });
                }
            }
            (Taken::NeedsReplay, Step::Heal(_)) => self.cut = None,
            (Taken::NeedsReplay, _) => {}
        }
        if self.last.as_ref().is_none_or(|last| *last < mark) {
            self.last = Some(mark.clone());
        }
        self.mark_count += 1;
        new_marks.push(mark);
    }
}

/// A turn's timeline, with neighbours of one phase joined.
pub fn intervals(marks: &[Mark]) -> Vec<Interval> {
    let mut sorted: Vec<&Mark> = marks.iter().collect();
    sorted.sort();
    sorted.dedup();
    let mut parts = Vec::new();
    let run = Run::replay(&sorted, &mut parts);
    parts.extend(run.last_interval().filter(|last| last.to != Some(last.from)));

    let mut joined: Vec<Interval> = Vec::new();
    for part in parts {
        match joined.last_mut() {
            Some(previous) if previous.phase == part.phase => previous.to = part.to,
            _ => joined.push(part),
        }
    }
    joined
}
