// What stands around the list: a project's totals, and the words for when there are no rows.

import { button, byId, el, fill, prose, setText } from "./dom.js";
import { clearFilters } from "./filters.js";
import { t } from "./i18n.js";
import { runningTime } from "./time.js";

/** @import { Durations, LiveList, Timing } from "./live-list.js" */

/** @type {Durations?} */
let shownTotals = null;

/** @param {Durations?} durations */
export function showTotals(durations) {
  if (durations === shownTotals) return;
  shownTotals = durations;
  const strip = byId("totals");
  strip.hidden = !durations;
  if (!durations) return;
  const tasks = durations.tasks.map((task) => totalCard(task.task_id, task.timing));
  fill(strip, totalCard(t.total, durations.timing), ...tasks, durations.next_cursor && el("li.muted", {}, t.moreTasks));
}

/** @param {string} name @param {Timing} timing */
function totalCard(name, timing) {
  const state = timing.running_count ? "running" : timing.waiting_count ? "waiting" : "idle";
  return el("li.card", { "data-state": state }, prose("span.name", name), runningTime(timing));
}

/** @type {LiveList?} */
let explained = null;

/** @param {LiveList} list @param {boolean} isEmpty */
export function showEmpty(list, isEmpty) {
  const panel = byId("empty");
  panel.hidden = !isEmpty;
  if (!isEmpty || explained === list) return;
  explained = list;
  const { q, project_id, state, origin } = list.filter;
  if (q || project_id || state || origin) fill(panel, el("h2", {}, t.noMatch), button(t.clear, clearFilters));
  else fill(panel, el("h2", {}, t.emptyTitle), el("p.muted", {}, t.emptyHelp), ...firstCommand(list));
}

/** @param {LiveList} list */
function firstCommand({ options }) {
  const event = { type: "lease.started", conversation_id: "c1", turn_id: "t1", request: "Say hello" };
  const parts = [
    `curl '${new URL("v1/events", options.base).href.replaceAll("'", "%27")}'`,
    options.token && '-H "Authorization: Bearer $TURNLINE_TOKEN"',
    `-d '${JSON.stringify(event)}'`,
  ];
  const command = parts.filter(Boolean).join(" \\\n  ");
  const copy = button(t.copy, () => navigator.clipboard.writeText(command).then(() => setText(copy, t.copied)));
  // The clipboard exists only in a secure context.
  return [el("pre.card", {}, command), isSecureContext && copy];
}
