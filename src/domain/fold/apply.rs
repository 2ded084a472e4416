//! Takes an input: checks that its caller may write here, and hands it to the rule for its kind.

use super::effects::Heard;
use super::input::{Input, Translate};
use super::needs::{Need, Stop};
use super::workspace::{Context, OpenTranslation, Workspace, named_by};
use crate::base::time::Instant;
use crate::domain::conversation::{Conversation, DEPARTURE_KEPT_MS};
use crate::domain::document::FORMAT;
use crate::domain::event::{Action, Body, Event, Metadata, TurnEvent};
use crate::domain::owner::Owner;
use crate::domain::verdict::{Reason, Refusal, Verdict};

impl Workspace {
    /// A refusal leaves the workspace as it was, except that some events of a host's payload may have been applied.
    pub fn apply(&mut self, input: &Input, context: Context) -> Result<Verdict, Stop> {
        self.follow_up(context)?;
        match input {
            Input::Event(event) => self.hear(event, context),
            Input::Host(payload) => self.translate(payload.as_ref(), context),
            Input::Edit(update) => self.edit(update, context),
            Input::MarkRead(reader) => {
                self.find(context, "conversation")?.row.mark_read(reader);
                Ok(Verdict::Applied)
            }
            Input::Delete => self.delete(context),
            Input::SetSchedule(change) => self.set_schedule(change, context),
            Input::RemoveSchedule => self.remove_schedule(context),
            Input::Ping(ping) => self.ping(ping, context),
            Input::EditSummary { id, edit } => self.edit_summary(id, edit, context),
            Input::DeleteSummary(id) => self.delete_summary(id, context),
            // What remains is the service's own work, which may find the conversation gone or going.
            _ if self.after.is_none() || self.is_being_removed() => Ok(Verdict::Ignored(Reason::Deleted)),
            Input::ForgetReader(reader) => {
                self.conversation().row.forget_reader(reader);
                Ok(Verdict::Applied)
            }
            Input::JobReport(report) => self.take_report(report, context),
            Input::RetryJob(job) => self.retry(job, context),
            Input::Sweep { up_since } => self.sweep(*up_since, context),
            Input::Restart => self.restart(context),
            Input::Retire => self.retire(context),
            // Every batch that has a conversation upgrades it and does a page of its chores.
            Input::Continue => Ok(Verdict::Applied),
        }
    }

    /// Takes an event of a request that has passed its rehearsal and is stored, and so can no longer be refused.
    pub fn apply_accepted(&mut self, event: &Event, context: Context) -> Result<Verdict, Stop> {
        self.follow_up(context)?;
        self.is_past_refusal = true;
        match self.hear(event, context) {
            // The other refusal, that the conversation is being removed, passes by itself.
            Err(Stop::Refused(Refusal::OutOfReach(_) | Refusal::Limit { .. })) => {
                Ok(self.note_heard(event, Verdict::Ignored(Reason::Conflict)))
            }
            result => result,
        }
    }

    /// The conversation, for a caller who must not learn of one that is out of reach.
    pub(super) fn find(&mut self, context: Context, what: &'static str) -> Result<&mut Conversation, Refusal> {
        let is_going = self.is_being_removed();
        match &mut self.after {
            Some(conversation) if !is_going && context.reach.covers(&conversation.row.owner) => Ok(conversation),
            _ => Err(Refusal::NotFound(what)),
        }
    }

    /// Refuses a write unless the conversation is in the caller's projects both now and with `next` as its owner.
    pub(super) fn check_reach(&self, next: &Owner, context: Context) -> Result<(), Refusal> {
        let is_covered = |owner: &Owner| context.reach.covers_project(owner.project_id.as_ref());
        let is_covered_now = self.after.as_ref().is_none_or(|conversation| is_covered(&conversation.row.owner));
        if is_covered_now && is_covered(next) { Ok(()) } else { Err(Refusal::OutOfReach(self.id.clone())) }
    }

    /// The owner after a claim, which fills only what nothing has set.
    pub(super) fn claimed_owner(&self, claim: &Owner) -> Owner {
        let Some(Conversation { row, ledger, .. }) = self.after.as_deref() else { return claim.clone() };
        let mut owner = row.owner.clone();
        if owner.project_id.is_none() && ledger.dates.project_id.is_none() {
            owner.project_id.clone_from(&claim.project_id);
        }
        if owner.user_id.is_none() && ledger.dates.user_id.is_none() {
            owner.user_id.clone_from(&claim.user_id);
        }
        owner
    }

    pub(super) fn create(&mut self, at: Instant, context: Context) {
        let mut conversation = Conversation::default();
        conversation.row.id = self.id.clone();
        conversation.row.updated_at = at;
        conversation.ledger.format = FORMAT;
        conversation.ledger.created_at = context.now;
        self.after = Some(Box::new(conversation));
    }

