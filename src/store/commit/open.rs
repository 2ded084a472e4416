//! A conversation that a batch has open: its workspace, and the tails of its turns, of which the fold knows nothing.

use std::collections::HashMap;

use crate::base::id::{ConversationId, TurnId};
use crate::domain::conversation::Conversation;
use crate::domain::fold::{Context, Effects, Found, Need, Workspace};
use crate::domain::turn::Turn;
use crate::store::db::Error;
use crate::store::tables::tail::{Moved, StoredTurn, Tail};

pub struct OpenConversation {
    pub workspace: Workspace,
    /// Why its row or its ledger could not be read. Nothing but a deletion may be applied then.
    pub damage: Option<Error>,
    /// It is being deleted, so a turn that cannot be read may be taken for a blank one.
    pub tolerates_damage: bool,
    tails: HashMap<TurnId, HeldTail>,
}

struct HeldTail {
    tail: Tail,
    moved: Moved,
}

/// The effects on a conversation, with the tails that they add to.
pub struct ClosedConversation {
    pub effects: Effects,
    pub(super) tails: HashMap<TurnId, Tail>,
}

impl OpenConversation {
    pub(super) fn new(id: &ConversationId, stored: Option<Box<Conversation>>, damage: Option<Error>) -> Self {
        let workspace = Workspace::new(id, stored);
        let damage = damage.map(|error| damage_in(id, &error));
        Self { tolerates_damage: workspace.is_being_removed(), workspace, damage, tails: HashMap::new() }
    }

    /// Supplies what the tails hold of these needs. Returns those that the database must be asked for too.
    pub fn answer_from_tails(&mut self, needs: impl IntoIterator<Item = Need>) -> Vec<Need> {
        let mut remaining = Vec::new();
        for need in needs {
            if self.workspace.note_loaded(need.clone()) && !self.answer(&need) {
                remaining.push(need);
            }
        }
        remaining
    }

    /// Returns whether the tail held all of it.
    fn answer(&mut self, need: &Need) -> bool {
        let (Need::Marks(turn_id) | Need::AllWrites(turn_id) | Need::Writes { turn_id, .. }) = need else {
            return false;
        };
        let Some(HeldTail { tail, moved }) = self.tails.get(turn_id) else { return false };
        if matches!(need, Need::Marks(_)) {
            for mark in &tail.marks {
                self.workspace.supply(Found::Mark(turn_id.clone(), mark.clone()));
            }
            return moved.marks == 0;
        }
        for write in &tail.writes {
            if !matches!(need, Need::Writes { key, .. } if *key != write.key) {
                self.workspace.supply(Found::Write(turn_id.clone(), write.clone()));
            }
        }
        moved.writes == 0
    }

    /// Keeps the tail, and gives back the turn for the workspace.
    pub(super) fn hold_tail(&mut self, stored: StoredTurn) -> Box<Turn> {
        let moved = stored.moved();
        self.tails.entry(stored.turn.id.clone()).or_insert(HeldTail { tail: stored.tail, moved });
        stored.turn
    }

    pub fn close(self, context: Context) -> ClosedConversation {
        let effects = self.workspace.finish(context);
        let mut tails = HashMap::new();
        if !effects.purges {
            tails.extend(self.tails.into_iter().map(|(turn_id, held)| (turn_id, held.tail)));
        }
        ClosedConversation { effects, tails }
    }
}

/// Names the conversation, since the cure is to delete it.
pub(super) fn damage_in(id: &ConversationId, error: &Error) -> Error {
    Error::Other(format!("the conversation {:?} is damaged: {error}", id.as_str()))
}
