// What the browser remembers: the token for this tab, and what has been read.

/** @import { Row } from "./live-list.js" */

const SEEN_MAX = 2000;
// Services behind different path prefixes share one origin, and so one storage.
const [TOKEN, SEEN] = ["token", "seen"].map((name) => `turnline:${location.pathname}:${name}`);

/** Storage may be blocked or full, and the page works without it. @template T @param {() => T} use */
function attempt(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

export let token = attempt(() => sessionStorage.getItem(TOKEN));

/** @param {string?} value */
export function setToken(value) {
  token = value;
  attempt(() => (value ? sessionStorage.setItem(TOKEN, value) : sessionStorage.removeItem(TOKEN)));
}

/** News from before the first visit is not unread. */
let since = "";
/** @type {Map<string, string>} Each row's `attention_at` when it was last open, the most recent last. */
let seen = new Map();

function load() {
  attempt(() => {
    const stored = JSON.parse(localStorage.getItem(SEEN) ?? "");
    [since, seen] = [stored.since, new Map(stored.seen)];
  });
}

function save() {
  attempt(() => localStorage.setItem(SEEN, JSON.stringify({ since, seen: [...seen].slice(-SEEN_MAX) })));
}

load();
if (!since) {
  since = new Date().toISOString();
  save();
}
addEventListener("storage", load);

/** @param {Row} row */
export const isUnread = (row) => (row.attention_at ?? "") > (seen.get(row.id) ?? since);

/** @param {Row} row */
export function markRead(row) {
  if (!row.attention_at || !isUnread(row)) return;
  seen.delete(row.id);
  seen.set(row.id, row.attention_at);
  save();
}
