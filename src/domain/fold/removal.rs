//! Deletion and retention. A large conversation goes a page at a time, and its row goes last.

use super::effects::Effects;
use super::needs::{Need, Stop};
use super::workspace::{Context, Workspace};
use crate::base::id::TurnId;
use crate::base::time::Instant;
use crate::domain::conversation::Departure;
use crate::domain::conversation::ledger::{Chores, Removal};
use crate::domain::totals::Account;
use crate::domain::verdict::Verdict;

/// Removing a turn costs about as much as removing this many messages or event ids.
const RECORDS_PER_TURN: usize = 4;

impl Workspace {
    pub(super) fn delete(&mut self, context: Context) -> Result<Verdict, Stop> {
        self.find(context, "conversation")?;
        self.begin_removal(Some(context.now), context)?;
        Ok(Verdict::Applied)
    }

    pub(super) fn retire(&mut self, context: Context) -> Result<Verdict, Stop> {
        let retention = &context.policy.retention;
        // A turn that this batch has changed must reach the project's total first.
        let is_settled = self.turns.values().all(|draft| draft.before.as_ref() == Some(&draft.turn));
        let conversation = self.conversation();
        let ledger = &mut conversation.ledger;
        let received_at = ledger.received_at;
        let has_outlived = |kept_ms: Option<i64>| kept_ms.is_some_and(|ms| received_at.plus_ms(ms) <= context.now);
        // A task that is expected to run must keep its row, however long it has been silent.
        let is_expected = conversation.row.task.as_ref().is_some_and(|task| task.schedule.is_some());
        let is_at_rest = ledger.live.is_empty() && ledger.chores.is_empty() && is_settled && !is_expected;
        if has_outlived(retention.conversations_ms) && is_at_rest {
            self.begin_removal(None, context)?;
            return Ok(Verdict::Applied);
        }
        let strips_bodies = has_outlived(retention.messages_ms) && ledger.has_bodies;
        if strips_bodies {
            ledger.has_bodies = false;
        }
        if has_outlived(retention.requests_ms) && ledger.has_requests {
            ledger.has_requests = false;
            ledger.titled_by = None;
            conversation.row.request_title = None;
            conversation.row.model_title = None;
            self.begin_revisit(Some(context.now));
        }
        self.effects.strips_bodies |= strips_bodies;
        Ok(Verdict::Applied)
    }

    fn begin_removal(&mut self, deleted_at: Option<Instant>, context: Context) -> Result<(), Stop> {
        self.require(removal_page(context))?;
        self.conversation().ledger.chores = Chores { removal: Some(Removal { deleted_at }), ..Chores::default() };
        self.remove_a_page(context)
    }

    /// Does one page of the removal, if that chore is open and this batch has not done one yet.
    pub(super) fn remove_a_page(&mut self, context: Context) -> Result<(), Stop> {
        let removal = self.after.as_ref().and_then(|conversation| conversation.ledger.chores.removal.clone());
        let Some(Removal { deleted_at }) = removal else { return Ok(()) };
        if self.effects.removed_records > 0 {
            return Ok(());
        }
        let [turns, records] = removal_page(context);
        self.require([turns.clone(), records])?;
        let is_last_page = self.require_page(turns)?.len() < context.page_turns && !self.has_many_records;

        for (turn_id, draft) in std::mem::take(&mut self.turns) {
            let Some(before) = draft.before else { continue };
            if deleted_at.is_some() {
                self.uncount_turn(&before);
            }
            self.effects.removed_turns.push(turn_id);
        }
        self.follow_ups = Default::default();
        if is_last_page {
            self.purge(deleted_at);
        } else {
            self.effects.removed_records = context.page_turns * RECORDS_PER_TURN;
        }
        Ok(())
    }

    /// Forgets all that this batch did to the conversation, apart from what it took out of totals.
    fn purge(&mut self, deleted_at: Option<Instant>) {
        let seen = self.before.as_ref().or(self.after.as_ref());
        let from = seen.map(|conversation| conversation.row.owner.clone()).unwrap_or_default();
        // The conversation's own account goes whole.
        self.effects.accounts.retain(|change| !matches!(change.account, Account::Conversation(_)));
        let effects = Effects {
            purges: true,
            departure: Some(Departure { id: self.id.clone(), from, to: None, deleted_at }),
            accounts: std::mem::take(&mut self.effects.accounts),
            reports: std::mem::take(&mut self.effects.reports),
            ..Effects::default()
        };
        *self = Self {
            id: self.id.clone(),
            before: self.before.take(),
            heard: std::mem::take(&mut self.heard),
            was_retired: self.was_retired || deleted_at.is_none(),
            deleted_at,
            effects,
            ..Self::default()
        };
    }
}

/// Each page begins at the first turn, since those of the pages before it are gone.
fn removal_page(context: Context) -> [Need; 2] {
    [
        Need::TurnsAfter { after: TurnId::default(), limit: context.page_turns },
        Need::ManyRecords { limit: context.page_turns * RECORDS_PER_TURN },
    ]
}
