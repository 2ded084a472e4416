// A live copy of turnline's conversation list: list, stream, merge by version, tick locally.
// It has no imports and touches no DOM, so it can be copied into any front end.

/**
 * @typedef {{duration_ms: number, waiting_ms: number, running_count: number, waiting_count: number,
 *   incomplete: boolean, as_of: string, received: number}} Timing `received` is added here, by the local clock.
 * @typedef {{id: string, version: number, project_id: string?, title: string?, archived: boolean, state: string,
 *   turn_id: string?, origin: string?, subtitle: string?, meta: string?, request: string?, outcome: {text: string}?,
 *   waits: {opened_at: string}[], timing: Timing, message_stats: {count: number}, updated_at: string,
 *   attention_at: string?}} Row
 * @typedef {{timing: Timing, tasks: {task_id: string, timing: Timing}[], next_cursor: string?}} Durations
 * @typedef {{project_id?: string, state?: string, origin?: string, q?: string, sort?: string}} Filter
 * @typedef {Record<string, string | number | null | undefined>} Params
 * @typedef {"connecting" | "live" | "offline" | "refused"} Status Only `refused` is final.
 */
/** @template T @typedef {{items: T[], next_cursor: string?}} Page */

const PAGE_ROWS = 200;
const SILENCE_MS = 40_000; // The server speaks every 15 s.
const RETRY_MS = { first: 500, last: 10_000 };
const SEARCH_AGAIN_MS = 500;

/** A timing's figures now. Counting from its arrival makes the server's clock irrelevant. @param {Timing} timing */
export function tick(timing, now = Date.now()) {
  const elapsed = Math.max(0, now - timing.received);
  return {
    running: timing.duration_ms + elapsed * timing.running_count,
    waiting: timing.waiting_ms + elapsed * timing.waiting_count,
    serverTime: Date.parse(timing.as_of) + elapsed,
  };
}

export class ApiError extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export class LiveList {
  /** @type {Status} */ status = "connecting";
  /** @type {ApiError?} Why it was refused. */ error = null;
  /** @type {Durations?} With a project filter, its totals. */ durations = null;
  /** @type {Map<string, Row>} Every row heard of, including those that the filter hides. */ known = new Map();
  loaded = false;

  /** @type {Set<string>} Keeps a page that was under way from bringing a deleted row back. */ #deleted = new Set();
  /** @type {Set<string>} The rows that the server found for `q`. */ #found = new Set();
  /** @type {Set<string>} Rows whose searchable text changed since. */ #reworded = new Set();
  /** @type {{cursor: string, last: Row}?} Where the listed pages end, if more follow. */ #edge = null;
  #cursor = "";
  #paging = false;
  #closed = new AbortController();
  #connection = new AbortController();

  /** @param {{base: string | URL, token?: string?, locale?: string, filter?: Filter, onChange: () => void}} options */
  constructor(options) {
    this.options = options;
    this.filter = options.filter ?? {};
    this.#run();
  }

  close() {
    this.#closed.abort();
  }

  /** The rows to show, in the server's order. One that lies past the listed pages waits for `more`. */
  rows() {
    const last = this.#edge?.last;
    const shown = (/** @type {Row} */ row) => this.#matches(row) && (!last || this.compare(row, last) <= 0);
    return [...this.known.values()].filter(shown).sort(this.compare);
  }

  /** The rows that wait for a person, whatever the state, origin and search filters. */
  waiting() {
    return [...this.known.values()].filter((row) => row.state === "waiting" && !row.archived);
  }

  get hasMore() {
    return this.#edge !== null;
  }

