// Reads everything that the panel shows of one conversation.

import { path } from "../shared/api.js";
import { PAGE_ITEMS_MAX, Pages } from "../shared/resource.js";
import { parseExactly } from "./content.js";

/** @import { Session } from "../shared/session.js" */
/** @import { Headline, Job, Message, Row, Summary, Turn } from "../shared/types.js" */
/** @template Item @typedef {{items: Item[], hasMore: boolean}} Listing */
/**
 * @typedef {{turn: Turn, trail: Headline[]}} TurnRecord
 * @typedef {object} Snapshot
 * @property {Row} row
 * @property {Listing<TurnRecord>} turns
 * @property {Listing<Summary>} summaries
 * @property {Listing<Message>?} messages Null until they are asked for.
 * @property {Job[]} jobs Those that failed, if this person may retry them.
 */

const TURNS_AT_ONCE = 10;
const SUMMARIES_AT_ONCE = 5;
const MESSAGES_AT_ONCE = 20;

export class Conversation {
  wantsMessages = false;
  /** @type {Map<string, TurnRecord>} By the turn as it was listed. One that is unchanged needs no further requests. */
  #records = new Map();
  #session;
  #id;
  #route;

  /** @param {Session} session @param {string} id */
  constructor(session, id) {
    const { api } = session;
    const route = path`v1/conversations/${id}`;
    this.#session = session;
    this.#id = id;
    this.#route = route;
    /** @type {Pages<Turn>} */
    this.turns = new Pages({
      step: TURNS_AT_ONCE,
      read: (params) => api.get(`${route}/turns`, params),
      idOf: (turn) => turn.turn_id,
    });
    /** @type {Pages<Summary>} */
    this.summaries = new Pages({
      step: SUMMARIES_AT_ONCE,
      read: (params) => api.get("v1/summaries", { ...params, conversation_id: id }),
      idOf: (summary) => summary.id,
    });
    /** @type {Pages<Message>} */
    this.messages = new Pages({
      step: MESSAGES_AT_ONCE,
      read: async (params) => parseExactly(await (await api.request(`${route}/messages`, params)).text()),
      idOf: (message) => message.message_id,
    });
  }

  /** @returns {Promise<Snapshot>} */
  async read() {
    const { api } = this.#session;
    /** @type {Row} */
    const row = await api.get(this.#route, { reader: api.options.reader });
    const [turns, summaries, messages] = await Promise.all([
      this.#readTurns(row),
      this.summaries.read(),
      this.wantsMessages ? this.messages.read() : null,
    ]);
    const hasFailure =
      turns.items.some(({ turn }) => hasFailedOutcome(turn)) ||
      summaries.items.some(({ status }) => status === "failed");
    const jobs = hasFailure && this.#session.isAdmin ? await this.#readFailedJobs() : [];
    return { row, turns, summaries, messages, jobs };
  }

  /** @param {Row} row */
  async #readTurns(row) {
    const { items, hasMore } = await this.turns.read();
    /** @type {Map<string, TurnRecord>} */
    const records = new Map();
    const reads = items.map(async (turn) => {
      const key = JSON.stringify({ ...turn, timing: { ...turn.timing, as_of: null } });
      // The newest turn's trail can grow even after its end, and a listed turn does not show that.
      const isSettled = turn.ended_at !== null && turn.turn_id !== row.turn_id;
      const record = (isSettled && this.#records.get(key)) || (await this.#readTurn(turn.turn_id));
      records.set(key, record);
      return record;
    });
    const listing = { items: await Promise.all(reads), hasMore };
    this.#records = records;
    return listing;
  }

  /** @param {string} turnId @returns {Promise<TurnRecord>} */
  async #readTurn(turnId) {
    const { api } = this.#session;
    const route = this.#route + path`/turns/${turnId}`;
    const [turn, trail] = await Promise.all([api.get(route), api.get(`${route}/headlines`, { limit: PAGE_ITEMS_MAX })]);
    return { turn, trail: trail.items };
  }

  /** @returns {Promise<Job[]>} */
  async #readFailedJobs() {
    const params = { conversation_id: this.#id, status: "failed", limit: PAGE_ITEMS_MAX };
    const page = await this.#session.api.get("v1/jobs", params);
    return page.items;
  }
}

/** Whether the model was asked for the turn's outcome, and gave none. @param {Turn} turn */
export function hasFailedOutcome(turn) {
  return ["budget", "timeout", "model_error"].includes(turn.outcome_status ?? "");
}
