// Tells of every change to a row, over one stream for all of a browser's tabs.
//
// A browser has only six connections to a host, so a stream for each tab would leave none for reads. The tab that
// was last opened or looked at leads: it holds the stream and passes it on. Another takes over if it closes or falls
// silent. Web Locks would elect a leader too, but plain HTTP on a private network does not have them.

import { parse } from "./api.js";
import { follow, SILENCE_MS } from "./stream.js";

/** @import { Api } from "./api.js" */
/** @import { Frame, Report } from "./stream.js" */
/** @import { Row } from "./types.js" */
/**
 * @typedef {{kind: "row", id: string, row: Row} | {kind: "deleted", id: string} | {kind: "reset"}} Change
 *   After a reset, changes may have been missed, so everything must be read again.
 * @typedef {"connecting" | "live" | "offline"} Status
 * @typedef {{term: number, report: Report | {kind: "leading" | "leaving"}}} Message The highest term leads.
 */

/** Followers wait up to this long before they take over, so that one is usually first. */
const TAKEOVER_SPREAD_MS = 300;

export class Feed {
  /** @type {Status} */
  status = "connecting";
  #cursor = "";
  #term = 0;
  /** @type {AbortController?} Set while this tab leads. */
  #stream = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #takeover;
  #api;
  #listener;
  #channel;

  /** @param {Api} api @param {{onChange: (change: Change) => void, onStatus?: () => void}} listener */
  constructor(api, listener) {
    this.#api = api;
    this.#listener = listener;
    // Only tabs that would get the same rows, in the same words, share a stream.
    const { base, token, locale, reader } = api.options;
    this.#channel = new BroadcastChannel(JSON.stringify([base, token, locale, reader]));
    this.#channel.onmessage = ({ data }) => this.#hear(data);
    this.lead();
  }

  get isLeading() {
    return this.#stream !== null;
  }

  /** Takes the stream over. A hidden tab's timers are slowed down, so the one in sight should lead. */
  lead() {
    if (this.isLeading) return;
    clearTimeout(this.#takeover);
    const stream = new AbortController();
    this.#stream = stream;
    // The fraction tells apart two tabs that start in the same millisecond.
    this.#term = Math.max(Date.now(), this.#term + 1) + Math.random();
    this.#tell({ kind: "leading" });
    const report = (/** @type {Report} */ report) => {
      if (stream.signal.aborted) return;
      this.#tell(report);
      this.#take(report);
    };
    follow(this.#api, { cursor: () => this.#cursor, report, signal: stream.signal });
  }

  close() {
    if (this.isLeading) this.#tell({ kind: "leaving" });
    this.#stream?.abort();
    clearTimeout(this.#takeover);
    this.#channel.close();
  }

  /** @param {Message["report"]} report */
  #tell(report) {
    this.#channel.postMessage({ term: this.#term, report });
  }

  /** @param {Message} message */
  #hear({ term, report }) {
    if (term < this.#term) {
      // The sender has missed an election, or its clock was set back.
      if (this.isLeading) this.#tell({ kind: "leading" });
      return;
    }
    const hasMissedOpening = term > this.#term && report.kind === "frames";
    this.#term = term;
    this.#stream?.abort();
    this.#stream = null;
    clearTimeout(this.#takeover);
    const patienceMs = report.kind === "leaving" ? 0 : SILENCE_MS;
    this.#takeover = setTimeout(() => this.lead(), patienceMs + Math.random() * TAKEOVER_SPREAD_MS);
    if (hasMissedOpening) this.#reset();
    this.#take(report);
  }

  /** @param {Message["report"]} report */
  #take(report) {
    if (report.kind === "opened") {
      if (!report.cursor || report.cursor !== this.#cursor) this.#reset();
      this.#setStatus("live");
    } else if (report.kind === "frames") {
      // A tab that joins a stream which is already open has seen none of its earlier frames.
      if (this.status !== "live") this.#reset();
      for (const frame of report.frames) this.#takeFrame(frame, report.receivedAt);
      this.#setStatus("live");
    } else if (report.kind === "lost") {
      this.#setStatus("offline");
    }
  }

  /** @param {Frame} frame @param {number} receivedAt */
  #takeFrame({ event, id, data = "" }, receivedAt) {
    if (event === "reset") {
      this.#reset();
    } else if (event === "conversation.row") {
      const row = parse(data, receivedAt);
      this.#listener.onChange({ kind: "row", id: row.id, row });
    } else if (event === "conversation.deleted") {
      this.#listener.onChange({ kind: "deleted", id: parse(data).id });
    }
    if (id) this.#cursor = id;
  }

  #reset() {
    this.#cursor = "";
    this.#listener.onChange({ kind: "reset" });
  }

  /** @param {Status} status */
  #setStatus(status) {
    if (status === this.status) return;
    this.status = status;
    this.#listener.onStatus?.();
  }
}
