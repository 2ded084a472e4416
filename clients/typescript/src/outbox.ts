/** Holds events until the service has stored them, and sends them in order and in batches. */

import { setTimeout as sleep } from "node:timers/promises";

import type { Event } from "./events.js";
import type { TurnIdentity } from "./identity.js";
import { Refused, type Service, Unavailable } from "./service.js";

/** One request stays far below the service's limits, and quick on a slow line. */
const BATCH_EVENTS_MAX = 500;
const BATCH_CHARS_MAX = 1 << 20;
/** The most memory that an outage may cost the agent, however few the events. */
const BUFFER_CHARS_MAX = 64 << 20;
const RETRY_MS_MIN = 100;
const RETRY_MS_MAX = 5000;
const RETRY_AFTER_MS_MAX = 60_000;
/** A full buffer drops events by the thousand, so the log gets a running count this often. */
const DROP_LOG_MS = 10_000;
const POLL_MS = 5;
/** A service in good health answers within this. It is the longest that leaving a turn waits. */
export const PROMPT_MS = 250;
/** How long the last flush lasts when the process has nothing else to do. */
export const EXIT_MS = 2000;
/** A later event soon makes up for one of these, so they are the first to go. */
const EXPENDABLE_TYPES = new Set(["round", "lease.renewed"]);

export interface Logger {
  warn(message: string): void;
  error(message: string): void;
}

interface Entry {
  number: number;
  /** Names the event in the log, without any of its text. */
  label: string;
  body: string;
  /** Set when the turn's id was not yet settled, so that the one in the body may be wrong. */
  identity: TurnIdentity | undefined;
}

/** The outboxes that hold events. */
const busy = new Set<Outbox>();

// Pauses between retries do not keep the process alive, so an outage ends here, after one last flush.
process.on("beforeExit", () => {
  for (const outbox of busy) void outbox.close(EXIT_MS);
});
process.on("exit", () => {
  for (const outbox of busy) outbox.giveUp();
});

export class Outbox {
  /** Whether the last request failed. */
  isFailing = false;
  // A set keeps its order, and lets go of any entry at once.
  readonly #entries = new Set<Entry>();
  readonly #expendable = new Set<Entry>();
  #chars = 0;
  #lastNumber = 0;
  #isSending = false;
  #askedAt = Infinity;
  #hurry = new AbortController();
  #dropped = 0;
  #dropLoggedAt = -Infinity;

  constructor(
    private readonly service: Service,
    private readonly eventsMax: number,
    private readonly log: Logger,
  ) {}

  /** Whether the last request failed, or the current one is overdue. */
  get isStalled(): boolean {
    return this.isFailing || performance.now() - this.#askedAt > PROMPT_MS;
  }

