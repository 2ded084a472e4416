// What one row of the list shows.

import { el, prose } from "./dom.js";
import { nameOf, t } from "./i18n.js";
import { ago, runningTime } from "./time.js";

/** @import { Row } from "./live-list.js" */

/** @param {Row} row */
export const titleOf = (row) => row.title || row.request || row.id;

/** @param {string} state */
export const stateBadge = (state) => el("span.state", { "data-state": state }, nameOf(t.states, state));

/** A subtitle may open with the state's name, which the badge beside it already gives. @param {Row} row */
function subtitleOf({ state, subtitle }) {
  const [first, ...rest] = subtitle?.split(" · ") ?? [];
  return first === nameOf(t.states, state) ? rest.join(" · ") : subtitle;
}

/** @param {Row} row @param {boolean} unread */
export function rowContent(row, unread) {
  const mark = unread && el("span.unread", { role: "img", "aria-label": t.unread, title: t.unread });
  return [
    el("span.heading", {}, mark, prose("span.title", titleOf(row)), prose("span.project", row.project_id)),
    ago(row.updated_at, row.timing),
    el("span.line", {}, stateBadge(row.state), prose("span.subtitle", subtitleOf(row)), prose("span.chip", row.meta)),
    runningTime(row.timing),
  ];
}
