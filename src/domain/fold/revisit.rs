//! Goes through all of a conversation's turns, a page at a time: after a move, for an upgrade, or for retention.

use super::needs::{Need, Stop, TextKind};
use super::workspace::{Context, Workspace};
use crate::base::id::TurnId;
use crate::domain::conversation::ledger::{FormerOwner, Revisit};
use crate::domain::document::FORMAT;

impl Workspace {
    /// Brings the conversation, and those of its turns that are at hand, from format 1 or 2 to the present one.
    pub(super) fn upgrade(&mut self, context: Context) -> Result<(), Stop> {
        let ledger = &self.conversation().ledger;
        if ledger.format < FORMAT {
            if ledger.summary_count > 0 {
                self.require([Need::NewestSummaries { limit: 1 }])?;
                self.show_newest_summary();
            }
            let conversation = self.conversation();
            conversation.ledger.format = FORMAT;
            conversation.ledger.latest_at = conversation.row.updated_at;
            conversation.ledger.has_fresh_turns = conversation.ledger.has_open_session;
            self.begin_revisit();
        }

        let turn_ids = self.follow_ups.upgrades.clone();
        let mut needs = Vec::new();
        for turn_id in &turn_ids {
            needs.push(Need::Text(turn_id.clone(), TextKind::Request));
            needs.push(Need::AllWrites(turn_id.clone()));
            needs.push(Need::Marks(turn_id.clone()));
        }
        self.require(needs)?;
        self.follow_ups.upgrades.clear();
        for turn_id in turn_ids {
            self.upgrade_turn(&turn_id, context);
        }
        Ok(())
    }

    fn upgrade_turn(&mut self, turn_id: &TurnId, context: Context) {
        let (conversation, draft) = self.conversation_and_draft(turn_id);
        draft.turn.format = FORMAT;
        // Earlier formats did not keep a clock's time by quarter of an hour, which reports need.
        draft.replay();
        draft.recount_writes();
        if let (Some(request), Some(opened)) = (draft.text(TextKind::Request).cloned(), draft.turn.opened()) {
            draft.take_request(&request, opened, conversation, context);
        }
        // Earlier formats had no attention, so whatever trouble it has is raised now.
        draft.raised = None;
        // Its lines are not settled again, so an upgrade shows what was shown before and asks no model about the past.
        draft.turn.is_quiet = context.policy.lines.is_quiet(draft.turn.origin());
        self.enter_in_ledger(turn_id, context);
    }

    /// Starts from the first turn, even if a revisit is under way. Returns the chore, for the caller to add to.
    pub(super) fn begin_revisit(&mut self) -> &mut Revisit {
        let revisit = self.conversation().ledger.chores.revisit.get_or_insert_default();
        revisit.after = TurnId::default();
        revisit
    }

    /// After a change of owner, each stored turn is still counted under the former one until it is revisited.
    pub(super) fn note_move(&mut self) {
        let Some(before) = self.kept() else { return };
        let former = FormerOwner { ownership: before.ledger.ownership, owner: before.row.owner.clone() };
        let conversation = self.conversation();
        if conversation.row.owner != former.owner && conversation.ledger.ownership == former.ownership {
            conversation.ledger.ownership += 1;
            conversation.ledger.former_owners.push(former);
            self.begin_revisit();
        }
    }

    /// Loads the next page of turns. Every turn at hand is upgraded and counted afresh when the batch is finished.
    /// Returns the chore as it stands after that page.
    pub(super) fn revisit_a_page(&mut self, context: Context) -> Result<Option<Revisit>, Stop> {
        let Some(revisit) = self.conversation().ledger.chores.revisit.clone() else { return Ok(None) };
        let page = self.require_page(Need::TurnsAfter { after: revisit.after.clone(), limit: context.page_turns })?;
        for draft in self.turns.values_mut().filter(|draft| draft.before.is_some()) {
            let received_at = Some(draft.turn.received_at);
            if received_at <= revisit.forgets_until {
                draft.turn.request_line = None;
                draft.set_text(TextKind::Request, None);
            }
            if received_at <= revisit.strips_until {
                draft.set_text(TextKind::Reply, None);
                draft.set_text(TextKind::Output, None);
            }
        }
        let next_after = if page.len() == context.page_turns { page.last().cloned() } else { None };
        Ok(next_after.map(|after| Revisit { after, ..revisit }))
    }
}
