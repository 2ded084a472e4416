// The viewer of the service's own OpenAPI document.

import { byId, el, fill } from "./dom.js";
import { bodies, description, field, nameIn, namedField, schemaBody } from "./schema.js";

/** @import { Part } from "./schema.js" */

/** @param {string} title @param {HTMLElement[]} fields */
const fieldList = (title, fields) => (fields.length ? [el("h4", {}, title), el("dl", {}, ...fields)] : []);

/** @param {Part} parameter */
function parameterField({ name, schema, required, in: place, ...notes }) {
  return namedField(name, { ...schema, ...notes }, [place, required && "required"]);
}

/** @param {Part} spec @param {Part} route */
function routeCard(spec, { method, path, parameters = [], requestBody, responses, ...route }) {
  const replies = Object.entries(responses).map(([status, reply]) => {
    const { content, description: text } = reply.$ref ? spec.components.responses[nameIn(reply.$ref)] : reply;
    return { status, view: field([el("code", {}, status)], [...description(text), ...bodies(content)]) };
  });
  const views = (/** @type {boolean} */ ok) => replies.filter(({ status }) => status < "400" === ok);
  const errors = views(false);
  const errorTitle = el("summary", {}, `Errors: ${errors.map(({ status }) => status).join(", ")}`);
  return el(
    "article.card.stack",
    { id: route.operationId },
    el("h3", {}, route.summary),
    el("code", {}, el(`strong.method.${method}`, {}, method.toUpperCase()), ` ${path}`),
    ...description(route.description),
    ...fieldList("Parameters", parameters.map(parameterField)),
    ...(requestBody
      ? [el("h4", {}, "Body"), ...description(requestBody.description), ...bodies(requestBody.content)]
      : []),
    ...fieldList(
      "Replies",
      views(true).map(({ view }) => view),
    ),
    errors.length > 0 && el("details", {}, errorTitle, el("dl", {}, ...errors.map(({ view }) => view))),
  );
}

/** @param {Part} spec */
function show(spec) {
  const [page, contents] = [byId("spec"), byId("contents")];
  /** @param {string} title */
  const addGroup = (title) => {
    page.append(el("h2", { id: title }, title));
    contents.append(el("a.group", { href: `#${title}` }, title));
  };
  const routes = Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => ({ ...route, method, path })),
  );
  const schemes = Object.values(spec.components.securitySchemes ?? {}).flatMap((scheme) =>
    description(scheme.description),
  );
  fill(page, el("p.muted", {}, `Version ${spec.info.version}`), ...description(spec.info.description), ...schemes);
  for (const tag of new Set(routes.map((route) => route.tags[0]))) {
    addGroup(tag);
    for (const route of routes.filter(({ tags }) => tags[0] === tag)) {
      page.append(routeCard(spec, route));
      contents.append(el("a", { href: `#${route.operationId}` }, route.summary));
    }
  }
  addGroup("Schemas");
  for (const [name, schema] of Object.entries(spec.components.schemas)) {
    page.append(el("article.card.stack", { id: `schema-${name}` }, el("h3", {}, name), ...schemaBody(schema)));
  }
  // The browser looked for the fragment before it existed.
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

try {
  show(await (await fetch("openapi.json")).json());
} catch (error) {
  fill(byId("spec"), el("p.error", { role: "alert" }, `The spec could not be loaded: ${error}`));
}
