// The scrolling list. Only the rows in sight are on the page, and their order holds while someone is using them.

import { h } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { param } from "../shared/route.js";
import { button } from "../shared/widgets.js";
import { rowContent } from "./row.js";

/** @import { Session } from "../shared/session.js" */
/** @import { Row } from "../shared/types.js" */
/** @import { LiveList } from "./live-list.js" */

/** Every row has the same height, which is what lets the list place them without measuring. */
const ROW_REM = 5.25;
/** A snippet adds a line, and so does a narrow screen. */
const LINE_REM = 1.375;
const NARROW_SCREEN = matchMedia("(width < 36rem)");
const SPARE_ROWS = 10;
const NEAR_END_ROWS = 50;

export class Scroller {
  /** @type {Row[]} In the order on screen. */
  #shown = [];
  /** @type {HTMLElement?} */
  #box = null;
  #scrollTop = 0;
  #isHovered = false;
  /** The row whose controls are in the tab order. */
  #activeId = "";
  #session;

  /** @param {Session} session @param {LiveList} list */
  constructor(session, list) {
    this.#session = session;
    this.list = list;
  }

  draw() {
    const rows = this.list.rows();
    const current = new Map(rows.map((row) => [row.id, row]));
    this.#shown = this.#isInUse() ? heldOrder(this.#shown, rows, current) : rows;
    const isBehind = this.#shown.length !== rows.length || this.#shown.some((row, index) => row !== rows[index]);

    const rowPx = this.#rowPx();
    const first = Math.floor(this.#scrollTop / rowPx);
    const end = first + Math.ceil(innerHeight / rowPx) + SPARE_ROWS;
    if (end + NEAR_END_ROWS > this.#shown.length) this.list.more();
    if (!this.#shown.some((row) => row.id === this.#activeId)) this.#activeId = this.#shown[first]?.id ?? "";

    const items = [];
    for (const [index, row] of this.#shown.entries()) {
      const isWanted = (index >= first - SPARE_ROWS && index < end) || row.id === this.#activeId;
      if (isWanted) items.push(this.#drawRow(row, index, current.has(row.id)));
    }
    const style = { "--count": this.#shown.length, "--row": `${rowPx}px` };
    return [
      h("div", this.#boxProps(), h("ul", { id: "rows", "aria-label": t.conversations, style }, items)),
      isBehind && button(t.showUpdates, () => this.#showUpdates(), { id: "updates", class: "primary" }),
    ];
  }

  #rowPx() {
    const extraLines = Number(Boolean(this.list.filter.q)) + Number(NARROW_SCREEN.matches);
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    return rem * (ROW_REM + extraLines * LINE_REM);
  }

  #isInUse() {
    return this.#isHovered || this.#scrollTop > 0;
  }

  #boxProps() {
    return {
      id: "list",
      key: JSON.stringify(this.list.filter),
      tabindex: -1,
      mounted: (/** @type {HTMLElement} */ box) => {
        this.#box = box;
        this.#scrollTop = 0;
        this.#isHovered = false;
        this.#session.redraw();
      },
      onscroll: () => {
        this.#scrollTop = this.#box?.scrollTop ?? 0;
        this.#session.redraw();
      },
      onpointermove: (/** @type {PointerEvent} */ event) => {
        this.#isHovered = event.pointerType !== "touch";
      },
      onpointerleave: () => {
        this.#isHovered = false;
        this.#session.redraw();
      },
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#press(event),
    };
  }

  /** @param {Row} row @param {number} index @param {boolean} isListed */
  #drawRow(row, index, isListed) {
    const props = {
      key: row.id,
      class: !isListed && "left",
      tabindex: -1,
      style: { "--index": index },
      "data-id": row.id,
      "data-attention": isListed && row.attention?.reason,
      "aria-current": row.id === param("open") && "true",
      "aria-posinset": index + 1,
      "aria-setsize": this.list.hasMore ? -1 : this.#shown.length,
      onpointerdown: () => {
        this.#activeId = row.id;
      },
    };
    // A row that has left only holds its place. What it said may no longer be true.
    if (!isListed) return h("li.row", props, h("span", { dir: "auto" }, row.display_title), h("small", {}, t.leftList));
    const place = { isActive: row.id === this.#activeId, isNarrow: NARROW_SCREEN.matches };
    return h("li.row", props, rowContent(row, this.#session, place));
  }

  #showUpdates() {
    this.#shown = [];
    this.#activeId = "";
    this.#box?.scrollTo(0, 0);
    this.#box?.focus();
    this.#session.redraw();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const box = this.#box;
    if (!box || event.ctrlKey || event.metaKey || event.altKey) return;
    const count = this.#shown.length;
    const page = Math.max(1, Math.floor(box.clientHeight / this.#rowPx()));
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: count, Home: -count };
    if (!(event.key in steps)) return;
    event.preventDefault();

    const from = this.#shown.findIndex((row) => row.id === this.#activeId);
    this.#activeId = this.#shown[Math.min(Math.max(from + steps[event.key], 0), count - 1)].id;
    this.#session.drawNow();
    const row = box.querySelector(`[data-id="${CSS.escape(this.#activeId)}"]`);
    const target = row?.querySelector("a.title") ?? row;
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
    row?.scrollIntoView({ block: "nearest" });
  }
}

/**
 * Rows keep their places, even those that left. New ones may only join at the end, where they move nothing.
 * @param {Row[]} shown
 * @param {Row[]} rows
 * @param {Map<string, Row>} current
 */
function heldOrder(shown, rows, current) {
  const held = new Set(shown.map((row) => row.id));
  const tail = rows.slice(rows.findLastIndex((row) => held.has(row.id)) + 1);
  return [...shown.map((row) => current.get(row.id) ?? row), ...tail];
}
