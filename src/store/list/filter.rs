//! What a list can be asked for, and where in it a page ends.

use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::base::id::{ConversationId, TaskId, UserId};
use crate::base::time::Instant;
use crate::domain::owner::Owner;
use crate::domain::search::Terms;
use crate::domain::state::State;

/// A row must pass every filter. `None`, or an empty list, lets every row pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ListFilter {
    pub owner: Owner,
    pub task_id: Option<TaskId>,
    /// It is in one of these.
    pub states: Vec<State>,
    /// It has one of these.
    pub origins: Vec<String>,
    /// It has all of these.
    pub tags: Vec<String>,
    pub archived: Option<bool>,
    pub pinned: Option<bool>,
    pub attention: Option<bool>,
    pub unread: Option<UnreadFilter>,
    /// Its `updated_at` is this or later.
    pub since: Option<Instant>,
    /// Its `updated_at` is before this.
    pub until: Option<Instant>,
    pub terms: Option<Terms>,
    /// Sorts by attention, and not by time alone.
    pub by_attention: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnreadFilter {
    pub reader: UserId,
    pub is_unread: bool,
}

/// A row's place in a list. Cursors hold one.
#[derive(Clone, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub struct ListPosition {
    pub(super) section: u8,
    pub(super) at: Instant,
    pub id: ConversationId,
}

/// The order by attention is four lists, one after another. Cursors hold these numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Section {
    /// The longest wait comes first. Every other section begins with the row that was updated last.
    Waiting = 0,
    Troubled = 1,
    Asked = 4,
    Calm = 2,
    /// The only section of the order by time.
    All = 3,
}

impl ListFilter {
    /// Whether a position comes from a list with this order.
    pub fn takes(&self, position: &ListPosition) -> bool {
        self.sections().iter().any(|section| *section as u8 == position.section)
    }

    pub(super) fn sections(&self) -> &'static [Section] {
        if !self.by_attention {
            return &[Section::All];
        }
        match self.attention {
            Some(true) => &[Section::Waiting, Section::Troubled, Section::Asked],
            Some(false) => &[Section::Calm],
            None => &[Section::Waiting, Section::Troubled, Section::Asked, Section::Calm],
        }
    }
}
