/** One attempt at one turn: its lease, its waits, and the dates and numbers of its events. */

import { randomBytes } from "node:crypto";

import type { Event, LeaseStarted, ToolCall } from "./events.js";
import type { TurnIdentity } from "./identity.js";
import type { Outbox } from "./outbox.js";

/** A worker that is killed loses at most this much of its time. Each renewal costs the service a small write. */
const RENEW_MS_MAX = 5000;
/** Without one of these the turn's time would be wrong, so losing one makes it incomplete. */
const CLOCK_TYPES = /^(lease\.(started|paused|resumed)|approval\.|question\.|review\.)/;
const OPENING_TYPES = { approval: "approval.requested", question: "question.asked", review: "review.requested" } as const;

export type WaitKind = keyof typeof OPENING_TYPES;
export type Ending = "finished" | "failed" | "cancelled" | "interrupted";

export interface RoundOptions {
  toolCalls?: ToolCall[] | undefined;
  agent?: string | undefined;
}

export interface ToolOptions {
  ok?: boolean | undefined;
  path?: string | undefined;
  isWrite?: boolean | undefined;
  agent?: string | undefined;
}

export interface Usage {
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  cachedTokens?: number | undefined;
  costUsd?: number | undefined;
  model?: string | undefined;
}

type Work<Value> = () => Value | PromiseLike<Value>;
type WithoutAddress<Each> = Each extends { turn_id?: unknown } ? Omit<Each, "conversation_id" | "turn_id"> : never;
/** An event of this turn, before it is addressed, dated and numbered. */
type Draft = WithoutAddress<Event>;

/** Made by `Client.turn` or `Client.startTurn`. */
export class Turn {
  /** The reply, from which the service makes the row's last line. */
  answer: string | undefined;
  /** A line of your own for the row, in place of one made from the answer. */
  result: string | undefined;
  /** The subagent that has the work after a handoff. Rounds and tools are its own until this is unset. */
  agent: string | undefined;

  readonly #outbox: Outbox;
  readonly #identity: TurnIdentity;
  readonly #ttlMs: number;
  /** Numbers are unique to this object, since two workers may run the same attempt. */
  readonly #prefix = randomBytes(8).toString("hex");
  /** Unknown when another worker started the turn. */
  readonly #startedMs: number | undefined;
  readonly #renewal: ReturnType<typeof setInterval>;
  #lastNumber = 0;
  #lastMs = Date.now();
  #lastMonotonic = performance.now();
  #openWaits = 0;
  #openPauses = 0;
  #hasEnded = false;
  #hasSlept = false;
  #hasLostEvents = false;

  constructor(outbox: Outbox, start: WithoutAddress<LeaseStarted> | "resume", identity: TurnIdentity, ttlMs: number) {
    this.#outbox = outbox;
    this.#identity = identity;
    this.#ttlMs = ttlMs;
    if (start === "resume") {
      for (const kind of ["approval", "question", "review"] as const) this.#emit({ type: `${kind}.resolved` });
    } else {
      this.#startedMs = this.#advance();
      this.#emit(start, this.#startedMs);
    }
    const renew = () => {
      this.#renew();
    };
    this.#renewal = setInterval(renew, Math.min(ttlMs / 4, RENEW_MS_MAX)).unref();
  }

  /** Reports a model round that calls tools. Its narration, or else its calls, make the row's headline. */
  round(narration?: string, { toolCalls, agent = this.agent }: RoundOptions = {}): void {
    this.#emit({ type: "round", narration, tool_calls: toolCalls?.length ? toolCalls : undefined, agent });
  }

  /** Reports a tool that has finished. Successful writes are counted as changed files. */
  tool(name: string, { ok, path, isWrite, agent = this.agent }: ToolOptions = {}): void {
    this.#emit({ type: "tool.finished", tool: name, ok, path, is_write: isWrite, agent });
  }

