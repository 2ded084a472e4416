//! Removes a user's data, a few conversations for each commit, so that other writers never wait long.

use std::sync::Arc;

use crate::base::id::{ConversationId, UserId};
use crate::domain::fold::Input;
use crate::domain::owner::Reach;
use crate::jobs::Services;
use crate::store::Holder;
use crate::wire::problem::Problem;
use crate::writer::{Caller, Operation, WriteError};

/// In a large database the rows and words of each lie on many scattered pages, and a post may wait for two steps.
const STEP_CONVERSATIONS: usize = 4;
/// A later walk finds what began during the one before. A host that goes on posting would keep this going for ever.
const WALKS_MAX: usize = 4;

impl Services {
    /// Erases what is within the caller's reach. If it fails, calling it again finishes the work.
    pub async fn erase_user(&self, user_id: &UserId, caller: &Caller) -> Result<(), Problem> {
        // Events that wait in slices belong to no user yet, so the walk would miss them.
        if !self.writer.finish_large_requests().await? {
            return Err(Problem::busy(
                "a stored request cannot be applied yet, and may hold this user's data; see the log",
            ));
        }
        for _ in 0..WALKS_MAX {
            if !self.delete_conversations_of(user_id, caller).await? {
                self.forget_read_marks(user_id, &caller.reach).await?;
                return Ok(self.store.forget_user(user_id, &caller.reach).await?);
            }
        }
        Err(Problem::busy("new conversations of this user keep arriving; stop their events, and try again"))
    }

    async fn forget_read_marks(&self, user_id: &UserId, reach: &Reach) -> Result<(), Problem> {
        let mut after = ConversationId::default();
        loop {
            let read = self.store.read_by(user_id, reach, &after).await?;
            let Some(last) = read.last() else { return Ok(()) };
            after = last.clone();
            self.writer.run_each(&read, |_| Input::ForgetReader(user_id.clone())).await?;
        }
    }

    /// Returns whether there were any.
    async fn delete_conversations_of(&self, user_id: &UserId, caller: &Caller) -> Result<bool, Problem> {
        let holder = Holder::User(user_id.clone());
        // With this reach, the fold spares a conversation that has just gone to another user.
        let as_user = Reach::Only { projects: Vec::new(), user_id: Some(user_id.clone()) };
        let mut deleter = Caller { reach: Arc::new(as_user), ..caller.clone() };
        let mut after = ConversationId::default();
        loop {
            let held = self.store.held_by(&holder, &caller.reach, &after).await?;
            let Some(last) = held.last() else { return Ok(!after.is_empty()) };
            after = last.clone();
            for step in held.chunks(STEP_CONVERSATIONS) {
                let delete = |id: &ConversationId| Operation { conversation_id: id.clone(), input: Input::Delete };
                deleter.received_at = self.clock.now();
                match self.writer.submit(step.iter().map(delete).collect(), deleter.clone(), None).await {
                    // One of them has moved or gone meanwhile, and the next walk takes the others.
                    Ok(_) | Err(WriteError::Refused { .. }) => {}
                    Err(error) => return Err(error.into()),
                }
            }
        }
    }
}
