// Draws the pieces of an OpenAPI document: descriptions and JSON Schemas.

import { h } from "../shared/dom.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Part } from "./request.js" */

const BOUNDS = ["format", "minimum", "maximum", "minLength", "maxLength", "maxItems", "default"];

/** @param {string} text */
function withCodeSpans(text) {
  return text.split("`").map((piece, index) => (index % 2 === 1 ? h("code", {}, piece) : piece));
}

/** The Markdown that the spec uses: paragraphs, code spans and tables of two columns. @param {string} [markdown] */
export function description(markdown) {
  return (markdown?.split("\n\n") ?? []).map((block) => {
    if (!block.startsWith("|")) return h("p", {}, withCodeSpans(block));
    const rows = block.trim().split("\n").slice(2);
    const fields = rows.map((row) => {
      const [, name, text] = row.split("|").map((cell) => withCodeSpans(cell.trim()));
      return field(name, h("p", {}, text));
    });
    return h("dl", {}, fields);
  });
}

/** @param {Child} term @param {Child} body */
export function field(term, body) {
  return h("div.field", {}, h("dt", {}, term), h("dd.stack", {}, body));
}

/** @param {string} reference */
export function nameIn(reference) {
  return reference.slice(reference.lastIndexOf("/") + 1);
}

/** @param {Child[]} parts @param {string} separator */
function joined(parts, separator) {
  return parts.map((part, index) => [index > 0 && separator, part]);
}

/** A schema's type in one line, with links to the named ones. @param {Part} schema @returns {Child} */
function typeOf(schema) {
  if (schema.$ref) return h("a", { href: `#schema-${nameIn(schema.$ref)}` }, nameIn(schema.$ref));
  if (schema.oneOf || schema.anyOf) return joined((schema.oneOf ?? schema.anyOf).map(typeOf), " | ");
  if (schema.allOf) return joined(schema.allOf.map(typeOf), " & ");
  if (schema.enum) return schema.enum.map((/** @type {unknown} */ value) => JSON.stringify(value)).join(" | ");
  const types = [schema.type ?? "any"].flat().map((type) => {
    if (type === "array" && schema.items) return ["array of ", typeOf(schema.items)];
    if (type === "object" && schema.additionalProperties) return ["map of ", typeOf(schema.additionalProperties)];
    return type;
  });
  return [joined(types, " | "), BOUNDS.map((name) => name in schema && `, ${name} ${schema[name]}`)];
}

/** @param {Part} schema @returns {Child} */
export function schemaBody(schema) {
  /** @type {Part[]} */
  const variants = schema.oneOf ?? schema.anyOf ?? schema.allOf ?? [];
  const example = schema.example ?? schema.examples?.[0];
  return [
    h("code.muted", {}, typeOf(schema)),
    description(schema.description ?? variants.find((variant) => variant.description)?.description),
    example !== undefined && h("small", {}, "Example: ", h("code", {}, JSON.stringify(example))),
    [schema, schema.items ?? {}, ...variants].map(properties),
  ];
}

/** @param {string} name @param {Part} schema @param {(string | false)[]} notes */
export function namedField(name, schema, notes) {
  return field([h("code", {}, name), " ", h("small", {}, notes.filter(Boolean).join(", "))], schemaBody(schema));
}

/** @param {Part} schema */
function properties({ properties: all = {}, required = [] }) {
  const notesOf = (/** @type {string} */ name) => (required.includes(name) ? ["required"] : []);
  const fields = Object.entries(all).map(([name, schema]) => namedField(name, schema, notesOf(name)));
  return fields.length > 0 && h("dl", {}, fields);
}

/** A request's or a reply's body, in each of its media types. @param {Record<string, Part>} [content] */
export function bodies(content = {}) {
  return Object.entries(content).map(([type, { schema }]) => [
    h("p", {}, h("span.chip", {}, type), " ", schema && h("code", {}, typeOf(schema))),
    schema && properties(schema),
  ]);
}