  /** Adds what a model call used to the turn. It counts after the end too. */
  usage(usage: Usage): void {
    this.#emit({
      type: "usage.recorded",
      event_id: this.#nextId(),
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      cached_tokens: usage.cachedTokens,
      cost_usd: usage.costUsd,
      model: usage.model,
    });
  }

  /** Stores a message, of any JSON content. Saving the same `messageId` again replaces it. */
  message(role: string, content: unknown, messageId: string = this.#nextId()): void {
    this.#emit({ type: "message.saved", message_id: messageId, role, content });
  }

  /** Stops the clock and asks for attention while a person decides. Returns what `ask` does. */
  approval<Value>(text: string, ask: Work<Value>): Promise<Value> {
    return this.#wait("approval", text, ask);
  }

  /** Stops the clock and asks for attention while a person answers. Returns what `ask` does. */
  question<Value>(text: string, ask: Work<Value>): Promise<Value> {
    return this.#wait("question", text, ask);
  }

  /** Stops the clock and asks for attention while a person reviews. Returns what `ask` does. */
  review<Value>(text: string, ask: Work<Value>): Promise<Value> {
    return this.#wait("review", text, ask);
  }

  /** Stops the clock for something that needs nobody, such as a rate limit. */
  async paused<Value>(pause: Work<Value>): Promise<Value> {
    if (this.#openPauses === 0) {
      // At equal times a pause sorts before a resume, which would undo a pause that follows one at once.
      this.#lastMs += 1;
      this.#emit({ type: "lease.paused" });
    }
    this.#openPauses += 1;
    try {
      return await pause();
    } finally {
      if (this.#openPauses === 1) this.#emit({ type: "lease.resumed" });
      this.#openPauses -= 1;
    }
  }

  /** Opens a wait and lets go of the turn, which `Client.turn` then does not end. Go on with the option `resume`. */
  leaveWaiting(text: string, kind: WaitKind = "approval"): void {
    clearInterval(this.#renewal);
    this.#emit({ type: OPENING_TYPES[kind], wait_id: this.#nextId(), text });
    this.#hasEnded = true;
  }

  /** Ends the turn. Only the first end counts, so calling this inside `Client.turn` chooses the state. */
  end(state: Ending = "finished", error?: string): void {
    if (this.#hasEnded) return;
    clearInterval(this.#renewal);
    this.#advance();
    if (this.#hasLostEvents) this.#emit({ type: "lease.recovered" });
    // `started_at` vouches for the whole turn, and so heals what an outage longer than the TTL cost.
    const started_at = this.#hasSlept || this.#hasLostEvents ? undefined : this.#startedMs;
    this.#emit({ type: "lease.ended", state, answer: this.answer, result: this.result, error, started_at });
    this.#hasEnded = true;
  }

  async #wait<Value>(kind: WaitKind, text: string, ask: Work<Value>): Promise<Value> {
    const wait_id = this.#nextId();
    this.#emit({ type: OPENING_TYPES[kind], wait_id, text });
    this.#openWaits += 1;
    try {
      return await ask();
    } finally {
      this.#emit({ type: `${kind}.resolved`, wait_id });
      this.#openWaits -= 1;
    }
  }

  #renew(): void {
    this.#advance();
    // In an outage renewals would only fill the buffer. The end makes up for them.
    if (this.#isRunning() && !this.#outbox.isFailing) this.#emit({ type: "lease.renewed" });
  }

  #isRunning(): boolean {
    return !this.#hasEnded && this.#openWaits === 0 && this.#openPauses === 0;
  }

  /** Returns the time for the next event, which runs on steadily if the system's clock steps back. */
  #advance(): number {
    const monotonic = performance.now();
    const nowMs = Math.max(Date.now(), this.#lastMs + monotonic - this.#lastMonotonic);
    const hasSlept = this.#isRunning() && nowMs - this.#lastMs > this.#ttlMs;
    this.#lastMs = nowMs;
    this.#lastMonotonic = monotonic;
    if (hasSlept) {
      // Not even the renewals ran, so the process was suspended, and that time was not work.
      this.#hasSlept = true;
      this.#emit({ type: "lease.recovered" }, Math.floor(nowMs) - 1);
    }
    return Math.floor(nowMs);
  }

  #emit(draft: Draft, at = this.#advance()): void {
    const { conversationId, turnId, attempt, isSettled } = this.#identity;
    // The service remembers every event_id, and a dated renewal is safe to repeat without one.
    const numbered = draft.type === "lease.renewed" ? draft : { ...draft, event_id: this.#nextId() };
    const event = { ...numbered, conversation_id: conversationId, turn_id: turnId, attempt, at };
    const isTaken = this.#outbox.put(event, isSettled ? undefined : this.#identity);
    if (!isTaken && CLOCK_TYPES.test(draft.type)) this.#hasLostEvents = true;
  }

  #nextId(): string {
    this.#lastNumber += 1;
    return `${this.#prefix}-${String(this.#lastNumber)}`;
  }
}
