//! Who owns a conversation, and which conversations a caller can reach.

use serde::{Deserialize, Serialize};

use super::document::is_default;
use crate::base::id::{ProjectId, UserId};

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Owner {
    pub project_id: Option<ProjectId>,
    pub user_id: Option<UserId>,
}

impl Owner {
    /// Whether going over to `next` takes the conversation away from a project or a user that had it.
    pub fn loses_to(&self, next: &Self) -> bool {
        let project_loses = self.project_id.is_some() && self.project_id != next.project_id;
        let user_loses = self.user_id.is_some() && self.user_id != next.user_id;
        project_loses || user_loses
    }
}

/// Which conversations a caller may see or change.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    All,
    /// Every conversation of these projects, and every conversation of this user.
    Only {
        projects: Vec<ProjectId>,
        user_id: Option<UserId>,
    },
}

impl Reach {
    pub fn covers(&self, owner: &Owner) -> bool {
        let is_own = owner.user_id.is_some() && owner.user_id.as_ref() == self.user_id();
        is_own || self.covers_project(owner.project_id.as_ref())
    }

    /// Whether every conversation of this project is in reach.
    pub fn covers_project(&self, project_id: Option<&ProjectId>) -> bool {
        match self {
            Self::All => true,
            Self::Only { projects, .. } => project_id.is_some_and(|id| projects.contains(id)),
        }
    }

    pub fn user_id(&self) -> Option<&UserId> {
        match self {
            Self::All => None,
            Self::Only { user_id, .. } => user_id.as_ref(),
        }
    }

    /// The project that a request names, else that of a token that has exactly one.
    pub fn project(&self, named: Option<ProjectId>) -> Option<ProjectId> {
        match self {
            Self::Only { projects, .. } if named.is_none() && projects.len() == 1 => Some(projects[0].clone()),
            _ => named,
        }
    }
}
