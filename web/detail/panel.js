// The panel of an open conversation. All of it comes from one read, which is repeated whenever the row changes.

import { ApiError, path } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { Resource } from "../shared/resource.js";
import { closePanel } from "../shared/route.js";
import { button, failure } from "../shared/widgets.js";
import { Controls } from "./controls.js";
import { Conversation } from "./conversation.js";
import { Folds } from "./folds.js";
import { messageCard } from "./message.js";
import { overview } from "./overview.js";
import { summaryCard } from "./summary.js";
import { turnCard } from "./turn.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Change } from "../shared/feed.js" */
/** @import { Pages } from "../shared/resource.js" */
/** @import { Session } from "../shared/session.js" */
/** @import { Job } from "../shared/types.js" */
/** @import { Snapshot } from "./conversation.js" */

export class Panel {
  /** The version of the row that was last marked read. */
  #markedVersion = 0;
  #opener = document.activeElement;
  #session;
  #conversation;
  #folds;
  #controls;
  #resource;

  /** @param {Session} session @param {string} id */
  constructor(session, id) {
    this.id = id;
    this.#session = session;
    this.#conversation = new Conversation(session, id);
    this.#folds = new Folds(session.redraw);
    this.#controls = new Controls(session);
    this.#resource = new Resource(
      () => this.#conversation.read(),
      () => {
        this.markRead();
        session.redraw();
      },
    );
  }

  /** @param {Change} change */
  apply(change) {
    if (change.kind === "reset" || change.id === this.id) this.#resource.refresh();
  }

  close() {
    this.#resource.close();
  }

  /** It waits for the render, because on a phone the list is hidden until then. */
  giveFocusBack() {
    if (!document.getElementById("detail")?.contains(document.activeElement)) return;
    queueMicrotask(() => {
      this.#session.drawNow();
      const target = this.#opener?.closest(".view") && this.#opener.isConnected ? this.#opener : null;
      const element = target ?? document.querySelector(".view");
      if (element instanceof HTMLElement) element.focus({ preventScroll: true });
    });
  }

  /** A row counts as read once its panel has been in sight. */
  markRead() {
    const row = this.#resource.value?.row;
    if (!row?.unread || document.hidden || row.version === this.#markedVersion) return;
    this.#markedVersion = row.version;
    const { api } = this.#session;
    api.send("POST", path`v1/conversations/${this.id}/read`, { params: { reader: api.options.reader } }).catch(() => {
      // The row stays unread, and the next read tries again.
      this.#markedVersion = 0;
    });
  }

  draw() {
    const { value, error } = this.#resource;
    const isGone = error instanceof ApiError && error.status === 404;
    const mounted = (/** @type {HTMLElement} */ title) => title.focus();
    return h(
      "section",
      { id: "detail", key: `panel ${this.id}`, "aria-labelledby": "detail-title" },
      h(
        "div.section-head",
        {},
        h("h2", { id: "detail-title", dir: "auto", tabindex: -1, mounted }, value?.row.display_title ?? this.id),
        button(t.close, closePanel, { id: "close" }),
      ),
      isGone ? h("p.gone", {}, t.gone) : failure(this.#resource),
      h("div", { id: "detail-body", tabindex: 0 }, value && this.#drawBody(value)),
    );
  }

  /** @param {Snapshot} snapshot */
  #drawBody({ row, turns, summaries, messages, jobs }) {
    const conversation = this.#conversation;
    const folds = this.#folds;
    const retryButton = (/** @type {(job: Job) => boolean} */ isWanted) => this.#retryButton(jobs.filter(isWanted));
    const turnCards = turns.items.map((record) => {
      const retry = retryButton((job) => job.kind === "outcome" && job.turn_id === record.turn.turn_id);
      return turnCard(record, folds, retry);
    });
    const summaryCards = summaries.items.map((summary, index) => {
      const retry = summary.status === "failed" && retryButton((job) => job.kind === "session_summary");
      return summaryCard(summary, { folds, retry, isNewest: index === 0 });
    });
    return [
      overview(row, this.#session, this.#controls.draw(row)),
      section(t.turns, turnCards, t.noTurns, turns.hasMore && this.#moreButton(t.olderTurns, conversation.turns)),
      section(
        t.summaries,
        summaryCards,
        t.noSummaries,
        summaries.hasMore && this.#moreButton(t.olderSummaries, conversation.summaries),
      ),
      row.message_stats.count > 0 && this.#drawMessages(row.message_stats.count, messages),
    ];
  }

  /** @param {number} count @param {Snapshot["messages"]} messages */
  #drawMessages(count, messages) {
    const conversation = this.#conversation;
    const showMessages = () => {
      conversation.wantsMessages = true;
      this.#resource.refreshNow();
    };
    if (!messages) return section(t.messages, [], null, button(`${t.showMessages} (${count})`, showMessages));
    const cards = messages.items.map((message) => messageCard(message, this.#folds));
    return section(t.messages, cards, null, messages.hasMore && this.#moreButton(t.showMore, conversation.messages));
  }

  /** @param {string} label @param {Pages<any>} pages */
  #moreButton(label, pages) {
    return button(label, () => {
      pages.extend();
      this.#resource.refreshNow();
    });
  }

  /** @param {Job[]} jobs */
  #retryButton(jobs) {
    if (jobs.length === 0) return null;
    const { api } = this.#session;
    return button(t.retryJob, async () => {
      await this.#session.attempt(Promise.all(jobs.map((job) => api.send("POST", path`v1/jobs/${job.id}/retry`))));
      this.#resource.refreshNow();
    });
  }
}

/** @param {string} title @param {Child[]} cards @param {string?} emptyText @param {Child} footer */
function section(title, cards, emptyText, footer) {
  return h(
    "section.stack",
    { tabindex: -1 },
    h("h3", {}, title),
    cards,
    cards.length === 0 && emptyText && h("p.muted", {}, emptyText),
    footer && h("div", {}, footer),
  );
}
