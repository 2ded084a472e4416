//! Saves a message. A whole assistant message may also become its turn's reply.

use super::effects::SavedMessage;
use super::needs::{MessageHead, Need, Stop};
use super::workspace::{Context, Workspace};
use crate::base::id::TurnId;
use crate::base::time::Instant;
use crate::domain::conversation::ledger::FirstMessage;
use crate::domain::event::Message;
use crate::domain::turn::marks::Attempt;
use crate::domain::turn::outcome::ReplyRank;
use crate::domain::verdict::Verdict;

impl Workspace {
    pub(super) fn save_message(
        &mut self,
        message: &Message,
        saved_at: Instant,
        is_imported: bool,
        context: Context,
    ) -> Result<Verdict, Stop> {
        let earlier = self.messages.get(&message.id).cloned();
        if earlier.as_ref().is_some_and(|head| head.saved_at > saved_at) {
            return Ok(Verdict::Applied);
        }
        let named_turn_id = message.turn_id.clone().or_else(|| earlier.as_ref()?.turn_id.clone());
        let turn_id = named_turn_id.or_else(|| self.conversation().ledger.newest_turn_id().cloned());
        if let Some(turn_id) = &turn_id {
            self.require([Need::Turn(turn_id.clone())])?;
            self.expire_if_overdue(turn_id, context)?;
        }

        let conversation = self.conversation();
        let head = match earlier {
            Some(earlier) => MessageHead { saved_at, turn_id, ..earlier },
            None => {
                conversation.row.message_count += 1;
                MessageHead { at: saved_at, number: conversation.row.message_count, saved_at, turn_id }
            }
        };
        let first = &mut conversation.ledger.first_message;
        if first.as_ref().is_none_or(|first| first.id == message.id || head.at < first.at) {
            *first = Some(FirstMessage { id: message.id.clone(), at: head.at });
            conversation.row.first_role = Some(message.role.clone());
        }
        conversation.row.latest_message_at = conversation.row.latest_message_at.max(Some(head.at));
        conversation.ledger.has_bodies = true;
        conversation.move_up(head.at);

        if let Some(turn_id) = &head.turn_id
            && (message.reply.is_some() || self.turns.contains_key(turn_id))
        {
            self.draft(turn_id).turn.receive(context.now, is_imported);
            self.offer_message(turn_id, message, &head, context);
            self.settle(turn_id, saved_at, context);
        }
        // A message that is still streaming is saved many times, and each save would send the whole row again.
        self.has_new_details |= !message.streaming;
        self.messages.insert(message.id.clone(), head.clone());
        self.effects.messages.insert(message.id.clone(), SavedMessage { head, message: message.clone() });
        Ok(Verdict::Applied)
    }

    fn offer_message(&mut self, turn_id: &TurnId, message: &Message, head: &MessageHead, context: Context) {
        let Some(reply) = &message.reply else { return };
        let draft = self.draft(turn_id);
        let clock = &draft.turn.clock;
        let is_of_an_earlier_attempt =
            clock.attempt() > Attempt::FIRST && clock.attempt_began().is_some_and(|began| head.at < began.at);
        if !is_of_an_earlier_attempt {
            draft.offer_reply(reply, ReplyRank::FromMessage { at: head.at, number: head.number }, context.secrets);
        }
    }
}
