//! The parts of a conversation that are loaded for every change to it.

use super::ledger::Ledger;
use super::row::Row;
use crate::base::id::TurnId;
use crate::base::time::Instant;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    pub row: Row,
    pub ledger: Ledger,
    /// What a host adapter remembers between calls. The rules never read it.
    pub remembered: Option<String>,
}

impl Conversation {
    pub fn is_live(&self, turn_id: &str) -> bool {
        self.ledger.live.contains_key(turn_id)
    }

    pub fn live_turn_ids(&self) -> Vec<TurnId> {
        self.ledger.live.keys().cloned().collect()
    }

    /// Records a start, an end, a wait or a message. These order the list.
    pub fn move_up(&mut self, at: Instant) {
        if at > self.row.updated_at || !self.ledger.has_activity {
            self.row.updated_at = at;
        }
        self.ledger.has_activity = true;
    }

    /// Records something that readers have not seen. It is news even if a slow clock dated it before earlier news.
    pub fn announce(&mut self, at: Instant) {
        self.row.attention_at = self.row.attention_at.max(Some(at));
        self.row.read_by.clear();
    }
}
