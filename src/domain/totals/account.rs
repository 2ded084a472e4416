//! Whose totals are kept, and which of them a conversation adds to.

use super::parts::Totals;
use crate::base::id::{ConversationId, ProjectId, TaskId, UserId};
use crate::domain::owner::Owner;

/// The task id under which an account keeps its whole total. No real id is empty.
pub const WHOLE: &str = "";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Account {
    /// It counts conversations, and holds no time.
    Everything,
    /// It counts conversations, and holds no time.
    User(UserId),
    Project(ProjectId),
    /// One user's part of a project, which is all of it that a viewer token may see.
    Member {
        project_id: ProjectId,
        user_id: UserId,
    },
    /// It holds only tasks, since a conversation's whole is in its row.
    Conversation(ConversationId),
}

impl Account {
    /// The accounts that hold the time and usage of this owner's conversations.
    pub fn timing(owner: &Owner) -> Vec<Self> {
        let mut accounts = Vec::new();
        if let Some(project_id) = &owner.project_id {
            accounts.push(Self::Project(project_id.clone()));
            if let Some(user_id) = &owner.user_id {
                accounts.push(Self::Member { project_id: project_id.clone(), user_id: user_id.clone() });
            }
        }
        accounts
    }

    /// The accounts that count this owner's conversations, their states and their attention.
    pub fn counting(owner: &Owner) -> Vec<Self> {
        let mut accounts = Self::timing(owner);
        accounts.push(Self::Everything);
        accounts.extend(owner.user_id.clone().map(Self::User));
        accounts
    }
}

/// Amounts to add to a stored total.
#[derive(Clone, Debug, PartialEq)]
pub struct AccountChange {
    pub account: Account,
    /// [`WHOLE`] for the account's whole.
    pub task_id: TaskId,
    pub amounts: Totals,
}
