// One turn of an open conversation: its timeline, trail, files and outcome.

import { el, prose } from "./dom.js";
import { nameOf, t } from "./i18n.js";
import { tick } from "./live-list.js";
import { stateBadge } from "./row.js";
import { duration, moment, runningTime, ticking, tickingText } from "./time.js";

/**
 * @import { Timing } from "./live-list.js"
 * @typedef {{state: string, from: string, to: string?}} Interval
 * @typedef {{text: string, agent?: string, at: string}} Headline
 * @typedef {{turn_id: string, state: string, origin: string, request: string?, timing: Timing, files: string[],
 *   outcome: {text: string, provenance: string}?, outcome_status: string?, outcome_detail: string?, error: string?,
 *   task_id: string?, started_at: string?, ended_at: string?, intervals: Interval[]}} Turn
 */

const PHASES = { ...t.states, lost: t.lost };

/** @param {Turn} turn @param {Headline[]} trail */
export function turnCard(turn, trail) {
  const { started_at: started } = turn;
  const origin = el("span", {}, nameOf(t.origins, turn.origin));
  const facts = [started && moment(started), origin, prose("span", turn.task_id), runningTime(turn.timing)];
  return el(
    "article.card.turn",
    {},
    el("div.facts", {}, stateBadge(turn.state), ...facts),
    prose("p.request", turn.request),
    turn.intervals.length > 0 && timeline(turn),
    trail.length > 0 && el("ol.trail", { "aria-label": t.headlines }, ...trail.map((line) => step(line, started))),
    fileList(turn.files),
    outcome(turn),
    prose("p.error", turn.error),
  );
}

/** @param {string[]} files */
export function fileList(files) {
  return files.length > 0 && el("ul.files", { "aria-label": t.files }, ...files.map((path) => prose("li.chip", path)));
}

/** The bar is for the eye; its legend gives the same figures as text. @param {Turn} turn */
function timeline({ intervals, timing }) {
  /** @param {Interval} interval */
  const length = ({ from, to }) => Math.max(0, (to ? Date.parse(to) : tick(timing).serverTime) - Date.parse(from));
  const parts = intervals.map((interval) => {
    const part = el("span", { "data-state": interval.state });
    const paint = () => part.style.setProperty("flex-grow", `${length(interval) || 1}`);
    paint();
    return interval.to ? part : ticking(part, paint);
  });
  const legend = [...new Set(intervals.map(({ state }) => state))].map((state) => {
    const total = () => intervals.reduce((sum, interval) => sum + (interval.state === state ? length(interval) : 0), 0);
    return tickingText(el("li", { "data-state": state }), () => `${nameOf(PHASES, state)} ${duration(total())}`);
  });
  return el("div", {}, el("div.bar", { "aria-hidden": "true" }, ...parts), el("ul.legend", {}, ...legend));
}

/** @param {Headline} headline @param {string?} started */
function step({ text, agent, at }, started) {
  const offset = duration(Math.max(0, Date.parse(at) - Date.parse(started ?? at)));
  const role = prose("span.chip", agent === "subagent" ? t.subagent : agent);
  return el(
    "li",
    {},
    el("time", { datetime: at }, `+${offset}`),
    el("span", {}, role, role && " ", prose("span", text)),
  );
}

/** @param {Turn} turn */
function outcome({ outcome: line, outcome_status: status, outcome_detail: detail }) {
  if (line)
    return el("div.outcome", {}, prose("p", line.text), el("small", {}, nameOf(t.provenances, line.provenance)));
  return status && el("p.muted", { title: detail ?? "" }, nameOf(t.noOutcome, status));
}
