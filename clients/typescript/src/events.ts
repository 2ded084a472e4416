/** The events that turnline takes. Generated from openapi.yaml by `python clients/generate.py`; do not edit. */

export interface Wait {
  kind: "question" | "approval" | "review";
  wait_id?: string | null | undefined;
  text?: string | null | undefined;
}

export interface ToolCall {
  /** The tool. */
  name?: string | null | undefined;
  /** The file that it works on. */
  path?: string | null | undefined;
  /** What the call does, in a few words. */
  description?: string | null | undefined;
  /** The call needs approval. */
  gated?: boolean | null | undefined;
  /** Why a gated call is wanted. The first one is preferred as the headline. */
  reason?: string | null | undefined;
}

export interface LeaseStarted {
  type: "lease.started";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** How it begins; by default running. */
  state?: "running" | "queued" | "paused" | null | undefined;
  /** Only a reply, the default, has a clock and shows on the row. */
  kind?: "reply" | "maintenance" | "subagent" | null | undefined;
  /** Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
   * pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web. */
  origin?: string | null | undefined;
  /** What the person asked. */
  request?: string | null | undefined;
  /** The conversation's project. The first to arrive stays. */
  project_id?: string | null | undefined;
  /** The conversation's user. The first to arrive stays. */
  user_id?: string | null | undefined;
  /** Groups turns within a total. */
  task_id?: string | null | undefined;
  /** The folder that relative paths start from. */
  cwd?: string | null | undefined;
  /** How long the running turn may be silent before it counts as lost. 0 means for ever. */
  ttl_seconds?: number | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface LeasePaused {
  type: "lease.paused";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Why the clock stops; by default paused. */
  state?: "paused" | "queued" | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface LeaseResumed {
  type: "lease.resumed";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface LeaseRenewed {
  type: "lease.renewed";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface LeaseRecovered {
  type: "lease.recovered";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Replaces the open waits. Each has a `kind`, and may have a `wait_id` and a `text`. */
  waits?: Array<Wait> | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface LeaseEnded {
  type: "lease.ended";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** How it ended; by default finished. */
  state?: "finished" | "failed" | "cancelled" | "interrupted" | null | undefined;
  /** The reply, from which the outcome line is made. */
  answer?: string | null | undefined;
  /** The handler's own outcome line, which saves the model call. */
  result?: string | null | undefined;
  /** What went wrong. A failed row with no outcome shows its first line. */
  error?: string | null | undefined;
  /** The host answered without the agent, so there is no outcome line. */
  short_circuited?: boolean | null | undefined;
  /** When it began. By giving it the host vouches for the whole turn, so one event can report a run. */
  started_at?: string | number | null | undefined;
  /** The exit code of a command. */
  exit_code?: number | null | undefined;
  /** The end of a command's output. The last 64 KiB are kept. */
  output_tail?: string | null | undefined;
  /** The turn was cancelled, but not by a person, so its row gets the attention `interrupted`. */
  needs_attention?: boolean | null | undefined;
  /** Only a reply, the default, has a clock and shows on the row. */
  kind?: "reply" | "maintenance" | "subagent" | null | undefined;
  /** Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
   * pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web. */
  origin?: string | null | undefined;
  /** What the person asked. */
  request?: string | null | undefined;
  /** The conversation's project. The first to arrive stays. */
  project_id?: string | null | undefined;
  /** The conversation's user. The first to arrive stays. */
  user_id?: string | null | undefined;
  /** Groups turns within a total. */
  task_id?: string | null | undefined;
  /** The folder that relative paths start from. */
  cwd?: string | null | undefined;
  /** How long the running turn may be silent before it counts as lost. 0 means for ever. */
  ttl_seconds?: number | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface QuestionAsked {
  type: "question.asked";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Tells waits of one kind apart. Those with no id count as one. */
  wait_id?: string | null | undefined;
  /** What the person is asked. It is the row's line while the wait is open. */
  text?: string | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface ApprovalRequested {
  type: "approval.requested";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Tells waits of one kind apart. Those with no id count as one. */
  wait_id?: string | null | undefined;
  /** What the person is asked. It is the row's line while the wait is open. */
  text?: string | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface ReviewRequested {
  type: "review.requested";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Tells waits of one kind apart. Those with no id count as one. */
  wait_id?: string | null | undefined;
  /** What the person is asked. It is the row's line while the wait is open. */
  text?: string | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface QuestionResolved {
  type: "question.resolved";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Without it, every wait of this kind closes. */
  wait_id?: string | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface ApprovalResolved {
  type: "approval.resolved";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Without it, every wait of this kind closes. */
  wait_id?: string | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface ReviewResolved {
  type: "review.resolved";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** Without it, every wait of this kind closes. */
  wait_id?: string | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface Round {
  type: "round";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** What the agent said before its calls. The headline is made from it. */
  narration?: string | null | undefined;
  /** The calls, each with any of `name`, `path`, `description`, `gated` and `reason`. With an empty list, the
   * round is ignored. */
  tool_calls?: Array<ToolCall> | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface ToolFinished {
  type: "tool.finished";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** The tool. `write_file` and `replace_in_file` are writes. */
  tool: string;
  /** Whether it succeeded; by default true. Only a successful write counts. */
  ok?: boolean | null | undefined;
  /** The file that it wrote. */
  path?: string | null | undefined;
  /** Makes any tool a write. */
  is_write?: boolean | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface TurnMetadata {
  type: "turn.metadata";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** What is posted. */
  kind: "activity" | "facts" | "outcome";
  /** The line of an activity or an outcome, which both need one. It is shown as it is. */
  text?: string | null | undefined;
  /** Where an activity came from; by default narration. An outcome's is always workflow. */
  provenance?: "narration" | "tool" | "workflow" | "model" | "excerpt" | "wait" | null | undefined;
  /** Holds an activity in place until the next one or the end. */
  pinned?: boolean | null | undefined;
  /** Whole numbers by name, for the kind facts. `files_changed` replaces the counted figure. */
  facts?: Record<string, number> | null | undefined;
  /** Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
   * pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web. */
  origin?: string | null | undefined;
  /** What the person asked. */
  request?: string | null | undefined;
  /** The conversation's project. The first to arrive stays. */
  project_id?: string | null | undefined;
  /** The conversation's user. The first to arrive stays. */
  user_id?: string | null | undefined;
  /** Groups turns within a total. */
  task_id?: string | null | undefined;
  /** The folder that relative paths start from. */
  cwd?: string | null | undefined;
  /** How long the running turn may be silent before it counts as lost. 0 means for ever. */
  ttl_seconds?: number | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface UsageRecorded {
  type: "usage.recorded";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn: one request and its reply. */
  turn_id: string;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id: string;
  /** Tokens sent to the model. */
  input_tokens?: number | null | undefined;
  /** Tokens that the model wrote. */
  output_tokens?: number | null | undefined;
  /** Tokens read from the provider's cache. */
  cached_tokens?: number | null | undefined;
  /** What it cost in US dollars, kept to nine decimal places. */
  cost_usd?: number | null | undefined;
  /** The model's name. */
  model?: string | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
}

export interface MessageSaved {
  type: "message.saved";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** Saving an id again replaces the message. */
  message_id: string;
  /** Who wrote it. A whole message of the role assistant can be the turn's reply. */
  role: string;
  /** The turn that a message belongs to; by default the newest. Other events ignore it. */
  turn_id?: string | null | undefined;
  /** The body, which is kept as it was sent. */
  content?: unknown;
  /** The host's own data about the message. */
  metadata?: unknown;
  /** More of it is to come. */
  streaming?: boolean | null | undefined;
  /** Which try at the turn this is, from 1. A higher attempt takes the turn over. */
  attempt?: number | null | undefined;
  /** A subagent's role. Its work goes under its parent's turn, and its lease events are ignored. */
  agent?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface ConversationUpdated {
  type: "conversation.updated";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn that a message belongs to; by default the newest. Other events ignore it. */
  turn_id?: string | null | undefined;
  /** The row's name. An empty string clears it. */
  title?: string | null | undefined;
  /** Hides the row from the default list. */
  archived?: boolean | null | undefined;
  /** Marks the row, for the filter `pinned`. */
  pinned?: boolean | null | undefined;
  /** Replaces the tags: up to 20, of up to 100 characters each. */
  tags?: Array<string> | null | undefined;
  /** The host's own data, up to 4 KiB. It is merged by key, and null removes a key. */
  metadata?: Record<string, unknown> | null | undefined;
  /** An http or https link back to the host. An empty string clears it. */
  url?: string | null | undefined;
  /** Clears the row's attention, unless it is for an open wait. */
  acknowledge?: boolean | null | undefined;
  /** Moves the conversation and its time to this project. An empty string clears it. */
  project_id?: string | null | undefined;
  /** Gives the conversation to this user. An empty string clears it. */
  user_id?: string | null | undefined;
  /** The conversation has turns from before timing began, so its total is incomplete. */
  untimed_history?: boolean | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
}

export interface SessionEnded {
  type: "session.ended";
  /** The conversation, which is created on first use. */
  conversation_id: string;
  /** The turn that a message belongs to; by default the newest. Other events ignore it. */
  turn_id?: string | null | undefined;
  /** Why it ended. It is accepted and not kept. */
  reason?: string | null | undefined;
  /** When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice. */
  at?: string | number | null | undefined;
  /** A second event with this id in the conversation is ignored. `usage.recorded` needs one. */
  event_id?: string | null | undefined;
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
  | TurnMetadata
  | UsageRecorded
  | MessageSaved
  | ConversationUpdated
  | SessionEnded;
