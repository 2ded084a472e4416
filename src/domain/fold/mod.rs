//! The fold: every change to a conversation, as a function of its stored state, an input and the time.
//!
//! A [`Working`] copy holds only the parts of a conversation that its inputs touch. An operation that lacks a part
//! returns [`Needs`] *before changing anything*; the caller loads those parts and calls it again.

mod commands;
mod events;
mod finish;
mod settle;
#[cfg(test)]
mod tests;
mod turns;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use finish::{Changes, JobChange, Release, Subject, SummaryChange};

use super::clock::Mark;
use super::conversation::Conversation;
use super::event::{Action, Body, Event};
use super::files::Write;
use super::job::Report;
use super::outcome::OutcomeLine;
use super::tail::{Moved, StoredTurn, Tail};
use super::tally::Tally;
use super::turn::Turn;
use crate::config::Settings;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    /// When the input was received.
    pub now_ms: i64,
}

/// A part of a conversation that is stored apart from it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Turn(String),
    Marks(String),
    /// A turn's writes that have this name.
    Writes(String, String),
    AllWrites(String),
    EventId(String),
    Message(String),
    /// The conversation's total for each task.
    Tasks,
    /// This many of the highest-ranking turns.
    Leaders(usize),
    Unsummarised,
    /// When it was last deleted.
    Deletion,
}

pub type Needs = Vec<Need>;

/// What the store found for a [`Need`].
pub enum Part {
    Turn(Box<StoredTurn>),
    Mark(String, Mark),
    Write(String, Write),
    EventId(String),
    Message(String, MessageHead),
    Task(String, Tally),
    Deletion(Option<i64>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct MessageHead {
    pub at_ms: i64,
    pub number: i64,
    pub saved_ms: i64,
    pub turn_id: Option<String>,
}

/// A turn as it was stored and as it is now, with what has been added beside it.
#[derive(Debug, Default)]
pub struct Slot {
    pub before: Option<Turn>,
    pub turn: Turn,
    /// What was stored beside it is to be removed.
    pub wiped: bool,
    pub tail: Tail,
    pub new_request: Option<String>,
    pub new_reply: Option<String>,
    /// The outcome line that has already called for attention.
    announced: Option<OutcomeLine>,
    /// Those before the tail's, once loaded.
    moved_marks: Vec<Mark>,
    /// By name: those that were loaded, and the first `tail_indexed` of the tail's.
    writes: HashMap<String, Vec<Write>>,
    tail_indexed: usize,
}

#[derive(Debug, Default)]
pub struct Working {
    pub id: String,
    pub before: Option<Conversation>,
    /// `None` while the conversation does not exist.
    pub now: Option<Conversation>,
    /// Boxed, since a map allocates room for eleven at a time and most hold one.
    pub turns: BTreeMap<String, Box<Slot>>,
    pub changes: Changes,
    loaded: HashSet<Need>,
    event_ids: HashSet<String>,
    messages: HashMap<String, MessageHead>,
    stored_tasks: Vec<(String, Tally)>,
    deleted_ms: Option<i64>,
    /// The newest turn lost rank, so another may have overtaken it. Holds how many leaders to load.
    election: Option<usize>,
    /// Turns that gained or lost the lead without being touched.
    unsettled: Vec<String>,
    reports: Vec<Report>,
}

impl Need {
    /// What every event needs of the parts that it names.
    fn named_by(event: &Event) -> impl Iterator<Item = Self> {
        let message = if let Body::Message(message) = &event.body { Some(message.id.clone()) } else { None };
        let turn = event.turn_id().map(|id| Self::Turn(id.into()));
        [turn, event.event_id.clone().map(Self::EventId), message.map(Self::Message)].into_iter().flatten()
    }
}

impl Working {
    pub fn new(id: &str, stored: Option<Conversation>) -> Self {
        Self { id: id.into(), now: stored.clone(), before: stored, ..Self::default() }
    }

    /// Whether this part is still to be loaded. Nothing is, of a conversation that is new or was just removed.
    fn lacks(&self, need: &Need) -> bool {
        let stored = match need {
            Need::Deletion => !self.changes.purge,
            Need::Tasks => self.before.is_some(),
            Need::Turn(id) if self.turns.contains_key(id) => false,
            Need::Marks(id) => self.moved(id).is_some_and(|moved| moved.marks > 0),
            Need::Writes(id, _) | Need::AllWrites(id) => self.moved(id).is_some_and(|moved| moved.writes > 0),
            _ => self.before.is_some() && !self.changes.purge,
        };
        stored && !self.loaded.contains(need)
    }

    /// What a coming event is sure to lack, so that one statement can load it for a whole batch.
    pub fn foresee(&self, event: &Event) -> impl Iterator<Item = Need> {
        let writes = match &event.body {
            Body::Turn(id, Action::Tool(tool)) if tool.wrote => Some(Need::Writes(id.clone(), Write::of(tool).name)),
            _ => None,
        };
        Need::named_by(event).chain(writes).filter(|need| self.lacks(need))
    }

    fn moved(&self, turn_id: &str) -> Option<Moved> {
        self.turns.get(turn_id).map(|slot| slot.tail.moved(&slot.turn))
    }

    fn require(&self, needs: impl IntoIterator<Item = Need>) -> Result<(), Needs> {
        let missing: Needs = needs.into_iter().filter(|need| self.lacks(need)).collect();
        if missing.is_empty() { Ok(()) } else { Err(missing) }
    }

    /// Records that everything stored for this need has been, or is about to be, supplied.
    pub fn loaded(&mut self, need: Need) {
        self.loaded.insert(need);
    }

    pub fn supply(&mut self, part: Part) {
        match part {
            Part::Turn(stored) => {
                let StoredTurn { turn, tail } = *stored;
                self.turns.entry(turn.id.clone()).or_insert_with(|| {
                    let (announced, before) = (turn.outcome.line.clone(), Some(turn.clone()));
                    Box::new(Slot { announced, before, turn, tail, ..Slot::default() })
                });
            }
            Part::Mark(turn_id, mark) => self.slot(&turn_id).moved_marks.push(mark),
            Part::Write(turn_id, write) => {
                let known = self.slot(&turn_id).writes.entry(write.name.clone()).or_default();
                if !known.contains(&write) {
                    known.push(write);
                }
            }
            Part::EventId(id) => drop(self.event_ids.insert(id)),
            Part::Message(id, head) => drop(self.messages.entry(id).or_insert(head)),
            Part::Task(id, tally) => self.stored_tasks.push((id, tally)),
            Part::Deletion(at_ms) => self.deleted_ms = self.deleted_ms.max(at_ms),
        }
    }

    fn slot(&mut self, turn_id: &str) -> &mut Slot {
        self.parts(turn_id).1
    }

    fn conversation(&mut self) -> &mut Conversation {
        self.now.get_or_insert_default()
    }

    fn parts(&mut self, turn_id: &str) -> (&mut Conversation, &mut Slot) {
        if !self.turns.contains_key(turn_id) {
            self.turns.insert(turn_id.into(), Slot { turn: Turn::new(turn_id), ..Slot::default() }.into());
        }
        (self.now.get_or_insert_default(), self.turns.get_mut(turn_id).expect("it was just inserted"))
    }

    fn live_turn_ids(&self) -> Vec<String> {
        self.now.iter().flat_map(|now| now.ledger.live.keys().cloned()).collect()
    }

    fn newest_turn_id(&self) -> Option<String> {
        Some(self.now.as_ref()?.ledger.newest.as_ref()?.turn_id.clone())
    }
}
