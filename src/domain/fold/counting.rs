//! Keeps totals and reports in step: whatever changed is taken out as it was stored, and put back as it is now.
//!
//! Take a turn of the task `export` that had run for 5 s in project A, in a batch that ends it at 8 s and moves its
//! conversation to project B. The turn's share is taken from A's `export` and from A's reports, and its new share goes
//! to B's. The row's whole total moves likewise, and at once. Turns that are not at hand follow when they are revisited.

use super::workspace::Workspace;
use crate::base::id::TaskId;
use crate::domain::conversation::Conversation;
use crate::domain::document::FORMAT;
use crate::domain::owner::Owner;
use crate::domain::state::State;
use crate::domain::totals::report::{Quarter, ReportChange, ReportKey, quarter_of};
use crate::domain::totals::{Account, AccountChange, Part, Totals, WHOLE};
use crate::domain::turn::Turn;

/// What one turn adds to totals and reports.
#[derive(PartialEq)]
struct Share {
    task_id: Option<TaskId>,
    totals: Totals,
    origin: String,
    quarters: Vec<Quarter>,
    /// The quarter in which it started, and what is counted there.
    start: Option<(i64, Totals)>,
}

impl Share {
    fn of(turn: &Turn) -> Self {
        let totals = turn.totals();
        let origin = turn.origin().to_owned();
        let mut share = Self { task_id: turn.task_id.clone(), totals, origin, quarters: Vec::new(), start: None };
        // Earlier formats kept no reports.
        if turn.format < FORMAT {
            return share;
        }
        let mut counts = turn.usage.clone();
        counts.add(Part::Turns, share.totals.get(Part::Turns));
        counts.add(Part::Incomplete, share.totals.get(Part::Incomplete));
        counts.add(Part::FailedTurns, (turn.state() == State::Failed).into());
        let started_at = turn.opened().map(|opened| opened.at).or(turn.used_at);
        share.start = started_at.map(|at| (quarter_of(at), counts));
        share.quarters = turn.clock.run.quarters();
        share
    }
}

#[derive(Clone, Copy)]
enum Direction {
    In,
    Out,
}

impl Direction {
    fn of(self, amounts: &Totals) -> Totals {
        let mut signed = Totals::default();
        match self {
            Self::In => signed += amounts,
            Self::Out => signed -= amounts,
        }
        signed
    }
}

impl Workspace {
    /// Counts every turn at hand under the present owner, and adds their changes to the row's total.
    pub(super) fn count_turns(&mut self) {
        let conversation = self.conversation();
        let owner = conversation.row.owner.clone();
        let ownership = conversation.ledger.ownership;
        let mut change = Totals::default();
        let mut turns = std::mem::take(&mut self.turns);
        for draft in turns.values_mut() {
            let share = Share::of(&draft.turn);
            let share_before = draft.before.as_deref().map(Share::of);
            let ownership_before = draft.before.as_ref().map(|before| before.ownership);
            if draft.before.is_some() || *draft.turn != Turn::new(&draft.turn.id) {
                draft.turn.ownership = ownership;
            }
            if share_before.as_ref() == Some(&share) && ownership_before == Some(ownership) {
                continue;
            }
            if let (Some(share_before), Some(ownership_before)) = (share_before, ownership_before) {
                change -= &share_before.totals;
                self.count_share(&share_before, &self.owner_at(ownership_before), Direction::Out);
            }
            change += &share.totals;
            self.count_share(&share, &owner, Direction::In);
        }
        self.turns = turns;

        let was_untimed = self.kept().is_some_and(|before| before.ledger.untimed_history);
        let conversation = self.conversation();
        change.add(Part::Incomplete, i64::from(conversation.ledger.untimed_history) - i64::from(was_untimed));
        conversation.row.totals += &change;
    }

    /// Takes a stored turn out of its task's totals and of reports.
    pub(super) fn uncount_turn(&mut self, turn: &Turn) {
        self.count_share(&Share::of(turn), &self.owner_at(turn.ownership), Direction::Out);
    }

    /// Moves the row's whole total, and the counts of rows, from what was stored to what is there now.
    pub(super) fn count_row(&mut self) {
        let before = self.before.as_deref();
        let after = self.after.as_deref();
        let stays = before.zip(after).is_some_and(|(before, after)| before.row.owner == after.row.owner);
        let stays = stays && !self.was_retired;
        let timing = |conversation: &Conversation| conversation.row.totals.clone();
        // Earlier formats kept no counts.
        let counts = |conversation: &Conversation| match conversation.ledger.format {
            FORMAT.. => conversation.row.counts(),
            _ => Totals::default(),
        };
        let changes = &mut self.effects.accounts;
        let mut add = |accounts: Vec<Account>, amounts: Totals| {
            for account in accounts {
                changes.push(AccountChange { account, task_id: TaskId::trusted(WHOLE), amounts: amounts.clone() });
            }
        };
        let timing_changed = !stays || before.map(timing) != after.map(timing);
        let counts_changed = !stays || before.map(counts) != after.map(counts);
        if let Some(before) = before {
            // Retention removes a conversation, but leaves its time with its project.
            if timing_changed && !self.was_retired {
                add(Account::timing(&before.row.owner), Direction::Out.of(&timing(before)));
            }
            if counts_changed {
                add(Account::counting(&before.row.owner), Direction::Out.of(&counts(before)));
            }
        }
        if let Some(after) = after {
            if timing_changed {
                add(Account::timing(&after.row.owner), timing(after));
            }
            if counts_changed {
                add(Account::counting(&after.row.owner), counts(after));
            }
        }
    }

    /// The owner that a stored turn of this ownership is counted under.
    fn owner_at(&self, ownership: u32) -> Owner {
        let Some(Conversation { row, ledger, .. }) = self.before.as_deref() else { return Owner::default() };
        let former = ledger.former_owners.iter().find(|former| former.ownership == ownership);
        former.map_or(&row.owner, |former| &former.owner).clone()
    }

    fn count_share(&mut self, share: &Share, owner: &Owner, direction: Direction) {
        if let Some(task_id) = &share.task_id {
            let mut accounts = Account::timing(owner);
            accounts.push(Account::Conversation(self.id.clone()));
            for account in accounts {
                let amounts = direction.of(&share.totals);
                self.effects.accounts.push(AccountChange { account, task_id: task_id.clone(), amounts });
            }
        }
        let by_quarter = share.quarters.iter().map(|quarter| (quarter.number, quarter.amounts()));
        for (quarter, amounts) in by_quarter.chain(share.start.clone()) {
            let key = ReportKey {
                owner: owner.clone(),
                task_id: share.task_id.clone(),
                origin: share.origin.clone(),
                quarter,
            };
            self.effects.reports.push(ReportChange { key, amounts: direction.of(&amounts) });
        }
    }
}
