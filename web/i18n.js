// The page's language: `?lang=`, else the browser's, else English.

import en from "./locales/en.js";
import hu from "./locales/hu.js";
import zh from "./locales/zh.js";

/** @type {Record<string, typeof en>} */
export const LANGUAGES = { en, hu, zh };

const wishes = [new URLSearchParams(location.search).get("lang") ?? "", ...navigator.languages];
export const locale = wishes.map((tag) => tag.split("-")[0]).find((code) => Object.hasOwn(LANGUAGES, code)) ?? "en";
export const t = LANGUAGES[locale];

/** A later server may send a value that has no translation. @param {Record<string, string>} names @param {string} value */
export const nameOf = (names, value) => (Object.hasOwn(names, value) ? names[value] : value);

/** Fills in the static page: `data-text` is an element's text, `data-label` its accessible name. */
export function translatePage() {
  document.documentElement.lang = locale;
  for (const element of document.querySelectorAll("[data-text]")) {
    element.textContent = nameOf(t.page, element.getAttribute("data-text") ?? "");
  }
  for (const element of document.querySelectorAll("[data-label]")) {
    const label = nameOf(t.page, element.getAttribute("data-label") ?? "");
    element.ariaLabel = label;
    if (element instanceof HTMLInputElement) element.placeholder = label;
  }
}
