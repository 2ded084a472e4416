// The conversations view: the filters, a project's totals, and the rows or the reason why there are none.

import { isFinal } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { ProjectPicker } from "../shared/project-picker.js";
import { Resource } from "../shared/resource.js";
import { runningTime } from "../shared/time.js";
import { usageNote } from "../shared/usage.js";
import { button, failure, longName, prompt, prose } from "../shared/widgets.js";
import { clearFilters, currentFilter, filterBar, isNarrowed } from "./filters.js";
import { LiveList } from "./live-list.js";
import { Scroller } from "./scroller.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Change } from "../shared/feed.js" */
/** @import { Session } from "../shared/session.js" */
/** @import { Durations, Timing } from "../shared/types.js" */

/** The rows of the filter before stay for this long at most, which spares a quick reply from a flash. */
const HANDOVER_MS = 300;
const TOTALS_PAUSE_MS = 1000;

export class ListView {
  /** @type {Scroller?} */
  #previous = null;
  /** @type {Resource<Durations>?} */
  #totals = null;
  #totalsProject = "";
  /** @type {Set<string>} No route lists origins, so the menu learns a host's own from its rows. */
  #origins = new Set();
  #session;
  #picker;
  #scroller;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#picker = new ProjectPicker(session);
    this.#scroller = this.#listAnew();
  }

  sync() {
    const { api, redraw } = this.#session;
    const filter = currentFilter();
    if (JSON.stringify(filter) !== JSON.stringify(this.#scroller.list.filter)) {
      this.#scroller.list.close();
      this.#previous = this.#scroller;
      this.#scroller = this.#listAnew();
      setTimeout(() => {
        this.#previous = null;
        redraw();
      }, HANDOVER_MS);
    }
    const { project_id = "" } = filter;
    if (project_id !== this.#totalsProject) {
      const read = () => api.get("v1/durations", { project_id });
      this.#totals?.close();
      this.#totals = project_id ? new Resource(read, redraw, TOTALS_PAUSE_MS) : null;
      this.#totalsProject = project_id;
    }
  }

  /** @param {Change} change */
  apply(change) {
    this.#scroller.list.apply(change);
    // A row that moves away does not say where it was, so any change may concern the project.
    this.#totals?.refresh();
  }

  close() {
    for (const part of [this.#scroller.list, this.#totals, this.#picker]) part?.close();
  }

  draw() {
    for (const { origin } of this.#scroller.list.rows()) {
      if (origin) this.#origins.add(origin);
    }
    const totals = !this.#totals?.error && this.#totals?.value;
    return [filterBar(this.#picker.draw(), this.#origins), totals && totalsStrip(totals), this.#drawRows()];
  }

  #listAnew() {
    const { api, redraw } = this.#session;
    return new Scroller(
      this.#session,
      new LiveList(api, { filter: currentFilter(), pinsFirst: true, onChange: redraw }),
    );
  }

  /** @returns {Child} */
  #drawRows() {
    const { list } = this.#scroller;
    const { error } = list.resource;
    if (isFinal(error)) {
      return prompt(t.badFilter, h("div", { role: "alert" }, prose("p.error", error.message)), clearButton());
    }
    if (!list.isLoaded && error) return failure(list.resource);
    if (!list.isLoaded) {
      return this.#previous?.list.rows().length ? [null, this.#previous.draw()] : h("p.loading", {}, t.loading);
    }
    if (list.rows().length > 0 || list.hasMore) return [failure(list.resource), this.#scroller.draw()];
    if (error) return failure(list.resource);
    if (Object.keys(list.filter).join() === "sort,attention") return prompt(t.nobodyWaits, clearButton());
    return isNarrowed() ? prompt(t.noMatch, clearButton()) : this.#drawFirstSteps();
  }

  #drawFirstSteps() {
    const { api, me } = this.#session;
    // A viewer cannot send events, so a command would only puzzle them.
    if (me.user_id) return prompt(t.emptyTitle);
    const event = { type: "lease.started", conversation_id: "c1", turn_id: "t1", request: "Say hello" };
    const lines = [`curl '${new URL("v1/events", api.options.base).href.replaceAll("'", "%27")}'`];
    if (api.options.token) lines.push('-H "Authorization: Bearer $TURNLINE_TOKEN"');
    lines.push(`-d '${JSON.stringify(event)}'`);
    const command = lines.join(" \\\n  ");
    return prompt(
      t.emptyTitle,
      h("p.muted", {}, t.emptyHelp),
      h("pre.card", {}, command),
      isSecureContext && button(t.copy, () => this.#session.copy(command)),
    );
  }
}

function clearButton() {
  return button(t.clear, clearFilters);
}

/** @param {Durations} durations */
function totalsStrip({ timing, usage, tasks, next_cursor }) {
  return h(
    "ul",
    { id: "totals", tabindex: 0, "aria-label": t.total },
    totalCard(t.total, timing, usageNote(usage)),
    tasks.map((task) => totalCard(task.task_id, task.timing, null)),
    next_cursor && h("li.muted", {}, t.moreTasks),
  );
}

/** @param {string} name @param {Timing} timing @param {Child} usage */
function totalCard(name, timing, usage) {
  let state = "idle";
  if (timing.waiting_count > 0) state = "waiting";
  if (timing.running_count > 0) state = "running";
  const figures = h("span.figures", {}, runningTime(timing), usage);
  return h("li.card", { key: name, "data-state": state }, longName("span.name", name), figures);
}
