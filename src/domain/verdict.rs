//! What became of an input: applied, ignored, or refused together with its whole request.

use strum::{EnumIter, IntoStaticStr};

use crate::base::id::ConversationId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Applied,
    /// It was applied, but probably does not mean what the sender thinks.
    AppliedWith(Warning),
    Ignored(Reason),
}

impl Verdict {
    pub fn is_applied(self) -> bool {
        !matches!(self, Self::Ignored(_))
    }
}

/// Why an input was ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Duplicate,
    NoClock,
    TurnEnded,
    StaleTurn,
    QuietOrigin,
    Disabled,
    NoToolCalls,
    NothingNew,
    Deleted,
    /// A later attempt had taken the turn over.
    Superseded,
    /// While its large request was being applied, another changed the conversation so that it would have been refused.
    Conflict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warning {
    StartAfterEnd,
    LateSecondStart,
}

impl Warning {
    pub fn message(self) -> &'static str {
        match self {
            Self::StartAfterEnd => {
                "this turn had already ended, so the start changes nothing; to retry a turn, send a higher attempt"
            }
            Self::LateSecondStart => {
                "this turn started long before, and the time since then counts as work; if this is a retry, send a \
                higher attempt"
            }
        }
    }
}

/// Why an input cannot be taken. Nothing of its request is stored.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("this token may not write to the conversation {0:?}, which is outside its projects")]
    OutOfReach(ConversationId),
    #[error("a viewer token may not move a conversation to another project or user")]
    ViewerMoves,
    /// The text names what is missing, as in "conversation" or "summary".
    #[error("there is no such {0}")]
    NotFound(&'static str),
    /// The input would take a conversation past one of its limits.
    #[error("{message}")]
    Limit { field: &'static str, message: String },
    /// Trying again in a moment works.
    #[error("the conversation {0:?} is being removed")]
    BeingRemoved(ConversationId),
}
