// What one row of the list shows.

import { h } from "../shared/dom.js";
import { catalogue, fill, nameOf, t } from "../shared/i18n.js";
import { linkToPanel } from "../shared/route.js";
import { relative, runningTime } from "../shared/time.js";
import { usageNote } from "../shared/usage.js";
import { button, icon, longName, prose, stateBadge } from "../shared/widgets.js";

/** @import { Session } from "../shared/session.js" */
/** @import { Row } from "../shared/types.js" */

/** The panel shows all of them. */
const TAGS_SHOWN_MAX = 3;

/** A text that a host put in the row's metadata, which may hold any JSON. @param {Row} row @param {string} key */
export function hostFact(row, key) {
  const value = Reflect.get(row.metadata ?? {}, key);
  return typeof value === "string" ? value : null;
}

/** The props of the link back to the host. @param {Row} row */
export function linkBack(row) {
  const isWebAddress = /^https?:/i.test(row.url ?? "");
  return isWebAddress ? { href: row.url, target: "_blank", rel: "noopener noreferrer" } : null;
}

/**
 * @param {Row} row
 * @param {Session} session
 * @param {{isActive: boolean, isNarrow: boolean}} place Only the active row's controls are in the tab order. A narrow
 *   row gives its name and its subtitle a whole line each.
 */
export function rowContent(row, session, { isActive, isNarrow }) {
  const tabindex = isActive ? 0 : -1;
  // A task's name or an id is told from its neighbours by its end, and a sentence by its start.
  const title = row.title_source === "none" ? longName("span", row.display_title) : prose("span", row.display_title);
  return [
    h(
      "div.heading",
      {},
      row.pinned && icon("pin", t.subsets.pinned),
      h("a.title", { ...linkToPanel(row.id), tabindex }, title),
      !isNarrow && relative(row.updated_at),
      row.unread && h("span.unread", { role: "img", "aria-label": t.unread, title: t.unread }),
    ),
    h("div.line", {}, statusLine(row), runningTime(row.timing), isNarrow && relative(row.updated_at)),
    row.match && h("div.line", {}, prose("span.snippet", row.match.text)),
    h("div.foot", {}, facts(row), actions(row, session, tabindex)),
  ];
}

/** @param {Row} row */
function statusLine(row) {
  const { attention } = row;
  // The reason may belong to an older turn, and then the newest turn's state would hide it.
  if (attention && (attention.reason !== row.state || attention.turn_id !== row.turn_id)) {
    const badge = h("span.state", { "data-state": attention.reason }, nameOf(t.reasons, attention.reason));
    const isOfEarlierTurn = attention.turn_id !== row.turn_id;
    return [badge, isOfEarlierTurn && h("span.chip", {}, t.earlierTurn), prose("span.subtitle", attention.text)];
  }
  const previous = !row.outcome && !attention && row.previous_outcome?.text;
  return [
    stateBadge(row.state),
    prose("span.subtitle", subtitleOf(row)),
    previous && prose("span.previous", fill(t.previously, { text: previous })),
  ];
}

/** A subtitle may open with the state's name, which the badge beside it already gives. @param {Pick<Row, "state" | "subtitle">} row */
export function subtitleOf({ state, subtitle }) {
  const [first, ...rest] = subtitle?.split(" · ") ?? [];
  return first === nameOf(catalogue.state, state) ? rest.join(" · ") : subtitle;
}

/** @param {Row} row */
function facts(row) {
  const hiddenTags = row.tags.length - TAGS_SHOWN_MAX;
  return h(
    "div.about",
    {},
    longName("span.project", row.project_id),
    prose("span.host", hostFact(row, "host")),
    longName("span.branch", hostFact(row, "branch")),
    row.archived && h("span.chip", {}, t.subsets.archived),
    row.tags.slice(0, TAGS_SHOWN_MAX).map((tag) => prose("span.chip.tag", tag)),
    hiddenTags > 0 && h("span.chip", {}, `+${hiddenTags}`),
    prose("span.meta", row.meta),
    usageNote(row.usage),
  );
}

/** @param {Row} row @param {Session} session @param {number} tabindex */
function actions(row, session, tabindex) {
  const labelled = (/** @type {string} */ label) => ({ class: "action", "aria-label": label, title: label, tabindex });
  const link = linkBack(row);
  const resume = hostFact(row, "resume");
  const acknowledge = () => session.edit(row, { acknowledge: true });
  return h(
    "div.actions",
    {},
    link && h("a", { ...link, ...labelled(t.openInHost) }, icon("link")),
    // The clipboard exists only in a secure context. Elsewhere the panel shows the command.
    resume && isSecureContext && button(icon("terminal"), () => session.copy(resume), labelled(t.copyResume)),
    session.mayAcknowledge(row) &&
      button([icon("check"), h("span.wide-only", {}, t.acknowledge)], acknowledge, labelled(t.acknowledge)),
  );
}
