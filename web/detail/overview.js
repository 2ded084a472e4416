// The top of the panel: what the row says, in full, and what it waits for.

import { hostFact, linkBack } from "../list/row.js";
import { h } from "../shared/dom.js";
import { catalogue, nameOf, t } from "../shared/i18n.js";
import { linkTo, only } from "../shared/route.js";
import { caveat, relative, runningTime } from "../shared/time.js";
import { usageNote } from "../shared/usage.js";
import { button, icon, prose, stateBadge } from "../shared/widgets.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Session } from "../shared/session.js" */
/** @import { Row } from "../shared/types.js" */

/** @param {Row} row @param {Session} session @param {Child} controls */
export function overview(row, session, controls) {
  const why = caveat(row.timing);
  const link = linkBack(row);
  return h(
    "div.stack.overview",
    { tabindex: -1 },
    h("div.facts", {}, stateBadge(row.state), usageNote(row.usage), runningTime(row.timing)),
    row.waits.map(waitNote),
    attentionNote(row, session),
    why && h("p.muted", {}, why),
    particulars(row, session),
    h("div.buttons", {}, link && h("a.button", link, icon("link"), t.openInHost), controls),
  );
}

/** @param {Row["waits"][number]} wait */
function waitNote({ kind, text, opened_at, turn_id, wait_id }) {
  return h(
    "div.callout.wait",
    { key: JSON.stringify([turn_id, kind, wait_id, opened_at]), "data-state": "waiting" },
    h("div.facts", {}, h("strong", {}, nameOf(catalogue.wait, kind)), relative(opened_at)),
    prose("p", text),
  );
}

/** @param {Row} row @param {Session} session */
function attentionNote(row, session) {
  if (!row.attention || row.attention.reason === "waiting") return null;
  const { reason, since, text } = row.attention;
  const acknowledge = () => session.edit(row, { acknowledge: true });
  return h(
    "div.callout",
    { "data-state": reason },
    h("div.facts", {}, h("strong", {}, nameOf(t.reasons, reason)), relative(since)),
    prose("p", text),
    session.mayAcknowledge(row) && h("div", {}, button([icon("check"), t.acknowledge], acknowledge)),
  );
}

/** @param {Row} row @param {Session} session */
function particulars(row, session) {
  const resume = hostFact(row, "resume");
  const copyResume = resume && isSecureContext && button(t.copy, () => session.copy(resume), { class: "plain" });
  const tags = row.tags.map((tag) => [h("a.chip", { dir: "auto", ...linkTo(only({ tag })) }, tag), " "]);
  /** @type {[string, Child][]} */
  const entries = [
    [t.project, prose("span", row.project_id)],
    [t.report.groups.user, prose("span", row.user_id)],
    [t.host, prose("span", hostFact(row, "host"))],
    [t.branch, prose("span", hostFact(row, "branch"))],
    [t.directory, prose("span", hostFact(row, "cwd"))],
    [t.resume, resume && [prose("code.command", resume), " ", copyResume]],
    [t.tags, tags.length > 0 && tags],
    [t.id, prose("code", row.id)],
  ];
  return h(
    "dl.particulars",
    {},
    entries.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]),
  );
}
