// One stored message.

import { h } from "../shared/dom.js";
import { fill, nameOf, t } from "../shared/i18n.js";
import { moment } from "../shared/time.js";
import { prose } from "../shared/widgets.js";
import { readable } from "./content.js";

/** @import { Message } from "../shared/types.js" */
/** @import { Piece } from "./content.js" */
/** @import { Folds } from "./folds.js" */

/** @type {WeakMap<Message, Piece[]>} A message can be megabytes, and the page is drawn many times a second. */
const piecesOf = new WeakMap();

/** @param {Message} message @param {Folds} folds */
export function messageCard(message, folds) {
  const key = `message ${message.message_id}`;
  const pieces = piecesOf.get(message) ?? readable(message.content);
  piecesOf.set(message, pieces);
  const views = pieces.map(({ kind, text, label }, index) => {
    if (kind === "attachment") return prose("p.attachment", fill(t.attachment, { name: text }));
    const body = folds.text(`piece ${index} of ${key}`, kind === "json" ? "pre" : "p", text);
    return h("div", {}, prose("small", label), body);
  });
  const { items, toggle } = folds.list(`pieces of ${key}`, views, "first");
  return h(
    "article.card.message",
    { key, tabindex: -1 },
    h("div.facts", {}, prose("strong", nameOf(t.roles, message.role)), moment(message.at)),
    message.content === null ? h("p.muted", {}, t.noContent) : items,
    toggle,
  );
}
