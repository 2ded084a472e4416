"""The events that turnline takes. Generated from openapi.yaml by `python clients/generate.py`; do not edit."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict


class Wait(TypedDict):
    # Its kind.
    kind: Literal["question", "approval", "review"]
    # Waits of one kind with no id count as one.
    wait_id: NotRequired[str | int | None]
    # Pins the row's line.
    text: NotRequired[str | None]


class ToolCall(TypedDict):
    # The tool.
    name: NotRequired[str | None]
    # The call needs approval.
    gated: NotRequired[bool | None]
    # The first gated call's is the headline of a round with no narration.
    reason: NotRequired[str | None]


class LeaseStarted(TypedDict):
    # The event's type.
    type: Literal["lease.started"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # How it begins.
    state: NotRequired[Literal["running", "queued", "paused"] | None]
    # Only a reply has a clock and shows on the row.
    kind: NotRequired[Literal["reply", "maintenance", "subagent"] | None]
    # web (the default), hook; unattended: scheduled, trigger, goal_tick, pr_review; quiet: cli, tui, messaging,
    # shadow. Any other word is kept and acts like web.
    origin: NotRequired[str | None]
    # What the person asked.
    request: NotRequired[str | None]
    # The first to arrive stays with the conversation.
    project_id: NotRequired[str | int | None]
    # The first to arrive stays with the conversation.
    user_id: NotRequired[str | int | None]
    # Groups turns within a total.
    task_id: NotRequired[str | int | None]
    # What relative paths are relative to.
    cwd: NotRequired[str | None]
    # Replaces `running_ttl_seconds` for this turn; 0 turns expiry off.
    ttl_seconds: NotRequired[float | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class LeasePaused(TypedDict):
    # The event's type.
    type: Literal["lease.paused"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # Why.
    state: NotRequired[Literal["paused", "queued"] | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class LeaseResumed(TypedDict):
    # The event's type.
    type: Literal["lease.resumed"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class LeaseRenewed(TypedDict):
    # The event's type.
    type: Literal["lease.renewed"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class LeaseRecovered(TypedDict):
    # The event's type.
    type: Literal["lease.recovered"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # Replaces the open waits.
    waits: NotRequired[list[Wait] | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class LeaseEnded(TypedDict):
    # The event's type.
    type: Literal["lease.ended"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # How it ended.
    state: NotRequired[Literal["finished", "failed", "cancelled", "interrupted"] | None]
    # The reply, from which the outcome is written.
    answer: NotRequired[str | None]
    # The handler's own outcome line, which saves the model call.
    result: NotRequired[str | None]
    # Kept on the turn.
    error: NotRequired[str | None]
    # The host answered without the agent, so there is no outcome.
    short_circuited: NotRequired[bool | None]
    # Vouches for the whole turn, so one call can report a run.
    started_at: NotRequired[str | float | None]
    # Only a reply has a clock and shows on the row.
    kind: NotRequired[Literal["reply", "maintenance", "subagent"] | None]
    # web (the default), hook; unattended: scheduled, trigger, goal_tick, pr_review; quiet: cli, tui, messaging,
    # shadow. Any other word is kept and acts like web.
    origin: NotRequired[str | None]
    # What the person asked.
    request: NotRequired[str | None]
    # The first to arrive stays with the conversation.
    project_id: NotRequired[str | int | None]
    # The first to arrive stays with the conversation.
    user_id: NotRequired[str | int | None]
    # Groups turns within a total.
    task_id: NotRequired[str | int | None]
    # What relative paths are relative to.
    cwd: NotRequired[str | None]
    # Replaces `running_ttl_seconds` for this turn; 0 turns expiry off.
    ttl_seconds: NotRequired[float | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class QuestionAsked(TypedDict):
    # The event's type.
    type: Literal["question.asked"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # Waits of one kind with no id count as one.
    wait_id: NotRequired[str | int | None]
    # Pins the row's line.
    text: NotRequired[str | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class ApprovalRequested(TypedDict):
    # The event's type.
    type: Literal["approval.requested"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # Waits of one kind with no id count as one.
    wait_id: NotRequired[str | int | None]
    # Pins the row's line.
    text: NotRequired[str | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class ReviewRequested(TypedDict):
    # The event's type.
    type: Literal["review.requested"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # Waits of one kind with no id count as one.
    wait_id: NotRequired[str | int | None]
    # Pins the row's line.
    text: NotRequired[str | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class QuestionResolved(TypedDict):
    # The event's type.
    type: Literal["question.resolved"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # Without it, every wait of this kind closes.
    wait_id: NotRequired[str | int | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class ApprovalResolved(TypedDict):
    # The event's type.
    type: Literal["approval.resolved"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # Without it, every wait of this kind closes.
    wait_id: NotRequired[str | int | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class ReviewResolved(TypedDict):
    # The event's type.
    type: Literal["review.resolved"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # Without it, every wait of this kind closes.
    wait_id: NotRequired[str | int | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class Round(TypedDict):
    # The event's type.
    type: Literal["round"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # The headline. Over 80 characters, the model rewrites it.
    narration: NotRequired[str | None]
    # A subagent's role. Its work is reported under its parent's turn.
    agent: NotRequired[str | None]
    # With an empty list the round is ignored.
    tool_calls: NotRequired[list[ToolCall] | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class ToolFinished(TypedDict):
    # The event's type.
    type: Literal["tool.finished"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # write_file and replace_in_file are writes.
    tool: str
    # Only a successful write counts.
    ok: NotRequired[bool | None]
    # The file that it wrote.
    path: NotRequired[str | None]
    # Makes any tool a write.
    is_write: NotRequired[bool | None]
    # A subagent's role. Its work is reported under its parent's turn.
    agent: NotRequired[str | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class MessageSaved(TypedDict):
    # The event's type.
    type: Literal["message.saved"]
    # Created on first use.
    conversation_id: str | int
    # Saving an id again replaces the message.
    message_id: str | int
    # A whole assistant message can be the turn's reply.
    role: str
    # Any JSON.
    content: NotRequired[object | None]
    # Any JSON.
    metadata: NotRequired[object | None]
    # More is to come.
    streaming: NotRequired[bool | None]
    # Without it, the newest turn.
    turn_id: NotRequired[str | int | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class ConversationUpdated(TypedDict):
    # The event's type.
    type: Literal["conversation.updated"]
    # Created on first use.
    conversation_id: str | int
    # An empty string clears it.
    title: NotRequired[str | None]
    # Moves the conversation and its time. An empty string clears it.
    project_id: NotRequired[str | None]
    # An empty string clears it.
    user_id: NotRequired[str | None]
    # Hides it from the default list.
    archived: NotRequired[bool | None]
    # It has turns from before timing began, so its total is incomplete.
    untimed_history: NotRequired[bool | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class SessionEnded(TypedDict):
    # The event's type.
    type: Literal["session.ended"]
    # Created on first use.
    conversation_id: str | int
    # Accepted and not kept.
    reason: NotRequired[str | None]
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]


class UsageRecorded(TypedDict):
    type: Literal["usage.recorded"]
    # Created on first use.
    conversation_id: str | int
    # A rerun is a new turn.
    turn_id: str | int
    # When it happened. Without it, the time of receipt.
    at: NotRequired[str | float | None]
    # A repeat within the conversation is ignored.
    event_id: NotRequired[str | int | None]
    input_tokens: NotRequired[int | None]
    output_tokens: NotRequired[int | None]
    cached_tokens: NotRequired[int | None]
    cost_usd: NotRequired[float | None]
    model: NotRequired[str | None]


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
    | MessageSaved
    | ConversationUpdated
    | SessionEnded
    | UsageRecorded
)
