// Which rows a filter lets through, and in what order. It repeats the server's rules, for rows that the stream brings.

/** @import { Row } from "../shared/types.js" */
/** @typedef {Record<string, string>} Filter Parameters of `GET /v1/conversations`, without empty ones. */

const STATES = "idle queued running paused waiting finished failed cancelled interrupted missed".split(" ");
/** @type {Record<string, number>} */
const URGENCY = { waiting: 3, failed: 2, interrupted: 2, missed: 2 };

/** @param {string} value */
const isFlag = (value) => value === "true" || value === "false";

/** @type {Record<string, {knows?: (value: string) => boolean, passes: (row: Row, value: string) => boolean}>} */
const RULES = {
  sort: { passes: () => true },
  project_id: { passes: (row, value) => row.project_id === value },
  user_id: { passes: (row, value) => row.user_id === value },
  tag: { knows: (value) => !value.includes(","), passes: (row, value) => row.tags.includes(value) },
  state: { knows: (value) => STATES.includes(value), passes: (row, value) => row.state === value },
  origin: { knows: (value) => /^[a-z_]+$/.test(value), passes: (row, value) => row.origin === value },
  attention: { knows: isFlag, passes: (row, value) => String(Boolean(row.attention)) === value },
  unread: { knows: isFlag, passes: (row, value) => String(Boolean(row.unread)) === value },
  pinned: { knows: isFlag, passes: (row, value) => String(row.pinned) === value },
  archived: { knows: isFlag, passes: (row, value) => String(row.archived) === value },
};

/** Only the server can judge a search, or a spelling such as `state=completed`. @param {string} name @param {string} value */
function canJudge(name, value) {
  return Object.hasOwn(RULES, name) && (RULES[name].knows?.(value) ?? true);
}

/** @param {Filter} filter */
export function needsServer(filter) {
  return Object.entries(filter).some(([name, value]) => !canJudge(name, value));
}

/** Whether a row passes every part of the filter that can be judged here. @param {Row} row @param {Filter} filter */
export function mayPass(row, filter) {
  if (row.archived && !filter.archived && !filter.attention) return false;
  return Object.entries(filter).every(([name, value]) => !canJudge(name, value) || RULES[name].passes(row, value));
}

/** The server's order. @param {Row} a @param {Row} b @param {Filter} filter */
export function compare(a, b, filter) {
  if (filter.sort === "attention") {
    if (urgency(a) !== urgency(b)) return urgency(b) - urgency(a);
    if (a.attention?.reason === "waiting" && b.attention) {
      return ascending(a.attention.since, b.attention.since) || ascending(a.id, b.id);
    }
  }
  return ascending(b.updated_at, a.updated_at) || ascending(b.id, a.id);
}

/** The order on screen, where pinned rows follow those that need a person. @param {Row} a @param {Row} b @param {Filter} filter */
export function compareWithPins(a, b, filter) {
  const isUrgent = filter.sort === "attention" && (a.attention || b.attention);
  if (!isUrgent && a.pinned !== b.pinned) return a.pinned ? -1 : 1;
  return compare(a, b, filter);
}

/** @param {Row} row */
function urgency({ attention }) {
  return attention ? (URGENCY[attention.reason] ?? 1) : 0;
}

/** @param {string} a @param {string} b */
function ascending(a, b) {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}
