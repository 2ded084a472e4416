//! Events as the fold takes them: checked, typed and free of secrets.
//!
//! Those of a large request are stored in this form until they are applied, so a later release must still read it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::rust::double_option;
use strum::{EnumIter, IntoStaticStr};

use super::document::{Unknown, is_default};
use super::owner::Owner;
use super::words::headline::ToolCall;
use crate::base::id::{ConversationId, EventId, MessageId, ProjectId, TaskId, TurnId, UserId, WaitId};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::base::word::Word;

/// Of a line that a host posts, and of a wait's text when it is the row's line.
pub const POSTED_CHARS_MAX: usize = 200;
/// A turn keeps no more distinct facts, since its row carries them all.
pub const FACTS_MAX: usize = 64;
/// Of a conversation's `metadata` as JSON, since every read of its row carries it.
pub const METADATA_BYTES_MAX: usize = 4096;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub conversation_id: ConversationId,
    pub at: Option<Instant>,
    /// Among events of equal time, this one applies in the order received. True without `at`, and from adapters.
    pub by_receipt: bool,
    pub event_id: Option<EventId>,
    /// Claims the conversation, if it has no owner yet.
    pub owner: Owner,
    /// The event is imported history: it causes no model call, attention, unread mark or webhook.
    pub backfill: bool,
    #[serde_with(skip_apply)]
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Turn(TurnEvent),
    Message(Message),
    Update(Box<Update>),
    SessionEnded,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnEvent {
    pub turn_id: TurnId,
    /// From 1. An event that names none belongs to the first attempt, but cannot heal a restart of the service.
    pub attempt: Option<u32>,
    #[serde_with(skip_apply)]
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Start {
        lease: Lease,
        about: Box<About>,
    },
    Pause(Lease),
    Resume,
    Renew,
    /// The host came back. With a list, exactly those waits are open.
    Recover(Option<Vec<Wait>>),
    End(Box<End>),
    /// Any `lease.*` event that carries `agent`.
    AgentLease(EventType),
    Open(Wait),
    /// Without an id, it closes every wait of its kind.
    Resolve {
        kind: WaitKind,
        wait_id: Option<WaitId>,
    },
    /// A question that does not stop the clock. Only adapters send it.
    Ask(Redacted),
    Round(Round),
    Tool(Tool),
    Metadata {
        metadata: Metadata,
        about: Box<About>,
    },
    Usage(Usage),
}

/// The descriptive fields of a turn.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub kind: LeaseKind,
    pub origin: Option<String>,
    /// As it was sent, with whatever the host added to it.
    pub request: Option<Redacted>,
    pub task_id: Option<TaskId>,
    /// Cleaned by [`files::clean`](super::turn::files::clean).
    pub cwd: Option<String>,
    pub ttl_ms: Option<i64>,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub state: Ending,
    pub answer: Option<Redacted>,
    pub short_circuited: bool,
    /// The handler's own outcome line.
    pub result: Option<Redacted>,
    pub error: Option<Redacted>,
    /// By giving it, the host vouches for the whole attempt.
    pub started_at: Option<Instant>,
    pub exit_code: Option<i64>,
    pub output_tail: Option<Redacted>,
    /// A cancelled turn that nobody meant to stop gets the attention `interrupted`.
    pub needs_attention: bool,
    pub about: About,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Wait {
    pub kind: WaitKind,
    pub id: Option<WaitId>,
    pub text: Option<Redacted>,
    /// When it closes by itself.
    pub expires_at: Option<Instant>,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub narration: Option<Redacted>,
    pub agent: Option<Redacted>,
    /// The reason of the first gated call.
    pub reason: Option<Redacted>,
    /// `None` when the host said nothing of the calls.
    pub tool_calls: Option<Vec<ToolCall>>,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    /// Cleaned, but not yet resolved against the turn's `cwd`.
    pub path: Option<String>,
    /// The call succeeded and was a write.
    pub wrote: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metadata {
    Activity {
        text: Redacted,
        provenance: Provenance,
        agent: Option<Redacted>,
        pinned: bool,
    },
    Facts(BTreeMap<String, i64>),
    /// `None` when the text was a generic lifecycle string.
    Outcome(Option<Redacted>),
}

/// What one or more model calls used.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cached_tokens: i64,
    /// In billionths of a dollar, so that sums are exact.
    pub cost_nano_usd: Option<i64>,
    pub model: Option<Redacted>,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub role: String,
    /// JSON text. It is shared, because a body can be tens of megabytes.
    pub content: Option<Arc<str>>,
    pub metadata: Option<Arc<str>>,
    pub streaming: bool,
    pub turn_id: Option<TurnId>,
    /// The readable text of a whole assistant message.
    pub reply: Option<Redacted>,
}

