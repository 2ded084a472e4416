//! Adapters for agent hosts: pure translations from (remembered state, payload) to (state, native events).
//!
//! Reading a payload, which may be large, happens before the writer and keeps only what the translation needs. The
//! adapters have no rules about time or lines; those are the fold's.

pub mod ag_ui;
mod claude_code;
mod codex;
mod hook;
mod hook_session;

pub use hook::{Hook, HookHost};

use crate::base::secrets::Secrets;
use crate::domain::conversation::Conversation;
use crate::domain::document;
use crate::domain::event::{About, Action, Body, End, Ending, Event, HOOK_ORIGIN, Message, Metadata, Owner};
use crate::domain::input::events::reply;
use crate::domain::input::fields::ID_CHARS_MAX;
use crate::domain::text;

/// What one request brought for one conversation.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub conversation_id: String,
    pub owner: Owner,
    pub payload: Payload,
}

#[derive(Clone, Debug)]
pub enum Payload {
    /// With the time from `Turnline-At`, if there was one.
    Hook(Box<Hook>, Option<i64>),
    AgUi(Vec<ag_ui::Timed>),
}

document!(Remembered { hook: hook_session::Session, ag_ui: ag_ui::Thread });

impl Delivery {
    /// Returns what to remember, and the events to apply.
    pub fn translate(&self, stored: Option<&Conversation>, secrets: &Secrets, now_ms: i64) -> (String, Vec<Event>) {
        // State that cannot be read is forgotten: that costs one turn's detail, while failing would block the host.
        let remembered = stored.and_then(|stored| serde_json::from_str(stored.host.as_ref()?).ok());
        let mut remembered: Remembered = remembered.unwrap_or_default();
        let mut out = Out { delivery: self, stored, at_ms: None, events: Vec::new() };
        match &self.payload {
            Payload::Hook(hook, at_ms) => remembered.hook.translate(hook, *at_ms, now_ms, secrets, &mut out),
            Payload::AgUi(steps) => steps.iter().for_each(|step| remembered.ag_ui.translate(step, now_ms, &mut out)),
        }
        (serde_json::to_string(&remembered).unwrap_or_default(), out.events)
    }
}

/// Collects the events of one translation.
struct Out<'a> {
    delivery: &'a Delivery,
    stored: Option<&'a Conversation>,
    /// Dates the events that follow.
    at_ms: Option<i64>,
    events: Vec<Event>,
}

impl Out<'_> {
    fn push(&mut self, body: Body) {
        let (conversation_id, owner) = (self.delivery.conversation_id.clone(), self.delivery.owner.clone());
        self.events.push(Event { conversation_id, at_ms: self.at_ms, by_receipt: true, event_id: None, owner, body });
    }

    fn act(&mut self, turn_id: &str, action: Action) {
        self.push(Body::Turn(turn_id.into(), action));
    }

    fn act_at(&mut self, at_ms: i64, turn_id: &str, action: Action) {
        let usual = self.at_ms.replace(at_ms);
        self.act(turn_id, action);
        self.at_ms = usual;
    }

    fn start(&mut self, turn_id: &str, request: Option<String>, cwd: Option<String>, hook: bool) {
        let about = About { origin: hook.then(|| HOOK_ORIGIN.into()), request, cwd, ..About::default() };
        self.act(turn_id, Action::Start(Default::default(), about.into()));
    }

    /// Gives a hook turn its origin and directory without claiming to know its start.
    fn describe(&mut self, turn_id: &str, cwd: Option<String>) {
        let about = About { origin: Some(HOOK_ORIGIN.into()), cwd, ..About::default() };
        self.act(turn_id, Action::Metadata(Metadata::Facts(Default::default()), about.into()));
    }

    fn end(&mut self, turn_id: &str, state: Ending, answer: Option<&str>, error: Option<String>) {
        self.act(turn_id, Action::End(End { state, answer: answer.map(reply), error, ..End::default() }.into()));
    }

    /// Closes a turn whose real end never came. The recovery marks a running clock as incomplete.
    fn abandon(&mut self, turn_id: &str, last_ms: i64) {
        self.act_at(last_ms, turn_id, Action::Recover(None));
        self.act_at(last_ms, turn_id, Action::End(End { state: Ending::Cancelled, ..End::default() }.into()));
    }

    /// Saves a message that is not the turn's answer by itself.
    fn message(&mut self, turn_id: &str, id: String, role: &str, text: &str, streaming: bool) {
        let content = Some(serde_json::Value::from(text).to_string().into());
        let (role, turn_id) = (role.into(), Some(turn_id.into()));
        self.push(Body::Message(Message { id, role, content, streaming, turn_id, ..Message::default() }));
    }

    /// Whether a turn was live before this translation, or was started by it.
    fn is_live(&self, turn_id: &str) -> bool {
        let starts = |event: &Event| matches!(&event.body, Body::Turn(id, Action::Start(..)) if id == turn_id);
        self.stored.is_some_and(|stored| stored.ledger.live.contains_key(turn_id)) || self.events.iter().any(starts)
    }
}

/// `base` and `suffix` joined, within the length of an id.
fn derived_id(base: &str, suffix: &str) -> String {
    [text::head(base, ID_CHARS_MAX - suffix.chars().count()), suffix].concat()
}

/// Adds to a list that keeps only its newest `most` items.
fn remember<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.drain(..list.len().saturating_sub(most - 1));
    list.push(item);
}
