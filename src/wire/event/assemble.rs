//! Which parts each type of event has. Reading and the spec both go through here, so they cannot drift apart.

use serde::de::DeserializeOwned;
use utoipa::ToSchema;

use super::fields::{Details, Event, InConversation, InTurn, MaybeInTurn};
use crate::base::id::{ConversationId, TurnId};
use crate::domain::event::EventType;

/// Hands out the parts of one event. A request's source reads each part, and the spec's notes its schema.
pub trait PartSource {
    fn part<T: DeserializeOwned + ToSchema + Default>(&mut self) -> T;
}

pub fn parts(kind: EventType, source: &mut impl PartSource) -> Event {
    let InConversation { conversation_id } = source.part();
    let turn_id =
        if needs_turn(kind) { Some(source.part::<InTurn>().turn_id) } else { source.part::<MaybeInTurn>().turn_id };
    remaining_parts(kind, conversation_id, turn_id, source)
}

/// The body of the metadata route, whose path names the turn.
pub fn metadata_parts(conversation_id: ConversationId, turn_id: TurnId, source: &mut impl PartSource) -> Event {
    remaining_parts(EventType::TurnMetadata, conversation_id, Some(turn_id), source)
}

fn needs_turn(kind: EventType) -> bool {
    !matches!(kind, EventType::MessageSaved | EventType::ConversationUpdated | EventType::SessionEnded)
}

fn remaining_parts(
    kind: EventType,
    conversation_id: ConversationId,
    turn_id: Option<TurnId>,
    source: &mut impl PartSource,
) -> Event {
    let mut event = Event::new(conversation_id, turn_id, details(kind, source));
    if matches!(kind, EventType::LeaseStarted | EventType::LeaseEnded | EventType::TurnMetadata) {
        event.about = source.part();
    }
    // A client numbers every event of a turn, its messages too.
    if needs_turn(kind) || kind == EventType::MessageSaved {
        event.worker = source.part();
    }
    event.stamp = source.part();
    event
}

fn details(kind: EventType, source: &mut impl PartSource) -> Details {
    match kind {
        EventType::LeaseStarted => Details::LeaseStarted(source.part()),
        EventType::LeasePaused => Details::LeasePaused(source.part()),
        EventType::LeaseResumed => Details::LeaseResumed,
        EventType::LeaseRenewed => Details::LeaseRenewed,
        EventType::LeaseRecovered => Details::LeaseRecovered(source.part()),
        EventType::LeaseEnded => Details::LeaseEnded(source.part()),
        EventType::QuestionAsked => Details::QuestionAsked(source.part()),
        EventType::ApprovalRequested => Details::ApprovalRequested(source.part()),
        EventType::ReviewRequested => Details::ReviewRequested(source.part()),
        EventType::QuestionResolved => Details::QuestionResolved(source.part()),
        EventType::ApprovalResolved => Details::ApprovalResolved(source.part()),
        EventType::ReviewResolved => Details::ReviewResolved(source.part()),
        EventType::Round => Details::Round(source.part()),
        EventType::ToolFinished => Details::ToolFinished(source.part()),
        EventType::TurnMetadata => Details::TurnMetadata(source.part()),
        EventType::UsageRecorded => Details::UsageRecorded(source.part()),
        EventType::MessageSaved => Details::MessageSaved(source.part()),
        EventType::ConversationUpdated => Details::ConversationUpdated(source.part()),
        EventType::SessionEnded => Details::SessionEnded(source.part()),
    }
}
