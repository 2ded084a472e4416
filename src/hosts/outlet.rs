//! What every adapter needs in order to translate: its remembered state, and a place to put its events.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::base::id::{ConversationId, EventId, TurnId};
use crate::base::time::Instant;
use crate::domain::conversation::Conversation;
use crate::domain::event::{About, Action, Body, End, Ending, Event, Lease, TurnEvent};
use crate::domain::fold::Translation;
use crate::domain::owner::Owner;

/// Collects the events of one translation.
pub struct Outlet<'a> {
    /// Dates the events that follow. `None` takes the time of receipt.
    pub at: Option<Instant>,
    /// The attempt that the events name.
    pub attempt: Option<u32>,
    conversation_id: &'a ConversationId,
    owner: &'a Owner,
    stored: Option<&'a Conversation>,
    events: Vec<Event>,
    started: Vec<TurnId>,
}

impl<'a> Outlet<'a> {
    pub fn new(conversation_id: &'a ConversationId, owner: &'a Owner, stored: Option<&'a Conversation>) -> Self {
        Self { at: None, attempt: None, conversation_id, owner, stored, events: Vec::new(), started: Vec::new() }
    }

    /// Lets an adapter work on the state that it keeps under `key`. What other adapters keep stays as it is.
    ///
    /// State that cannot be read is forgotten. That costs one turn's detail, while failing would block the host.
    pub fn translate<State>(mut self, key: &str, work: impl FnOnce(&mut State, &mut Self)) -> Translation
    where
        State: Default + Serialize + DeserializeOwned,
    {
        let json = self.stored.and_then(|stored| stored.remembered.as_deref()).unwrap_or_default();
        let mut remembered: BTreeMap<&str, &RawValue> = serde_json::from_str(json).unwrap_or_default();
        let mut state = remembered.get(key).and_then(|own| serde_json::from_str(own.get()).ok()).unwrap_or_default();
        work(&mut state, &mut self);
        let state = to_raw_value(&state).expect("an adapter's state has only string keys");
        remembered.insert(key, &state);
        Translation { events: self.events, remembered: serde_json::to_string(&remembered).expect("it is JSON already") }
    }

    pub fn push(&mut self, body: Body) {
        self.push_event(None, body);
    }

    /// Adds an event that counts once, however often it is sent.
    pub fn push_once(&mut self, event_id: EventId, body: Body) {
        self.push_event(Some(event_id), body);
    }

    fn push_event(&mut self, event_id: Option<EventId>, body: Body) {
        self.events.push(Event {
            conversation_id: self.conversation_id.clone(),
            at: self.at,
            by_receipt: true,
            event_id,
            owner: self.owner.clone(),
            backfill: false,
            body,
        });
    }

    pub fn act(&mut self, turn_id: &TurnId, action: Action) {
        self.push(Body::Turn(TurnEvent { turn_id: turn_id.clone(), attempt: self.attempt, action }));
    }

    pub fn act_at(&mut self, at: Instant, turn_id: &TurnId, action: Action) {
        let usual = self.at.replace(at);
        self.act(turn_id, action);
        self.at = usual;
    }

    /// Adds an event that applies ahead of all that adapters have sent for the same instant.
    pub fn act_first_at(&mut self, at: Instant, turn_id: &TurnId, action: Action) {
        self.act_at(at, turn_id, action);
        if let Some(event) = self.events.last_mut() {
            event.by_receipt = false;
        }
    }

    pub fn start(&mut self, turn_id: &TurnId, about: About) {
        self.started.push(turn_id.clone());
        self.act(turn_id, Action::Start { lease: Lease::Running, about: Box::new(about) });
    }

    /// Closes a turn whose real end never came. The recovery marks a running clock as incomplete.
    pub fn abandon(&mut self, turn_id: &TurnId, last_heard_at: Instant) {
        self.act_at(last_heard_at, turn_id, Action::Recover(None));
        let end = End { state: Ending::Cancelled, ..End::default() };
        self.act_at(last_heard_at, turn_id, Action::End(Box::new(end)));
    }

    pub fn event_count(&self) -> usize {
        self.events.len()
    }

    /// Whether it was stored before this translation, or a turn was started by it.
    pub fn has_conversation(&self) -> bool {
        self.stored.is_some() || !self.started.is_empty()
    }

    pub fn stored_metadata(&self) -> Option<&Map<String, Value>> {
        self.stored.map(|stored| &stored.row.metadata)
    }

    /// Whether a turn was live before this translation, or was started by it.
    pub fn is_live(&self, turn_id: &TurnId) -> bool {
        self.started.iter().rev().any(|started| started == turn_id)
            || self.stored.is_some_and(|stored| stored.is_live(turn_id))
    }
}

/// Adds to a list that keeps only its newest `most` items.
pub fn remember<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.drain(..list.len().saturating_sub(most - 1));
    list.push(item);
}
