// Running and waiting time by day. Each has a scale of its own, since one night's wait would flatten a month's work.

import { h } from "../shared/dom.js";
import { fill, t } from "../shared/i18n.js";
import { duration } from "../shared/time.js";
import { longDay, shortDay } from "./range.js";

/** @import { StatsItem } from "../shared/types.js" */

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
/** The tops that a scale may have. Each halves to a round figure too. */
const SCALE_TOPS_MS = [
  ...[2, 10, 30].map((count) => count * SECOND),
  ...[1, 2, 4, 10, 20, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 4, 6, 8].map((count) => count * HOUR),
];

/** @param {string[]} days @param {StatsItem[]} items The days that have any time. */
export function chart(days, items) {
  const byDay = new Map(items.map((item) => [item.key, item]));
  const labelled = new Set([days[0], days[Math.floor((days.length - 1) / 2)], days[days.length - 1]]);
  const dayLabels = [...labelled].map((day) => h("span", {}, shortDay(day)));
  const running = days.map((day) => byDay.get(day)?.duration_ms ?? 0);
  const waiting = days.map((day) => byDay.get(day)?.waiting_ms ?? 0);
  return h(
    "div.card.chart",
    {},
    plot("running", t.report.running, days, running),
    plot("waiting", t.report.waiting, days, waiting),
    h("div.days", { "aria-hidden": "true" }, dayLabels),
  );
}

/** @param {string} state @param {string} title @param {string[]} days @param {number[]} amountsMs */
function plot(state, title, days, amountsMs) {
  const mostMs = Math.max(...amountsMs);
  const topMs = SCALE_TOPS_MS.find((top) => top >= mostMs) ?? Math.ceil(mostMs / (4 * HOUR)) * 4 * HOUR;
  const columns = days.map((day, index) => {
    const amountMs = amountsMs[index];
    const bar = amountMs > 0 && h("span", { style: { "--share": amountMs / topMs } });
    return h("div.column", { key: day, "data-day": day, title: `${longDay(day)} · ${duration(amountMs)}` }, bar);
  });
  const marks = [topMs, topMs / 2, 0].map((markMs) => h("span", {}, markMs > 0 ? duration(markMs) : "0"));
  const description = fill(t.report.chartDescription, { title, most: duration(mostMs) });
  return h(
    "figure.plot",
    { "data-state": state },
    h("figcaption.state", {}, title),
    h("div.scale", { "aria-hidden": "true" }, marks),
    h("div.columns", { role: "img", "aria-label": description }, columns),
  );
}
