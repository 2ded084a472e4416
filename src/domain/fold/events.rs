//! Applies an event: what all have in common, and those that concern the conversation as a whole.

use super::{Context, MessageHead, Need, Needs, Working};
use crate::domain::conversation::{Conversation, DEPARTURE_KEPT_MS};
use crate::domain::event::{Action, Body, Event, Ignored, Message, Metadata, Reason, Update};

impl Working {
    pub fn apply(&mut self, event: &Event, context: Context) -> Result<Ignored, Needs> {
        self.reconcile(context)?;
        self.require(Need::named_by(event))?;
        let at_ms = event.at_ms.unwrap_or(context.now_ms);
        if self.now.is_none() {
            self.require([Need::Deletion])?;
            let deleted_ms = self.deleted_ms.filter(|deleted_ms| context.now_ms < deleted_ms + DEPARTURE_KEPT_MS);
            if deleted_ms.is_some_and(|deleted_ms| !begins_afresh(event, deleted_ms)) {
                return Ok(Some(Reason::Deleted));
            }
            let created = self.now.insert(Conversation::default());
            (created.row.id, created.row.updated_ms) = (self.id.clone(), at_ms);
            created.ledger.created_ms = context.now_ms;
        }
        if event.event_id.as_ref().is_some_and(|id| self.event_ids.contains(id)) {
            return Ok(Some(Reason::Duplicate));
        }

        let ignored = match &event.body {
            Body::Turn(turn_id, action) => self.act(turn_id, action, event, context)?,
            Body::Message(message) => self.save_message(message, at_ms, context).map(|()| None)?,
            Body::SessionEnded => self.end_session(event.at_ms, context)?,
            Body::Update(update) => {
                self.update(update, at_ms);
                None
            }
        };

        let Conversation { row, ledger, .. } = self.conversation();
        ledger.received_ms = ledger.received_ms.max(context.now_ms);
        for (field, claim, dated) in [
            (&mut row.owner.project_id, &event.owner.project_id, ledger.dates.project_id),
            (&mut row.owner.user_id, &event.owner.user_id, ledger.dates.user_id),
        ] {
            if field.is_none() && dated.is_none() {
                field.clone_from(claim);
            }
        }
        if let Some(id) = &event.event_id {
            self.event_ids.insert(id.clone());
            self.changes.event_ids.push(id.clone());
        }
        Ok(ignored)
    }

    fn update(&mut self, update: &Update, at_ms: i64) {
        fn set<T: Clone>(field: &mut T, value: &Option<T>, dated_ms: &mut Option<i64>, at_ms: i64) {
            if let Some(value) = value.as_ref().filter(|_| Some(at_ms) >= *dated_ms) {
                (*field, *dated_ms) = (value.clone(), Some(at_ms));
            }
        }
        let Conversation { row, ledger, .. } = self.conversation();
        let dates = &mut ledger.dates;
        set(&mut row.title, &update.title, &mut dates.title, at_ms);
        set(&mut row.owner.project_id, &update.project_id, &mut dates.project_id, at_ms);
        set(&mut row.owner.user_id, &update.user_id, &mut dates.user_id, at_ms);
        set(&mut row.archived, &update.archived, &mut dates.archived, at_ms);
        set(&mut ledger.untimed_history, &update.untimed_history, &mut dates.untimed_history, at_ms);
    }

    fn save_message(&mut self, message: &Message, saved_ms: i64, context: Context) -> Result<(), Needs> {
        let earlier = self.messages.get(&message.id).cloned();
        if earlier.as_ref().is_some_and(|head| head.saved_ms > saved_ms) {
            return Ok(());
        }
        let turn_id = message.turn_id.clone().or_else(|| earlier.as_ref()?.turn_id.clone());
        let turn_id = turn_id.or_else(|| self.newest_turn_id());
        self.require(turn_id.clone().map(Need::Turn))?;

        let conversation = self.conversation();
        let Conversation { row, ledger, .. } = conversation;
        let (at_ms, number) = earlier.map(|head| (head.at_ms, head.number)).unwrap_or_else(|| {
            row.message_count += 1;
            (saved_ms, row.message_count)
        });
        if ledger.first_message.as_ref().is_none_or(|(id, first_ms)| *id == message.id || at_ms < *first_ms) {
            ledger.first_message = Some((message.id.clone(), at_ms));
            row.first_role = Some(message.role.clone());
        }
        row.latest_message_ms = row.latest_message_ms.max(Some(at_ms));
        ledger.has_bodies = true;
        conversation.move_up(at_ms);

        if let Some(turn_id) = turn_id.as_ref().filter(|id| message.reply.is_some() || self.turns.contains_key(*id)) {
            let slot = self.slot(turn_id);
            slot.turn.received_ms = slot.turn.received_ms.max(context.now_ms);
            slot.offer_reply(message.reply.as_deref(), (false, at_ms, number));
            self.settle(turn_id, saved_ms, context);
        }
        let head = MessageHead { at_ms, number, saved_ms, turn_id };
        self.messages.insert(message.id.clone(), head.clone());
        self.changes.messages.insert(message.id.clone(), (head, message.clone()));
        Ok(())
    }
}

/// Only a deliberate new beginning brings a deleted conversation back, never a straggler from the old one.
fn begins_afresh(event: &Event, deleted_ms: i64) -> bool {
    match &event.body {
        Body::Turn(_, Action::End(end)) => end.started_ms.is_some_and(|started_ms| started_ms > deleted_ms),
        Body::Turn(_, Action::Start(..) | Action::Metadata(Metadata::Outcome(_), _)) | Body::Update(_) => {
            event.at_ms.is_none_or(|at_ms| at_ms > deleted_ms)
        }
        _ => false,
    }
}

impl Conversation {
    /// Records a start, an end, a wait or a message, which order the list.
    pub(super) fn move_up(&mut self, at_ms: i64) {
        self.row.updated_ms = if self.ledger.active { self.row.updated_ms.max(at_ms) } else { at_ms };
        self.ledger.active = true;
    }

    pub(super) fn call_attention(&mut self, at_ms: i64) {
        self.row.attention_ms = self.row.attention_ms.max(Some(at_ms));
    }
}
