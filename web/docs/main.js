// The viewer of the service's own OpenAPI document.

import { h, render } from "../shared/dom.js";
import { curl, examplesOf, routesOf } from "./request.js";
import { bodies, description, field, nameIn, namedField, schemaBody } from "./schema.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Example, Part } from "./request.js" */

const BASE = new URL(".", location.href).href;
const HOW_TO_PASTE =
  "Every route has a request to paste into a shell, and they work in the order of this page. " +
  "They write to this service, and some delete what earlier ones wrote. " +
  "If the service has tokens, first run `export TURNLINE_TOKEN=…` with a token that has the route's scope.";

/** @param {string} title @param {Child[]} fields */
function fieldList(title, fields) {
  return fields.length > 0 && [h("h4", {}, title), h("dl", {}, fields)];
}

/** @param {Part} parameter */
function parameterField({ name, schema, required, in: place, ...notes }) {
  return namedField(name, { ...schema, ...notes }, [place, required && "required"]);
}

/** @param {Example} example */
function exampleBlock(example) {
  const command = curl(example, BASE);
  const onclick = async (/** @type {{target: HTMLElement}} */ { target }) => {
    await navigator.clipboard.writeText(command);
    target.textContent = "Copied";
  };
  // The clipboard exists only in a secure context.
  const copy = isSecureContext && h("button.plain", { type: "button", onclick }, "Copy");
  const heading = h("div.example-head", {}, h("h4", {}, example.title ?? "Request"), copy);
  return h("div", {}, heading, h("pre.request", {}, command));
}

/** @param {Part} spec @param {Part} route */
function routeCard(spec, route) {
  const { method, path, parameters = [], requestBody, responses } = route;
  /** @param {string} status */
  function replyField(status) {
    const reply = responses[status];
    const { content, description: text } = reply.$ref ? spec.components.responses[nameIn(reply.$ref)] : reply;
    return field([h("code", {}, status)], [description(text), bodies(content)]);
  }
  const successes = Object.keys(responses).filter((status) => status < "400");
  const errors = Object.keys(responses).filter((status) => status >= "400");
  const scope = h("span.chip.scope", {}, route["x-scope"] ? `scope: ${route["x-scope"]}` : "no token needed");
  return h(
    "article.card.stack",
    { id: route.operationId },
    h("h3", {}, route.summary),
    h("p", {}, h("code", {}, h(`strong.method.${method.toLowerCase()}`, {}, method), ` ${path}`), " ", scope),
    description(route.description),
    examplesOf(route).map(exampleBlock),
    fieldList("Parameters", parameters.map(parameterField)),
    requestBody && [h("h4", {}, "Body"), description(requestBody.description), bodies(requestBody.content)],
    fieldList("Replies", successes.map(replyField)),
    errors.length > 0 &&
      h("details", {}, h("summary", {}, `Errors: ${errors.join(", ")}`), h("dl", {}, errors.map(replyField))),
  );
}

/** @param {Part} spec */
function documentation(spec) {
  const groups = [...Map.groupBy(routesOf(spec), (route) => route.tags[0])];
  const contents = groups.map(([tag, routes]) => [
    h("a.group", { href: `#${tag}` }, tag),
    routes.map((route) => h("a", { href: `#${route.operationId}` }, route.summary)),
  ]);
  const schemas = Object.entries(spec.components.schemas).map(([name, schema]) =>
    h("article.card.stack", { id: `schema-${name}` }, h("h3", {}, name), schemaBody(schema)),
  );
  return [
    h("nav", { id: "contents", "aria-label": "Contents" }, contents, h("a.group", { href: "#Schemas" }, "Schemas")),
    h(
      "main.stack",
      { id: "spec" },
      h("p.muted", {}, `Version ${spec.info.version}`),
      description(spec.info.description),
      Object.values(spec.components.securitySchemes ?? {}).map((scheme) => description(scheme.description)),
      description(HOW_TO_PASTE),
      groups.map(([tag, routes]) => [h("h2", { id: tag }, tag), routes.map((route) => routeCard(spec, route))]),
      h("h2", { id: "Schemas" }, "Schemas"),
      schemas,
    ),
  ];
}

const layout = /** @type {HTMLElement} */ (document.querySelector(".layout"));
try {
  const response = await fetch("openapi.json");
  render(layout, documentation(await response.json()));
  // The browser looked for the fragment before it existed.
  document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
} catch (error) {
  render(layout, h("main", {}, h("p.error", { role: "alert" }, `The spec could not be loaded: ${error}`)));
}