  /** Returns whether the event was taken. */
  put(event: Event, identity?: TurnIdentity): boolean {
    const label = `${event.type} of ${event.conversation_id}`;
    let body: string;
    try {
      body = JSON.stringify(event);
    } catch (error) {
      this.log.error(`Dropped ${label}, which cannot be written as JSON: ${String(error)}`);
      return false;
    }
    if (!this.#makeRoom(body.length)) {
      this.#countDrop();
      return false;
    }
    this.#lastNumber += 1;
    const entry = { number: this.#lastNumber, label, body, identity };
    this.#entries.add(entry);
    this.#chars += body.length;
    if (EXPENDABLE_TYPES.has(event.type)) this.#expendable.add(entry);
    busy.add(this);
    if (!this.#isSending) void this.#sendUntilEmpty();
    return true;
  }

  async flush(timeoutMs: number): Promise<boolean> {
    const lastNumber = this.#lastNumber;
    const deadline = performance.now() + timeoutMs;
    this.#hurry.abort();
    while (!this.#hasSent(lastNumber) && performance.now() < deadline) await sleep(POLL_MS);
    return this.#hasSent(lastNumber);
  }

  async close(timeoutMs: number): Promise<void> {
    await this.flush(timeoutMs);
    this.giveUp();
  }

  /** Drops what is still held, and says so. */
  giveUp(): void {
    const lost = this.#entries.size + this.#dropped;
    this.#remove([...this.#entries]);
    this.#dropped = 0;
    this.service.hangUp();
    if (lost > 0) this.log.error(`Dropped ${String(lost)} events that turnline had not stored when the client closed`);
  }

  #hasSent(lastNumber: number): boolean {
    const [oldest] = this.#entries;
    return oldest === undefined || oldest.number > lastNumber;
  }

  #makeRoom(chars: number): boolean {
    while (this.#entries.size >= this.eventsMax || this.#chars + chars > BUFFER_CHARS_MAX) {
      const [oldest] = this.#expendable;
      if (oldest === undefined) return false;
      this.#remove([oldest]);
      this.#countDrop();
    }
    return true;
  }

  #remove(entries: Entry[]): void {
    for (const entry of entries) {
      // An entry may have been dropped while its request was under way.
      if (this.#entries.delete(entry)) this.#chars -= entry.body.length;
      this.#expendable.delete(entry);
    }
    if (this.#entries.size === 0) busy.delete(this);
  }

  #countDrop(): void {
    this.#dropped += 1;
    if (performance.now() - this.#dropLoggedAt >= DROP_LOG_MS) this.#logDrops();
  }

  #logDrops(): void {
    if (this.#dropped === 0) return;
    this.log.error(`Dropped ${String(this.#dropped)} events, because the buffer of events for turnline is full`);
    this.#dropped = 0;
    this.#dropLoggedAt = performance.now();
  }

  async #sendUntilEmpty(): Promise<void> {
    this.#isSending = true;
    // Lets the events of the same tick join the first batch.
    await Promise.resolve();
    let batchEventsMax = BATCH_EVENTS_MAX;
    let retryMs = RETRY_MS_MIN;
    while (this.#entries.size > 0) {
      const batch = this.#nextBatch(batchEventsMax);
      this.#hurry = new AbortController();
      try {
        await this.#send(batch);
        batchEventsMax = Math.min(batchEventsMax * 2, BATCH_EVENTS_MAX);
      } catch (error) {
        if (!(error instanceof Refused)) {
          retryMs = await this.#backOff(error, retryMs);
          continue;
        }
        // A request is stored whole or not at all, so halving it finds the event at fault.
        batchEventsMax = Math.ceil(batch.length / 2);
        if (batch.length === 1) {
          this.log.error(`turnline refused ${batch[0]?.label ?? ""}: ${error.message}`);
          this.#remove(batch);
        }
      }
      this.isFailing = false;
      retryMs = RETRY_MS_MIN;
    }
    this.#isSending = false;
    this.isFailing = false;
    this.#logDrops();
  }

  /** Pauses after a failure, and returns the length of the next pause. */
  async #backOff(error: unknown, retryMs: number): Promise<number> {
    if (!this.isFailing && this.#entries.size > 0) {
      const cause = error instanceof Error ? error.message : String(error);
      this.log.warn(`turnline is not taking events, so they are kept to be sent again: ${cause}`);
    }
    this.isFailing = true;
    const askedMs = error instanceof Unavailable ? Math.min(error.retryAfterMs, RETRY_AFTER_MS_MAX) : 0;
    const pauseMs = Math.max(retryMs * (0.5 + Math.random() / 2), askedMs);
    try {
      await sleep(pauseMs, undefined, { ref: false, signal: this.#hurry.signal });
      return Math.min(retryMs * 2, RETRY_MS_MAX);
    } catch {
      // A flush cut the pause short.
      return RETRY_MS_MIN;
    }
  }

  #nextBatch(eventsMax: number): Entry[] {
    const batch: Entry[] = [];
    let chars = 0;
    for (const entry of this.#entries) {
      chars += entry.body.length;
      // A retry can look for the earlier attempt only once that attempt's events are stored.
      const mustLookUp = entry.identity?.isSettled === false;
      if (batch.length > 0 && (batch.length === eventsMax || chars > BATCH_CHARS_MAX || mustLookUp)) break;
      batch.push(entry);
    }
    return batch;
  }

  async #send(batch: Entry[]): Promise<void> {
    this.#askedAt = performance.now();
    try {
      const identity = batch[0]?.identity;
      if (identity?.isSettled === false) await this.#settle(identity);
      const results = await this.service.postEvents(batch.map(wholeBody));
      for (const [index, entry] of batch.entries()) {
        for (const warning of results[index]?.warnings ?? []) {
          this.log.warn(`turnline warns about ${entry.label}: ${warning}`);
        }
      }
      this.#remove(batch);
    } finally {
      this.#askedAt = Infinity;
    }
  }

  async #settle(identity: TurnIdentity): Promise<void> {
    try {
      identity.settle(await this.service.newestTurns(identity.conversationId));
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      this.log.warn(`A retry with no turnId shows as a turn of its own, as the first is not found: ${String(error)}`);
      identity.settle([]);
    }
  }
}

function wholeBody({ body, identity }: Entry): string {
  if (identity === undefined) return body;
  return JSON.stringify({ ...(JSON.parse(body) as object), turn_id: identity.turnId });
}
