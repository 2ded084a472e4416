//! The parts of one conversation that are at hand, and what is still to be loaded.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::draft::TurnDraft;
use super::effects::{Effects, Heard};
use super::input::Input;
use super::needs::{BodySize, Found, MessageHead, Need, Stop};
use crate::base::id::{ConversationId, EventId, MessageId, SummaryId, TurnId};
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::domain::conversation::Conversation;
use crate::domain::document::FORMAT;
use crate::domain::event::{Action, Body, Event, TurnEvent};
use crate::domain::job::JobReport;
use crate::domain::owner::Reach;
use crate::domain::policy::Policy;
use crate::domain::session::summary::Summary;
use crate::domain::turn::files::Write;
use crate::domain::turn::{Place, Turn};

/// What a step knows besides the conversation.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub policy: &'a Policy,
    pub secrets: &'a Secrets,
    /// That of the caller.
    pub reach: &'a Reach,
    /// When the input was received.
    pub now: Instant,
    /// How many turns a chore may work through in this batch.
    pub page_turns: usize,
}

/// A host's payload whose events are being applied.
#[derive(Debug)]
pub(super) struct OpenTranslation {
    pub events: VecDeque<Event>,
    pub remembered: String,
}

#[derive(Debug, Default)]
pub struct Workspace {
    pub(super) id: ConversationId,
    /// Conversations and turns are boxed throughout, because a batch moves each of them many times.
    pub(super) before: Option<Box<Conversation>>,
    /// `None` while the conversation does not exist.
    pub(super) after: Option<Box<Conversation>>,
    /// Boxed, since a map allocates room for eleven at a time and most hold one.
    pub(super) turns: BTreeMap<TurnId, Box<TurnDraft>>,
    pub(super) effects: Effects,
    pub(super) heard: Vec<Heard>,

    pub(super) loaded: HashSet<Need>,
    pub(super) pages: HashMap<Need, Vec<TurnId>>,
    pub(super) event_ids: HashSet<EventId>,
    pub(super) messages: HashMap<MessageId, MessageHead>,
    /// A summary that this batch deleted is `None`.
    pub(super) summaries: BTreeMap<SummaryId, Option<Summary>>,
    pub(super) has_many_records: bool,
    pub(super) bodies: Vec<BodySize>,
    pub(super) deleted_at: Option<Instant>,

    pub(super) follow_ups: FollowUps,
    pub(super) translation: Option<OpenTranslation>,
    pub(super) job_reports: Vec<JobReport>,
    /// The summaries that became ready, of which webhooks are told.
    pub(super) ready_summaries: Vec<SummaryId>,
    /// The unsummarised turns up to here have been loaded.
    pub(super) session_cursor: Option<Place>,
    /// When the service last came up, if a sweep has said so.
    pub(super) up_since: Instant,
    /// Retention purged the conversation, so its time stays with its project.
    pub(super) was_retired: bool,
    /// A message or a summary changed. Readers of those learn of it from the row's next version.
    pub(super) has_new_details: bool,
    /// It holds a slice of a request that is within the limits as a whole, though maybe not part of the way through.
    pub(super) is_past_refusal: bool,
}

/// What a step had to leave, because it involves parts that may not be loaded.
#[derive(Debug, Default)]
pub(super) struct FollowUps {
    /// Turns that were loaded in an earlier format.
    pub upgrades: Vec<TurnId>,
    /// The newest turn lost rank, so another may have overtaken it. This is how many turns to load to find out.
    pub election: Option<usize>,
    /// Turns that gained or lost the lead without being touched.
    pub unsettled: Vec<TurnId>,
    /// Missed runs that turned out to have started in time.
    pub withdrawals: Vec<TurnId>,
}

impl Workspace {
    pub fn new(id: &ConversationId, stored: Option<Box<Conversation>>) -> Self {
        Self { id: id.clone(), after: stored.clone(), before: stored, ..Self::default() }
    }

    pub fn id(&self) -> &ConversationId {
        &self.id
    }

    pub fn is_being_removed(&self) -> bool {
        self.after.as_ref().is_some_and(|conversation| conversation.ledger.chores.removal.is_some())
    }

    /// Records that everything stored for this need has been, or is about to be, supplied.
    /// Returns false if that was known already.
    pub fn note_loaded(&mut self, need: Need) -> bool {
        self.loaded.insert(need)
    }

    pub fn supply(&mut self, found: Found) {
        match found {
            Found::Turn(turn) => self.supply_turn(turn),
            Found::Page(need, turns) => {
                self.pages.insert(need, turns.iter().map(|turn| turn.id.clone()).collect());
                for turn in turns {
                    self.supply_turn(Box::new(turn));
                }
            }
            Found::Mark(turn_id, mark) => self.draft(&turn_id).stored_marks.push(mark),
            Found::Write(turn_id, write) => self.draft(&turn_id).know_write(write),
            Found::Text(turn_id, kind, text) => {
                self.draft(&turn_id).stored_texts.insert(kind, text);
            }
            Found::EventId(event_id) => {
                self.event_ids.insert(event_id);
            }
            Found::Message(message_id, head) => {
                self.messages.entry(message_id).or_insert(head);
            }
            Found::Summary(summary) => {
                self.summaries.entry(summary.id.clone()).or_insert(Some(*summary));
            }
            Found::ManyRecords => self.has_many_records = true,
            Found::Bodies(bodies) => self.bodies = bodies,
            Found::Deletion(at) => self.deleted_at = self.deleted_at.max(Some(at)),
        }
    }

