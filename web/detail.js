// The panel of an open conversation. It reads again when the row changes or the connection returns, never on a timer.

import { arrange, button, byId, el, fill, prose, setText } from "./dom.js";
import { t } from "./i18n.js";
import { ApiError } from "./live-list.js";
import { failure, messageCard, pagedCards, summaryCard } from "./records.js";
import { stateBadge, titleOf } from "./row.js";
import { caveat, runningTime } from "./time.js";
import { turnCard } from "./turn.js";

/** @import { LiveList, Page, Row } from "./live-list.js" */
/** @import { Turn } from "./turn.js" */

const TURNS_AT_ONCE = 10;
const HEADLINES_MAX = 200;

export class Detail {
  #head = el("div.stack");
  #turns = el("div.stack");
  #footer = el("div.footer");
  #olderButton = button(t.olderTurns, () => {
    this.#turnPages++;
    this.#read();
  });
  #messageButton = button(t.showMessages, () => this.#messages.reload());
  #messageSection = el("section.stack", { hidden: "" });
  /** @type {Map<string, {mark: string, card: HTMLElement}>} */ #cards = new Map();
  /** @type {Row | undefined} */ #row;
  #turnPages = 1;
  #reading = false;
  #outdated = false;
  #closed = false;
  #status;
  #path;
  #summaries;
  #messages;

  /** @param {LiveList} list @param {string} id */
  constructor(list, id) {
    this.list = list;
    this.id = id;
    this.#status = list.status;
    this.#path = `v1/conversations/${encodeURIComponent(id)}`;
    const readSummaries = (/** @type {string?} */ cursor) => list.get("v1/summaries", { conversation_id: id, cursor });
    this.#summaries = pagedCards(readSummaries, summaryCard, t.noSummaries);
    this.#messages = pagedCards((cursor) => list.get(`${this.#path}/messages`, { cursor }), messageCard);
    const refresh = button(t.refresh, this.#summaries.reload);
    fill(this.#messageSection, sectionHead(t.messages, this.#messageButton), this.#messages.element);
    setText(byId("detail-title"), id);
    fill(
      byId("detail-body"),
      this.#head,
      el("section.stack", {}, sectionHead(t.turns), this.#turns, this.#footer),
      el("section.stack", {}, sectionHead(t.summaries, refresh), this.#summaries.element),
      this.#messageSection,
    ).scrollTop = 0;
    this.#row = list.known.get(id);
    if (this.#row) this.#showRow(this.#row);
    this.#read();
  }

  close() {
    this.#closed = true;
  }

  /** Call it whenever the list changes. */
  update() {
    const row = this.list.known.get(this.id);
    const isBack = this.#status === "offline" && this.list.status === "live";
    this.#status = this.list.status;
    if (row === this.#row && !isBack) return;
    this.#row = row;
    this.#read();
  }

  /** One read at a time: changes that come meanwhile share the next. */
  async #read() {
    this.#outdated = true;
    if (this.#reading) return;
    this.#reading = true;
    while (this.#outdated && !this.#closed) {
      this.#outdated = false;
      try {
        this.#showRow(this.#row ?? (await this.list.get(this.#path)));
        await Promise.all([this.#readTurns(), this.#summaries.reload()]);
        this.#head.classList.remove("gone");
      } catch (error) {
        if (error instanceof ApiError && error.status === 404)
          fill(this.#head, prose("p", t.gone)).classList.add("gone");
        else fill(this.#footer, ...failure(() => this.#read()));
      }
    }
    this.#reading = false;
  }

  /** @param {Row} row */
  #showRow(row) {
    if (this.#closed) return;
    setText(byId("detail-title"), titleOf(row));
    const why = caveat(row.timing);
    const names = [prose("span", row.project_id), prose("code", row.id)];
    fill(
      this.#head,
      el("div.facts", {}, stateBadge(row.state), ...names, runningTime(row.timing)),
      row.state === "waiting" && prose("p.pin", row.subtitle),
      why && el("p.muted", {}, why),
    );
    this.#messageSection.hidden = !row.message_stats.count;
    setText(this.#messageButton, `${t.showMessages} (${row.message_stats.count})`);
  }

  async #readTurns() {
    /** @type {Turn[]} */
    const turns = [];
    let cursor = null;
    for (let count = 0; count < this.#turnPages && (cursor || !count); count++) {
      /** @type {Page<Turn>} */
      const page = await this.list.get(`${this.#path}/turns`, { limit: TURNS_AT_ONCE, cursor });
      turns.push(...page.items);
      cursor = page.next_cursor;
    }
    const cards = await Promise.all(turns.map((turn) => this.#card(turn)));
    arrange(this.#turns, cards.length ? cards : [el("p.muted", {}, t.noTurns)]);
    fill(this.#footer, cursor && this.#olderButton);
  }

  /** A turn that ended and has not changed keeps its card, which saves two requests. @param {Turn} turn */
  async #card(turn) {
    const mark = JSON.stringify({ ...turn, timing: [turn.timing.duration_ms, turn.timing.waiting_ms] });
    const kept = this.#cards.get(turn.turn_id);
    if (turn.ended_at && kept?.mark === mark) return kept.card;
    const path = `${this.#path}/turns/${encodeURIComponent(turn.turn_id)}`;
    const reads = [this.list.get(path), this.list.get(`${path}/headlines`, { limit: HEADLINES_MAX })];
    const [whole, trail] = await Promise.all(reads);
    const card = turnCard(whole, trail.items);
    this.#cards.set(turn.turn_id, { mark, card });
    return card;
  }
}

/** @param {string} title @param {HTMLElement} [action] */
const sectionHead = (title, action) => el("div.section-head", {}, el("h3", {}, title), action);
