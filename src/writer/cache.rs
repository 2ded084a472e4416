//! The conversations written most recently, as they were committed, so that the next event need not read them back.
//!
//! Only for a database that no other process writes. An entry leaves for the length of its batch and returns after the
//! commit, so a failure can never leave a wrong one behind.

use std::collections::HashMap;

use crate::domain::conversation::Conversation;
use crate::domain::fold::Working;
use crate::domain::turn::Turn;

/// In each of two generations. An entry takes about 3 kB.
const ENTRIES_MAX: usize = 2500;
/// Keeps the rare large conversation from making that figure wrong.
const LIVE_PARTS_MAX: usize = 8;

/// A conversation, and its newest turn if that was at hand.
pub type Entry = Box<(Conversation, Option<Turn>)>;

#[derive(Default)]
pub struct Cache {
    recent: HashMap<String, Entry>,
    older: HashMap<String, Entry>,
}

impl Cache {
    pub fn take(&mut self, id: &str) -> Option<Entry> {
        self.recent.remove(id).or_else(|| self.older.remove(id))
    }

    pub fn keep(&mut self, working: &mut Working) {
        let is_small = |now: &mut Conversation| now.ledger.live.len() + now.row.waits.len() <= LIVE_PARTS_MAX;
        let Some(conversation) = working.now.take_if(is_small) else { return };
        let newest = conversation.ledger.newest.as_ref().and_then(|place| working.turns.remove(&place.turn_id));
        if self.recent.len() == ENTRIES_MAX {
            self.older = std::mem::take(&mut self.recent);
        }
        self.recent.insert(std::mem::take(&mut working.id), Box::new((conversation, newest.map(|slot| slot.turn))));
    }
}
