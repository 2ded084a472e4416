/** A turn's id. All attempts at one turn must share it, even when the host has none to give. */

import { createHash, randomBytes } from "node:crypto";

import type { StoredTurn } from "./service.js";

let lastMicroseconds = 0;

/** An id that is made up here ends in a mark of the request, by which a later attempt finds the turn again. */
export class TurnIdentity {
  turnId: string;
  isSettled: boolean;
  readonly #mark: string;

  constructor(
    readonly conversationId: string,
    turnId: string | undefined,
    request: string | undefined,
    readonly attempt: number,
  ) {
    const digest = createHash("sha256").update(typeof request === "string" ? request : "");
    this.#mark = digest.digest("hex").slice(0, 8);
    // The time comes first, because turns that start in the same millisecond are ordered by id.
    lastMicroseconds = Math.max(Date.now() * 1000, lastMicroseconds + 1);
    const time = lastMicroseconds.toString(16).padStart(14, "0");
    this.turnId = turnId ?? `${time}${randomBytes(4).toString("hex")}-${this.#mark}`;
    this.isSettled = turnId !== undefined || attempt === 1;
  }

  /** Adopts the id of the earlier attempt, if it is among the conversation's turns. */
  settle(newestTurns: StoredTurn[]): void {
    const earlier = newestTurns.find(
      (turn) =>
        turn.turn_id.endsWith(`-${this.#mark}`) && turn.state !== "finished" && (turn.attempt ?? 1) < this.attempt,
    );
    if (earlier) this.turnId = earlier.turn_id;
    this.isSettled = true;
  }
}
