// Small parts that several views use.

import { isFinal } from "./api.js";
import { h } from "./dom.js";
import { nameOf, t } from "./i18n.js";

/** @import { Child, Props } from "./dom.js" */
/** @import { Resource } from "./resource.js" */

/** Up to so many characters at the end of a long name are always shown. */
const NAME_END_CHARS = 18;
const graphemes = new Intl.Segmenter();

/** Strokes on a grid of 16 by 16. */
const ICONS = {
  bell: "M3 12h10l-1.2-2V6.5a3.8 3.8 0 0 0-7.6 0V10zM6.8 14h2.4",
  check: "M3 8.5l3.3 3.3L13 4.7",
  link: "M7 3.5H3v9.5h9.5V9M9.5 2.5h4v4M13.5 2.5L7.5 8.5",
  pin: "M5.5 2h5M6.2 2v4.5L4 9.5h8L9.8 6.5V2M8 9.5V14",
  terminal: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
};

/** Users' text, which may run right to left. @param {string} selector @param {string | null | undefined} text */
export function prose(selector, text) {
  return text ? h(selector, { dir: "auto" }, text) : null;
}

/**
 * A name on one line. A long one is cut in the middle, since paths and task names tend to differ at their ends.
 * @param {string} selector
 * @param {string | null | undefined} text
 */
export function longName(selector, text) {
  if (!text) return null;
  const characters = Array.from(graphemes.segment(text), ({ segment }) => segment);
  const earliestCut = Math.max(characters.length - NAME_END_CHARS, Math.ceil(characters.length / 2));
  // The end reads best from a separator, if one comes soon enough.
  const firstHalfOfEnd = characters.slice(earliestCut, earliestCut + NAME_END_CHARS / 2);
  const toSeparator = firstHalfOfEnd.findIndex((character) => "/\\-_".includes(character));
  const isShort = characters.length <= NAME_END_CHARS;
  const cut = isShort ? characters.length : earliestCut + Math.max(0, toSeparator);
  return h(
    `${selector}.long-name`,
    { dir: "auto", title: text },
    h("span.start", {}, characters.slice(0, cut).join("")),
    h("span.end", {}, characters.slice(cut).join("")),
  );
}

/** @param {Child} label @param {() => unknown} onclick @param {Props} [props] */
export function button(label, onclick, props = {}) {
  return h("button", { type: "button", onclick, ...props }, label);
}

/** @param {keyof ICONS} name @param {string} [label] Without one, screen readers skip it. */
export function icon(name, label) {
  const meaning = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };
  return h("svg.icon", { viewBox: "0 0 16 16", ...meaning }, h("path", { d: ICONS[name] }));
}

/** @param {string} state */
export function stateBadge(state) {
  return h("span.state", { "data-state": state }, nameOf(t.states, state));
}

/**
 * A value that the menu lacks, as from a typed URL, is offered too, so that the menu never lies.
 * @param {{id: string, label: string, choices: Record<string, string>, value: string, choose: (value: string) => void}} menu
 */
export function menu({ id, label, choices, value, choose }) {
  const options = Object.entries({ ...choices, [value]: nameOf(choices, value) });
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => choose(target.value);
  return h(
    "select",
    { id, "aria-label": label, value, onchange },
    options.map(([choice, name]) => h("option", { key: choice, value: choice }, name)),
  );
}

/** What stands in for a view that has nothing to show. @param {string} title @param {Child[]} children */
export function prompt(title, ...children) {
  return h("div.prompt", {}, h("h2", {}, title), children);
}

/** Why a read failed, if it did. @param {Resource<unknown>} resource */
export function failure(resource) {
  const { error, value } = resource;
  if (!error) return null;
  if (isFinal(error)) return h("div.failure", { role: "alert" }, prose("p", error.message));
  return h(
    "div.failure",
    { role: "alert" },
    h("p", {}, value ? t.outdated : t.loadFailed),
    button(t.retry, () => resource.refreshNow()),
  );
}

/** A modal dialog, which is open for as long as it is rendered. @param {string} title @param {() => void} onclose @param {Child[]} children */
export function dialog(title, onclose, ...children) {
  const mounted = (/** @type {HTMLDialogElement} */ element) => element.showModal();
  return h("dialog", { "aria-label": title, mounted, onclose }, h("div.stack", {}, h("h2", {}, title), children));
}

/** Closing it before it is removed gives the focus back to what opened it. */
export function closeDialog() {
  document.querySelector("dialog")?.close();
}
