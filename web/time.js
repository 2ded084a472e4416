// Times on the page, and the one timer that keeps them moving.

import { el, setText } from "./dom.js";
import { locale, t } from "./i18n.js";
import { tick } from "./live-list.js";

/** @import { Timing } from "./live-list.js" */

// Several times a second, since each clock turns over at a moment of its own.
const TICK_MS = 250;
const RELATIVE = new Intl.RelativeTimeFormat(locale, { style: "narrow" });
const DAY = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

/** @type {WeakMap<Element, () => void>} */
const painters = new WeakMap();

setInterval(() => {
  if (!document.hidden) for (const element of document.querySelectorAll(".ticks")) painters.get(element)?.();
}, TICK_MS);

/** Calls `paint` now, and again for as long as the element is on the page. @param {HTMLElement} element @param {() => void} paint */
export function ticking(element, paint) {
  element.classList.add("ticks");
  painters.set(element, paint);
  paint();
  return element;
}

/** @param {HTMLElement} element @param {() => string} read */
export const tickingText = (element, read) => ticking(element, () => setText(element, read()));

/** Rounds down, as the server's `display` does. @param {number} ms */
export function duration(ms) {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const rest = (/** @type {number} */ count) => `${count % 60}`.padStart(2, "0");
  if (minutes >= 60) return t.hours(Math.floor(minutes / 60), rest(minutes));
  return minutes ? t.minutes(minutes, rest(seconds)) : t.seconds(seconds);
}

/** @param {Timing} timing */
const isUnavailable = (timing) => timing.incomplete && !timing.duration_ms && !timing.running_count;

/** Why a running time cannot be taken at face value, if so. @param {Timing} timing */
export const caveat = (timing) => timing.incomplete && (isUnavailable(timing) ? t.unavailableWhy : t.incompleteWhy);

/** @param {Timing} timing */
export function runningTime(timing) {
  const title = caveat(timing) || t.runningTime;
  if (isUnavailable(timing)) return el("span.clock", { title }, el("span.caveat", {}, t.unavailable));
  const figure = tickingText(el("span.figure"), () => duration(tick(timing).running));
  return el("span.clock", { title }, figure, timing.incomplete && el("span.caveat", {}, t.incomplete));
}

/** @param {string} at */
export const moment = (at) => el("time", { datetime: at }, MOMENT.format(new Date(at)));

/** How long ago, by the server's clock. @param {string} at @param {Timing} timing */
export function ago(at, timing) {
  const then = Date.parse(at);
  return tickingText(el("time", { datetime: at, title: MOMENT.format(then) }), () => {
    const minutes = Math.floor((tick(timing).serverTime - then) / 60_000);
    const hours = Math.floor(minutes / 60);
    if (minutes < 1) return t.now;
    if (hours < 1) return RELATIVE.format(-minutes, "minute");
    if (hours < 24) return RELATIVE.format(-hours, "hour");
    return hours < 24 * 7 ? RELATIVE.format(-Math.floor(hours / 24), "day") : DAY.format(then);
  });
}
