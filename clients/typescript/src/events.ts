/** The events that turnline takes. Generated from openapi.yaml by `python clients/generate.py`; do not edit. */

export interface Wait {
  /** Its kind. */
  kind: "question" | "approval" | "review";
  /** Waits of one kind with no id count as one. */
  wait_id?: string | number | null | undefined;
  /** Pins the row's line. */
  text?: string | null | undefined;
}

export interface ToolCall {
  /** The tool. */
  name?: string | null | undefined;
  /** The call needs approval. */
  gated?: boolean | null | undefined;
  /** The first gated call's is the headline of a round with no narration. */
  reason?: string | null | undefined;
}

export interface LeaseStarted {
  /** The event's type. */
  type: "lease.started";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** How it begins. */
  state?: "running" | "queued" | "paused" | null | undefined;
  /** Only a reply has a clock and shows on the row. */
  kind?: "reply" | "maintenance" | "subagent" | null | undefined;
  /** web (the default), hook; unattended: scheduled, trigger, goal_tick, pr_review; quiet: cli, tui, messaging,
   * shadow. Any other word is kept and acts like web. */
  origin?: string | null | undefined;
  /** What the person asked. */
  request?: string | null | undefined;
  /** The first to arrive stays with the conversation. */
  project_id?: string | number | null | undefined;
  /** The first to arrive stays with the conversation. */
  user_id?: string | number | null | undefined;
  /** Groups turns within a total. */
  task_id?: string | number | null | undefined;
  /** What relative paths are relative to. */
  cwd?: string | null | undefined;
  /** Replaces `running_ttl_seconds` for this turn; 0 turns expiry off. */
  ttl_seconds?: number | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface LeasePaused {
  /** The event's type. */
  type: "lease.paused";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** Why. */
  state?: "paused" | "queued" | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface LeaseResumed {
  /** The event's type. */
  type: "lease.resumed";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface LeaseRenewed {
  /** The event's type. */
  type: "lease.renewed";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface LeaseRecovered {
  /** The event's type. */
  type: "lease.recovered";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** Replaces the open waits. */
  waits?: Array<Wait> | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface LeaseEnded {
  /** The event's type. */
  type: "lease.ended";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** How it ended. */
  state?: "finished" | "failed" | "cancelled" | "interrupted" | null | undefined;
  /** The reply, from which the outcome is written. */
  answer?: string | null | undefined;
  /** The handler's own outcome line, which saves the model call. */
  result?: string | null | undefined;
  /** Kept on the turn. */
  error?: string | null | undefined;
  /** The host answered without the agent, so there is no outcome. */
  short_circuited?: boolean | null | undefined;
  /** Vouches for the whole turn, so one call can report a run. */
  started_at?: string | number | null | undefined;
  /** Only a reply has a clock and shows on the row. */
  kind?: "reply" | "maintenance" | "subagent" | null | undefined;
  /** web (the default), hook; unattended: scheduled, trigger, goal_tick, pr_review; quiet: cli, tui, messaging,
   * shadow. Any other word is kept and acts like web. */
  origin?: string | null | undefined;
  /** What the person asked. */
  request?: string | null | undefined;
  /** The first to arrive stays with the conversation. */
  project_id?: string | number | null | undefined;
  /** The first to arrive stays with the conversation. */
  user_id?: string | number | null | undefined;
  /** Groups turns within a total. */
  task_id?: string | number | null | undefined;
  /** What relative paths are relative to. */
  cwd?: string | null | undefined;
  /** Replaces `running_ttl_seconds` for this turn; 0 turns expiry off. */
  ttl_seconds?: number | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface QuestionAsked {
  /** The event's type. */
  type: "question.asked";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** Waits of one kind with no id count as one. */
  wait_id?: string | number | null | undefined;
  /** Pins the row's line. */
  text?: string | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface ApprovalRequested {
  /** The event's type. */
  type: "approval.requested";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** Waits of one kind with no id count as one. */
  wait_id?: string | number | null | undefined;
  /** Pins the row's line. */
  text?: string | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface ReviewRequested {
  /** The event's type. */
  type: "review.requested";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** Waits of one kind with no id count as one. */
  wait_id?: string | number | null | undefined;
  /** Pins the row's line. */
  text?: string | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface QuestionResolved {
  /** The event's type. */
  type: "question.resolved";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** Without it, every wait of this kind closes. */
  wait_id?: string | number | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface ApprovalResolved {
  /** The event's type. */
  type: "approval.resolved";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** Without it, every wait of this kind closes. */
  wait_id?: string | number | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface ReviewResolved {
  /** The event's type. */
  type: "review.resolved";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** Without it, every wait of this kind closes. */
  wait_id?: string | number | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface Round {
  /** The event's type. */
  type: "round";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** The headline. Over 80 characters, the model rewrites it. */
  narration?: string | null | undefined;
  /** A subagent's role. Its work is reported under its parent's turn. */
  agent?: string | null | undefined;
  /** With an empty list the round is ignored. */
  tool_calls?: Array<ToolCall> | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface ToolFinished {
  /** The event's type. */
  type: "tool.finished";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** write_file and replace_in_file are writes. */
  tool: string;
  /** Only a successful write counts. */
  ok?: boolean | null | undefined;
  /** The file that it wrote. */
  path?: string | null | undefined;
  /** Makes any tool a write. */
  is_write?: boolean | null | undefined;
  /** A subagent's role. Its work is reported under its parent's turn. */
  agent?: string | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface MessageSaved {
  /** The event's type. */
  type: "message.saved";
  /** Created on first use. */
  conversation_id: string | number;
  /** Saving an id again replaces the message. */
  message_id: string | number;
  /** A whole assistant message can be the turn's reply. */
  role: string;
  /** Any JSON. */
  content?: unknown;
  /** Any JSON. */
  metadata?: unknown;
  /** More is to come. */
  streaming?: boolean | null | undefined;
  /** Without it, the newest turn. */
  turn_id?: string | number | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface ConversationUpdated {
  /** The event's type. */
  type: "conversation.updated";
  /** Created on first use. */
  conversation_id: string | number;
  /** An empty string clears it. */
  title?: string | null | undefined;
  /** Moves the conversation and its time. An empty string clears it. */
  project_id?: string | null | undefined;
  /** An empty string clears it. */
  user_id?: string | null | undefined;
  /** Hides it from the default list. */
  archived?: boolean | null | undefined;
  /** It has turns from before timing began, so its total is incomplete. */
  untimed_history?: boolean | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface SessionEnded {
  /** The event's type. */
  type: "session.ended";
  /** Created on first use. */
  conversation_id: string | number;
  /** Accepted and not kept. */
  reason?: string | null | undefined;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
}

export interface UsageRecorded {
  type: "usage.recorded";
  /** Created on first use. */
  conversation_id: string | number;
  /** A rerun is a new turn. */
  turn_id: string | number;
  /** When it happened. Without it, the time of receipt. */
  at?: string | number | null | undefined;
  /** A repeat within the conversation is ignored. */
  event_id?: string | number | null | undefined;
  input_tokens?: number | null | undefined;
  output_tokens?: number | null | undefined;
  cached_tokens?: number | null | undefined;
  cost_usd?: number | null | undefined;
  model?: string | null | undefined;
}

export type Event =
  | LeaseStarted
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
  | UsageRecorded;
