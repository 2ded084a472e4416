// Requests to turnline, and the clock arithmetic on their replies. It touches no DOM.

/** @import { Timing } from "./types.js" */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Params Empty values are left out. */

const REPLY_DEADLINE_MS = 20_000;

/** @type {WeakMap<Timing, number>} When each timing arrived, by the browser's clock. */
const arrivals = new WeakMap();
/** How far the server's clock was ahead of the browser's at the latest reply, to about a second. */
let serverLeadMs = 0;

/** The service refused a request, and said why. */
export class ApiError extends Error {
  /** @param {number} status @param {{code?: string, detail?: string}} problem */
  constructor(status, { code, detail }) {
    super(detail ?? `HTTP ${status}`);
    this.status = status;
    this.code = code;
  }
}

/** Whether the same request would be refused again. @param {unknown} error @returns {error is ApiError} */
export function isFinal(error) {
  return error instanceof ApiError && error.status < 500 && ![408, 429].includes(error.status);
}

/** A path with its ids escaped, as in: path`v1/jobs/${id}`. @param {TemplateStringsArray} parts @param {string[]} ids */
export function path(parts, ...ids) {
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

export class Api {
  /**
   * @param {object} options
   * @param {string | URL} options.base Ends in a slash.
   * @param {string?} [options.token]
   * @param {string} [options.locale]
   * @param {string?} [options.reader] Whose read marks the rows carry, if the token is not a viewer's.
   * @param {(error: ApiError) => void} [options.onUnauthorized]
   */
  constructor(options) {
    this.options = options;
  }

  /** @param {string} route @param {Params} [params] @returns {Promise<any>} */
  async get(route, params) {
    const response = await this.request(route, params);
    return parse(await response.text());
  }

  /** @param {string} method @param {string} route @param {{params?: Params, body?: object}} [options] */
  async send(method, route, { params, body } = {}) {
    await this.request(route, params, { method, body: JSON.stringify(body) });
  }

  /** @param {string} route @param {Params} [params] @param {RequestInit} [init] */
  async request(route, params = {}, init = {}) {
    const { base, token, locale, onUnauthorized } = this.options;
    const url = new URL(route, base);
    for (const [name, value] of Object.entries(params)) {
      if (value) url.searchParams.set(name, String(value));
    }
    const headers = new Headers();
    if (token) headers.set("authorization", `Bearer ${token}`);
    if (locale) headers.set("accept-language", locale);
    if (init.body) headers.set("content-type", "application/json");

    const signal = AbortSignal.timeout(REPLY_DEADLINE_MS);
    const response = await fetch(url, { headers, signal, cache: "no-store", ...init });
    serverLeadMs = Date.parse(response.headers.get("date") ?? "") - Date.now() || 0;
    if (response.ok) return response;
    // A proxy's error page is not JSON.
    const error = new ApiError(response.status, await response.json().catch(() => ({})));
    if (error.status === 401) onUnauthorized?.(error);
    throw error;
  }
}

/** Parses a reply, and notes when its timings arrived. @param {string} json */
export function parse(json, receivedAt = Date.now()) {
  return JSON.parse(json, (_, value) => {
    if (value?.as_of) arrivals.set(value, receivedAt);
    return value;
  });
}

export function serverNow() {
  return Date.now() + serverLeadMs;
}

/** A timing's figures now. They count from its arrival, so the two clocks need not agree. @param {Timing} timing */
export function tick(timing) {
  const elapsedMs = Math.max(0, Date.now() - (arrivals.get(timing) ?? Date.now()));
  return {
    runningMs: timing.duration_ms + elapsedMs * timing.running_count,
    waitingMs: timing.waiting_ms + elapsedMs * timing.waiting_count,
    serverTime: Date.parse(timing.as_of) + elapsedMs,
  };
}
