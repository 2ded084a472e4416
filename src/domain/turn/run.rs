//! What a turn's marks fold into when they are taken in time order: its state, its open waits and its time.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};
use strum::{EnumIter, IntoStaticStr};

use super::marks::{Attempt, Mark, Moment, Resolution, Step};
use crate::base::time::Instant;
use crate::base::word::Word;
use crate::domain::document::{Unknown, is_default};
use crate::domain::event::{Ending, Lease, Wait, WaitKind};
use crate::domain::state::State;
use crate::domain::totals::report::{Edge, Quarter};

/// Two machines' clocks can date a resolve before its own request. Within this much, it still closes that wait.
const RESOLVE_SKEW_MS: i64 = 1000;
/// Resolves that are remembered for that purpose, which bounds the work of one step.
const EARLY_RESOLVES_MAX: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    #[default]
    Running,
    Waiting,
    Paused,
    Queued,
    /// Nothing is known of this time, so it does not count.
    Lost,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub phase: Phase,
    pub from: Instant,
    /// `None` while it lasts.
    pub to: Option<Instant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenWait {
    pub wait: Wait,
    #[serde(rename = "opened_ms")]
    pub opened_at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub struct Ended {
    pub moment: Moment,
    pub ending: Ending,
}

/// A lease that is lost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub struct Lost {
    /// What the time up to `until` counts as.
    phase: Phase,
    /// When it was given up.
    pub until: Instant,
}

/// A resolve that closed nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct EarlyResolve {
    resolution: Resolution,
    at: Instant,
}

