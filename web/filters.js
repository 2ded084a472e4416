// The filter bar. The URL is its only state, so every view can be linked to and Back works.

import { byId } from "./dom.js";
import { LANGUAGES, locale, t } from "./i18n.js";

/** @import { Filter, Row } from "./live-list.js" */

const NAMES = ["q", "project_id", "state", "origin", "sort"];
const TYPING_MS = 200;

const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** @returns {Filter} */
export const currentFilter = () => Object.fromEntries(NAMES.map((name) => [name, param(name).trim()]));

/** Changes the URL's parameters, where "" removes one, and tells the page. @param {Record<string, string>} changes */
export function navigate(changes, { replace = false } = {}) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  if (url.href === location.href) return;
  history[replace ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const clearFilters = () => navigate({ q: "", project_id: "", state: "", origin: "" });

/** Adds a choice that a menu lacks. @param {string} id @param {string?} value @param {string} [label] */
function offer(id, value, label) {
  const menu = /** @type {HTMLSelectElement} */ (byId(id));
  const options = [...menu.options];
  if (value === null || options.some((option) => option.value === value)) return;
  const next = id === "project_id" ? options.find((option) => option.value > value) : null;
  menu.add(new Option(label ?? value, value), next);
}

/** @type {WeakSet<Row>} */
const surveyed = new WeakSet();

/** No route lists projects or origins, so the menus learn them from the rows. @param {Iterable<Row>} rows */
export function learnChoices(rows) {
  for (const row of rows) {
    if (surveyed.has(row)) continue;
    surveyed.add(row);
    offer("project_id", row.project_id);
    offer("origin", row.origin);
  }
}

/** Makes the controls say what the URL does. */
export function showFilter() {
  for (const name of ["project_id", "state", "origin"]) {
    offer(name, param(name));
    field(name).value = param(name);
  }
  if (field("q").value !== param("q")) field("q").value = param("q");
  field("sort").checked = param("sort") === "attention";
}

export function wireFilters() {
  const menus = {
    project_id: { "": t.allProjects },
    state: { "": t.allStates, ...t.states },
    origin: { "": t.allOrigins, ...t.origins },
  };
  for (const [name, choices] of Object.entries(menus)) {
    for (const [value, label] of Object.entries(choices)) offer(name, value, label);
    field(name).addEventListener("change", () => navigate({ q: field("q").value, [name]: field(name).value }));
  }
  field("sort").addEventListener("change", () => navigate({ sort: field("sort").checked ? "attention" : "" }));

  let typing = 0;
  field("q").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => navigate({ q: field("q").value }, { replace: Boolean(param("q")) }), TYPING_MS);
  });

  for (const [code, { name }] of Object.entries(LANGUAGES)) offer("lang", code, name);
  field("lang").value = locale;
  field("lang").addEventListener("change", () => {
    navigate({ lang: field("lang").value }, { replace: true });
    location.reload();
  });
}