    /// What a coming input is sure to lack, so that one statement can load it for a whole batch.
    pub fn foresee(&self, input: &Input) -> Vec<Need> {
        let Input::Event(event) = input else { return Vec::new() };
        let mut needs = named_by(event);
        if let Body::Turn(TurnEvent { turn_id, action: Action::Tool(tool), .. }) = &event.body
            && let Some(draft) = self.turns.get(turn_id)
            && tool.wrote
        {
            let key = Write::of(tool, draft.turn.cwd.as_deref()).key;
            needs.push(Need::Writes { turn_id: turn_id.clone(), key });
        }
        needs.retain(|need| self.lacks(need));
        needs
    }

    /// What became of the events that were applied since the last call.
    pub fn take_heard(&mut self) -> Vec<Heard> {
        std::mem::take(&mut self.heard)
    }

    fn supply_turn(&mut self, turn: Box<Turn>) {
        if self.turns.contains_key(&turn.id) || self.effects.removed_turns.contains(&turn.id) {
            return;
        }
        if turn.format < FORMAT {
            self.follow_ups.upgrades.push(turn.id.clone());
        }
        self.turns.insert(turn.id.clone(), Box::new(TurnDraft::of_stored(turn)));
    }

    /// Whether this part is still to be loaded. Nothing is, of a conversation that is new or was just purged.
    pub(super) fn lacks(&self, need: &Need) -> bool {
        let stored_turn = |turn_id: &TurnId| self.turns.get(turn_id).and_then(|draft| draft.stored());
        let has_stored_writes = |turn_id: &TurnId| {
            let is_replaced = self.turns.get(turn_id).is_some_and(|draft| draft.additions.replaces_writes);
            !is_replaced && stored_turn(turn_id).is_some_and(|turn| turn.write_count > 0)
        };
        let may_be_stored = match need {
            Need::Deletion => !self.effects.purges,
            Need::Turn(turn_id) if self.turns.contains_key(turn_id) => false,
            Need::Marks(turn_id) => stored_turn(turn_id).is_some_and(|turn| turn.clock.mark_count > 0),
            Need::Writes { turn_id, .. } | Need::AllWrites(turn_id) => has_stored_writes(turn_id),
            Need::Text(turn_id, _) => stored_turn(turn_id).is_some(),
            _ => self.kept().is_some(),
        };
        may_be_stored && !self.loaded.contains(need)
    }

    pub(super) fn require(&self, needs: impl IntoIterator<Item = Need>) -> Result<(), Stop> {
        let missing: Vec<Need> = needs.into_iter().filter(|need| self.lacks(need)).collect();
        if missing.is_empty() { Ok(()) } else { Err(Stop::Lacks(missing)) }
    }

    /// The ids of the stored turns on a page.
    pub(super) fn require_page(&self, need: Need) -> Result<Vec<TurnId>, Stop> {
        self.require([need.clone()])?;
        Ok(self.pages.get(&need).cloned().unwrap_or_default())
    }

    /// What was stored and has not been purged.
    pub(super) fn kept(&self) -> Option<&Conversation> {
        if self.effects.purges { None } else { self.before.as_deref() }
    }

    /// Call it only while the conversation exists.
    pub(super) fn conversation(&mut self) -> &mut Conversation {
        self.after.as_mut().expect("the conversation exists")
    }

    /// A turn that was required and not found is new.
    pub(super) fn draft(&mut self, turn_id: &TurnId) -> &mut TurnDraft {
        if !self.turns.contains_key(turn_id) {
            self.turns.insert(turn_id.clone(), Box::new(TurnDraft::new(turn_id)));
        }
        self.turns.get_mut(turn_id).expect("it was just inserted")
    }

    pub(super) fn conversation_and_draft(&mut self, turn_id: &TurnId) -> (&mut Conversation, &mut TurnDraft) {
        self.draft(turn_id);
        let conversation = self.after.as_mut().expect("the conversation exists");
        (conversation, self.turns.get_mut(turn_id).expect("it was just inserted"))
    }
}

/// The parts that an event names, and always needs.
pub(super) fn named_by(event: &Event) -> Vec<Need> {
    let mut needs = Vec::new();
    needs.extend(event.turn_id().cloned().map(Need::Turn));
    needs.extend(event.event_id.clone().map(Need::EventId));
    if let Body::Message(message) = &event.body {
        needs.push(Need::Message(message.id.clone()));
    }
    needs
}
