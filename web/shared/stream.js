// Reads /v1/stream with fetch, because EventSource can neither send a token nor notice silence.

/** @import { Api } from "./api.js" */
/**
 * @typedef {{event?: string, id?: string, data?: string}} Frame
 * @typedef {{kind: "opened", cursor: string} | {kind: "frames", frames: Frame[], receivedAt: number} | {kind: "lost"}} Report
 */

/** The service speaks every 15 s, so a longer silence is a dead connection. */
export const SILENCE_MS = 40_000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 10_000;

/**
 * Keeps a stream open until `signal` aborts, and reports all that happens to it.
 * @param {Api} api
 * @param {{cursor: () => string, report: (report: Report) => void, signal: AbortSignal}} listener
 */
export async function follow(api, { cursor, report, signal }) {
  let retryMs = FIRST_RETRY_MS;
  while (!signal.aborted) {
    const silence = new AbortController();
    let watchdog = setTimeout(() => silence.abort(), SILENCE_MS);
    try {
      const params = { cursor: cursor(), reader: api.options.reader };
      const response = await api.request("v1/stream", params, { signal: AbortSignal.any([signal, silence.signal]) });
      report({ kind: "opened", cursor: params.cursor });
      for await (const frames of readFrames(response)) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => silence.abort(), SILENCE_MS);
        retryMs = FIRST_RETRY_MS;
        report({ kind: "frames", frames, receivedAt: Date.now() });
      }
    } catch {
      // Whatever broke the stream, the cure is to open it again. `Api` has already told of a refused token.
    }
    clearTimeout(watchdog);
    if (signal.aborted) return;
    report({ kind: "lost" });
    await new Promise((resolve) => setTimeout(resolve, retryMs * (0.5 + Math.random())));
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }
}

/** Yields the whole frames of each piece of the body. @param {Response} response */
async function* readFrames(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const texts = (unfinished + piece.value).split("\n\n");
    unfinished = texts.pop() ?? "";
    yield texts.map(parseFrame);
  }
}

/** @param {string} text @returns {Frame} */
function parseFrame(text) {
  /** @type {Record<string, string>} */
  const frame = {};
  for (const line of text.split("\n")) {
    const field = /^(\w+): ?(.*)/s.exec(line);
    if (field) frame[field[1]] = field[2];
  }
  return frame;
}
