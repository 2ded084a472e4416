// The filter bar. The URL is its only state.

import { h } from "../shared/dom.js";
import { nameOf, t } from "../shared/i18n.js";
import { changed, go, param } from "../shared/route.js";
import { button, menu } from "../shared/widgets.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Filter } from "./order.js" */

/** The choices of the "Show" menu. Each is a parameter that is set to `true`. */
const SUBSETS = ["attention", "unread", "pinned", "archived"];
/** Parameters that have no menu, and show as a button that removes them. */
const EXTRAS = { tag: t.tag, user_id: t.report.groups.user, task_id: t.report.groups.task };
const NARROWING = ["q", "project_id", "state", "origin", ...SUBSETS, ...Object.keys(EXTRAS)];
const TYPING_PAUSE_MS = 200;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let typing;

/** @returns {Filter} */
export function currentFilter() {
  /** @type {Filter} */
  const filter = { sort: param("sort") || "attention" };
  for (const name of NARROWING) {
    if (param(name).trim()) filter[name] = name === "q" ? param(name).trim() : param(name);
  }
  return filter;
}

export function isNarrowed() {
  return NARROWING.some((name) => param(name).trim());
}

export function clearFilters() {
  go(changed(emptied([...NARROWING, "sort"])));
}

/** @param {Child} projectPicker @param {Iterable<string>} origins Those that rows have had. */
export function filterBar(projectPicker, origins) {
  const seenOrigins = Object.fromEntries(Array.from(origins, (origin) => [origin, nameOf(t.origins, origin)]));
  const sortBy = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    go(changed({ sort: target.checked ? "" : "updated" }));
  };
  return h(
    "div.filters",
    { role: "search", tabindex: -1 },
    searchField(),
    projectPicker,
    menu({
      id: "show",
      label: t.show,
      choices: { "": t.allRows, ...t.subsets },
      value: SUBSETS.find((name) => param(name) === "true") ?? "",
      choose: (name) => go(changed({ ...emptied(SUBSETS), ...(name && { [name]: "true" }) })),
    }),
    parameterMenu("state", t.state, { "": t.allStates, ...t.states }),
    parameterMenu("origin", t.origin, { "": t.allOrigins, ...t.origins, ...seenOrigins }),
    h(
      "label",
      {},
      h("input", { id: "sort", type: "checkbox", checked: currentFilter().sort === "attention", onchange: sortBy }),
      t.attentionFirst,
    ),
    Object.entries(EXTRAS).map(([name, label]) => param(name) && removeButton(name, label)),
  );
}

/** @param {string[]} names */
function emptied(names) {
  return Object.fromEntries(names.map((name) => [name, ""]));
}

function searchField() {
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => search(target.value), TYPING_PAUSE_MS);
  };
  const labels = { "aria-label": t.search, placeholder: t.search };
  return h("input", { id: "q", type: "search", autocomplete: "off", value: param("q"), oninput, ...labels });
}

/** Beginning a search and clearing it are steps of the history, and the letters in between are not. @param {string} q */
function search(q) {
  go(changed({ q }), { replace: Boolean(q && param("q")) });
}

/** @param {string} name @param {string} label @param {Record<string, string>} choices */
function parameterMenu(name, label, choices) {
  return menu({ id: name, label, choices, value: param(name), choose: (value) => go(changed({ [name]: value })) });
}

/** @param {string} name @param {string} label */
function removeButton(name, label) {
  const text = [`${label}: `, h("bdi", {}, param(name)), " ×"];
  return button(text, () => go(changed({ [name]: "" })), { class: "extra", title: t.removeFilter });
}
