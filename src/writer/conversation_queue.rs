//! One conversation's share of a batch: its operations in order, each folded once the parts it needs are at hand.

use std::collections::VecDeque;

use super::after_commit::AfterCommit;
use super::request::Request;
use crate::base::id::ConversationId;
use crate::domain::fold::{Context, Input, Need, Stop};
use crate::domain::verdict::{Refusal, Verdict};
use crate::store::{Error, OpenConversation};

/// Where an operation stands in its batch.
#[derive(Clone, Copy)]
pub struct Position {
    pub request: usize,
    pub operation: usize,
}

/// What the fold has said of a request so far.
pub struct Progress {
    pub verdicts: Vec<Verdict>,
    pub refusal: Option<Refused>,
    pub unfinished: Vec<ConversationId>,
}

#[derive(Clone)]
pub struct Refused {
    pub operation: usize,
    pub refusal: Refusal,
    pub blame: Blame,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Blame {
    /// It was refused before it changed anything, so the rest of the batch stands.
    Harmless,
    /// Some of it has been applied, so the batch must be folded again without it.
    HalfApplied,
    /// Several requests passed a limit together. Each must be tried alone.
    Shared,
}

/// What all queues of a batch read and add to.
pub struct Folding<'a> {
    pub requests: &'a [Request],
    /// With the time of the latest request, and no bound on reach.
    pub context: Context<'a>,
    pub progress: Vec<Progress>,
    pub after_commit: AfterCommit,
}

pub struct ConversationQueue<'a> {
    pub open: OpenConversation,
    pub positions: &'a [Position],
    remaining: VecDeque<Position>,
}

impl<'a> ConversationQueue<'a> {
    pub fn new(mut open: OpenConversation, positions: &'a [Position], requests: &[Request]) -> Result<Self, Error> {
        let is_a_deletion = |position: &Position| matches!(input(requests, *position), Input::Delete);
        open.tolerates_damage |= positions.iter().all(is_a_deletion);
        match open.damage.take() {
            Some(damage) if !open.tolerates_damage => Err(damage),
            _ => Ok(Self { open, positions, remaining: positions.iter().copied().collect() }),
        }
    }

    /// Folds as far as it can. Returns what the database must be asked for, which is nothing once it is done.
    pub fn advance(&mut self, folding: &mut Folding) -> Vec<Need> {
        while let Err(mut needs) = self.fold(folding) {
            for position in &self.remaining {
                needs.extend(self.open.workspace.foresee(input(folding.requests, *position)));
            }
            let needs = self.open.answer_from_tails(needs);
            if !needs.is_empty() {
                return needs;
            }
        }
        Vec::new()
    }

    fn fold(&mut self, folding: &mut Folding) -> Result<(), Vec<Need>> {
        while let Some(position) = self.remaining.front().copied() {
            if folding.progress[position.request].refusal.is_none() {
                self.apply(position, folding)?;
            }
            self.remaining.pop_front();
        }
        match self.open.workspace.prepare_to_finish(folding.context) {
            Ok(()) => {}
            Err(Stop::Lacks(needs)) => return Err(needs),
            Err(Stop::Refused(refusal)) => self.refuse_all(&refusal, folding),
        }
        Ok(())
    }

    fn apply(&mut self, position: Position, folding: &mut Folding) -> Result<(), Vec<Need>> {
        let Request { operations, caller, slice, .. } = &folding.requests[position.request];
        let input = &operations[position.operation].input;
        let workspace = &mut self.open.workspace;
        let context = Context { reach: &caller.reach, now: caller.received_at, ..folding.context };
        let result = match input {
            Input::Event(event) if slice.is_some() => workspace.apply_accepted(event, context),
            _ => workspace.apply(input, context),
        };
        for heard in workspace.take_heard() {
            folding.after_commit.note_event(workspace.id(), heard, caller);
        }
        let progress = &mut folding.progress[position.request];
        match result {
            Ok(verdict) => progress.verdicts[position.operation] = verdict,
            Err(Stop::Lacks(needs)) => return Err(needs),
            Err(Stop::Refused(refusal)) => {
                // A slice that stayed in the batch would be taken for applied.
                let is_all_of_it = operations.len() == 1 && !matches!(input, Input::Host(_)) && slice.is_none();
                let blame = if is_all_of_it { Blame::Harmless } else { Blame::HalfApplied };
                progress.refusal = Some(Refused { operation: position.operation, refusal, blame });
            }
        }
        Ok(())
    }

    fn refuse_all(&self, refusal: &Refusal, folding: &mut Folding) {
        let first_request = self.positions[0].request;
        let is_one_request = self.positions.iter().all(|position| position.request == first_request);
        let blame = if is_one_request { Blame::HalfApplied } else { Blame::Shared };
        for position in self.positions.iter().rev() {
            let refused = Refused { operation: position.operation, refusal: refusal.clone(), blame };
            folding.progress[position.request].refusal.get_or_insert(refused);
        }
    }
}

fn input(requests: &[Request], position: Position) -> &Input {
    &requests[position.request].operations[position.operation].input
}
