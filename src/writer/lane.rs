//! One conversation's share of a batch: its operations in order, each folded once the parts it needs are at hand.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::cache::Entry;
use super::news::News;
use super::{Caller, Operation, Reply};
use crate::base::secrets::Secrets;
use crate::config::Settings;
use crate::domain::event::{Event, Ignored, Reason};
use crate::domain::fold::{Context, Need, Needs, Part, Working};

/// What all lanes of a batch read and add to.
pub struct Shared<'a> {
    pub settings: &'a Settings,
    pub secrets: Arc<Secrets>,
    pub replies: Vec<Reply>,
    pub news: News,
}

pub struct Lane<'a> {
    pub working: Working,
    tasks: VecDeque<Task<'a>>,
}

/// An operation, and where its result goes.
#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub operation: &'a Operation,
    pub request: usize,
    pub index: usize,
    pub caller: &'a Caller,
}

enum Task<'a> {
    Operation(Assignment<'a>),
    /// An event that an adapter made.
    Derived(Box<Event>, &'a Caller),
    Remember(String),
    Finish(i64),
}

impl<'a> Lane<'a> {
    /// `None` if it has nothing to do.
    pub fn new(stored: Option<Box<Entry>>, work: impl Iterator<Item = Assignment<'a>>, now_ms: i64) -> Option<Self> {
        let mut work = work.peekable();
        let id = work.peek()?.operation.conversation_id();
        let (conversation, newest_turn) = stored.map(|entry| (entry.conversation, entry.newest_turn)).unzip();
        let mut working = Working::new(id, conversation);
        newest_turn.flatten().into_iter().for_each(|turn| working.supply(Part::Turn(turn)));
        Some(Self { working, tasks: work.map(Task::Operation).chain([Task::Finish(now_ms)]).collect() })
    }

    /// Performs its tasks, up to the first that lacks a part.
    pub fn advance(&mut self, shared: &mut Shared) -> Result<(), Needs> {
        while let Some(task) = self.tasks.pop_front() {
            if let Err(needs) = self.perform(&task, shared) {
                self.tasks.push_front(task);
                return Err(needs);
            }
        }
        Ok(())
    }

    /// What it lacks now, and what its remaining events are sure to lack. All count as loaded from here on.
    pub fn foresee(&mut self, lacking: Needs) -> HashSet<Need> {
        let events = self.tasks.iter().filter_map(|task| match task {
            Task::Operation(Assignment { operation: Operation::Event(event), .. }) => Some(event),
            Task::Derived(event, _) => Some(&**event),
            _ => None,
        });
        let foreseen = events.flat_map(|event| self.working.foresee(event));
        let needs: HashSet<Need> = lacking.into_iter().chain(foreseen).collect();
        needs.iter().for_each(|need| self.working.loaded(need.clone()));
        needs
    }

    fn perform(&mut self, task: &Task<'a>, shared: &mut Shared) -> Result<(), Needs> {
        match *task {
            Task::Operation(Assignment { operation, request, index, caller }) => {
                let ignored = self.operate(operation, caller, shared)?;
                shared.replies[request].iter_mut().for_each(|results| results[index] = ignored);
            }
            Task::Derived(ref event, caller) => drop(self.apply(event, caller, shared)?),
            Task::Remember(ref state) => self.working.now.iter_mut().for_each(|now| now.host = Some(state.clone())),
            Task::Finish(now_ms) => self.working.finish(Context { settings: shared.settings, now_ms })?,
        }
        Ok(())
    }

    fn operate(&mut self, operation: &Operation, caller: &'a Caller, shared: &mut Shared) -> Result<Ignored, Needs> {
        let (working, context) = (&mut self.working, Context { settings: shared.settings, now_ms: caller.received_ms });
        match operation {
            Operation::Event(event) => return self.apply(event, caller, shared),
            Operation::Delete(_) => return Ok((!working.delete(context)).then_some(Reason::Deleted)),
            Operation::Report(report) => return Ok((!working.report(report, context)?).then_some(Reason::StaleTurn)),
            Operation::Sweep { discard, .. } => working.sweep(*discard, context)?,
            Operation::Retire(_) => working.retire(context),
            Operation::Retry(job) => working.retry(job, context)?,
            Operation::Host(delivery) => {
                let (state, events) = delivery.translate(working.now.as_ref(), &shared.secrets, context.now_ms);
                self.tasks.push_front(Task::Remember(state));
                events.into_iter().rev().for_each(|event| self.tasks.push_front(Task::Derived(event.into(), caller)));
            }
        }
        Ok(None)
    }

    fn apply(&mut self, event: &Event, caller: &Caller, shared: &mut Shared) -> Result<Ignored, Needs> {
        let ignored = self.working.apply(event, Context { settings: shared.settings, now_ms: caller.received_ms })?;
        shared.news.note_event(event, ignored, caller);
        Ok(ignored)
    }
}
