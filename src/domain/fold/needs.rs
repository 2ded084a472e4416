//! The parts of a conversation that are stored apart from it, and loaded only when a step asks for them.

use strum::IntoStaticStr;

use crate::base::id::{EventId, MessageId, SummaryId, TurnId};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::session::summary::Summary;
use crate::domain::turn::files::Write;
use crate::domain::turn::marks::Mark;
use crate::domain::turn::{Place, Turn};
use crate::domain::verdict::Refusal;

/// Why a step did not finish.
#[derive(Debug)]
pub enum Stop {
    Lacks(Vec<Need>),
    Refused(Refusal),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Turn(TurnId),
    Marks(TurnId),
    /// The spellings under which a turn wrote one file.
    Writes {
        turn_id: TurnId,
        key: String,
    },
    AllWrites(TurnId),
    Text(TurnId, TextKind),
    EventId(EventId),
    Message(MessageId),
    Summary(SummaryId),
    NewestSummaries {
        limit: usize,
    },
    /// The turns of the highest rank.
    NewestTurns {
        limit: usize,
    },
    /// A page of all turns, by id.
    TurnsAfter {
        after: TurnId,
        limit: usize,
    },
    /// A page of the turns that are in no summary, in the order of their start.
    Unsummarised {
        after: Option<Place>,
        limit: usize,
    },
    /// Whether more than a page is stored beside its turns, of messages, texts, marks or any other one kind of record.
    ManyRecords(PageSize),
    /// A page of its messages, by id.
    BodiesAfter {
        after: MessageId,
        limit: usize,
    },
    /// When it was last deleted.
    Deletion,
}

/// Something that is stored for a [`Need`].
#[derive(Debug)]
pub enum Found {
    Turn(Box<Turn>),
    /// The turns of a page, in its order.
    Page(Need, Vec<Turn>),
    Mark(TurnId, Mark),
    Write(TurnId, Write),
    Text(TurnId, TextKind, Redacted),
    EventId(EventId),
    Message(MessageId, MessageHead),
    Summary(Box<Summary>),
    ManyRecords,
    Bodies(Vec<BodySize>),
    Deletion(Instant),
}

/// How many records one batch may remove. A page ends at whichever bound it reaches first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PageSize {
    pub rows: usize,
    pub bytes: i64,
}

#[derive(Debug)]
pub struct BodySize {
    pub message_id: MessageId,
    pub bytes: i64,
}

/// The long texts of a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum TextKind {
    Request,
    Reply,
    /// The end of a run's output.
    Output,
}

/// A message without its body.
#[derive(Clone, Debug, PartialEq)]
pub struct MessageHead {
    /// The date of its first save, which places it in the conversation.
    pub at: Instant,
    pub number: i64,
    pub saved_at: Instant,
    pub turn_id: Option<TurnId>,
}
