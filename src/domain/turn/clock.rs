//! One turn's clock: a fold over its marks in time order.
//!
//! A mark in order folds in O(1). A late one refolds the turn's marks, which is what makes the result independent of
//! the order of arrival. Plain work (renewals, rounds, tools) leaves a mark only where it changes the fold.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::document;
use super::event::{Ending, Lease, Wait, WaitKind};
use super::listed::listed;
use super::tally::{Meter, Tally};

listed!(
    /// Queued, running, paused and waiting are live. Idle is a conversation with no turn. Later releases may add values.
    State {
        Idle = "idle",
        Queued = "queued",
        Running = "running",
        Paused = "paused",
        Waiting = "waiting",
        Finished = "finished",
        Failed = "failed",
        Cancelled = "cancelled",
        Interrupted = "interrupted",
    }
);
listed!(Phase { Running = "running", Waiting = "waiting", Paused = "paused", Queued = "queued", Lost = "lost" });

impl State {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Paused | Self::Waiting)
    }
}

/// A time, then a receipt number that orders events which gave no time of their own. It is 0 for those that did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(pub i64, pub i64);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark(pub Moment, pub Step);

/// In the order that applies at equal times.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Start(Lease),
    /// The `started_at` of an end, by which the host vouches for the whole turn.
    Vouch,
    Work,
    Recover(Option<Vec<Wait>>),
    Open(Wait),
    Pause(Lease),
    Resume,
    Resolve(WaitKind, Option<String>),
    End(Reverse<Ending>),
    /// The lease was given up. One that was not running is known to have lasted until this time.
    Lose(i64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub phase: Phase,
    pub from_ms: i64,
    /// `None` while it lasts.
    pub to_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenWait {
    pub wait: Wait,
    pub opened_ms: i64,
}

document!(Clock {
    pub mark_count: i64,
    /// The time of the latest event, marked or not.
    pub latest_ms: i64,
    last: Option<Mark>,
    vouched: bool,
    has_loss: bool,
    pub run: Run,
});

document!(
    /// The state that the marks fold into.
    Run {
        pub opened: Option<Moment>,
        /// When the lease first left `queued`.
        pub left: Option<Moment>,
        pub started: bool,
        pub ended: Option<(Moment, Ending)>,
        pub waits: Vec<OpenWait>,
        lease: Lease,
        /// Set while the lease is lost: the phase it was in, and how long that is known to have lasted.
        lost: Option<(Phase, i64)>,
        lost_time: bool,
        since_ms: i64,
        proof_ms: i64,
        running_ms: i64,
        waiting_ms: i64,
    }
);

impl Clock {
    /// No event may be dated before this by the service itself.
    pub fn floor_ms(&self) -> i64 {
        self.latest_ms.max(self.last.as_ref().map_or(0, |mark| mark.0.0))
    }

    /// Whether work at this time changes the fold: it opens the turn, or bears on a loss.
    pub fn marks_work(&self, at_ms: i64) -> bool {
        let opens = self.run.opened.is_none_or(|opened| !self.run.started && at_ms < opened.0);
        let precedes_a_mark = self.last.as_ref().is_some_and(|mark| at_ms <= mark.0.0);
        opens || self.has_loss && (precedes_a_mark || self.run.lost.is_some() && self.run.ended.is_none())
    }

    /// Whether [`Self::add`] needs the turn's earlier marks for this one.
    pub fn refolds_for(&self, mark: &Mark) -> bool {
        self.last.as_ref().is_some_and(|last| mark <= last) || mark.1 == Step::Vouch && self.has_loss
    }

    /// Folds a mark in, and returns the marks to store for it: none for a repeat.
    pub fn add(&mut self, mark: Mark, earlier: &[&Mark]) -> Vec<Mark> {
        let refolds = self.refolds_for(&mark);
        if refolds && earlier.contains(&&mark) {
            return Vec::new();
        }
        let mut added = Vec::with_capacity(1);
        if matches!(mark.1, Step::Recover(_) | Step::Lose(_)) {
            self.has_loss = true;
            // A loss keeps the time up to the latest event, so that event needs a mark now.
            let unmarked = self.last.as_ref().is_some_and(|last| last.0.0 < self.latest_ms);
            if unmarked && self.latest_ms <= mark.0.0 {
                added.push(Mark(Moment(self.latest_ms, 0), Step::Work));
            }
        }
        self.vouched |= mark.1 == Step::Vouch;
        if !matches!(mark.1, Step::Lose(_)) {
            self.latest_ms = self.latest_ms.max(mark.0.0);
        }
        added.push(mark);
        self.mark_count += added.len() as i64;
        if refolds {
            self.run = replay(earlier.iter().copied().chain(&added).collect(), &mut |_| {});
        } else {
            added.iter().for_each(|mark| self.run.step(mark, self.vouched, &mut |_| {}));
        }
        self.last = self.last.take().max(added.last().cloned());
        added
    }

    /// The mark that gives up the lease now. `dated_ms` is the time of the `session.ended` that does so, if one does.
    pub fn loss(&self, dated_ms: Option<i64>, now_ms: i64) -> Mark {
        let at_ms = self.floor_ms().max(dated_ms.unwrap_or(0));
        let receipt = self.last.as_ref().filter(|last| last.0.0 == at_ms).map_or(0, |last| last.0.1);
        Mark(Moment(at_ms, receipt), Step::Lose(at_ms.max(dated_ms.unwrap_or(now_ms))))
    }
}

fn replay(mut marks: Vec<&Mark>, closed: &mut dyn FnMut(Interval)) -> Run {
    marks.sort();
    let vouched = marks.iter().any(|mark| mark.1 == Step::Vouch);
    let mut run = Run::default();
    marks.into_iter().for_each(|mark| run.step(mark, vouched, closed));
    run
}

/// The turn's timeline, with neighbours of one phase joined.
pub fn intervals(marks: &[Mark]) -> Vec<Interval> {
    let mut parts = Vec::new();
    let run = replay(marks.iter().collect(), &mut |part| parts.push(part));
    let last = |phase, to_ms| Interval { phase, from_ms: run.since_ms, to_ms };
    match run.lost {
        _ if run.ended.is_some() || run.opened.is_none() => {}
        Some((phase, until_ms)) => parts.push(last(phase, Some(until_ms))),
        None => parts.push(last(run.phase(), None)),
    }
    let opened_ms = run.opened.map_or(0, |opened| opened.0);
    parts.retain(|part| part.from_ms >= opened_ms && part.to_ms != Some(part.from_ms));
    parts.dedup_by(|next, kept| {
        let joins = next.phase == kept.phase;
        kept.to_ms = if joins { next.to_ms } else { kept.to_ms };
        joins
    });
    parts
}

impl Run {
    fn step(&mut self, Mark(moment, step): &Mark, vouched: bool, closed: &mut dyn FnMut(Interval)) {
        let at_ms = moment.0;
        if self.ended.is_some() {
            return;
        }
        let starts = matches!(step, Step::Start(_) | Step::Vouch) && !self.started;
        if starts || self.opened.is_none() {
            // Time before the start does not count, but a wait opened before it is still open.
            let waits = std::mem::take(&mut self.waits);
            let lease = if let Step::Start(lease) = step { *lease } else { Lease::Running };
            let opened = Some(*moment);
            *self = Self { opened, started: starts, lease, waits, since_ms: at_ms, proof_ms: at_ms, ..Self::default() };
            self.left = opened.filter(|_| lease != Lease::Queued);
        }
        if let Step::Lose(until_ms) = step {
            if !vouched && self.lost.is_none() {
                self.lose(*until_ms, closed);
                self.waits.clear();
            }
            return;
        }
        if matches!(step, Step::Recover(_)) && !vouched && self.lost.is_none() && self.phase() == Phase::Running {
            self.lose(at_ms, closed);
        }
        if let Some((phase, until_ms)) = self.lost.take() {
            self.close(phase, until_ms.min(at_ms), closed);
            self.close(Phase::Lost, at_ms, closed);
        }
        self.close(self.phase(), at_ms, closed);
        self.proof_ms = at_ms;
        self.change(*moment, step);
        if self.lease != Lease::Queued {
            self.left.get_or_insert(*moment);
        }
    }

    fn change(&mut self, moment: Moment, step: &Step) {
        let same = |open: &OpenWait, wait: &Wait| open.wait.kind == wait.kind && open.wait.id == wait.id;
        let opening = match step {
            Step::Open(wait) => std::slice::from_ref(wait),
            Step::Recover(Some(waits)) => {
                self.waits.retain(|open| waits.iter().any(|wait| same(open, wait)));
                waits
            }
            _ => &[],
        };
        for wait in opening {
            match self.waits.iter_mut().find(|open| same(open, wait)) {
                Some(open) => open.wait.text = open.wait.text.take().or_else(|| wait.text.clone()),
                None => self.waits.push(OpenWait { wait: wait.clone(), opened_ms: moment.0 }),
            }
        }
        match step {
            Step::Pause(lease) => self.lease = *lease,
            Step::Resume => self.lease = Lease::Running,
            Step::Resolve(kind, id) => {
                self.waits.retain(|open| open.wait.kind != *kind || id.is_some() && open.wait.id != *id);
            }
            Step::End(Reverse(ending)) => {
                self.ended = Some((moment, *ending));
                self.waits.clear();
            }
            _ => {}
        }
    }

    fn lose(&mut self, until_ms: i64, closed: &mut dyn FnMut(Interval)) {
        let phase = self.phase();
        if phase == Phase::Running {
            self.close(phase, self.proof_ms, closed);
            self.lost_time = true;
        }
        self.lost = Some((if phase == Phase::Running { Phase::Lost } else { phase }, until_ms));
    }

    fn close(&mut self, phase: Phase, to_ms: i64, closed: &mut dyn FnMut(Interval)) {
        match phase {
            Phase::Running => self.running_ms += to_ms - self.since_ms,
            Phase::Waiting => self.waiting_ms += to_ms - self.since_ms,
            _ => {}
        }
        closed(Interval { phase, from_ms: self.since_ms, to_ms: Some(to_ms) });
        self.since_ms = to_ms;
    }

    fn phase(&self) -> Phase {
        match self.lease {
            _ if !self.waits.is_empty() => Phase::Waiting,
            Lease::Running => Phase::Running,
            Lease::Queued => Phase::Queued,
            Lease::Paused => Phase::Paused,
        }
    }

    pub fn state(&self) -> State {
        match (self.ended.map(|(_, ending)| ending), self.phase()) {
            (Some(Ending::Finished), _) => State::Finished,
            (Some(Ending::Failed), _) => State::Failed,
            (Some(Ending::Cancelled), _) => State::Cancelled,
            (Some(Ending::Interrupted), _) | (None, Phase::Lost) => State::Interrupted,
            _ if self.opened.is_none() => State::Idle,
            _ if self.lost.is_some() => State::Interrupted,
            (None, Phase::Running) => State::Running,
            (None, Phase::Waiting) => State::Waiting,
            (None, Phase::Paused) => State::Paused,
            (None, Phase::Queued) => State::Queued,
        }
    }

    pub fn tally(&self) -> Tally {
        let state = self.state();
        let open_since = |wanted| (state == wanted).then_some(self.since_ms);
        let waited_ms = match self.lost {
            Some((Phase::Waiting, until_ms)) => until_ms - self.since_ms,
            _ => 0,
        };
        Tally {
            turns: 1,
            incomplete: (!self.started || self.lost_time).into(),
            running: Meter::new(self.running_ms, open_since(State::Running)),
            waiting: Meter::new(self.waiting_ms + waited_ms, open_since(State::Waiting)),
        }
    }
}