    /// The date of an input that names none. It is never before the conversation's latest, whatever the clock does.
    pub(super) fn undated_at(&self, context: Context) -> Instant {
        self.after.as_ref().map_or(context.now, |conversation| conversation.ledger.latest_at.max(context.now))
    }

    pub(super) fn hear(&mut self, event: &Event, context: Context) -> Result<Verdict, Stop> {
        let verdict = self.take_event(event, context)?;
        Ok(self.note_heard(event, verdict))
    }

    fn note_heard(&mut self, event: &Event, verdict: Verdict) -> Verdict {
        let turn_id = if verdict.is_applied() { None } else { event.turn_id().cloned() };
        self.heard.push(Heard { kind: event.kind(), turn_id, verdict });
        verdict
    }

    fn take_event(&mut self, event: &Event, context: Context) -> Result<Verdict, Stop> {
        let at = event.at.unwrap_or_else(|| self.undated_at(context));
        let mut owner = self.claimed_owner(&event.owner);
        if let Body::Update(update) = &event.body {
            owner = self.updated_owner(owner, update, at);
        }
        self.check_reach(&owner, context)?;
        if self.follows_a_deletion(event, context)? {
            return Ok(Verdict::Ignored(Reason::Deleted));
        }
        self.require(named_by(event))?;
        if event.event_id.as_ref().is_some_and(|event_id| self.event_ids.contains(event_id)) {
            return Ok(Verdict::Ignored(Reason::Duplicate));
        }
        if let Body::Update(update) = &event.body {
            self.check_update(update, at)?;
        }

        if self.after.is_none() {
            self.create(at, context);
        }
        self.conversation().row.owner = owner;
        let verdict = match &event.body {
            Body::Turn(turn_event) => self.act(turn_event, event, context)?,
            Body::Message(message) => self.save_message(message, at, event.backfill, context)?,
            Body::SessionEnded => self.end_session(event.at, event.backfill, context)?,
            Body::Update(update) => self.update(update, at, event.at.is_some()),
        };
        let ledger = &mut self.conversation().ledger;
        ledger.received_at = ledger.received_at.max(context.now);
        ledger.latest_at = ledger.latest_at.max(at);
        if let Some(event_id) = &event.event_id {
            self.event_ids.insert(event_id.clone());
            self.effects.event_ids.push(event_id.clone());
        }
        Ok(verdict)
    }

    /// Whether the event is a straggler of a deleted conversation, which must not bring that back.
    fn follows_a_deletion(&self, event: &Event, context: Context) -> Result<bool, Stop> {
        let Some(conversation) = &self.after else {
            self.require([Need::Deletion])?;
            let deleted_at = self.deleted_at.filter(|at| context.now < at.plus_ms(DEPARTURE_KEPT_MS));
            return Ok(deleted_at.is_some_and(|deleted_at| !begins_afresh(event, deleted_at)));
        };
        let Some(removal) = &conversation.ledger.chores.removal else { return Ok(false) };
        match removal.deleted_at {
            Some(deleted_at) if !begins_afresh(event, deleted_at) => Ok(true),
            _ => Err(Refusal::BeingRemoved(self.id.clone()).into()),
        }
    }

    /// Applies a payload's events one by one. Those still to come wait in the workspace while a part is loaded.
    fn translate(&mut self, payload: &dyn Translate, context: Context) -> Result<Verdict, Stop> {
        let mut translation = match self.translation.take() {
            Some(translation) => translation,
            None => {
                self.check_reach(&self.claimed_owner(payload.claim()), context)?;
                let translation = payload.translate(self.after.as_deref(), context.now);
                OpenTranslation { events: translation.events.into(), remembered: translation.remembered }
            }
        };
        while let Some(event) = translation.events.front() {
            if let Err(stop) = self.follow_up(context).and_then(|()| self.hear(event, context)) {
                if matches!(stop, Stop::Lacks(_)) {
                    self.translation = Some(translation);
                }
                return Err(stop);
            }
            translation.events.pop_front();
        }
        if let Some(conversation) = &mut self.after {
            conversation.remembered = Some(translation.remembered);
        }
        Ok(Verdict::Applied)
    }
}

/// Whether an event is a deliberate new beginning after a deletion.
fn begins_afresh(event: &Event, deleted_at: Instant) -> bool {
    let is_later = event.at.is_none_or(|at| at > deleted_at);
    match &event.body {
        Body::Turn(TurnEvent { action, .. }) => match action {
            Action::End(end) => end.started_at.is_some_and(|started_at| started_at > deleted_at),
            Action::Start { .. } | Action::Metadata { metadata: Metadata::Outcome(_), .. } => is_later,
            _ => false,
        },
        Body::Update(_) => is_later,
        Body::Message(_) | Body::SessionEnded => false,
    }
}
