// One turn of an open conversation: its timeline, trail, files and outcome.

import { tick } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { catalogue, fill, nameOf, t } from "../shared/i18n.js";
import { duration, moment, runningTime, ticking } from "../shared/time.js";
import { usageNote } from "../shared/usage.js";
import { prose, stateBadge } from "../shared/widgets.js";
import { hasFailedOutcome } from "./conversation.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Headline, Turn } from "../shared/types.js" */
/** @import { TurnRecord } from "./conversation.js" */
/** @import { Folds } from "./folds.js" */
/** @typedef {NonNullable<Turn["intervals"]>[number]} Interval */

const PHASES = { ...t.states, lost: t.lost };
/** The bar has no room for more. Beyond it, each state is one part. */
const BAR_PARTS_MAX = 200;

/** @param {TurnRecord} record @param {Folds} folds @param {Child} retry */
export function turnCard({ turn, trail }, folds, retry) {
  const key = `turn ${turn.turn_id}`;
  return h(
    "article.card.turn",
    { key, tabindex: -1 },
    h(
      "div.facts",
      {},
      stateBadge(turn.state),
      turn.started_at && moment(turn.started_at),
      h("span", {}, nameOf(t.origins, turn.origin)),
      prose("span", turn.task_id),
      turn.attempt > 1 && h("span", {}, fill(t.attempt, { count: turn.attempt })),
      turn.state !== "missed" && runningTime(turn.timing),
    ),
    folds.text(`request of ${key}`, "p.request", turn.request),
    timeline(turn),
    trailList(turn, trail, folds),
    fileList(key, turn.files, folds),
    outcome(turn, retry),
    folds.text(`error of ${key}`, "p.error", turn.error),
    runOutput(turn),
    turn.reply && disclosure(t.reply, folds.text(`reply of ${key}`, "p", turn.reply)),
    usageLine(turn),
  );
}

/** @param {string} key @param {string[]} files @param {Folds} folds */
export function fileList(key, files, folds) {
  const chips = files.map((file) => prose("li.chip", file));
  const { items, toggle } = folds.list(`files of ${key}`, chips, "first");
  return files.length > 0 && h("div.fold", {}, h("ul.files", { "aria-label": t.files }, items), toggle);
}

/** The end of a command's output, scrolled to where its failure is. @param {Turn} turn */
export function runOutput({ output_tail: output, exit_code: code }) {
  if (!output && !code) return null;
  const mounted = (/** @type {HTMLElement} */ element) => element.scrollTo(0, element.scrollHeight);
  return h(
    "div.output",
    {},
    typeof code === "number" && h("small", {}, fill(t.exitCode, { code })),
    output && h("pre", { tabindex: 0, mounted }, output),
  );
}

/** @param {string} title @param {Child} content */
function disclosure(title, content) {
  return h("details", {}, h("summary", {}, title), content);
}

/** @param {Turn} turn */
function usageLine({ usage, models }) {
  const note = usageNote(usage, { inFull: true });
  return note && h("div.facts", {}, note, prose("span", models.join(", ")));
}

/** The bar is for the eye, and its legend gives the same figures as text. @param {Turn} turn */
function timeline({ intervals = [], timing }) {
  if (intervals.length === 0) return null;
  /** @param {Interval[]} some */
  function totalMs(some) {
    const now = tick(timing).serverTime;
    return some.reduce((sum, { from, to }) => sum + Math.max(0, (to ? Date.parse(to) : now) - Date.parse(from)), 0);
  }
  const byState = [...Map.groupBy(intervals, ({ state }) => state).values()];
  const parts = intervals.length > BAR_PARTS_MAX ? byState : intervals.map((interval) => [interval]);
  const bar = parts.map((part) => {
    const paint = (/** @type {HTMLElement} */ span) => span.style.setProperty("flex-grow", String(totalMs(part) || 1));
    return h("span", { "data-state": part[0].state, paint });
  });
  const legend = byState.map((group) => {
    const { state } = group[0];
    return ticking("li", { "data-state": state }, () => `${nameOf(PHASES, state)} ${duration(totalMs(group))}`);
  });
  return h("div", {}, h("div.bar", { "aria-hidden": "true" }, bar), h("ul.legend", {}, legend));
}

/** @param {Turn} turn @param {Headline[]} trail @param {Folds} folds */
function trailList(turn, trail, folds) {
  const steps = trail.map(({ text, agent, at }) => {
    const offsetMs = Math.max(0, Date.parse(at) - Date.parse(turn.started_at ?? at));
    const role = prose("span.chip", agent === "subagent" ? catalogue.row.subagent : agent);
    return h(
      "li",
      { key: `${at} ${agent} ${text}` },
      h("time", { datetime: at }, `+${duration(offsetMs)}`),
      h("span", {}, role, role && " ", prose("span.headline", text)),
    );
  });
  const { items, toggle } = folds.list(`trail of ${turn.turn_id}`, steps, "last");
  return trail.length > 0 && h("div.fold", {}, toggle, h("ol.trail", { "aria-label": t.headlines }, items));
}

/** @param {Turn} turn @param {Child} retry */
function outcome(turn, retry) {
  if (turn.outcome) {
    const { text, provenance } = turn.outcome;
    return h("div.outcome", {}, prose("p", text), h("small", {}, nameOf(t.provenances, provenance)));
  }
  if (!turn.outcome_status) return null;
  const status = h("p.muted", {}, nameOf(t.noOutcome, turn.outcome_status));
  if (!hasFailedOutcome(turn)) return h("div.outcome", {}, status);
  return h("div.outcome", {}, status, prose("p.error", turn.outcome_detail), retry);
}
