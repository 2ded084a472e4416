//! Reads one request's events. It knows which run each belongs to and when it happened.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::read;
use super::run::Run;
use super::step::{RunId, Step, ThreadSteps, Timed};
use crate::base::id::ConversationId;
use crate::base::time::Instant;
use crate::wire::input::fields::{FieldFault, Fields, Reading};

/// Text and arguments held at once, as much as one whole body. Beyond it a delta is refused.
const HELD_BYTES_MAX: usize = 32 << 20;
/// Runs inside one another. Beyond it the innermost is taken to have broken off.
const DEPTH_MAX: usize = 16;

pub struct Assembler {
    write_tools: Arc<[String]>,
    /// From `Turnline-At`.
    stated_receipt: Option<Instant>,
    /// A run and the child runs that are under way inside it. Events name no run, so they belong to the last.
    runs: Vec<OpenRun>,
    groups: Vec<ThreadSteps>,
    step_count: usize,
}

struct OpenRun {
    thread_id: ConversationId,
    parent_id: Option<RunId>,
    /// `None` while the run has had no timestamp, and so goes by the time of receipt.
    stamp: Option<Stamp>,
    /// Events have come since the last step.
    is_stirring: bool,
    run: Run,
}

/// A run's latest timestamp, from which events without one are dated.
#[derive(Clone, Copy)]
struct Stamp {
    at: Instant,
    received_at: Instant,
    is_first: bool,
}

impl Assembler {
    pub fn new(write_tools: &[String], stated_receipt: Option<Instant>) -> Self {
        Self { write_tools: write_tools.into(), stated_receipt, runs: Vec::new(), groups: Vec::new(), step_count: 0 }
    }

    /// Takes one event, or says which of its fields is wrong and how.
    pub fn push(&mut self, event: &RawValue, reading: Reading) -> Result<(), FieldFault> {
        let mut event = Fields::of(event, reading).ok_or_else(FieldFault::not_an_object)?;
        let event_type = event.required("type", Fields::word).to_uppercase();
        let timestamp = event.time("timestamp");
        if event_type == "RUN_STARTED" {
            return self.start(&mut event, timestamp);
        }
        if self.runs.is_empty() {
            event.error("type", "the body must open with RUN_STARTED, the only event that names the thread");
        }
        if self.held_bytes() > HELD_BYTES_MAX {
            event.error("delta", "unfinished messages and tool calls hold over 32 MiB");
        }
        if let Some(fault) = event.first_error() {
            return Err(fault);
        }

        if event_type == "RUN_FINISHED"
            && let Some(depth) = self.depth_of(event.id("runId").as_ref())
        {
            self.break_off_beyond(depth, reading);
        }
        let Some(open) = self.runs.last_mut() else { return Ok(()) };
        open.date(timestamp, reading.now);
        open.is_stirring = true;
        open.run.push(&event_type, &mut event);
        let is_over = open.run.is_over();
        self.collect(reading.now);
        // The outermost run stays, since an error may still follow its finish.
        if is_over && self.runs.len() > 1 {
            self.runs.pop();
        }
        Ok(())
    }

    /// Ends the body, and keeps what arrived of any run that is not over.
    pub fn finish(&mut self, reading: Reading) {
        self.note_life(reading.now);
        self.break_off_beyond(0, reading);
    }

    /// Adds a step that renews the lease, if events have come that made none.
    pub fn note_life(&mut self, now: Instant) {
        if self.runs.last().is_some_and(|open| open.is_stirring && !open.run.is_over()) {
            self.add(Step::Alive, now);
        }
    }

    /// Hands over the steps so far.
    pub fn drain(&mut self) -> Vec<ThreadSteps> {
        self.step_count = 0;
        std::mem::take(&mut self.groups)
    }

    /// How many steps wait to be handed over.
    pub fn step_count(&self) -> usize {
        self.step_count
    }

    pub fn held_bytes(&self) -> usize {
        self.runs.iter().map(|open| open.run.held_bytes()).sum()
    }

    fn start(&mut self, event: &mut Fields, timestamp: Option<Instant>) -> Result<(), FieldFault> {
        let thread_id = event.required("threadId", Fields::id);
        let run_id = event.required("runId", Fields::id);
        if let Some(fault) = event.first_error() {
            return Err(fault);
        }
        let now = event.reading().now;
        let parent_id = event.id("parentRunId").filter(|parent_id| *parent_id != run_id);
        let parents_depth = self.depth_of(parent_id.as_ref()).unwrap_or(0);
        self.break_off_beyond(parents_depth.min(DEPTH_MAX - 1), event.reading());

        let stamp_at = |at| Stamp { at, received_at: now, is_first: true };
        let parents_stamp = self.runs.last().and_then(|parent| parent.stamp);
        let stamp = timestamp.map(stamp_at).or(parents_stamp).or(self.stated_receipt.map(stamp_at));
        let run = Run::start(run_id, event.object("input", read::input), self.write_tools.clone());
        self.runs.push(OpenRun { thread_id, parent_id, stamp, is_stirring: false, run });
        self.collect(now);
        Ok(())
    }

    /// How deep the run with this id lies, counting from 1, if it is under way in this body.
    fn depth_of(&self, run_id: Option<&RunId>) -> Option<usize> {
        let index = self.runs.iter().rposition(|open| Some(open.run.id()) == run_id && !open.run.is_over())?;
        Some(index + 1)
    }

    fn break_off_beyond(&mut self, depth: usize, reading: Reading) {
        for index in (depth..self.runs.len()).rev() {
            self.runs[index].run.break_off(reading);
            self.collect(reading.now);
            self.runs.pop();
        }
    }

    /// Takes the innermost run's new steps.
    fn collect(&mut self, now: Instant) {
        let Some(open) = self.runs.last_mut() else { return };
        for step in open.run.take_steps() {
            self.add(step, now);
        }
    }

    fn add(&mut self, step: Step, now: Instant) {
        let Some(open) = self.runs.last_mut() else { return };
        open.is_stirring = false;
        let at = open.stamp.map(|stamp| stamp.at.plus_ms(now.ms_since(stamp.received_at).max(0)));
        let timed = Timed { at, run_id: open.run.id().clone(), parent_run_id: open.parent_id.clone(), step };
        self.step_count += 1;
        match self.groups.last_mut() {
            Some(group) if group.thread_id == open.thread_id => group.steps.push(timed),
            _ => self.groups.push(ThreadSteps { thread_id: open.thread_id.clone(), steps: vec![timed] }),
        }
    }
}

impl OpenRun {
    fn date(&mut self, timestamp: Option<Instant>, now: Instant) {
        let Some(at) = timestamp else { return };
        // Some producers put the time of the start on every event, which says nothing about the later ones.
        let is_stuck = self.stamp.is_some_and(|stamp| stamp.is_first && stamp.at == at);
        if !is_stuck {
            self.stamp = Some(Stamp { at, received_at: now, is_first: false });
        }
    }
}
