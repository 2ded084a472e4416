//! Events as the fold takes them: checked, typed and free of secrets.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::listed::listed;

listed!(EventType {
    LeaseStarted = "lease.started",
    LeasePaused = "lease.paused",
    LeaseResumed = "lease.resumed",
    LeaseRenewed = "lease.renewed",
    LeaseRecovered = "lease.recovered",
    LeaseEnded = "lease.ended",
    QuestionAsked = "question.asked",
    ApprovalRequested = "approval.requested",
    ReviewRequested = "review.requested",
    QuestionResolved = "question.resolved",
    ApprovalResolved = "approval.resolved",
    ReviewResolved = "review.resolved",
    Round = "round",
    ToolFinished = "tool.finished",
    TurnMetadata = "turn.metadata",
    MessageSaved = "message.saved",
    ConversationUpdated = "conversation.updated",
    SessionEnded = "session.ended",
});
listed!(LeaseKind { Reply = "reply", Maintenance = "maintenance", Subagent = "subagent" });
listed!(Lease { Running = "running", Queued = "queued", Paused = "paused" });
listed!(Ending { Finished = "finished", Failed = "failed", Cancelled = "cancelled", Interrupted = "interrupted" });
listed!(WaitKind { Question = "question", Approval = "approval", Review = "review" });
listed!(MetadataKind { Activity = "activity", Facts = "facts", Outcome = "outcome" });
listed!(
    /// Where a text came from. Later releases may add values.
    Provenance {
        Narration = "narration",
        Tool = "tool",
        Workflow = "workflow",
        Model = "model",
        Excerpt = "excerpt",
        Wait = "wait",
    }
);
listed!(
    /// Why an event was ignored. Later releases may add values.
    Reason {
        Duplicate = "duplicate",
        NoClock = "no_clock",
        TurnEnded = "turn_ended",
        StaleTurn = "stale_turn",
        QuietOrigin = "quiet_origin",
        Disabled = "disabled",
        NoToolCalls = "no_tool_calls",
        NothingNew = "nothing_new",
        Deleted = "deleted",
    }
);

pub const DEFAULT_ORIGIN: &str = "web";
pub const HOOK_ORIGIN: &str = "hook";
pub const SCHEDULED_ORIGINS: [&str; 2] = ["scheduled", "goal_tick"];
pub const UNATTENDED_ORIGINS: [&str; 4] = ["scheduled", "goal_tick", "trigger", "pr_review"];
pub const OTHER_ORIGINS: [&str; 6] = [DEFAULT_ORIGIN, HOOK_ORIGIN, "cli", "tui", "messaging", "shadow"];

/// What became of an event: `None` when it was applied.
pub type Ignored = Option<Reason>;

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub conversation_id: String,
    pub at_ms: Option<i64>,
    /// Among events of equal time, this one applies in the order received. True without `at`, and from adapters.
    pub by_receipt: bool,
    pub event_id: Option<String>,
    /// Claims the conversation, if it has no owner yet.
    pub owner: Owner,
    pub body: Body,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Turn(String, Action),
    Message(Message),
    Update(Update),
    SessionEnded,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Start(Lease, Box<About>),
    Pause(Lease),
    Resume,
    Renew,
    Recover(Option<Vec<Wait>>),
    End(Box<End>),
    /// Any `lease.*` event that carries `agent`.
    AgentLease(EventType),
    Open(Wait),
    Resolve(WaitKind, Option<String>),
    Round(Round),
    Tool(Tool),
    Metadata(Metadata, Box<About>),
}

/// The descriptive fields of a turn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct About {
    pub kind: LeaseKind,
    pub origin: Option<String>,
    pub request: Option<String>,
    pub task_id: Option<String>,
    pub cwd: Option<String>,
    pub ttl_ms: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct End {
    pub state: Ending,
    pub answer: Option<String>,
    pub short_circuited: bool,
    pub result: Option<String>,
    pub error: Option<String>,
    pub started_ms: Option<i64>,
    pub about: About,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Wait {
    pub kind: WaitKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    pub narration: Option<String>,
    pub agent: Option<String>,
    /// The reason of the first gated call.
    pub reason: Option<String>,
    /// `tool_calls` was an explicit empty list.
    pub calls_nothing: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tool {
    pub name: String,
    /// Cleaned, but not yet resolved against the turn's `cwd`.
    pub path: Option<String>,
    /// The call succeeded and was a write.
    pub wrote: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Metadata {
    Activity {
        text: String,
        provenance: Provenance,
        agent: Option<String>,
        pinned: bool,
    },
    Facts(BTreeMap<String, i64>),
    /// `None` when the text was a generic lifecycle string.
    Outcome(Option<String>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub id: String,
    pub role: String,
    /// JSON text. Shared, because a body can be tens of megabytes.
    pub content: Option<Arc<str>>,
    pub metadata: Option<Arc<str>>,
    pub streaming: bool,
    pub turn_id: Option<String>,
    /// The readable text of a whole assistant message.
    pub reply: Option<String>,
}

/// The outer `None` leaves a field alone; the inner one clears it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Update {
    pub title: Option<Option<String>>,
    pub project_id: Option<Option<String>>,
    pub user_id: Option<Option<String>>,
    pub archived: Option<bool>,
    pub untimed_history: Option<bool>,
}

impl EventType {
    pub fn needs_turn(self) -> bool {
        !matches!(self, Self::MessageSaved | Self::ConversationUpdated | Self::SessionEnded)
    }
}

impl Event {
    pub fn kind(&self) -> EventType {
        use EventType as Type;
        let by_kind = |kind: WaitKind, types: [Type; 3]| types[kind as usize];
        match &self.body {
            Body::Message(_) => Type::MessageSaved,
            Body::Update(_) => Type::ConversationUpdated,
            Body::SessionEnded => Type::SessionEnded,
            Body::Turn(_, action) => match action {
                Action::Start(..) => Type::LeaseStarted,
                Action::Pause(_) => Type::LeasePaused,
                Action::Resume => Type::LeaseResumed,
                Action::Renew => Type::LeaseRenewed,
                Action::Recover(_) => Type::LeaseRecovered,
                Action::End(_) => Type::LeaseEnded,
                Action::AgentLease(kind) => *kind,
                Action::Open(wait) => {
                    by_kind(wait.kind, [Type::QuestionAsked, Type::ApprovalRequested, Type::ReviewRequested])
                }
                Action::Resolve(kind, _) => {
                    by_kind(*kind, [Type::QuestionResolved, Type::ApprovalResolved, Type::ReviewResolved])
                }
                Action::Round(_) => Type::Round,
                Action::Tool(_) => Type::ToolFinished,
                Action::Metadata(..) => Type::TurnMetadata,
            },
        }
    }

    pub fn turn_id(&self) -> Option<&str> {
        match &self.body {
            Body::Turn(turn_id, _) => Some(turn_id),
            Body::Message(message) => message.turn_id.as_deref(),
            Body::Update(_) | Body::SessionEnded => None,
        }
    }
}

impl Action {
    pub fn about(&self) -> Option<&About> {
        match self {
            Self::Start(_, about) | Self::Metadata(_, about) => Some(about),
            Self::End(end) => Some(&end.about),
            _ => None,
        }
    }
}
