"""The events that turnline takes. Generated from openapi.yaml by `python clients/generate.py`; do not edit."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict


class Wait(TypedDict):
    kind: Literal["question", "approval", "review"]
    wait_id: NotRequired[str | None]
    text: NotRequired[str | None]


class ToolCall(TypedDict):
    # The tool.
    name: NotRequired[str | None]
    # The file that it works on.
    path: NotRequired[str | None]
    # What the call does, in a few words.
    description: NotRequired[str | None]
    # The call needs approval.
    gated: NotRequired[bool | None]
    # Why a gated call is wanted. The first one is preferred as the headline.
    reason: NotRequired[str | None]


class LeaseStarted(TypedDict):
    type: Literal["lease.started"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # How it begins; by default running.
    state: NotRequired[Literal["running", "queued", "paused"] | None]
    # Only a reply, the default, has a clock and shows on the row.
    kind: NotRequired[Literal["reply", "maintenance", "subagent"] | None]
    # Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
    # pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web.
    origin: NotRequired[str | None]
    # What the person asked.
    request: NotRequired[str | None]
    # The conversation's project. The first to arrive stays.
    project_id: NotRequired[str | None]
    # The conversation's user. The first to arrive stays.
    user_id: NotRequired[str | None]
    # Groups turns within a total.
    task_id: NotRequired[str | None]
    # The folder that relative paths start from.
    cwd: NotRequired[str | None]
    # How long the running turn may be silent before it counts as lost. 0 means for ever.
    ttl_seconds: NotRequired[float | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class LeasePaused(TypedDict):
    type: Literal["lease.paused"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Why the clock stops; by default paused.
    state: NotRequired[Literal["paused", "queued"] | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class LeaseResumed(TypedDict):
    type: Literal["lease.resumed"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class LeaseRenewed(TypedDict):
    type: Literal["lease.renewed"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class LeaseRecovered(TypedDict):
    type: Literal["lease.recovered"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Replaces the open waits. Each has a `kind`, and may have a `wait_id` and a `text`.
    waits: NotRequired[list[Wait] | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class LeaseEnded(TypedDict):
    type: Literal["lease.ended"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # How it ended; by default finished.
    state: NotRequired[Literal["finished", "failed", "cancelled", "interrupted"] | None]
    # The reply, from which the outcome line is made.
    answer: NotRequired[str | None]
    # The handler's own outcome line, which saves the model call.
    result: NotRequired[str | None]
    # What went wrong. A failed row with no outcome shows its first line.
    error: NotRequired[str | None]
    # The host answered without the agent, so there is no outcome line.
    short_circuited: NotRequired[bool | None]
    # When it began. By giving it the host vouches for the whole turn, so one event can report a run.
    started_at: NotRequired[str | float | None]
    # The exit code of a command.
    exit_code: NotRequired[int | None]
    # The end of a command's output. The last 64 KiB are kept.
    output_tail: NotRequired[str | None]
    # The turn was cancelled, but not by a person, so its row gets the attention `interrupted`.
    needs_attention: NotRequired[bool | None]
    # Only a reply, the default, has a clock and shows on the row.
    kind: NotRequired[Literal["reply", "maintenance", "subagent"] | None]
    # Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
    # pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web.
    origin: NotRequired[str | None]
    # What the person asked.
    request: NotRequired[str | None]
    # The conversation's project. The first to arrive stays.
    project_id: NotRequired[str | None]
    # The conversation's user. The first to arrive stays.
    user_id: NotRequired[str | None]
    # Groups turns within a total.
    task_id: NotRequired[str | None]
    # The folder that relative paths start from.
    cwd: NotRequired[str | None]
    # How long the running turn may be silent before it counts as lost. 0 means for ever.
    ttl_seconds: NotRequired[float | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class QuestionAsked(TypedDict):
    type: Literal["question.asked"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Tells waits of one kind apart. Those with no id count as one.
    wait_id: NotRequired[str | None]
    # What the person is asked. It is the row's line while the wait is open.
    text: NotRequired[str | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class ApprovalRequested(TypedDict):
    type: Literal["approval.requested"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Tells waits of one kind apart. Those with no id count as one.
    wait_id: NotRequired[str | None]
    # What the person is asked. It is the row's line while the wait is open.
    text: NotRequired[str | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class ReviewRequested(TypedDict):
    type: Literal["review.requested"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Tells waits of one kind apart. Those with no id count as one.
    wait_id: NotRequired[str | None]
    # What the person is asked. It is the row's line while the wait is open.
    text: NotRequired[str | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class QuestionResolved(TypedDict):
    type: Literal["question.resolved"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Without it, every wait of this kind closes.
    wait_id: NotRequired[str | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class ApprovalResolved(TypedDict):
    type: Literal["approval.resolved"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Without it, every wait of this kind closes.
    wait_id: NotRequired[str | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class ReviewResolved(TypedDict):
    type: Literal["review.resolved"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # Without it, every wait of this kind closes.
    wait_id: NotRequired[str | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class Round(TypedDict):
    type: Literal["round"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # What the agent said before its calls. The headline is made from it.
    narration: NotRequired[str | None]
    # The calls, each with any of `name`, `path`, `description`, `gated` and `reason`. With an empty list, the
    # round is ignored.
    tool_calls: NotRequired[list[ToolCall] | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class ToolFinished(TypedDict):
    type: Literal["tool.finished"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # The tool. `write_file` and `replace_in_file` are writes.
    tool: str
    # Whether it succeeded; by default true. Only a successful write counts.
    ok: NotRequired[bool | None]
    # The file that it wrote.
    path: NotRequired[str | None]
    # Makes any tool a write.
    is_write: NotRequired[bool | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class TurnMetadata(TypedDict):
    type: Literal["turn.metadata"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # What is posted.
    kind: Literal["activity", "facts", "outcome"]
    # The line of an activity or an outcome, which both need one. It is shown as it is.
    text: NotRequired[str | None]
    # Where an activity came from; by default narration. An outcome's is always workflow.
    provenance: NotRequired[Literal["narration", "tool", "workflow", "model", "excerpt", "wait"] | None]
    # Holds an activity in place until the next one or the end.
    pinned: NotRequired[bool | None]
    # Whole numbers by name, for the kind facts. `files_changed` replaces the counted figure.
    facts: NotRequired[Mapping[str, int] | None]
    # Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
    # pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web.
    origin: NotRequired[str | None]
    # What the person asked.
    request: NotRequired[str | None]
    # The conversation's project. The first to arrive stays.
    project_id: NotRequired[str | None]
    # The conversation's user. The first to arrive stays.
    user_id: NotRequired[str | None]
    # Groups turns within a total.
    task_id: NotRequired[str | None]
    # The folder that relative paths start from.
    cwd: NotRequired[str | None]
    # How long the running turn may be silent before it counts as lost. 0 means for ever.
    ttl_seconds: NotRequired[float | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class UsageRecorded(TypedDict):
    type: Literal["usage.recorded"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn: one request and its reply.
    turn_id: str
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: str
    # Tokens sent to the model.
    input_tokens: NotRequired[int | None]
    # Tokens that the model wrote.
    output_tokens: NotRequired[int | None]
    # Tokens read from the provider's cache.
    cached_tokens: NotRequired[int | None]
    # What it cost in US dollars, kept to nine decimal places.
    cost_usd: NotRequired[float | None]
    # The model's name.
    model: NotRequired[str | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]


class MessageSaved(TypedDict):
    type: Literal["message.saved"]
    # The conversation, which is created on first use.
    conversation_id: str
    # Saving an id again replaces the message.
    message_id: str
    # Who wrote it. A whole message of the role assistant can be the turn's reply.
    role: str
    # The turn that a message belongs to; by default the newest. Other events ignore it.
    turn_id: NotRequired[str | None]
    # The body, which is kept as it was sent.
    content: NotRequired[object | None]
    # The host's own data about the message.
    metadata: NotRequired[object | None]
    # More of it is to come.
    streaming: NotRequired[bool | None]
    # Which try at the turn this is, from 1. A higher attempt takes the turn over.
    attempt: NotRequired[int | None]
    # A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
    agent: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class ConversationUpdated(TypedDict):
    type: Literal["conversation.updated"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn that a message belongs to; by default the newest. Other events ignore it.
    turn_id: NotRequired[str | None]
    # The row's name. An empty string clears it.
    title: NotRequired[str | None]
    # Hides the row from the default list.
    archived: NotRequired[bool | None]
    # Marks the row, for the filter `pinned`.
    pinned: NotRequired[bool | None]
    # Replaces the tags: up to 20, of up to 100 characters each.
    tags: NotRequired[list[str] | None]
    # The host's own data, up to 4 KiB. It is merged by key, and null removes a key.
    metadata: NotRequired[Mapping[str, object] | None]
    # An http or https link back to the host. An empty string clears it.
    url: NotRequired[str | None]
    # Clears the row's attention, unless it is for an open wait.
    acknowledge: NotRequired[bool | None]
    # Moves the conversation and its time to this project. An empty string clears it.
    project_id: NotRequired[str | None]
    # Gives the conversation to this user. An empty string clears it.
    user_id: NotRequired[str | None]
    # The conversation has turns from before timing began, so its total is incomplete.
    untimed_history: NotRequired[bool | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


class SessionEnded(TypedDict):
    type: Literal["session.ended"]
    # The conversation, which is created on first use.
    conversation_id: str
    # The turn that a message belongs to; by default the newest. Other events ignore it.
    turn_id: NotRequired[str | None]
    # Why it ended. It is accepted and not kept.
    reason: NotRequired[str | None]
    # When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
    at: NotRequired[str | float | None]
    # A second event with this id in the conversation is ignored. `usage.recorded` needs one.
    event_id: NotRequired[str | None]


Event = (
    LeaseStarted
    | LeasePaused
    | LeaseResumed
    | LeaseRenewed
    | LeaseRecovered
    | LeaseEnded
    | QuestionAsked
    | ApprovalRequested
    | ReviewRequested
    | QuestionResolved
    | ApprovalResolved
    | ReviewResolved
    | Round
    | ToolFinished
    | TurnMetadata
    | UsageRecorded
    | MessageSaved
    | ConversationUpdated
    | SessionEnded
)
