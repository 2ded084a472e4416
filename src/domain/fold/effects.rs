//! What a batch of inputs did to one conversation. The store writes all of it in one commit.

use std::collections::BTreeMap;

use strum::IntoStaticStr;

use super::needs::{MessageHead, PageSize, TextKind};
use crate::base::id::{ConversationId, EventId, JobId, MessageId, SummaryId, TurnId};
use crate::base::redacted::Redacted;
use crate::domain::conversation::{Conversation, Departure};
use crate::domain::event::{EventType, Message};
use crate::domain::job::{JobChange, Release};
use crate::domain::search::Subject;
use crate::domain::session::summary::SummaryChange;
use crate::domain::totals::AccountChange;
use crate::domain::totals::report::ReportChange;
use crate::domain::turn::Turn;
use crate::domain::turn::files::Write;
use crate::domain::turn::headline::Headline;
use crate::domain::turn::marks::Mark;
use crate::domain::verdict::Verdict;

#[derive(Debug, Default)]
pub struct Effects {
    pub id: ConversationId,
    /// What was stored. It is `None` after a purge, since nothing of that is left.
    pub before: Option<Box<Conversation>>,
    /// A row that changed has the version [`UNNUMBERED`](crate::domain::conversation::UNNUMBERED).
    pub after: Option<Box<Conversation>>,
    /// Everything that was stored of the conversation goes, before anything else is stored.
    pub purges: bool,
    /// These turns go, with all that is stored beside them.
    pub removed_turns: Vec<TurnId>,
    /// A page goes of each kind of its records.
    pub removed_records: Option<PageSize>,
    /// The bodies of these go.
    pub stripped_messages: Vec<MessageId>,
    pub departure: Option<Departure>,
    /// Every turn that was at hand, changed or not.
    pub turns: Vec<TurnChange>,
    pub event_ids: Vec<EventId>,
    pub messages: BTreeMap<MessageId, SavedMessage>,
    pub accounts: Vec<AccountChange>,
    pub reports: Vec<ReportChange>,
    /// What search is to find of its turns. An empty text removes the subject.
    pub search_texts: BTreeMap<Subject, String>,
    pub jobs: BTreeMap<JobId, JobChange>,
    pub releases: Vec<Release>,
    pub summaries: BTreeMap<SummaryId, SummaryChange>,
    /// For the log.
    pub lost_leases: BTreeMap<TurnId, LossCause>,
}

#[derive(Debug)]
pub struct TurnChange {
    pub before: Option<Box<Turn>>,
    pub after: Box<Turn>,
    pub additions: Additions,
}

/// What is stored beside a turn, as far as it is new.
#[derive(Debug, Default)]
pub struct Additions {
    /// All that was stored beside the turn goes first.
    pub replaces_all: bool,
    /// Its stored writes go first.
    pub replaces_writes: bool,
    pub marks: Vec<Mark>,
    pub trail: Vec<Headline>,
    pub writes: Vec<Write>,
    /// `None` removes the text.
    pub texts: BTreeMap<TextKind, Option<Redacted>>,
}

#[derive(Debug)]
pub struct SavedMessage {
    pub head: MessageHead,
    pub message: Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum LossCause {
    Ttl,
    Restart,
    SessionEnded,
    /// A ping started the task again before this run had reported its end.
    Replaced,
}

/// What became of one event, for the log and the metrics.
#[derive(Debug)]
pub struct Heard {
    pub kind: EventType,
    /// Given only for an event that was ignored.
    pub turn_id: Option<TurnId>,
    pub verdict: Verdict,
}

impl Effects {
    pub fn has_chores_left(&self) -> bool {
        self.after.as_ref().is_some_and(|conversation| !conversation.ledger.chores.is_empty())
    }
}

impl TurnChange {
    /// A turn that was only asked for, and does not exist, has no change.
    pub fn has_change(&self) -> bool {
        match &self.before {
            Some(before) => *before != self.after || self.additions.replaces_writes,
            None => *self.after != Turn::new(&self.after.id),
        }
    }
}