  /** Lists the next page. */
  async more() {
    const edge = this.#edge;
    if (!edge || this.#paging || this.status !== "live") return;
    this.#paging = true;
    const page = await this.#page(edge.cursor).catch(() => this.#connection.abort());
    this.#paging = false;
    if (page && edge === this.#edge) this.#edge = this.#take(page);
    if (page) this.#changed();
  }

  /** Reads any route. @param {string} path @param {Params} [params] @returns {Promise<any>} */
  async get(path, params) {
    const signal = AbortSignal.any([this.#closed.signal, AbortSignal.timeout(SILENCE_MS)]);
    return parse(await (await this.#fetch(path, params, signal)).text());
  }

  /** @type {(a: Row, b: Row) => number} */
  compare = (a, b) => {
    if (this.filter.sort === "attention") {
      if (urgency(a) !== urgency(b)) return urgency(b) - urgency(a);
      if (a.state === "waiting") return order(a.waits[0]?.opened_at, b.waits[0]?.opened_at) || order(a.id, b.id);
    }
    return order(b.updated_at, a.updated_at) || order(b.id, a.id);
  };

  /** @param {string} path @param {Params | undefined} params @param {AbortSignal} signal */
  async #fetch(path, params, signal) {
    const { base, token, locale } = this.options;
    const url = new URL(path, base);
    for (const [name, value] of Object.entries({ ...params, locale }))
      if (value) url.searchParams.set(name, `${value}`);
    const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
    const response = await fetch(url, { headers, signal, cache: "no-store" });
    if (response.ok) return response;
    const problem = await response.json().catch(() => null);
    throw new ApiError(response.status, problem?.detail ?? `HTTP ${response.status}`);
  }

  async #run() {
    for (let delay = RETRY_MS.first; !this.#closed.signal.aborted; delay = Math.min(delay * 2, RETRY_MS.last)) {
      try {
        if (!this.#cursor) await this.#list();
        await this.#follow();
      } catch (error) {
        if (error instanceof ApiError && [400, 401, 403].includes(error.status)) {
          this.error = error;
          return this.#changed("refused");
        }
      }
      if (this.status === "live") delay = RETRY_MS.first;
      const wasReset = this.loaded && !this.#cursor && this.status === "live";
      this.#changed(wasReset ? "connecting" : "offline");
      await sleep(delay * (0.5 + Math.random()));
    }
  }

  /** @param {string} [cursor] @returns {Promise<Page<Row> & {stream_cursor: string}>} */
  #page(cursor) {
    return this.get("v1/conversations", { ...this.filter, limit: PAGE_ROWS, cursor });
  }

  async #list() {
    const { project_id } = this.filter;
    const page = await this.#page();
    // After the first page, so that its cursor covers these too.
    const [waiting, durations] = await Promise.all([
      this.get("v1/conversations", { project_id, state: "waiting", limit: 500 }),
      project_id ? this.get("v1/durations", { project_id }) : null,
    ]);
    // Versions from another database do not compare with these.
    for (const held of [this.known, this.#deleted, this.#found]) held.clear();
    this.#edge = this.#take(page);
    for (const row of waiting.items) this.#merge(row);
    this.durations = durations;
    this.#cursor = page.stream_cursor;
    this.loaded = true;
    this.#changed();
  }

  /** Reads the stream with fetch: EventSource can neither send a token nor notice silence. */
  async #follow() {
    const connection = (this.#connection = new AbortController());
    const watch = () => setTimeout(() => connection.abort(), SILENCE_MS);
    let watchdog = watch();
    try {
      const params = { project_id: this.filter.project_id, cursor: this.#cursor };
      const { body } = await this.#fetch(
        "v1/stream",
        params,
        AbortSignal.any([this.#closed.signal, connection.signal]),
      );
      const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", piece; !(piece = await reader.read()).done;) {
        clearTimeout(watchdog);
        watchdog = watch();
        const frames = (rest + piece.value).split("\n\n");
        rest = frames.pop() ?? "";
        for (const frame of frames) {
          const { event, id, data } = fields(frame);
          this.#cursor = event === "reset" ? "" : (id ?? this.#cursor);
          if (!this.#cursor) return;
          if (data) this.#apply(event, parse(data));
        }
        this.#changed("live");
      }
    } finally {
      clearTimeout(watchdog);
      connection.abort();
    }
  }

  /** @param {string | undefined} event @param {any} data */
  #apply(event, data) {
    if (event === "conversation.row") {
      if (this.filter.q && wording(data) !== wording(this.known.get(data.id))) this.#searchAgain(data.id);
      this.#deleted.delete(data.id);
      this.#merge(data);
    } else if (event === "conversation.deleted") {
      this.known.delete(data.id);
      this.#deleted.add(data.id);
    } else if (event === "durations") {
      this.durations = data;
    }
  }

  /** @param {Row} row */
  #merge(row) {
    const isNews = row.version > (this.known.get(row.id)?.version ?? -1);
    if (isNews && !this.#deleted.has(row.id)) this.known.set(row.id, row);
  }

  /** Merges a page, and says where it ends. @param {Page<Row>} page */
  #take({ items, next_cursor: cursor }) {
    for (const row of items) {
      this.#merge(row);
      this.#found.add(row.id);
    }
    return cursor ? { cursor, last: items[items.length - 1] } : null;
  }

  /** Search covers older turns, which a row does not carry, so only the server can judge it. @param {string} id */
  async #searchAgain(id) {
    const isScheduled = this.#reworded.size > 0;
    this.#reworded.add(id);
    if (isScheduled) return;
    await sleep(SEARCH_AGAIN_MS);
    const ids = [...this.#reworded];
    this.#reworded.clear();
    try {
      const page = await this.#page();
      const last = page.next_cursor ? page.items.at(-1) : undefined;
      for (const row of ids.flatMap((id) => this.known.get(id) ?? [])) {
        if (!last || this.compare(row, last) <= 0) this.#found.delete(row.id);
      }
      const wasOnePage = !this.#edge && this.#found.size <= PAGE_ROWS;
      const edge = this.#take(page);
      if (wasOnePage) this.#edge = edge;
      this.#changed();
    } catch {
      this.#cursor = "";
      this.#connection.abort();
    }
  }

  /** The stream filters by project only. @param {Row} row */
  #matches(row) {
    const { state, origin, q } = this.filter;
    return !row.archived && allows(state, row.state) && allows(origin, row.origin) && (!q || this.#found.has(row.id));
  }

  #changed(status = this.status) {
    this.status = status;
    if (!this.#closed.signal.aborted) this.options.onChange();
  }
}

/** Parses a reply, and stamps each of its timings with the time of arrival. @param {string} json */
function parse(json) {
  const received = Date.now();
  const isTiming = (/** @type {string} */ key) => key === "timing" || key === "turn_timing";
  return JSON.parse(json, (key, value) => (isTiming(key) && value?.as_of ? { ...value, received } : value));
}

/** @param {string} frame @returns {{event?: string, id?: string, data?: string}} */
function fields(frame) {
  return Object.fromEntries(frame.split("\n").map((line) => /^(\w*): ?(.*)/s.exec(line)?.slice(1) ?? []));
}

/** @type {(row: Row) => number} */
const urgency = ({ state }) => (state === "waiting" ? 2 : Number(state === "failed" || state === "interrupted"));
/** @type {(row?: Row) => string} */
const wording = (row) => JSON.stringify([row?.title, row?.turn_id, row?.request, row?.outcome?.text]);
/** @type {(commaList: string | undefined, value: string?) => boolean} */
const allows = (list, value) => !list || list.split(",").some((word) => word.trim().toLowerCase() === value);
const order = (a = "", b = "") => Number(a > b) - Number(a < b);
const sleep = (/** @type {number} */ ms) => new Promise((resolve) => setTimeout(resolve, ms));
