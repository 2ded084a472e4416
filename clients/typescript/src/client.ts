/** The client, which makes turns and owns the buffer that they share. */

import { randomUUID } from "node:crypto";
import { inspect } from "node:util";

import type { Event } from "./events.js";
import { TurnIdentity } from "./identity.js";
import { EXIT_MS, type Logger, Outbox, PROMPT_MS } from "./outbox.js";
import { Service } from "./service.js";
import { Turn } from "./turn.js";

type Id = string | number | bigint;

export interface ClientOptions {
  /** Defaults to `TURNLINE_URL`, or else http://127.0.0.1:7411. */
  url?: string | undefined;
  /** An access token with the `ingest` scope. Defaults to `TURNLINE_TOKEN`. */
  token?: string | undefined;
  /** The project of new conversations. */
  projectId?: Id | undefined;
  /** How long after a worker dies its turn shows as interrupted. The default is 60. */
  ttlSeconds?: number | undefined;
  /** How many events are kept while the service is away. The default is 10,000. */
  bufferEventsMax?: number | undefined;
  /** Problems go here, and never to the agent. The default is the console. */
  logger?: Logger | undefined;
}

export interface TurnOptions {
  request?: string | undefined;
  /**
   * The same for every attempt, such as the job's id. Without it, a retry takes over the conversation's newest
   * unfinished turn with the same request, for which the token needs `read` too.
   */
  turnId?: Id | undefined;
  /** From 1. A higher attempt takes the turn over. */
  attempt?: number | undefined;
  /** The turn with this `turnId` and `attempt` goes on after `leaveWaiting`, and its waits close. */
  resume?: boolean | undefined;
  userId?: Id | undefined;
  projectId?: Id | undefined;
  taskId?: Id | undefined;
  origin?: string | undefined;
  cwd?: string | undefined;
}

/** One for the whole process is enough. */
export class Client {
  readonly #outbox: Outbox;
  readonly #projectId: Id | undefined;
  readonly #ttlSeconds: number;

  constructor(options: ClientOptions = {}) {
    const { ttlSeconds = 60, bufferEventsMax = 10_000, logger = console } = options;
    if (!(ttlSeconds > 0)) throw new RangeError(`ttlSeconds must be above 0, not ${String(ttlSeconds)}`);
    const url = options.url || process.env.TURNLINE_URL || "http://127.0.0.1:7411";
    this.#outbox = new Outbox(new Service(url, options.token || process.env.TURNLINE_TOKEN), bufferEventsMax, logger);
    this.#projectId = options.projectId;
    this.#ttlSeconds = ttlSeconds;
  }

  /**
   * Runs `work` as a turn, and returns what it does.
   *
   * An exception fails the turn and goes on to the caller. An `AbortError`, or an aborted `signal`, cancels the turn.
   */
  async turn<Value>(
    conversationId: Id,
    options: TurnOptions & { signal?: AbortSignal | undefined },
    work: (turn: Turn) => Value | PromiseLike<Value>,
  ): Promise<Value> {
    const turn = this.startTurn(conversationId, options);
    try {
      const value = await work(turn);
      // Some SDKs end their stream quietly on an abort.
      turn.end(isCancelled(options.signal?.reason, options.signal) ? "cancelled" : "finished");
      return value;
    } catch (error) {
      if (isCancelled(error, options.signal)) turn.end("cancelled");
      else turn.end("failed", describe(error));
      throw error;
    } finally {
      // The process may crash on the exception or be frozen next, so a service that is well gets a moment.
      if (!this.#outbox.isStalled) await this.#outbox.flush(PROMPT_MS);
    }
  }

  /** Starts a turn where a callback does not fit. `turn.end` must follow. */
  startTurn(conversationId: Id, options: TurnOptions = {}): Turn {
    const { request, attempt = 1, projectId = this.#projectId } = options;
    if (!Number.isInteger(attempt) || attempt < 1) {
      throw new RangeError(`attempt must be a whole number from 1, not ${String(attempt)}`);
    }
    if (options.resume && options.turnId === undefined) {
      throw new TypeError("resume needs the turnId of the turn that waits");
    }
    const identity = new TurnIdentity(String(conversationId), options.turnId?.toString(), request, attempt);
    const start = {
      type: "lease.started" as const,
      request,
      user_id: options.userId?.toString(),
      project_id: projectId?.toString(),
      task_id: options.taskId?.toString(),
      origin: options.origin,
      cwd: options.cwd,
      ttl_seconds: this.#ttlSeconds,
    };
    return new Turn(this.#outbox, options.resume ? "resume" : start, identity, this.#ttlSeconds * 1000);
  }

  /** Sends any event, dated now and numbered unless it already is. */
  send(event: Event): void {
    this.#outbox.put({ ...event, at: event.at ?? Date.now(), event_id: event.event_id ?? randomUUID() });
  }

  /** Waits for the service to answer for all events so far, and returns whether it did in time. */
  flush(timeoutMs = EXIT_MS): Promise<boolean> {
    return this.#outbox.flush(timeoutMs);
  }

  /** Flushes, then drops and logs what is left. Call it before `process.exit`; a natural exit does it by itself. */
  close(timeoutMs = EXIT_MS): Promise<void> {
    return this.#outbox.close(timeoutMs);
  }
}

function isCancelled(error: unknown, signal: AbortSignal | undefined): boolean {
  // A signal from `AbortSignal.timeout` is a failure, since nobody chose to stop.
  if (signal?.aborted) return !isNamed(signal.reason, "TimeoutError");
  return isNamed(error, "AbortError");
}

function isNamed(error: unknown, name: string): boolean {
  return error instanceof Error && error.name === name;
}

function describe(error: unknown): string {
  if (typeof error === "string") return error;
  if (!(error instanceof Error)) return inspect(error, { breakLength: Infinity });
  return error.name === "Error" && error.message ? error.message : String(error);
}
