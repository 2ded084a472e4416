// One session summary. Only the newest starts out open.

import { h } from "../shared/dom.js";
import { nameOf, t } from "../shared/i18n.js";
import { moment } from "../shared/time.js";
import { prose } from "../shared/widgets.js";
import { fileList } from "./turn.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Summary } from "../shared/types.js" */
/** @import { Folds } from "./folds.js" */

const NOTES = /** @type {const} */ (["request", "investigated", "learned", "completed", "next_steps", "notes"]);

/** @param {Summary} summary @param {{folds: Folds, retry: Child, isNewest: boolean}} context */
export function summaryCard(summary, { folds, retry, isNewest }) {
  const key = `summary ${summary.id}`;
  // It is set once, so that a newer summary does not close the one that is being read.
  const mounted = (/** @type {HTMLDetailsElement} */ details) => details.toggleAttribute("open", isNewest);
  const notes = NOTES.map((name) => {
    const text = folds.text(`${name} of ${key}`, "p", summary[name]);
    return text && [h("dt", {}, t.notes[name]), h("dd", {}, text)];
  });
  return h(
    "article.card.summary",
    { key, tabindex: -1 },
    h(
      "details",
      { mounted },
      h(
        "summary",
        {},
        moment(summary.created_at),
        " · ",
        nameOf(t.provenances, summary.provenance),
        prose("span.gist", summary.request),
      ),
      h("div.stack", {}, h("dl", {}, notes), fileList(key, summary.files, folds)),
    ),
    summary.status === "pending" && h("p.muted", {}, t.summaryPending),
    prose("p.error", summary.error),
    retry && h("div", {}, retry),
  );
}
