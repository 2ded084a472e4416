//! The rule for attention: which wait or trouble of a conversation a person should see.

use std::cmp::Reverse;

use super::ledger::{Ledger, Trouble};
use crate::base::time::Instant;
use crate::domain::attention::{Attention, AttentionReason};
use crate::domain::turn::Turn;
use crate::domain::turn::marks::Moment;

/// Troubles that a ledger keeps. The latest is the one that is shown, so the others only matter if it goes.
const TROUBLES_MAX: usize = 16;
/// A start can turn out to be earlier than it seemed, which brings back a trouble that it had cleared.
const CLEARED_TROUBLES_MAX: usize = 2;

impl Ledger {
    /// The oldest open wait, or else the most urgent trouble that nothing has cleared.
    pub fn attention(&self) -> Option<Attention> {
        let mut oldest: Option<Attention> = None;
        for (turn_id, live) in &self.live {
            let Some(open) = live.waits.first() else { continue };
            if !live.is_imported && oldest.as_ref().is_none_or(|oldest| open.opened_at < oldest.since) {
                let text = open.wait.text.clone();
                oldest = Some(Attention::new(AttentionReason::Waiting, open.opened_at, text, turn_id.clone()));
            }
        }
        if oldest.is_some() {
            return oldest;
        }
        let standing = self.troubles.iter().filter(|trouble| !self.has_cleared(trouble));
        let attentions = standing.map(|trouble| &trouble.attention);
        attentions
            .min_by_key(|attention| (attention.reason.rank(), Reverse(attention.since), &attention.turn_id))
            .cloned()
    }

    /// Takes a turn's present trouble. `earlier` is the one that it had at the last call.
    pub fn note_trouble(&mut self, turn: &Turn, trouble: Option<&Attention>, earlier: Option<&Attention>) {
        let index = self.troubles.iter().position(|kept| kept.attention.turn_id == turn.id);
        if let (Some(trouble), Some(earlier)) = (trouble, earlier)
            && trouble.has_same_cause(earlier)
        {
            // If it is not in the list, it has been acknowledged.
            if let Some(index) = index {
                self.troubles[index].attention = trouble.clone();
            }
            return;
        }
        if let Some(index) = index {
            self.troubles.remove(index);
        }
        if let Some(trouble) = trouble {
            self.troubles.push(Trouble { attention: trouble.clone(), clears_from: self.clears_from(turn, trouble) });
            if self.troubles.len() > 2 * TROUBLES_MAX {
                self.prune_troubles();
            }
        }
    }

    /// One that a host dated covers the troubles up to its date, whenever they arrive. Any other covers those known.
    pub fn acknowledge(&mut self, dated_at: Option<Instant>) {
        match dated_at {
            Some(at) => self.acknowledged_at = self.acknowledged_at.max(Some(at)),
            None => self.troubles.clear(),
        }
    }

    pub fn prune_troubles(&mut self) {
        let mut troubles = std::mem::take(&mut self.troubles);
        troubles.sort_by_key(|trouble| Reverse(trouble.clears_from));
        let mut cleared_count = 0;
        for trouble in troubles.into_iter().take(TROUBLES_MAX) {
            let is_cleared = self.has_cleared(&trouble);
            cleared_count += usize::from(is_cleared);
            if !is_cleared || cleared_count <= CLEARED_TROUBLES_MAX {
                self.troubles.push(trouble);
            }
        }
    }

    fn clears_from(&self, turn: &Turn, trouble: &Attention) -> Moment {
        let since = Moment::dated(trouble.since);
        if let Some(ended) = turn.ended().filter(|ended| ended.at == trouble.since) {
            return ended;
        }
        if turn.clock.run.lost.is_none() {
            return since;
        }
        // The service dates a loss by its own clock, and a host's may be behind. So any turn that starts after all
        // that is known now clears it too.
        let mut known = Moment::dated(turn.clock.floor());
        if let Some(newest) = &self.newest {
            known = known.max(newest.moment);
        }
        since.min(Moment { receipt: known.receipt + 1, ..known })
    }

    fn has_cleared(&self, Trouble { attention, clears_from }: &Trouble) -> bool {
        let is_acknowledged = self.acknowledged_at >= Some(attention.since);
        let is_old_question =
            attention.reason == AttentionReason::Asked && self.newest_turn_id() != Some(&attention.turn_id);
        let mut starts = self.live.values().map(|live| &live.place).chain(&self.newest);
        let is_overtaken = starts.any(|place| place.turn_id != attention.turn_id && place.moment >= *clears_from);
        is_acknowledged || is_old_question || is_overtaken
    }
}
