// Draws the pieces of an OpenAPI document: descriptions, JSON Schemas and examples.

import { el } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @typedef {Record<string, any>} Part Any object of the document. */

/** @param {string} text */
const inline = (text) => text.split("`").map((piece, index) => (index % 2 ? el("code", {}, piece) : piece));

/** The Markdown that the spec uses: paragraphs, code spans and two-column tables. @param {string} [markdown] */
export function description(markdown) {
  return (markdown?.split("\n\n") ?? []).map((block) => {
    if (!block.startsWith("|")) return el("p", {}, ...inline(block));
    const [, , ...rows] = block.split("\n").map((line) => line.split("|").map((cell) => cell.trim()));
    return el("dl", {}, ...rows.map(([, name, text]) => field(inline(name), [el("p", {}, ...inline(text))])));
  });
}

/** @param {Child[]} term @param {Child[]} body */
export const field = (term, body) => el("div.field", {}, el("dt", {}, ...term), el("dd.stack", {}, ...body));

/** @param {string} ref */
export const nameIn = (ref) => ref.slice(ref.lastIndexOf("/") + 1);

/** @param {Child[][]} parts @param {string} separator */
const joined = (parts, separator) => parts.flatMap((part, index) => (index ? [separator, ...part] : part));

/** A schema's type in one line, with links to the named ones. @param {Part} schema @returns {Child[]} */
export function typeOf(schema) {
  if (schema.$ref) return [el("a", { href: `#schema-${nameIn(schema.$ref)}` }, nameIn(schema.$ref))];
  if (schema.oneOf) return joined(schema.oneOf.map(typeOf), " | ");
  if (schema.allOf) return joined(schema.allOf.map(typeOf), " & ");
  if (schema.enum) return [schema.enum.map((/** @type {unknown} */ value) => JSON.stringify(value)).join(" | ")];
  const types = [schema.type ?? "any"].flat().map((type) => {
    if (type === "array" && schema.items) return ["array of ", ...typeOf(schema.items)];
    return type === "object" && schema.additionalProperties
      ? ["map of ", ...typeOf(schema.additionalProperties)]
      : [type];
  });
  const bounds = ["format", "minimum", "maximum", "minLength", "maxLength", "maxItems", "default"];
  return [...joined(types, " | "), ...bounds.map((name) => name in schema && `, ${name} ${schema[name]}`)];
}

/** @param {Part} schema @returns {Child[]} */
export function schemaBody(schema) {
  const variants = schema.oneOf ?? schema.allOf ?? [];
  const example = schema.example ?? schema.examples?.[0];
  return [
    el("code.muted", {}, ...typeOf(schema)),
    ...description(schema.description ?? variants.find((/** @type {Part} */ part) => part.description)?.description),
    example !== undefined && el("small", {}, "Example: ", el("code", {}, JSON.stringify(example))),
    ...[schema, schema.items ?? {}, ...variants].map(properties),
  ];
}

/** @param {string} name @param {Part} schema @param {(string | false)[]} notes */
export function namedField(name, schema, notes) {
  return field([el("code", {}, name), " ", el("small", {}, notes.filter(Boolean).join(", "))], schemaBody(schema));
}

/** @param {Part} schema */
function properties({ properties: all = {}, required = [] }) {
  const fields = Object.entries(all).map(([name, part]) =>
    namedField(name, part, [required.includes(name) && "required"]),
  );
  return fields.length > 0 && el("dl", {}, ...fields);
}

/** A request or reply body, in each of its media types. @param {Record<string, Part>} [content] */
export function bodies(content = {}) {
  return Object.entries(content).flatMap(([type, { schema, example, examples = {} }]) => {
    const samples = Object.entries(examples).map(([name, { summary, value }]) => [summary ?? name, value]);
    if (example !== undefined) samples.push(["Example", example]);
    return [
      el("p", {}, el("span.chip", {}, type), " ", schema && el("code", {}, ...typeOf(schema))),
      schema && properties(schema),
      ...samples.map(([name, value]) => {
        const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
        return el("details", {}, el("summary", {}, name), el("pre", {}, text));
      }),
    ];
  });
}