/// Changes to a conversation's own fields. The outer `None` leaves a field alone, and the inner one clears it.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    #[serde(with = "double_option")]
    pub title: Option<Option<Redacted>>,
    #[serde(with = "double_option")]
    pub project_id: Option<Option<ProjectId>>,
    #[serde(with = "double_option")]
    pub user_id: Option<Option<UserId>>,
    pub archived: Option<bool>,
    pub pinned: Option<bool>,
    pub tags: Option<Vec<Redacted>>,
    /// It is merged by key, and a null removes its key. Its strings are redacted.
    #[serde(with = "double_option")]
    pub metadata: Option<Option<Map<String, Value>>>,
    #[serde(with = "double_option")]
    pub url: Option<Option<Redacted>>,
    pub acknowledge: bool,
    pub untimed_history: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
pub enum EventType {
    #[strum(serialize = "lease.started")]
    LeaseStarted,
    #[strum(serialize = "lease.paused")]
    LeasePaused,
    #[strum(serialize = "lease.resumed")]
    LeaseResumed,
    #[strum(serialize = "lease.renewed")]
    LeaseRenewed,
    #[strum(serialize = "lease.recovered")]
    LeaseRecovered,
    #[strum(serialize = "lease.ended")]
    LeaseEnded,
    #[strum(serialize = "question.asked")]
    QuestionAsked,
    #[strum(serialize = "approval.requested")]
    ApprovalRequested,
    #[strum(serialize = "review.requested")]
    ReviewRequested,
    #[strum(serialize = "question.resolved")]
    QuestionResolved,
    #[strum(serialize = "approval.resolved")]
    ApprovalResolved,
    #[strum(serialize = "review.resolved")]
    ReviewResolved,
    #[strum(serialize = "round")]
    Round,
    #[strum(serialize = "tool.finished")]
    ToolFinished,
    #[strum(serialize = "turn.metadata")]
    TurnMetadata,
    #[strum(serialize = "usage.recorded")]
    UsageRecorded,
    #[strum(serialize = "message.saved")]
    MessageSaved,
    #[strum(serialize = "conversation.updated")]
    ConversationUpdated,
    #[strum(serialize = "session.ended")]
    SessionEnded,
}

/// Only a reply has a clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LeaseKind {
    #[default]
    Reply,
    Maintenance,
    Subagent,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr, EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Lease {
    #[default]
    Running,
    Queued,
    Paused,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

/// Of two ends at one moment, the one that stands later here counts.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr, EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ending {
    #[default]
    Finished,
    Failed,
    Cancelled,
    Interrupted,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr, EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WaitKind {
    #[default]
    Question,
    Approval,
    Review,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

/// Where a text came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Provenance {
    #[default]
    Narration,
    Tool,
    Workflow,
    Model,
    Excerpt,
    Wait,
    /// A person corrected it.
    Edited,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

impl Event {
    pub fn kind(&self) -> EventType {
        match &self.body {
            Body::Turn(event) => event.action.kind(),
            Body::Message(_) => EventType::MessageSaved,
            Body::Update(_) => EventType::ConversationUpdated,
            Body::SessionEnded => EventType::SessionEnded,
        }
    }

    pub fn turn_id(&self) -> Option<&TurnId> {
        match &self.body {
            Body::Turn(event) => Some(&event.turn_id),
            Body::Message(message) => message.turn_id.as_ref(),
            Body::Update(_) | Body::SessionEnded => None,
        }
    }
}

impl Message {
    pub fn body_bytes(&self) -> usize {
        self.content.iter().chain(&self.metadata).map(|json| json.len()).sum()
    }
}

impl Action {
    pub fn kind(&self) -> EventType {
        match self {
            Self::Start { .. } => EventType::LeaseStarted,
            Self::Pause(_) => EventType::LeasePaused,
            Self::Resume => EventType::LeaseResumed,
            Self::Renew => EventType::LeaseRenewed,
            Self::Recover(_) => EventType::LeaseRecovered,
            Self::End(_) => EventType::LeaseEnded,
            Self::AgentLease(kind) => *kind,
            Self::Open(Wait { kind: WaitKind::Approval, .. }) => EventType::ApprovalRequested,
            Self::Open(Wait { kind: WaitKind::Review, .. }) => EventType::ReviewRequested,
            Self::Open(_) | Self::Ask(_) => EventType::QuestionAsked,
            Self::Resolve { kind: WaitKind::Approval, .. } => EventType::ApprovalResolved,
            Self::Resolve { kind: WaitKind::Review, .. } => EventType::ReviewResolved,
            Self::Resolve { .. } => EventType::QuestionResolved,
            Self::Round(_) => EventType::Round,
            Self::Tool(_) => EventType::ToolFinished,
            Self::Metadata { .. } => EventType::TurnMetadata,
            Self::Usage(_) => EventType::UsageRecorded,
        }
    }

    pub fn about(&self) -> Option<&About> {
        match self {
            Self::Start { about, .. } | Self::Metadata { about, .. } => Some(about),
            Self::End(end) => Some(&end.about),
            _ => None,
        }
    }
}
