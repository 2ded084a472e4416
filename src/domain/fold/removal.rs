//! Deletion and retention. A large conversation goes a page at a time, and its row goes last.

use super::effects::Effects;
use super::needs::{Need, PageSize, Stop};
use super::workspace::{Context, Workspace};
use crate::base::id::{MessageId, TurnId};
use crate::base::time::Instant;
use crate::domain::conversation::Departure;
use crate::domain::conversation::ledger::{Chores, Removal, Stripping};
use crate::domain::totals::Account;
use crate::domain::verdict::Verdict;

/// Removing a turn costs about as much as removing this many messages or event ids.
const RECORDS_PER_TURN: usize = 4;
/// Likewise for bytes, which SQLite overwrites one by one.
const BYTES_PER_TURN: i64 = 16 << 10;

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
        // A live turn's renewals may be later than the ledger knows.
        let old_until = Some(if ledger.live.is_empty() { received_at } else { context.now });
        let strips_bodies = has_outlived(retention.messages_ms) && ledger.has_bodies;
        if strips_bodies {
            ledger.has_bodies = false;
            ledger.chores.stripping = Some(Stripping { after: MessageId::default(), received_at });
        }
        if has_outlived(retention.requests_ms) && ledger.has_requests {
            ledger.has_requests = false;
            ledger.titled_by = None;
            conversation.row.request_title = None;
            conversation.row.model_title = None;
            self.begin_revisit().forgets_until = old_until;
        }
        if strips_bodies {
            self.begin_revisit().strips_until = old_until;
        }
        Ok(Verdict::Applied)
    }

    /// Does one page of the stripping, if that chore is open. Returns the chore as it stands after that page.
    pub(super) fn strip_a_page(&mut self, context: Context) -> Result<Option<Stripping>, Stop> {
        let ledger = &mut self.conversation().ledger;
        let Some(Stripping { after, received_at }) = ledger.chores.stripping.clone() else { return Ok(None) };
        if ledger.received_at > received_at {
            ledger.has_bodies = true;
            return Ok(None);
        }
        let page = page_size(context);
        self.require([Need::BodiesAfter { after, limit: page.rows }])?;
        let mut stripped = Vec::new();
        let mut next = None;
        let mut bytes = 0;
        for (count, body) in (1..).zip(&self.bodies) {
            if body.bytes > 0 {
                stripped.push(body.message_id.clone());
            }
            bytes += body.bytes;
            if count == page.rows || bytes >= page.bytes {
                next = Some(Stripping { after: body.message_id.clone(), received_at });
                break;
            }
        }
        self.effects.stripped_messages = stripped;
        Ok(next)
    }

    fn begin_removal(&mut self, deleted_at: Option<Instant>, context: Context) -> Result<(), Stop> {
        self.require_removal_page(context)?;
        self.conversation().ledger.chores = Chores { removal: Some(Removal { deleted_at }), ..Chores::default() };
        self.remove_a_page(context)
    }

    /// Does one page of the removal, if that chore is open and this batch has not done one yet.
    pub(super) fn remove_a_page(&mut self, context: Context) -> Result<(), Stop> {
        let removal = self.after.as_ref().and_then(|conversation| conversation.ledger.chores.removal.clone());
        let Some(Removal { deleted_at }) = removal else { return Ok(()) };
        if self.effects.removed_records.is_some() {
            return Ok(());
        }
        let is_last_page = self.require_removal_page(context)?;

        if self.has_many_records {
            self.turns.clear();
        }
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
            self.effects.removed_records = Some(page_size(context));
        }
        Ok(())
    }

    /// Returns whether the page is the last. Turns wait until few records are left, since each takes its own along.
    fn require_removal_page(&self, context: Context) -> Result<bool, Stop> {
        self.require([Need::ManyRecords(page_size(context))])?;
        if self.has_many_records {
            return Ok(false);
        }
        // Each page begins at the first turn, since those of the pages before it are gone.
        let turns = self.require_page(Need::TurnsAfter { after: TurnId::default(), limit: context.page_turns })?;
        Ok(turns.len() < context.page_turns)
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

fn page_size(context: Context) -> PageSize {
    PageSize { rows: context.page_turns * RECORDS_PER_TURN, bytes: context.page_turns as i64 * BYTES_PER_TURN }
}
