// The whole requests that the spec's examples make, in the order in which they work. It touches no DOM.

/** @typedef {Record<string, any>} Part Any object of the OpenAPI document. */
/**
 * @typedef {object} Example
 * @property {string | undefined} title Tells the examples of one route apart.
 * @property {string} method
 * @property {string} target The path and the query, without the first slash.
 * @property {Record<string, string>} headers
 * @property {string | undefined} body
 * @property {boolean} needsToken
 * @property {boolean} isEndless
 */

const AUTHORIZATION = '-H "Authorization: Bearer $TURNLINE_TOKEN"';
/** The service makes these ids, so the spec has placeholders for them. Each is the first of a list. */
const LOOKUPS = {
  SUMMARY_ID: "v1/summaries?conversation_id=c1",
  JOB_ID: "v1/jobs?status=failed",
};

/** The spec's operations, by the order of their tags and then of their paths. @param {Part} spec @returns {Part[]} */
export function routesOf(spec) {
  const routes = Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => ({ ...route, method: method.toUpperCase(), path })),
  );
  const tags = [...(spec.tags ?? []).map((/** @type {Part} */ tag) => tag.name), ...routes.map(({ tags }) => tags[0])];
  return routes.toSorted((a, b) => tags.indexOf(a.tags[0]) - tags.indexOf(b.tags[0]));
}

/** One for each example of the route's body, or one without a body. @param {Part} route @returns {Example[]} */
export function examplesOf(route) {
  let path = route.path.slice(1);
  const query = new URLSearchParams();
  for (const { name, example, in: place } of route.parameters ?? []) {
    if (example === undefined) continue;
    if (place === "path") path = path.replace(`{${name}}`, encodeURIComponent(example));
    if (place === "query") query.append(name, example);
  }
  const request = {
    method: route.method,
    target: query.size > 0 ? `${path}?${query}` : path,
    needsToken: "x-scope" in route,
    isEndless: "text/event-stream" in (route.responses[200]?.content ?? {}),
  };

  const examples = [];
  for (const [type, { example, examples: named = {} }] of Object.entries(route.requestBody?.content ?? {})) {
    for (const { summary, value } of example === undefined ? Object.values(named) : [{ value: example }]) {
      const body = typeof value === "string" ? value : JSON.stringify(value, null, 2);
      examples.push({ ...request, title: summary, headers: { "Content-Type": type }, body });
    }
  }
  return examples.length > 0 ? examples : [{ ...request, title: undefined, headers: {}, body: undefined }];
}

/** @param {Example} example @param {string} base Ends in a slash. */
export function curl({ method, target, headers, body, needsToken, isEndless }, base) {
  let url = quoted(base + target);
  let lookup = "";
  for (const [name, list] of Object.entries(LOOKUPS)) {
    if (!target.includes(name)) continue;
    url = url.replace(name, () => `'"$${name}"'`).replace(/''$/, "");
    lookup = `${name}=$(curl -s ${quoted(base + list)} \\\n  ${AUTHORIZATION} | jq -r '.items[0].id')\n`;
  }
  const start = ["curl", isEndless && "-N", method !== "GET" && `-X ${method}`, url];
  const lines = [start.filter(Boolean).join(" ")];
  if (needsToken) lines.push(AUTHORIZATION);
  for (const [name, value] of Object.entries(headers)) lines.push(`-H ${quoted(`${name}: ${value}`)}`);
  if (body !== undefined) lines.push(`--data-binary ${quoted(body)}`);
  return lookup + lines.join(" \\\n  ");
}

/** One word for a POSIX shell. @param {string} text */
function quoted(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
