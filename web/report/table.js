// A report's figures: the totals as tiles, and the groups as a table.

import { h } from "../shared/dom.js";
import { locale, nameOf, t } from "../shared/i18n.js";
import { duration } from "../shared/time.js";
import { money } from "../shared/usage.js";
import { longName } from "../shared/widgets.js";
import { longDay } from "./range.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { StatsItem } from "../shared/types.js" */
/** @typedef {{name: string, read: (item: StatsItem) => number | null, show: (amount: number) => string}} Figure */

/** @param {number} count */
const whole = (count) => count.toLocaleString(locale);

/** @type {Figure} */
const RUNNING = { name: t.report.running, read: (item) => item.duration_ms, show: duration };
/** @type {Figure[]} */
const FIGURES = [
  RUNNING,
  { name: t.report.waiting, read: (item) => item.waiting_ms, show: duration },
  { name: t.turns, read: (item) => item.turns, show: whole },
  { name: t.states.failed, read: (item) => item.failed, show: whole },
  { name: t.report.tokens, read: ({ usage }) => usage.input_tokens + usage.output_tokens, show: whole },
  { name: t.report.cost, read: ({ usage }) => usage.cost_usd, show: money },
];

/** @param {StatsItem[]} items */
export function tiles(items) {
  return h(
    "dl.tiles",
    {},
    FIGURES.map((figure) => h("div.card", {}, h("dt", {}, figure.name), h("dd", {}, total(figure, items)))),
  );
}

/** @param {string} group @param {StatsItem[]} items */
export function table(group, items) {
  const sorted = group === "day" ? items.toReversed() : items.toSorted((a, b) => b.duration_ms - a.duration_ms);
  const titles = [nameOf(t.report.groups, group), ...FIGURES.map(({ name }) => name)];
  const rows = sorted.map((item) => {
    const cells = FIGURES.map((figure) => h("td", {}, total(figure, [item])));
    return h("tr", { key: JSON.stringify(item.key) }, h("th", { scope: "row" }, keyName(group, item.key)), cells);
  });
  const head = titles.map((title) => h("th", { scope: "col" }, title));
  return h(
    "div.card.table",
    { tabindex: 0, role: "group", "aria-label": titles[0] },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows)),
  );
}

/** @param {Figure} figure @param {StatsItem[]} items @returns {Child} */
function total(figure, items) {
  const amounts = items.map(figure.read).filter((amount) => amount !== null);
  if (amounts.length === 0) return "–";
  const text = figure.show(amounts.reduce((sum, amount) => sum + amount, 0));
  const isIncomplete = figure === RUNNING && items.some((item) => item.incomplete);
  return [h("span", {}, text), isIncomplete && h("span.caveat", { title: t.incompleteWhy }, t.incomplete)];
}

/** @param {string} group @param {string | null} key @returns {Child} */
function keyName(group, key) {
  if (key === null) return h("span.muted", {}, t.report.noKey);
  if (group === "day") return longDay(key);
  return longName("span", group === "origin" ? nameOf(t.origins, key) : key);
}
