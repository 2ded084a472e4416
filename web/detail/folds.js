// Long texts and lists are shown in part until they are asked for. This remembers which have been.

import { h } from "../shared/dom.js";
import { fill, locale, plural, t } from "../shared/i18n.js";
import { button } from "../shared/widgets.js";

/** @import { Child } from "../shared/dom.js" */

const FOLDED_CHARS = 500;
const FOLDED_LINES = 8;
const FOLDED_ITEMS = 8;

export class Folds {
  /** @type {Set<string>} */
  #unfolded = new Set();
  #redraw;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.#redraw = redraw;
  }

  /** @param {string} key Names the text within the panel. @param {string} selector @param {string | null | undefined} text */
  text(key, selector, text) {
    if (!text) return null;
    const start = text.slice(0, FOLDED_CHARS).split("\n").slice(0, FOLDED_LINES).join("\n");
    // A fold that hides only a few words is more bother than the words.
    if (text.length - start.length < FOLDED_CHARS / 5) return h("div.fold", {}, h(selector, { dir: "auto" }, text));
    const isOpen = this.#unfolded.has(key);
    const withoutHalfCharacter = start.replace(/\p{Surrogate}$/u, "");
    return h(
      "div.fold",
      { class: isOpen && "open" },
      h(selector, { dir: "auto", tabindex: isOpen && 0 }, isOpen ? text : `${withoutHalfCharacter.trimEnd()}…`),
      this.#toggle(key, plural(t.showAllCharacters, text.length)),
    );
  }

  /** @param {string} key @param {Child[]} items @param {"first" | "last"} kept Which items a folded list shows. */
  list(key, items, kept) {
    if (items.length <= FOLDED_ITEMS + 2) return { items, toggle: null };
    const toggle = this.#toggle(key, fill(t.showAll, { count: items.length.toLocaleString(locale) }));
    if (this.#unfolded.has(key)) return { items, toggle };
    return { items: kept === "first" ? items.slice(0, FOLDED_ITEMS) : items.slice(-FOLDED_ITEMS), toggle };
  }

  /** @param {string} key @param {string} label */
  #toggle(key, label) {
    const isOpen = this.#unfolded.has(key);
    const toggle = () => {
      if (!this.#unfolded.delete(key)) this.#unfolded.add(key);
      this.#redraw();
    };
    return button(isOpen ? t.showLess : label, toggle, { class: "plain", "aria-expanded": String(isOpen) });
  }
}
