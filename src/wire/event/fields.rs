//! The fields of every event. An event is one flat JSON object, put together from several of these parts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::base::id::{ConversationId, EventId, MessageId, ProjectId, TaskId, TurnId, UserId, WaitId};
use crate::wire::edit::Edit;
use crate::wire::time::At;

/// An event as a host sends it.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Event {
    #[serde(flatten)]
    pub details: Details,
    pub conversation_id: ConversationId,
    pub turn_id: Option<TurnId>,
    #[serde(flatten)]
    pub stamp: Stamp,
    #[serde(flatten)]
    pub worker: Worker,
    /// Only a start, an end and metadata carry these.
    #[serde(flatten)]
    pub about: About,
}

impl Event {
    pub fn new(conversation_id: ConversationId, turn_id: Option<TurnId>, details: Details) -> Self {
        let (stamp, worker, about) = Default::default();
        Self { details, conversation_id, turn_id, stamp, worker, about }
    }
}

/// An event's type, with the fields that only that type has.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type")]
pub enum Details {
    #[serde(rename = "lease.started")]
    LeaseStarted(Start),
    #[serde(rename = "lease.paused")]
    LeasePaused(Pause),
    #[serde(rename = "lease.resumed")]
    LeaseResumed,
    #[serde(rename = "lease.renewed")]
    LeaseRenewed,
    #[serde(rename = "lease.recovered")]
    LeaseRecovered(Recovery),
    #[serde(rename = "lease.ended")]
    LeaseEnded(End),
    #[serde(rename = "question.asked")]
    QuestionAsked(WaitOpening),
    #[serde(rename = "approval.requested")]
    ApprovalRequested(WaitOpening),
    #[serde(rename = "review.requested")]
    ReviewRequested(WaitOpening),
    #[serde(rename = "question.resolved")]
    QuestionResolved(WaitClosing),
    #[serde(rename = "approval.resolved")]
    ApprovalResolved(WaitClosing),
    #[serde(rename = "review.resolved")]
    ReviewResolved(WaitClosing),
    #[serde(rename = "round")]
    Round(Round),
    #[serde(rename = "tool.finished")]
    ToolFinished(Tool),
    #[serde(rename = "turn.metadata")]
    TurnMetadata(Metadata),
    #[serde(rename = "usage.recorded")]
    UsageRecorded(UsageRecord),
    #[serde(rename = "message.saved")]
    MessageSaved(SavedMessage),
    #[serde(rename = "conversation.updated")]
    ConversationUpdated(Edit),
    #[serde(rename = "session.ended")]
    SessionEnded(SessionEnd),
}

#[derive(Default, Deserialize, ToSchema)]
pub(super) struct InConversation {
    /// The conversation, which is created on first use.
    pub conversation_id: ConversationId,
}

#[derive(Default, Deserialize, ToSchema)]
pub(super) struct InTurn {
    /// The turn: one request and its reply.
    pub turn_id: TurnId,
}

