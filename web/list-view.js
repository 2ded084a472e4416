// The scrolling list. Only the rows in sight are in the DOM, and their order holds while someone is using them.

import { arrange, byId, el, fill } from "./dom.js";
import { isUnread } from "./memory.js";
import { rowContent } from "./row.js";

/** @import { Row } from "./live-list.js" */

const SPARE_ROWS = 8;
const NEAR_END_ROWS = 50;

export class ListView {
  #box = byId("list");
  #track = byId("rows");
  #updates = byId("updates");
  /** @type {Row[]} In their true order. */ #latest = [];
  /** @type {Row[]} In the order on screen. */ #shown = [];
  /** @type {Map<string, Row>} The rows that still belong in the list. */ #current = new Map();
  /** @type {Map<string, {element: HTMLElement, row?: Row, unread?: boolean}>} */ #mounted = new Map();
  #serial = 0;
  #hovered = false;
  #activeId = "";
  #openId = "";

  /** @param {{onOpen: (id: string) => void, onNearEnd: () => void}} handlers */
  constructor(handlers) {
    this.handlers = handlers;
    this.#track.addEventListener("pointermove", (event) => (this.#hovered = event.pointerType !== "touch"));
    this.#track.addEventListener("pointerleave", () => {
      this.#hovered = false;
      this.#order();
    });
    this.#box.addEventListener("scroll", () => (this.#box.scrollTop ? this.#paint() : this.#order()));
    this.#box.addEventListener("keydown", (event) => this.#press(event));
    this.#box.addEventListener("focus", () => this.#paint());
    this.#updates.addEventListener("click", () => {
      this.restart();
      this.#order();
      this.focus();
    });
    new ResizeObserver(() => this.#paint()).observe(this.#box);
  }

  /** @param {Row[]} rows @param {string} openId */
  update(rows, openId) {
    this.#latest = rows;
    this.#current = new Map(rows.map((row) => [row.id, row]));
    this.#openId = openId;
    this.#box.hidden = !rows.length;
    this.#order();
  }

  /** Lets go of the held order, and goes back to the top. */
  restart() {
    this.#shown = [];
    this.#box.scrollTop = 0;
  }

  focus() {
    this.#box.focus();
  }

  #order() {
    const latest = this.#latest;
    if (latest.length && (this.#hovered || this.#box.scrollTop > 0)) {
      // Rows keep their places, even those that left. New ones may only join at the end, where they move nothing.
      const held = new Set(this.#shown.map((row) => row.id));
      const tail = latest.slice(latest.findLastIndex((row) => held.has(row.id)) + 1);
      this.#shown = [...this.#shown.map((row) => this.#current.get(row.id) ?? row), ...tail];
    } else {
      this.#shown = latest;
    }
    this.#updates.hidden = this.#shown.length === latest.length && this.#shown.every((row, at) => row === latest[at]);
    this.#track.style.setProperty("--count", `${this.#shown.length}`);
    this.#paint();
  }

  get #rowHeight() {
    return this.#track.offsetHeight / this.#shown.length || Infinity;
  }

  #paint() {
    const { scrollTop, clientHeight } = this.#box;
    const from = Math.max(0, Math.floor(scrollTop / this.#rowHeight) - SPARE_ROWS);
    const to = Math.ceil((scrollTop + clientHeight) / this.#rowHeight) + SPARE_ROWS;
    const rows = this.#shown.slice(from, to);
    if (document.activeElement === this.#box && !this.#current.has(this.#activeId)) this.#activeId = rows[0]?.id ?? "";
    this.#mounted = new Map(rows.map((row, offset) => [row.id, this.#mount(row, from + offset)]));
    const elements = [...this.#mounted.values()].map(({ element }) => element);
    arrange(this.#track, elements);
    const active = this.#mounted.get(this.#activeId)?.element;
    if (active) this.#box.setAttribute("aria-activedescendant", active.id);
    else this.#box.removeAttribute("aria-activedescendant");
    if (to + NEAR_END_ROWS > this.#shown.length) this.handlers.onNearEnd();
  }

  /** @param {Row} row @param {number} index */
  #mount(row, index) {
    const before = this.#mounted.get(row.id);
    const element = before?.element ?? this.#create(row.id);
    const unread = isUnread(row);
    if (before?.row !== row || before.unread !== unread) fill(element, ...rowContent(row, unread));
    element.dataset.state = row.state;
    element.style.setProperty("--index", `${index}`);
    element.classList.toggle("active", row.id === this.#activeId);
    element.ariaDisabled = `${!this.#current.has(row.id)}`;
    element.ariaSelected = `${row.id === this.#openId}`;
    element.ariaPosInSet = `${index + 1}`;
    element.ariaSetSize = `${this.#shown.length}`;
    return { element, row, unread };
  }

  /** @param {string} id */
  #create(id) {
    const element = el("div.row", { role: "option", id: `row-${this.#serial++}`, "data-id": id });
    element.addEventListener("click", () => this.handlers.onOpen((this.#activeId = id)));
    return element;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [height, box, count] = [this.#rowHeight, this.#box, this.#shown.length];
    const page = Math.floor(box.clientHeight / height);
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: count, Home: -count };
    if (event.key === "Enter" || event.key === " ") {
      this.handlers.onOpen(this.#activeId);
    } else if (event.key in steps) {
      const from = this.#shown.findIndex((row) => row.id === this.#activeId);
      const index = Math.min(Math.max(from + steps[event.key], 0), count - 1);
      this.#activeId = this.#shown[index].id;
      box.scrollTop = Math.min(Math.max(box.scrollTop, (index + 1) * height - box.clientHeight), index * height);
      this.#paint();
    } else {
      return;
    }
    event.preventDefault();
  }
}
