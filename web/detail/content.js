// Makes a message's content readable. It may be any JSON, most often the content blocks of some model's API.

/** @typedef {{kind: "text" | "json" | "attachment", text: string, label?: string}} Piece */

/** A run of this many characters with no space in it is encoded data, which nobody reads. */
const ENCODED = /^(data:[^,]*,)?[\w+/=\r\n-]{1000,}$/;
const ATTACHMENT_TYPE = /image|audio|video|file|document|binary/;

/** A number that JavaScript cannot hold exactly keeps the digits it was sent with. @param {string} json */
export function parseExactly(json) {
  return JSON.parse(json, (/** @type {string} */ _, /** @type {any} */ value, /** @type {any} */ context = {}) => {
    const wouldChange = typeof value === "number" && context.source && context.source !== String(value);
    return wouldChange ? /** @type {any} */ (JSON).rawJSON(context.source) : value;
  });
}

/** @param {any} content @returns {Piece[]} */
export function readable(content) {
  if (typeof content === "string") return [{ kind: "text", text: content }];
  if (Array.isArray(content) && content.some(isBlock)) return content.flatMap(readable);
  return isBlock(content) ? readableBlock(content) : [{ kind: "json", text: prettyJson(content) }];
}

/** @param {any} value */
function isBlock(value) {
  return typeof value?.type === "string" || typeof value?.text === "string" || Boolean(attachmentOf(value));
}

/** Gemini's parts have no type, and are known by their members. @param {any} block */
function attachmentOf(block) {
  return block?.inlineData ?? block?.inline_data ?? block?.fileData;
}

/** @param {any} block @returns {Piece[]} */
function readableBlock(block) {
  const { type = "text", ...fields } = block;
  if (ATTACHMENT_TYPE.test(type) || attachmentOf(block)) return [attachment(block)];
  if (String(type).endsWith("text") && typeof block.text === "string") return [{ kind: "text", text: block.text }];

  const label = [type, block.name].filter((word) => typeof word === "string").join(" ");
  const inner = block.thinking ?? block.content ?? block.text ?? block.input ?? block.output ?? fields;
  const [first = { kind: "text", text: "" }, ...rest] = readable(inner);
  return [{ ...first, label }, ...rest];
}

/** @param {any} block @returns {Piece} */
function attachment(block) {
  const source = attachmentOf(block) ?? block.source ?? block;
  const details = [source.media_type, source.mimeType, source.mime_type, block.filename, block.title];
  const words = [block.type?.replace(/^input_|_url$/, ""), ...details];
  return { kind: "attachment", text: words.filter((word) => typeof word === "string").join(" · ") };
}

/** @param {unknown} value */
function prettyJson(value) {
  /** @type {(key: string, item: unknown) => unknown} */
  const withoutEncodedData = (_, item) =>
    typeof item === "string" && ENCODED.test(item) ? `${item.slice(0, 32)}…` : item;
  return JSON.stringify(value, withoutEncodedData, 2);
}
