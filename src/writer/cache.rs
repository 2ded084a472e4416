//! The conversations written most recently, so that the next event need not read them back.
//!
//! Only for a database that no other process writes. An entry is ahead of the database until its batch commits, so
//! any failure empties the cache.

use std::collections::HashMap;

use crate::domain::conversation::Conversation;
use crate::domain::fold::Working;
use crate::domain::tail::StoredTurn;

/// In each of two generations.
const BYTES_MAX: usize = 12 << 20;
/// Keeps the rare large conversation from pushing many others out.
const ENTRY_BYTES_MAX: usize = 256 << 10;
/// About what an entry takes, and again each further live turn or open wait.
const PART_BYTES: usize = 4000;

pub struct Entry {
    pub conversation: Conversation,
    /// If it was at hand.
    pub newest_turn: Option<Box<StoredTurn>>,
}

#[derive(Default)]
pub struct Cache {
    recent: HashMap<String, Box<Entry>>,
    recent_bytes: usize,
    older: HashMap<String, Box<Entry>>,
}

fn bytes(Conversation { row, ledger, host }: &Conversation) -> usize {
    PART_BYTES * (ledger.live.len().max(1) + row.waits.len()) + host.as_ref().map_or(0, String::len)
}

impl Cache {
    pub fn take(&mut self, id: &str) -> Option<Box<Entry>> {
        let recent = self.recent.remove(id).inspect(|entry| self.recent_bytes -= bytes(&entry.conversation));
        recent.or_else(|| self.older.remove(id))
    }

    pub fn keep(&mut self, Working { id, now, mut turns, .. }: Working) {
        let Some(conversation) = now.filter(|now| bytes(now) <= ENTRY_BYTES_MAX) else { return };
        if self.recent_bytes >= BYTES_MAX {
            (self.older, self.recent_bytes) = (std::mem::take(&mut self.recent), 0);
        }
        self.recent_bytes += bytes(&conversation);
        let slot = conversation.ledger.newest.as_ref().and_then(|place| turns.remove(&place.turn_id));
        let newest_turn = slot.map(|slot| StoredTurn { turn: slot.turn, tail: slot.tail }.into());
        self.recent.insert(id, Entry { conversation, newest_turn }.into());
    }
}
