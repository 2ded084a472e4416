// A live copy of the rows that pass a filter: it lists them, and then applies the changes of a `Feed`. It touches no DOM.

import { PAGE_ITEMS_MAX, Resource } from "../shared/resource.js";
import { compare, compareWithPins, mayPass, needsServer } from "./order.js";

/** @import { Api, Params } from "../shared/api.js" */
/** @import { Change } from "../shared/feed.js" */
/** @import { Page, Row } from "../shared/types.js" */
/** @import { Filter } from "./order.js" */

const PAGE_ROWS = 200;
const RELIST_PAUSE_MS = 500;
/** Beyond it the wordings are forgotten, which only costs some searches more. */
const WORDINGS_MAX = 5000;

export class LiveList {
  /** @type {Map<string, Row>} */
  #rows = new Map();
  /** @type {Row[]?} */
  #sorted = null;
  /** @type {{cursor: string, last: Row}?} Where the listed pages end, if more follow. */
  #edge = null;
  /** @type {Change[]?} What came while a read was under way, and may be newer than its reply. */
  #meanwhile = null;
  /** @type {Map<string, string>} How each row read when the server last judged it. */
  #wordings = new Map();
  #needsRelisting = true;
  #wantsMore = false;
  #api;
  #options;

  /**
   * @param {Api} api
   * @param {{filter: Filter, onChange: () => void, pageRows?: number, pinsFirst?: boolean}} options
   */
  constructor(api, options) {
    this.#api = api;
    this.#options = options;
    this.filter = options.filter;
    /** Its `error` says why the rows are missing or out of date. */
    this.resource = new Resource(() => this.#read(), options.onChange, RELIST_PAUSE_MS);
  }

  get isLoaded() {
    return this.resource.value !== null;
  }

  get hasMore() {
    return this.#edge !== null;
  }

  rows() {
    if (!this.isLoaded) return [];
    const order = this.#options.pinsFirst ? compareWithPins : compare;
    this.#sorted ??= [...this.#rows.values()].sort((a, b) => order(a, b, this.filter));
    return this.#sorted;
  }

  /** Lists the next page. */
  more() {
    if (!this.hasMore || this.#wantsMore) return;
    this.#wantsMore = true;
    this.resource.refreshNow();
  }

  close() {
    this.resource.close();
  }

  /** @param {Change} change */
  apply(change) {
    if (change.kind === "reset") {
      this.#relist();
      this.resource.refreshNow();
      return;
    }
    this.#meanwhile?.push(change);
    if (change.kind === "row" && needsServer(this.filter)) this.#askServerAbout(change.row);
    if (this.#merge(change)) this.#options.onChange();
  }

  #relist() {
    this.#needsRelisting = true;
    this.resource.refresh();
  }

  /** A new headline or a tick of the clock cannot change what a search finds. @param {Row} row */
  #askServerAbout(row) {
    const { id, display_title, turn_id, state, request, outcome, tags, archived, unread, pinned } = row;
    const wording = JSON.stringify([display_title, turn_id, state, request, outcome, tags, archived, unread, pinned]);
    const isKnown = this.#wordings.get(id) === wording;
    if (this.#wordings.size >= WORDINGS_MAX) this.#wordings.clear();
    if (!mayPass(row, this.filter)) {
      this.#wordings.delete(id);
    } else if (!isKnown) {
      this.#wordings.set(id, wording);
      this.#relist();
    }
  }

  /** Returns whether the list changed. @param {Change} change */
  #merge(change) {
    if (change.kind === "reset") return false;
    const held = this.#rows.get(change.id);
    if (change.kind === "deleted") this.#wordings.delete(change.id);
    if (change.kind === "row" && held && held.version >= change.row.version) return false;
    if (change.kind === "row" && this.#belongs(change.row)) {
      // The stream knows nothing of the search, so the snippet stays.
      this.#rows.set(change.id, { ...change.row, match: held?.match });
    } else if (!this.#rows.delete(change.id)) {
      return false;
    }
    this.#sorted = null;
    return true;
  }

  /** A row that lies past the listed pages waits for `more`. @param {Row} row */
  #belongs(row) {
    if (!mayPass(row, this.filter)) return false;
    if (needsServer(this.filter) && !this.#rows.has(row.id)) return false;
    if (row.pinned && this.#options.pinsFirst) return true;
    return !this.#edge || compare(row, this.#edge.last, this.filter) <= 0;
  }

  async #read() {
    const isRelisting = this.#needsRelisting;
    const wantsMore = this.#wantsMore;
    this.#needsRelisting = false;
    this.#meanwhile = [];
    try {
      const pages = isRelisting ? await this.#readFromStart() : [];
      const cursor = isRelisting ? pages.at(-1)?.next_cursor : this.#edge?.cursor;
      if (wantsMore && cursor) pages.push(await this.#readPage({ cursor }));
      const pins = isRelisting && cursor ? await this.#readPins() : [];
      if (isRelisting) this.#rows.clear();
      this.#take(pages, pins);
      for (const change of this.#meanwhile) this.#merge(change);
      if (wantsMore) this.#wantsMore = false;
      return true;
    } catch (error) {
      this.#needsRelisting ||= isRelisting;
      throw error;
    } finally {
      this.#meanwhile = null;
    }
  }

  /** Reads as far as was listed before, so that a person who has scrolled keeps their place. */
  async #readFromStart() {
    const edge = this.#edge;
    const countBefore = this.#rows.size;
    let page = await this.#readPage({});
    const pages = [page];
    let count = page.items.length;
    while (page.next_cursor && count < countBefore) {
      const last = page.items[page.items.length - 1];
      if (edge && compare(last, edge.last, this.filter) >= 0) break;
      page = await this.#readPage({ cursor: page.next_cursor });
      pages.push(page);
      count += page.items.length;
    }
    return pages;
  }

  /** The server does not put pinned rows first, so old ones lie beyond the listed pages. */
  async #readPins() {
    if (!this.#options.pinsFirst || this.filter.pinned) return [];
    const page = await this.#readPage({ pinned: true, limit: PAGE_ITEMS_MAX });
    return page.items;
  }

  /** @param {Params} params @returns {Promise<Page<Row>>} */
  #readPage(params) {
    const limit = this.#options.pageRows ?? PAGE_ROWS;
    return this.#api.get("v1/conversations", { ...this.filter, reader: this.#api.options.reader, limit, ...params });
  }

  /** @param {Page<Row>[]} pages @param {Row[]} pins */
  #take(pages, pins) {
    for (const row of [...pages.flatMap((page) => page.items), ...pins]) {
      if (row.version > (this.#rows.get(row.id)?.version ?? -1)) this.#rows.set(row.id, row);
    }
    for (const { items, next_cursor: cursor } of pages) {
      const last = items.at(-1) ?? this.#edge?.last;
      this.#edge = cursor && last ? { cursor, last } : null;
    }
    this.#sorted = null;
  }
}
