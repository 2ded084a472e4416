// An open conversation's session summaries and messages. Neither comes over the stream.

import { button, el, fill, prose } from "./dom.js";
import { nameOf, t } from "./i18n.js";
import { moment } from "./time.js";
import { fileList } from "./turn.js";

/**
 * @import { Page } from "./live-list.js"
 * @typedef {Record<string, string?> & {status: string, provenance: string, created_at: string, files: string[]}} Summary
 * @typedef {{role: string, content: unknown, at: string}} Message
 */

/** @param {Summary} summary */
export function summaryCard(summary) {
  const notes = Object.entries(t.notes).filter(([field]) => summary[field]);
  return el(
    "article.card.summary",
    {},
    el("div.facts", {}, moment(summary.created_at), el("span", {}, nameOf(t.provenances, summary.provenance))),
    el("dl", {}, ...notes.flatMap(([field, name]) => [el("dt", {}, name), prose("dd", summary[field])])),
    fileList(summary.files),
    summary.status === "pending" && el("p.muted", {}, t.summaryPending),
    prose("p.error", summary.error),
  );
}

/** @param {Message} message */
export function messageCard({ role, content, at }) {
  const body = typeof content === "string" ? prose("p", content) : el("pre", {}, JSON.stringify(content, null, 2));
  const facts = el("div.facts", {}, prose("strong", nameOf(t.roles, role)), moment(at));
  return el("article.card.message", {}, facts, content === null ? el("p.muted", {}, t.noContent) : body);
}

/**
 * Cards that are read a page at a time. `reload` starts again from the first page.
 * @template T
 * @param {(cursor: string?) => Promise<Page<T>>} read
 * @param {(item: T) => HTMLElement} card
 * @param {string} [emptyText]
 */
export function pagedCards(read, card, emptyText) {
  const [cards, footer] = [el("div.stack"), el("div.footer")];
  const element = el("div.stack", { tabindex: "-1" }, cards, footer);
  let latest = 0;

  /** @param {string?} cursor */
  async function load(cursor) {
    const request = ++latest;
    const page = await read(cursor).catch(() => null);
    if (request !== latest) return;
    if (footer.contains(document.activeElement)) element.focus({ preventScroll: true });
    if (!page) return void fill(footer, ...failure(() => load(cursor)));
    if (!cursor) fill(cards, !page.items.length && prose("p.muted", emptyText));
    cards.append(...page.items.map(card));
    fill(footer, page.next_cursor && button(t.showMore, () => load(page.next_cursor)));
  }

  return { element, reload: () => load(null) };
}

/** @param {() => void} retry */
export const failure = (retry) => [el("p.error", { role: "alert" }, t.loadFailed), button(t.retry, retry)];
