//! Turns the effects on a batch's conversations into rows for each statement.

use std::collections::BTreeMap;

use super::open::ClosedConversation;
use crate::base::id::{ConversationId, TaskId};
use crate::base::time::Instant;
use crate::domain::conversation::{Conversation, UNNUMBERED};
use crate::domain::document::FORMAT;
use crate::domain::fold::Effects;
use crate::domain::session::summary::{Summary, SummaryChange};
use crate::domain::totals::report::{ReportChange, ReportKey};
use crate::domain::totals::{Account, Totals};
use crate::store::db::{Plan, Sql, Value};
use crate::store::tables::tail::StoredTurn;
use crate::store::tables::{
    conversations, jobs, listings, messages, records, reports, search, summaries, tasks, timers, totals, turns,
};

/// While a turn is live, its own record has its time of receipt. The ledger's is worth a write only this rarely.
const RECEIPT_SLACK_MS: i64 = 3_600_000;

pub(super) struct Save {
    pub plan: Plan,
    /// Statements that have no place in a plan, since each is for one conversation.
    pub extra: Vec<Sql>,
    /// They are excerpted from their turns once those are written.
    pub new_summaries: Vec<Summary>,
    accounts: BTreeMap<(Account, TaskId), Totals>,
    reports: BTreeMap<ReportKey, Totals>,
    now: Instant,
}

/// A conversation as the commit leaves it.
pub(super) struct Saved {
    pub conversation: Box<Conversation>,
    pub newest_turn: Option<StoredTurn>,
}

/// How many versions a conversation's effects take.
pub(super) fn version_count(effects: &Effects) -> i64 {
    let row_changed = effects.after.as_ref().is_some_and(|after| after.row.version == UNNUMBERED);
    i64::from(row_changed) + i64::from(effects.departure.is_some())
}

impl Save {
    pub fn new(now: Instant) -> Self {
        Self {
            plan: Plan::default(),
            extra: Vec::new(),
            new_summaries: Vec::new(),
            accounts: BTreeMap::new(),
            reports: BTreeMap::new(),
            now,
        }
    }

    /// `next_version` is called [`version_count`] times.
    pub fn add(&mut self, closed: ClosedConversation, mut next_version: impl FnMut() -> Value) -> Option<Saved> {
        let ClosedConversation { mut effects, mut tails } = closed;
        self.add_removals(&effects);
        self.add_records(&mut effects);
        if let Some(departure) = &effects.departure {
            conversations::plan_departure(&mut self.plan, departure, next_version(), self.now);
        }

        let Effects { id, before, after, turns: changes, .. } = effects;
        let mut conversation = after?;
        let mut newest_turn = None;
        for mut change in changes {
            let mut tail = tails.remove(&change.after.id).unwrap_or_default();
            turns::plan_change(&mut self.plan, &id, &mut change, &mut tail);
            if conversation.ledger.newest_turn_id() == Some(&change.after.id) {
                newest_turn = Some(StoredTurn { turn: change.after, tail });
            }
        }
        let due_before = before.as_ref().and_then(|before| before.ledger.due_at);
        timers::plan_change(&mut self.plan, &id, due_before, conversation.ledger.due_at);
        if let Some(before) = &before {
            conversations::plan_indexed_columns(&mut self.plan, before, &conversation);
        }
        self.add_indexes(&id, before.as_deref(), &conversation);
        if conversation.row.version == UNNUMBERED {
            let version = next_version();
            conversations::plan_save(&mut self.plan, &conversation, version.clone());
            if let Value::Int(Some(version)) = version {
                conversation.row.number(version);
            }
        } else if let Some(before) = before {
            if differs_only_by_receipt(&before, &mut conversation) {
                conversation = before;
            } else {
                conversations::plan_save_ledger(&mut self.plan, &conversation);
            }
        }
        Some(Saved { conversation, newest_turn })
    }

    /// Plans the totals and reports, which all conversations of the batch add to.
    pub fn add_sums(&mut self) {
        for ((account, task_id), amounts) in std::mem::take(&mut self.accounts) {
            totals::plan_addition(&mut self.plan, &account, &task_id, &amounts);
        }
        for (key, amounts) in std::mem::take(&mut self.reports) {
            if !amounts.is_empty() {
                reports::plan_change(&mut self.plan, &ReportChange { key, amounts });
            }
        }
    }

    fn add_removals(&mut self, effects: &Effects) {
        let id = &effects.id;
        if effects.purges {
            conversations::plan_purge(&mut self.plan, id);
            listings::plan_removal(&mut self.plan, id);
        }
        for turn_id in &effects.removed_turns {
            turns::plan_removal(&mut self.plan, id, turn_id);
        }
        if let Some(page) = effects.removed_records {
            self.extra.extend(records::remove_a_page(id, page));
        }
        for message_id in &effects.stripped_messages {
            messages::plan_strip(&mut self.plan, id, message_id);
        }
    }

    fn add_records(&mut self, effects: &mut Effects) {
        let id = &effects.id;
        let plan = &mut self.plan;
        for event_id in &effects.event_ids {
            messages::plan_event_id(plan, id, event_id);
        }
        for message in effects.messages.values() {
            messages::plan_save(plan, id, message);
        }
        for (subject, text) in &effects.search_texts {
            search::plan_text(plan, id, subject, text);
        }
        for release in &effects.releases {
            jobs::release(plan, release, self.now);
        }
        for (job_id, change) in &effects.jobs {
            jobs::change(plan, job_id, change, self.now);
        }
        for change in std::mem::take(&mut effects.summaries).into_values() {
            match change {
                SummaryChange::Open(summary) => self.new_summaries.push(summary),
                SummaryChange::Save(summary) => summaries::plan_save(plan, &summary),
                SummaryChange::Delete(summary_id) => summaries::plan_delete(plan, id, &summary_id),
            }
        }
        for change in effects.accounts.drain(..) {
            *self.accounts.entry((change.account, change.task_id)).or_default() += &change.amounts;
        }
        for change in effects.reports.drain(..) {
            *self.reports.entry(change.key).or_default() += &change.amounts;
        }
    }

    /// Brings up to date the tables that repeat parts of the row.
    fn add_indexes(&mut self, id: &ConversationId, before: Option<&Conversation>, after: &Conversation) {
        let is_upgraded = before.is_some_and(|before| before.ledger.format < after.ledger.format);
        if after.row.version != UNNUMBERED && !is_upgraded {
            return;
        }
        search::plan_row(&mut self.plan, before.map(|before| &before.row), &after.row);
        // Earlier formats had neither listings nor tasks.
        let listed = before.filter(|before| before.ledger.format >= FORMAT).map(|before| &before.row);
        listings::plan_row(&mut self.plan, listed, &after.row);
        tasks::plan_change(&mut self.plan, id, listed, Some(&after.row));
    }
}

/// Whether nothing changed but the times of the latest event, as after a renewal, and those not by much.
fn differs_only_by_receipt(before: &Conversation, after: &mut Conversation) -> bool {
    let ledger = &mut after.ledger;
    if ledger.live.is_empty() || ledger.received_at > before.ledger.received_at.plus_ms(RECEIPT_SLACK_MS) {
        return before.ledger == *ledger && before.remembered == after.remembered;
    }
    let received_at = std::mem::replace(&mut ledger.received_at, before.ledger.received_at);
    let latest_at = std::mem::replace(&mut ledger.latest_at, before.ledger.latest_at);
    let is_the_same = before.ledger == *ledger && before.remembered == after.remembered;
    ledger.received_at = received_at;
    ledger.latest_at = latest_at;
    is_the_same
}
