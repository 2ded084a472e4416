// Times and durations as the page shows them.

import { serverNow, tick } from "./api.js";
import { h, setText } from "./dom.js";
import { catalogue, fill, locale, t } from "./i18n.js";

/** @import { Props } from "./dom.js" */
/** @import { Timing } from "./types.js" */

const RELATIVE = new Intl.RelativeTimeFormat(locale, { style: "narrow" });
const DAY = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

/** An element whose text follows the clock. @param {string} selector @param {Props} props @param {() => string} read */
export function ticking(selector, props, read) {
  return h(selector, { ...props, paint: (/** @type {Element} */ element) => setText(element, read()) });
}

/** Rounds down, as the server's `display` does. @param {number} ms */
export function duration(ms) {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  const rest = (/** @type {number} */ count) => String(count % 60).padStart(2, "0");
  if (hours > 0) return fill(catalogue.duration.hours, { hours, minutes: rest(minutes) });
  if (minutes > 0) return fill(catalogue.duration.minutes, { minutes, seconds: rest(seconds) });
  return fill(catalogue.duration.seconds, { seconds });
}

/** @param {Timing} timing */
function isUnavailable(timing) {
  return timing.incomplete && timing.duration_ms === 0 && timing.running_count === 0;
}

/** Why a running time cannot be taken at face value, if so. @param {Timing} timing */
export function caveat(timing) {
  if (!timing.incomplete) return null;
  return isUnavailable(timing) ? t.unavailableWhy : t.incompleteWhy;
}

/** @param {Timing} timing */
export function runningTime(timing) {
  return h(
    "span.clock",
    { title: caveat(timing) ?? t.runningTime },
    !isUnavailable(timing) && ticking("span.figure", {}, () => duration(tick(timing).runningMs)),
    timing.incomplete && h("span.caveat", {}, isUnavailable(timing) ? catalogue.duration.unavailable : t.incomplete),
  );
}

/** @param {string} at */
export function momentText(at) {
  return MOMENT.format(Date.parse(at));
}

/** @param {string} at */
export function moment(at) {
  return h("time", { datetime: at }, momentText(at));
}

/** How long ago or from now, by the server's clock. @param {string} at */
export function relative(at) {
  const then = Date.parse(at);
  return ticking("time", { datetime: at, title: momentText(at) }, () => {
    const minutes = Math.trunc((then - serverNow()) / 60_000);
    const hours = Math.trunc(minutes / 60);
    const days = Math.trunc(hours / 24);
    if (minutes === 0) return t.now;
    if (hours === 0) return RELATIVE.format(minutes, "minute");
    if (days === 0) return RELATIVE.format(hours, "hour");
    return Math.abs(days) < 7 ? RELATIVE.format(days, "day") : DAY.format(then);
  });
}