#[derive(Default, Deserialize, ToSchema)]
pub(super) struct MaybeInTurn {
    /// The turn that a message belongs to; by default the newest. Other events ignore it.
    pub turn_id: Option<TurnId>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Stamp {
    /// When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    pub at: Option<At>,
    /// A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    pub event_id: Option<EventId>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Worker {
    /// Which try at the turn this is, from 1. A higher attempt takes the turn over.
    #[schema(minimum = 1)]
    pub attempt: Option<u32>,
    /// A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    pub agent: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct About {
    /// Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
    /// pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web.
    pub origin: Option<String>,
    /// What the person asked.
    pub request: Option<String>,
    /// The conversation's project. The first to arrive stays.
    pub project_id: Option<ProjectId>,
    /// The conversation's user. The first to arrive stays.
    pub user_id: Option<UserId>,
    /// Groups turns within a total.
    pub task_id: Option<TaskId>,
    /// The folder that relative paths start from.
    pub cwd: Option<String>,
    /// How long the running turn may be silent before it counts as lost. 0 means for ever.
    #[schema(minimum = 0)]
    pub ttl_seconds: Option<f64>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Start {
    /// How it begins; by default running.
    #[schema(inline)]
    pub state: Option<StartState>,
    /// Only a reply, the default, has a clock and shows on the row.
    #[schema(inline)]
    pub kind: Option<LeaseKind>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Pause {
    /// Why the clock stops; by default paused.
    #[schema(inline)]
    pub state: Option<PauseState>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Recovery {
    /// Replaces the open waits. Each has a `kind`, and may have a `wait_id` and a `text`.
    pub waits: Option<Vec<RecoveredWait>>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RecoveredWait {
    #[schema(inline)]
    pub kind: WaitKind,
    pub wait_id: Option<WaitId>,
    pub text: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct End {
    /// How it ended; by default finished.
    #[schema(inline)]
    pub state: Option<EndState>,
    /// The reply, from which the outcome line is made.
    pub answer: Option<String>,
    /// The handler's own outcome line, which saves the model call.
    pub result: Option<String>,
    /// What went wrong. A failed row with no outcome shows its first line.
    pub error: Option<String>,
    /// The host answered without the agent, so there is no outcome line.
    pub short_circuited: Option<bool>,
    /// When it began. By giving it the host vouches for the whole turn, so one event can report a run.
    pub started_at: Option<At>,
    /// The exit code of a command.
    pub exit_code: Option<i64>,
    /// The end of a command's output. The last 64 KiB are kept.
    pub output_tail: Option<String>,
    /// The turn was cancelled, but not by a person, so its row gets the attention `interrupted`.
    pub needs_attention: Option<bool>,
    /// Only a reply, the default, has a clock and shows on the row.
    #[schema(inline)]
    pub kind: Option<LeaseKind>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct WaitOpening {
    /// Tells waits of one kind apart. Those with no id count as one.
    pub wait_id: Option<WaitId>,
    /// What the person is asked. It is the row's line while the wait is open.
    pub text: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct WaitClosing {
    /// Without it, every wait of this kind closes.
    pub wait_id: Option<WaitId>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Round {
    /// What the agent said before its calls. The headline is made from it.
    pub narration: Option<String>,
    /// The calls, each with any of `name`, `path`, `description`, `gated` and `reason`. With an empty list, the round
    /// is ignored.
    pub tool_calls: Option<Vec<ToolCall>>,
}

/// A round with no narration gets its headline from its calls.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ToolCall {
    /// The tool.
    pub name: Option<String>,
    /// The file that it works on.
    pub path: Option<String>,
    /// What the call does, in a few words.
    pub description: Option<String>,
    /// The call needs approval.
    pub gated: Option<bool>,
    /// Why a gated call is wanted. The first one is preferred as the headline.
    pub reason: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Tool {
    /// The tool. `write_file` and `replace_in_file` are writes.
    pub tool: String,
    /// Whether it succeeded; by default true. Only a successful write counts.
    pub ok: Option<bool>,
    /// The file that it wrote.
    pub path: Option<String>,
    /// Makes any tool a write.
    pub is_write: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Metadata {
    /// What is posted.
    pub kind: MetadataKind,
    /// The line of an activity or an outcome, which both need one. It is shown as it is.
    pub text: Option<String>,
    /// Where an activity came from; by default narration. An outcome's is always workflow.
    #[schema(inline)]
    pub provenance: Option<PostedProvenance>,
    /// Holds an activity in place until the next one or the end.
    pub pinned: Option<bool>,
    /// Whole numbers by name, for the kind facts. `files_changed` replaces the counted figure.
    #[schema(value_type = Option<BTreeMap<String, u64>>)]
    pub facts: Option<BTreeMap<String, Option<u64>>>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct UsageRecord {
    /// Tokens sent to the model.
    pub input_tokens: Option<u64>,
    /// Tokens that the model wrote.
    pub output_tokens: Option<u64>,
    /// Tokens read from the provider's cache.
    pub cached_tokens: Option<u64>,
    /// What it cost in US dollars, kept to nine decimal places.
    #[schema(minimum = 0)]
    pub cost_usd: Option<f64>,
    /// The model's name.
    pub model: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SavedMessage {
    /// Saving an id again replaces the message.
    pub message_id: MessageId,
    /// Who wrote it. A whole message of the role assistant can be the turn's reply.
    pub role: String,
    /// The body, which is kept as it was sent.
    #[schema(value_type = Option<Value>)]
    pub content: Option<Box<RawValue>>,
    /// The host's own data about the message.
    #[schema(value_type = Option<Value>)]
    pub metadata: Option<Box<RawValue>>,
    /// More of it is to come.
    pub streaming: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SessionEnd {
    /// Why it ended. It is accepted and not kept.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StartState {
    Running,
    Queued,
    Paused,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PauseState {
    Paused,
    Queued,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EndState {
    Finished,
    Failed,
    Cancelled,
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LeaseKind {
    Reply,
    Maintenance,
    Subagent,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = RecoveredWaitKind)]
pub enum WaitKind {
    Question,
    Approval,
    Review,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MetadataKind {
    #[default]
    Activity,
    Facts,
    Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PostedProvenance {
    Narration,
    Tool,
    Workflow,
    Model,
    Excerpt,
    Wait,
}
