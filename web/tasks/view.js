// The board of scheduled tasks. Those that need a person come first.

import { path } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { ProjectPicker } from "../shared/project-picker.js";
import { PAGE_ITEMS_MAX, Pages, Resource } from "../shared/resource.js";
import { param } from "../shared/route.js";
import { button, failure, prompt } from "../shared/widgets.js";
import { runDetail, taskCard } from "./task.js";

/** @import { Change } from "../shared/feed.js" */
/** @import { Session } from "../shared/session.js" */
/** @import { Task, Turn } from "../shared/types.js" */

const REREAD_PAUSE_MS = 1000;
/** A task that keeps missing its runs gets a later due time without any change to its row. */
const REREAD_EVERY_MS = 60_000;
const FIRST_COMMAND = 'turnline run --task backup --schedule "0 2 * * *" -- ./backup.sh';

export class TasksView {
  #projectId = param("project_id");
  /** @type {{conversationId: string, turnId: string, turn: Resource<Turn>}?} The run whose output is shown. */
  #run = null;
  #session;
  #picker;
  #timer;
  /** @type {Pages<Task>} */
  #pages;
  #tasks;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#picker = new ProjectPicker(session);
    this.#pages = new Pages({
      step: PAGE_ITEMS_MAX,
      read: (params) => session.api.get("v1/tasks", { ...params, project_id: this.#projectId }),
      idOf: (task) => task.conversation_id,
    });
    this.#tasks = this.#listAnew();
    this.#timer = setInterval(() => this.#tasks.refresh(), REREAD_EVERY_MS);
  }

  sync() {
    if (param("project_id") === this.#projectId) return;
    this.#projectId = param("project_id");
    this.#tasks.close();
    this.#tasks = this.#listAnew();
  }

  /** @param {Change} change */
  apply(change) {
    if (change.kind !== "row" || change.row.task_id || this.#lists(change.id)) this.#tasks.refresh();
    if (change.kind === "reset" || change.id === this.#run?.conversationId) this.#run?.turn.refresh();
  }

  close() {
    clearInterval(this.#timer);
    for (const part of [this.#tasks, this.#picker, this.#run?.turn]) part?.close();
  }

  draw() {
    return [h("div.filters", {}, this.#picker.draw()), failure(this.#tasks), this.#drawBoard()];
  }

  #listAnew() {
    return new Resource(() => this.#pages.read(), this.#session.redraw, REREAD_PAUSE_MS);
  }

  /** @param {string} conversationId */
  #lists(conversationId) {
    return this.#tasks.value?.items.some((task) => task.conversation_id === conversationId);
  }

  #drawBoard() {
    if (!this.#tasks.value) return !this.#tasks.error && h("p.loading", {}, t.loading);
    const { items, hasMore } = this.#tasks.value;
    if (items.length === 0) {
      return prompt(t.tasks.none, h("p.muted", {}, t.tasks.noneHelp), h("pre.card", {}, FIRST_COMMAND));
    }
    const showMore = () => {
      this.#pages.extend();
      this.#tasks.refreshNow();
    };
    const cards = items
      .toSorted((a, b) => Number(Boolean(b.attention)) - Number(Boolean(a.attention)))
      .map((task) => this.#drawTask(task));
    return h(
      "div.scrolls.stack",
      { tabindex: -1 },
      h("ul.board", { "aria-label": t.tasks.title }, cards),
      hasMore && h("div", {}, button(t.showMore, showMore)),
    );
  }

  /** @param {Task} task */
  #drawTask(task) {
    const run = this.#run?.conversationId === task.conversation_id ? this.#run : null;
    return taskCard(task, {
      shownTurnId: run?.turnId,
      toggleRun: (turnId) => this.#showRun(task.conversation_id, turnId === run?.turnId ? null : turnId),
      detail: run && [failure(run.turn), run.turn.value && runDetail(run.turn.value)],
    });
  }

  /** @param {string} conversationId @param {string?} turnId */
  #showRun(conversationId, turnId) {
    const { api, redraw } = this.#session;
    this.#run?.turn.close();
    this.#run = null;
    if (turnId) {
      const turn = new Resource(() => api.get(path`v1/conversations/${conversationId}/turns/${turnId}`), redraw);
      this.#run = { conversationId, turnId, turn };
    }
    redraw();
  }
}
