// The report: where time and money went over a range of days.

import { h } from "../shared/dom.js";
import { fill, plural, t } from "../shared/i18n.js";
import { ProjectPicker } from "../shared/project-picker.js";
import { Resource } from "../shared/resource.js";
import { changed, go, param } from "../shared/route.js";
import { button, failure, menu, prompt } from "../shared/widgets.js";
import { chart } from "./chart.js";
import { currentRange, daysOf, startOfLast } from "./range.js";
import { table, tiles } from "./table.js";

/** @import { Session } from "../shared/session.js" */
/** @import { StatsItem } from "../shared/types.js" */
/** @import { Range } from "./range.js" */
/** @typedef {Range & {project_id: string, group_by: string}} Query */

const REREAD_PAUSE_MS = 3000;
/** Running clocks add time, and midnight moves the range, with no change to any row. */
const REREAD_EVERY_MS = 60_000;
const PRESET_DAYS = [7, 30, 90];

/** @returns {Query} */
function currentQuery() {
  return { ...currentRange(), project_id: param("project_id"), group_by: param("group_by") || "project" };
}

export class ReportView {
  #query = currentQuery();
  #session;
  #picker;
  #report;
  #timer;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#picker = new ProjectPicker(session);
    this.#report = this.#readAnew();
    this.#timer = setInterval(() => {
      this.#report.refresh();
      this.sync();
    }, REREAD_EVERY_MS);
  }

  sync() {
    const query = currentQuery();
    if (JSON.stringify(query) === JSON.stringify(this.#query)) return;
    this.#query = query;
    this.#report.close();
    this.#report = this.#readAnew();
  }

  apply() {
    this.#report.refresh();
  }

  close() {
    clearInterval(this.#timer);
    this.#report.close();
    this.#picker.close();
  }

  draw() {
    return [this.#drawControls(), failure(this.#report), this.#drawFigures()];
  }

  #readAnew() {
    const { api, redraw } = this.#session;
    const query = this.#query;
    /** @returns {Promise<{days: StatsItem[], groups: StatsItem[]}>} */
    async function read() {
      const replies = [api.get("v1/stats", { ...query, group_by: "day" }), api.get("v1/stats", query)];
      const [days, groups] = await Promise.all(replies);
      return { days: days.items, groups: groups.items };
    }
    return new Resource(read, redraw, REREAD_PAUSE_MS);
  }

  #drawControls() {
    const { from, to, group_by } = this.#query;
    const presets = PRESET_DAYS.map((count) => {
      const isCurrent = from === startOfLast(count) && to === startOfLast(1);
      const choose = () => go(changed({ from: startOfLast(count), to: "" }));
      return button(plural(t.report.lastDays, count), choose, { "aria-pressed": String(isCurrent) });
    });
    return h(
      "div.filters.report-controls",
      {},
      this.#picker.draw(),
      menu({
        id: "group_by",
        label: t.report.groupBy,
        choices: t.report.by,
        value: group_by,
        choose: (group) => go(changed({ group_by: group })),
      }),
      h("div.buttons", {}, dayField("from", t.report.from, from), dayField("to", t.report.to, to)),
      h(
        "div.buttons",
        {},
        presets,
        button("CSV", () => this.#session.attempt(this.#download())),
      ),
    );
  }

  #drawFigures() {
    if (!this.#report.value) return !this.#report.error && h("p.loading", {}, t.loading);
    const { days, groups } = this.#report.value;
    if (days.length === 0) return prompt(t.report.empty);
    return h(
      "div.scrolls.stack",
      { tabindex: -1 },
      tiles(days),
      chart(daysOf(this.#query), days),
      table(this.#query.group_by, groups),
      h("small", {}, fill(t.report.zone, { zone: this.#query.tz })),
    );
  }

  /** A plain link could not send the token. */
  async #download() {
    const { from, to, group_by } = this.#query;
    const response = await this.#session.api.request("v1/stats", { ...this.#query, format: "csv" });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download = `turnline-${group_by}-${from}-${to}.csv`;
    link.click();
    URL.revokeObjectURL(link.href);
  }
}

/** @param {string} name @param {string} label @param {string} value */
function dayField(name, label, value) {
  const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    // While a year is being typed, the field reports the years 2, 20 and 202.
    if (target.value && target.validity.valid) go(changed({ [name]: target.value }));
  };
  return h("input", { id: name, type: "date", min: "1970-01-01", "aria-label": label, title: label, value, onchange });
}
