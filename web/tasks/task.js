// One task on the board: its schedule, its latest runs, and the output of the one that was picked.

import { runOutput } from "../detail/turn.js";
import { subtitleOf } from "../list/row.js";
import { h } from "../shared/dom.js";
import { fill, locale, nameOf, t } from "../shared/i18n.js";
import { linkToPanel } from "../shared/route.js";
import { duration, moment, momentText, relative, runningTime } from "../shared/time.js";
import { button, longName, prose, stateBadge } from "../shared/widgets.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Task, Turn } from "../shared/types.js" */
/** @typedef {{shownTurnId: string | undefined, toggleRun: (turnId: string) => void, detail: Child}} Picked */

const UNIT_SECONDS = { day: 86_400, hour: 3600, minute: 60 };
/** @type {Record<string, string>} So that colour is not the only sign of trouble. */
const RUN_MARKS = { failed: "×", interrupted: "!", missed: "?", cancelled: "–" };

/** @param {Task} task @param {Picked} picked */
export function taskCard(task, picked) {
  const [latest] = task.runs;
  const isLatestShown = latest?.turn_id === picked.shownTurnId;
  const outputButton =
    latest?.state === "failed" &&
    button(isLatestShown ? t.tasks.hideOutput : t.tasks.showOutput, () => picked.toggleRun(latest.turn_id), {
      class: "plain",
      "aria-expanded": String(isLatestShown),
    });
  return h(
    "li.task",
    { key: task.conversation_id, "data-id": task.conversation_id, "data-attention": task.attention?.reason },
    h(
      "div.identity",
      {},
      h(
        "div.heading",
        {},
        h("a.name", linkToPanel(task.conversation_id), longName("span", task.task_id)),
        longName("small.project", task.project_id),
      ),
      h("div.line", {}, stateBadge(task.state), prose("span.subtitle", subtitleOf(task)), outputButton),
    ),
    strip(task, picked),
    times(task),
    picked.detail,
  );
}

/** @param {Turn} turn */
export function runDetail(turn) {
  return h(
    "div.run-detail.stack",
    { key: turn.turn_id },
    h("div.facts", {}, stateBadge(turn.state), turn.started_at && moment(turn.started_at), runningTime(turn.timing)),
    prose("p", turn.outcome?.text),
    prose("p.error", turn.error),
    runOutput(turn) ?? h("small", {}, t.tasks.noOutput),
  );
}

/** Oldest first, each as tall as it was long. @param {Task} task @param {Picked} picked */
function strip({ runs }, picked) {
  const longestMs = Math.max(1, ...runs.map((run) => run.duration_ms));
  const cells = runs.toReversed().map((run) => {
    const words = [nameOf(t.states, run.state), run.started_at && momentText(run.started_at)];
    if (run.state !== "missed") words.push(`${run.incomplete ? "≥ " : ""}${duration(run.duration_ms)}`);
    const label = words.filter(Boolean).join(" · ");
    const bar = h("span", { style: { "--share": run.duration_ms / longestMs } }, RUN_MARKS[run.state]);
    const props = {
      title: label,
      "aria-label": label,
      "aria-pressed": String(run.turn_id === picked.shownTurnId),
      "data-state": run.state,
    };
    return h(
      "li",
      { key: run.turn_id },
      button(bar, () => picked.toggleRun(run.turn_id), props),
    );
  });
  return h("ol.strip", { "aria-label": t.tasks.runs }, cells);
}

/** @param {Task} task */
function times({ schedule, next_due_at, last_success_at }) {
  let next = next_due_at ? relative(next_due_at) : "–";
  if (schedule?.paused) next = t.states.paused;
  return h(
    "dl.times",
    {},
    h("div", {}, h("dt", {}, t.tasks.schedule), h("dd.schedule", {}, scheduleText(schedule))),
    h("div", {}, h("dt", {}, t.tasks.nextDue), h("dd.due", {}, next)),
    h("div", {}, h("dt", {}, t.tasks.lastSuccess), h("dd", {}, last_success_at ? relative(last_success_at) : "–")),
  );
}

/** @param {Task["schedule"]} schedule @returns {Child} */
function scheduleText(schedule) {
  if (schedule?.schedule) return [h("code", {}, schedule.schedule), ` ${schedule.tz ?? "UTC"}`];
  const seconds = schedule?.every_seconds;
  if (!seconds) return t.tasks.unscheduled;
  const [unit, length] = Object.entries(UNIT_SECONDS).find(([, length]) => seconds % length === 0) ?? ["second", 1];
  if (seconds === length) return nameOf(t.tasks.everyOne, unit);
  const period = (seconds / length).toLocaleString(locale, { style: "unit", unit, unitDisplay: "long" });
  return fill(t.tasks.every, { period });
}