/// What the earlier attempts left, kept until the current attempt's start is known.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Inheritance {
    running_ms: i64,
    waiting_ms: i64,
    quarters: Vec<Quarter>,
    has_lost_time: bool,
    until: Instant,
    /// How the time between the attempts shows on the timeline.
    gap: Phase,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub opened: Option<Moment>,
    /// When the lease first left the queue.
    #[serde(rename = "left")]
    pub dequeued: Option<Moment>,
    attempt: Attempt,
    /// The current attempt's start is known.
    pub started: bool,
    pub ended: Option<Ended>,
    pub waits: Vec<OpenWait>,
    /// A question that was still open at the end.
    pub unanswered: Option<Wait>,
    early_resolves: Vec<EarlyResolve>,
    lease: Lease,
    pub lost: Option<Lost>,
    #[serde(rename = "lost_time")]
    has_lost_time: bool,
    /// Time up to here has been counted.
    #[serde(rename = "since_ms")]
    pub since: Instant,
    /// The latest sign of life.
    #[serde(rename = "proof_ms")]
    alive_at: Instant,
    running_ms: i64,
    waiting_ms: i64,
    quarters: Vec<Quarter>,
    inherited: Option<Box<Inheritance>>,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Run {
    /// Folds sorted marks from nothing. The intervals that close on the way are added to `timeline`.
    pub fn replay(marks: &[&Mark], timeline: &mut Vec<Interval>) -> Self {
        let mut vouched = Vec::new();
        let mut healed = Vec::new();
        for mark in marks {
            match mark.step {
                Step::Vouch if !vouched.contains(&mark.attempt) => vouched.push(mark.attempt),
                Step::Heal(until) => healed.push(Mark { step: Step::Lose(until), ..Mark::clone(mark) }),
                _ => {}
            }
        }
        let mut run = Self::default();
        for mark in marks {
            let is_vouched_for = vouched.contains(&mark.attempt);
            match mark.step {
                Step::Lose(_) if is_vouched_for || healed.contains(mark) => {}
                Step::Recover(_) if is_vouched_for => run.advance(mark, Recovery::LosesNothing, timeline),
                _ => run.step(mark, timeline),
            }
        }
        run
    }

    /// Takes a mark that is later than all before it.
    pub fn step(&mut self, mark: &Mark, timeline: &mut Vec<Interval>) {
        self.advance(mark, Recovery::LosesTheSilence, timeline);
    }

    /// Take a turn that starts at 0, is renewed at 4, loses its lease, and is renewed at 90. The loss counts the
    /// running time up to 4, the last sign of life. The second renewal files 4 to 90 as lost, and runs on from there.
    fn advance(&mut self, mark: &Mark, recovery: Recovery, timeline: &mut Vec<Interval>) {
        let at = mark.moment.at;
        if mark.attempt < self.attempt || matches!(mark.step, Step::Heal(_) | Step::Other(_)) {
            return;
        }
        let takes_over = mark.attempt > self.attempt;
        if takes_over {
            self.close_attempt(at, timeline);
            self.attempt = mark.attempt;
        }
        if self.ended.is_some() {
            if let Step::Resolve(resolution) = &mark.step {
                self.unanswered.take_if(|question| resolution.closes(question));
            }
            return;
        }
        let is_first_start = matches!(mark.step, Step::Start(_) | Step::Vouch) && !self.started;
        if is_first_start || takes_over || self.opened.is_none() {
            self.begin_attempt(mark, timeline);
        }
        if let Step::Lose(until) = mark.step {
            if self.lost.is_none() {
                self.lose(until, timeline);
                self.waits.clear();
            }
            return;
        }
        let was_running = self.lost.is_none() && self.phase() == Phase::Running;
        if was_running && matches!(mark.step, Step::Recover(_)) && recovery == Recovery::LosesTheSilence {
            self.lose(at, timeline);
        }
        if let Some(lost) = self.lost.take() {
            self.count(lost.phase, lost.until.min(at), timeline);
            self.count(Phase::Lost, at, timeline);
        }
        self.count(self.phase(), at, timeline);
        self.alive_at = at;
        self.change(mark);
        if self.lease != Lease::Queued {
            self.dequeued.get_or_insert(mark.moment);
        }
    }

    /// Ends the current attempt at its end, or else at its last sign of life, because another takes over.
    fn close_attempt(&mut self, taken_over_at: Instant, timeline: &mut Vec<Interval>) {
        if self.opened.is_none() {
            return;
        }
        let mut gap = Phase::Queued;
        if let Some(lost) = self.lost.take() {
            self.count(lost.phase, lost.until.min(taken_over_at), timeline);
            gap = Phase::Lost;
        } else if self.ended.is_none() && self.phase() == Phase::Running {
            self.has_lost_time = true;
            gap = Phase::Lost;
        }
        self.inherited = Some(Box::new(Inheritance {
            running_ms: self.running_ms,
            waiting_ms: self.waiting_ms,
            quarters: self.quarters.clone(),
            has_lost_time: self.has_lost_time || !self.started,
            until: self.since,
            gap,
        }));
        self.ended = None;
        self.unanswered = None;
        self.waits.clear();
        self.early_resolves.clear();
    }

    /// Begins the current attempt's clock at its first mark, and again at its start if that comes later. Time before
    /// the start does not count, but a wait that was opened before it is still open.
    fn begin_attempt(&mut self, mark: &Mark, timeline: &mut Vec<Interval>) {
        self.started = matches!(mark.step, Step::Start(_) | Step::Vouch);
        self.lease = if let Step::Start(lease) = mark.step { lease } else { Lease::Running };
        self.lost = None;
        self.alive_at = mark.moment.at;
        let inherited = if self.started { self.inherited.take() } else { self.inherited.clone() };
        let inherited = match inherited {
            Some(inherited) => {
                timeline.retain(|interval| interval.from < inherited.until);
                *inherited
            }
            None => {
                timeline.clear();
                self.opened = Some(mark.moment);
                self.dequeued = None;
                Inheritance { until: mark.moment.at, ..Inheritance::default() }
            }
        };
        self.running_ms = inherited.running_ms;
        self.waiting_ms = inherited.waiting_ms;
        self.quarters = inherited.quarters;
        self.has_lost_time = inherited.has_lost_time;
        self.since = inherited.until;
        self.count(inherited.gap, mark.moment.at, timeline);
    }

    fn change(&mut self, mark: &Mark) {
        let at = mark.moment.at;
        self.early_resolves.retain(|early| at.ms_since(early.at) < RESOLVE_SKEW_MS);
        match &mark.step {
            Step::Open(wait) => self.open(wait, at),
            Step::Recover(Some(waits)) => {
                self.waits.retain(|open| waits.iter().any(|wait| is_same_wait(&open.wait, wait)));
                for wait in waits {
                    self.open(wait, at);
                }
            }
            Step::Pause(lease) => self.lease = *lease,
            Step::Resume => self.lease = Lease::Running,
            Step::Resolve(resolution) => self.resolve(resolution, at),
            Step::End(Reverse(ending)) => {
                self.ended = Some(Ended { moment: mark.moment, ending: *ending });
                self.early_resolves.clear();
                let mut waits = std::mem::take(&mut self.waits).into_iter().map(|open| open.wait);
                self.unanswered = waits.find(|wait| wait.kind == WaitKind::Question);
            }
            _ => {}
        }
    }

    fn open(&mut self, wait: &Wait, at: Instant) {
        if let Some(open) = self.waits.iter_mut().find(|open| is_same_wait(&open.wait, wait)) {
            if open.wait.text.is_none() {
                open.wait.text.clone_from(&wait.text);
            }
        } else if let Some(index) = self.early_resolves.iter().position(|early| early.resolution.closes(wait)) {
            self.early_resolves.remove(index);
        } else {
            self.waits.push(OpenWait { wait: wait.clone(), opened_at: at });
        }
    }

    fn resolve(&mut self, resolution: &Resolution, at: Instant) {
        let open_count = self.waits.len();
        self.waits.retain(|open| !resolution.closes(&open.wait));
        let closed_nothing = self.waits.len() == open_count;
        if closed_nothing && resolution.wait_id.is_some() && self.early_resolves.len() < EARLY_RESOLVES_MAX {
            self.early_resolves.push(EarlyResolve { resolution: resolution.clone(), at });
        }
    }

    /// A running clock keeps its time up to the last sign of life. Any other phase is known to have gone on.
    fn lose(&mut self, until: Instant, timeline: &mut Vec<Interval>) {
        let mut phase = self.phase();
        if phase == Phase::Running {
            self.count(phase, self.alive_at, timeline);
            self.has_lost_time = true;
            phase = Phase::Lost;
        }
        self.lost = Some(Lost { phase, until });
    }

    /// Counts the time up to `to` as this phase.
    fn count(&mut self, phase: Phase, to: Instant, timeline: &mut Vec<Interval>) {
        let from = self.since;
        if to <= from {
            return;
        }
        match phase {
            Phase::Running => self.running_ms += to.ms_since(from),
            Phase::Waiting => self.waiting_ms += to.ms_since(from),
            _ => {}
        }
        let interval = Interval { phase, from, to: Some(to) };
        record(&mut self.quarters, interval);
        timeline.push(interval);
        self.since = to;
    }

    fn phase(&self) -> Phase {
        if !self.waits.is_empty() {
            return Phase::Waiting;
        }
        match self.lease {
            Lease::Running => Phase::Running,
            Lease::Queued => Phase::Queued,
            Lease::Paused | Lease::Other(_) => Phase::Paused,
        }
    }

    pub fn state(&self) -> State {
        if let Some(ended) = self.ended {
            return match ended.ending {
                Ending::Finished => State::Finished,
                Ending::Failed => State::Failed,
                Ending::Cancelled => State::Cancelled,
                Ending::Interrupted => State::Interrupted,
                Ending::Other(word) => State::Other(word),
            };
        }
        if self.opened.is_none() {
            return State::Idle;
        }
        if self.lost.is_some() {
            return State::Interrupted;
        }
        match self.phase() {
            Phase::Running => State::Running,
            Phase::Waiting => State::Waiting,
            Phase::Queued => State::Queued,
            _ => State::Paused,
        }
    }

    /// The time after `since`, which no mark has closed yet.
    pub fn last_interval(&self) -> Option<Interval> {
        if self.ended.is_some() || self.opened.is_none() {
            return None;
        }
        Some(match self.lost {
            Some(lost) => Interval { phase: lost.phase, from: self.since, to: Some(lost.until) },
            None => Interval { phase: self.phase(), from: self.since, to: None },
        })
    }

    pub fn is_incomplete(&self) -> bool {
        !self.started || self.has_lost_time
    }

    /// Running time up to `since`.
    pub fn running_ms(&self) -> i64 {
        self.running_ms
    }

    /// Waiting time up to `since`.
    pub fn waiting_ms(&self) -> i64 {
        self.waiting_ms
    }

    /// What the whole clock adds to reports.
    pub fn quarters(&self) -> Vec<Quarter> {
        let mut quarters = self.quarters.clone();
        if let Some(interval) = self.last_interval() {
            record(&mut quarters, interval);
        }
        quarters
    }
}

/// What a `lease.recovered` does to the silence before it.
#[derive(Clone, Copy, PartialEq)]
enum Recovery {
    LosesTheSilence,
    LosesNothing,
}

fn is_same_wait(one: &Wait, other: &Wait) -> bool {
    one.kind == other.kind && one.id == other.id
}

fn record(quarters: &mut Vec<Quarter>, interval: Interval) {
    let (starts, stops) = match interval.phase {
        Phase::Running => (Edge::RunningStarts, Edge::RunningStops),
        Phase::Waiting => (Edge::WaitingStarts, Edge::WaitingStops),
        _ => return,
    };
    Quarter::record(quarters, starts, interval.from);
    if let Some(to) = interval.to {
        Quarter::record(quarters, stops, to);
    }
}
