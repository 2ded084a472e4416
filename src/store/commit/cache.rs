//! The conversations written most recently, so that the next event need not read them back.
//!
//! It is only filled from a database that no other process writes. An entry is ahead of the database until its batch
//! commits, so the writer drops the whole cache after any failure.

use std::collections::HashMap;

use super::open::OpenConversation;
use crate::base::id::ConversationId;
use crate::domain::conversation::Conversation;
use crate::domain::fold::Found;
use crate::store::tables::tail::StoredTurn;

/// In each of two generations.
const BYTES_MAX: usize = 12 << 20;
/// Keeps the rare large conversation from pushing many others out.
const ENTRY_BYTES_MAX: usize = 256 << 10;
/// About what an entry takes, and again each further live turn or open wait.
const PART_BYTES: usize = 5000;

struct Entry {
    conversation: Box<Conversation>,
    /// If it was at hand.
    newest_turn: Option<StoredTurn>,
}

#[derive(Default)]
pub struct Cache {
    recent: HashMap<ConversationId, Entry>,
    recent_bytes: usize,
    older: HashMap<ConversationId, Entry>,
}

impl Cache {
    pub fn take(&mut self, id: &ConversationId) -> Option<OpenConversation> {
        let entry = match self.recent.remove(id) {
            Some(entry) => {
                self.recent_bytes -= bytes(&entry.conversation);
                entry
            }
            None => self.older.remove(id)?,
        };
        let mut open = OpenConversation::new(id, Some(entry.conversation), None);
        if let Some(stored) = entry.newest_turn {
            let turn = open.hold_tail(stored);
            open.workspace.supply(Found::Turn(turn));
        }
        Some(open)
    }

    pub(super) fn keep(&mut self, conversation: Box<Conversation>, newest_turn: Option<StoredTurn>) {
        if bytes(&conversation) > ENTRY_BYTES_MAX {
            return;
        }
        if self.recent_bytes >= BYTES_MAX {
            self.older = std::mem::take(&mut self.recent);
            self.recent_bytes = 0;
        }
        self.recent_bytes += bytes(&conversation);
        self.recent.insert(conversation.row.id.clone(), Entry { conversation, newest_turn });
    }
}

fn bytes(Conversation { row, ledger, remembered }: &Conversation) -> usize {
    PART_BYTES * (ledger.live.len().max(1) + row.waits.len()) + remembered.as_ref().map_or(0, String::len)
}
