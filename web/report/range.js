// The days that a report covers. A day is written YYYY-MM-DD and counted in UTC, where every day is equally long.

import { serverNow } from "../shared/api.js";
import { locale } from "../shared/i18n.js";
import { param } from "../shared/route.js";

const DAY_MS = 86_400_000;
const USUAL_DAYS = 30;
const SHORT_DAY = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric", timeZone: "UTC" });
const LONG_DAY = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeZone: "UTC" });

/** @typedef {{from: string, to: string, tz: string}} Range Both days are included. */

/** @returns {Range} */
export function currentRange() {
  const tz = param("tz") || Intl.DateTimeFormat().resolvedOptions().timeZone;
  const to = param("to") || today();
  // The service names what is wrong with a day that cannot be read.
  const from = param("from") || (Number.isNaN(Date.parse(to)) ? today() : shifted(to, 1 - USUAL_DAYS));
  return { from, to, tz };
}

/** The first day of so many that end today. @param {number} count */
export function startOfLast(count) {
  return shifted(today(), 1 - count);
}

/** @param {Range} range */
export function daysOf({ from, to }) {
  const count = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  return Array.from({ length: count }, (_, index) => shifted(from, index));
}

/** @param {string} day */
export function shortDay(day) {
  return SHORT_DAY.format(Date.parse(day));
}

/** @param {string} day */
export function longDay(day) {
  return LONG_DAY.format(Date.parse(day));
}

function today() {
  const now = new Date(serverNow());
  return dayAt(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()));
}

/** @param {string} day @param {number} count */
function shifted(day, count) {
  return dayAt(Date.parse(day) + count * DAY_MS);
}

/** @param {number} time */
function dayAt(time) {
  return new Date(time).toISOString().slice(0, 10);
}
