// Reads that stay current. Their owner says when they are outdated, and they see to the rest.

import { isFinal } from "./api.js";

/** @import { Params } from "./api.js" */
/** @import { Page } from "./types.js" */

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;
/** The most that the API gives in one page. */
export const PAGE_ITEMS_MAX = 500;

/**
 * One read at a time, repeated until it succeeds or is refused for good.
 * @template Value
 */
export class Resource {
  /** @type {Value?} The last good result. It stays while a later read fails. */
  value = null;
  /** @type {unknown} Why the last read failed. */
  error = null;
  #isOutdated = false;
  #isBusy = false;
  #isClosed = false;
  #endPause = () => {};
  #read;
  #onChange;
  #pauseMs;

  /**
   * @param {() => Promise<Value>} read
   * @param {() => void} onChange
   * @param {number} [pauseMs] The least time between reads, which bounds the cost of a burst of changes.
   */
  constructor(read, onChange, pauseMs = 250) {
    this.#read = read;
    this.#onChange = onChange;
    this.#pauseMs = pauseMs;
    this.refresh();
  }

  refresh() {
    this.#isOutdated = true;
    if (!this.#isBusy) this.#work();
  }

  /** For what a person asked for, which should not wait out a pause. */
  refreshNow() {
    this.refresh();
    this.#endPause();
  }

  close() {
    this.#isClosed = true;
  }

  async #work() {
    this.#isBusy = true;
    let retryMs = FIRST_RETRY_MS;
    while (this.#isOutdated && !this.#isClosed) {
      this.#isOutdated = false;
      let pauseMs = this.#pauseMs;
      try {
        this.value = await this.#read();
        this.error = null;
        retryMs = FIRST_RETRY_MS;
      } catch (error) {
        this.error = error;
        if (isFinal(error)) {
          this.value = null;
        } else {
          this.#isOutdated = true;
          pauseMs = retryMs;
          retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
        }
      }
      if (!this.#isClosed) this.#onChange();
      await new Promise((resolve) => {
        this.#endPause = () => resolve(null);
        setTimeout(resolve, pauseMs);
      });
    }
    this.#isBusy = false;
  }
}

/**
 * The start of a paged list, which keeps its length when it is read again.
 * @template Item
 */
export class Pages {
  /** @type {string?} */
  #lastId = null;
  #count;
  #options;

  /** @param {{step: number, read: (params: Params) => Promise<Page<Item>>, idOf: (item: Item) => string}} options */
  constructor(options) {
    this.#options = options;
    this.#count = options.step;
  }

  /** Makes the next read one step longer. */
  extend() {
    this.#count += this.#options.step;
  }

  /** @returns {Promise<{items: Item[], hasMore: boolean}>} */
  async read() {
    const { read, idOf, step } = this.#options;
    /** @type {Map<string, Item>} */
    const items = new Map();
    /** @type {Page<Item>["next_cursor"]} */
    let cursor = null;
    const readNext = async (/** @type {number} */ count) => {
      const page = await read({ cursor, limit: Math.min(count, PAGE_ITEMS_MAX) });
      for (const item of page.items) items.set(idOf(item), item);
      cursor = page.next_cursor;
    };
    do {
      await readNext(this.#count - items.size);
    } while (cursor && items.size < this.#count);
    // New items push the old ones down, and someone may be reading the last.
    if (cursor && this.#lastId !== null && !items.has(this.#lastId)) await readNext(step);

    this.#count = Math.max(this.#count, items.size);
    this.#lastId = [...items.keys()].at(-1) ?? null;
    return { items: [...items.values()], hasMore: Boolean(cursor) };
  }
}
