// Rename, pin, archive and delete, where the token allows them.

import { path } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { closePanel } from "../shared/route.js";
import { button, closeDialog, dialog, prose } from "../shared/widgets.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Session } from "../shared/session.js" */
/** @import { Row } from "../shared/types.js" */

export class Controls {
  /** @type {Child} It is made once, so that an update of the row leaves what is being typed alone. */
  #dialog = null;
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
  }

  /** @param {Row} row */
  draw(row) {
    const session = this.#session;
    return [
      session.mayEdit(row) && [
        button(t.rename, () => this.#askForName(row)),
        button(row.pinned ? t.unpin : t.pin, () => session.edit(row, { pinned: !row.pinned })),
        button(row.archived ? t.unarchive : t.archive, () => session.edit(row, { archived: !row.archived })),
      ],
      session.mayDelete(row) && button(t.delete, () => this.#askToDelete(row), { class: "danger" }),
      this.#dialog,
    ];
  }

  /** @param {Row} row */
  #askForName(row) {
    const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
      event.preventDefault();
      const title = String(new FormData(event.target).get("title")).trim();
      closeDialog();
      this.#session.edit(row, { title: title || null });
    };
    const mounted = (/** @type {HTMLInputElement} */ input) => input.select();
    const field = { name: "title", dir: "auto", autocomplete: "off", "aria-label": t.name, value: row.display_title };
    const form = h(
      "form.stack",
      { onsubmit },
      h("input", { ...field, mounted }),
      h("small", {}, t.renameHelp),
      h("div.buttons", {}, button(t.cancel, closeDialog), h("button.primary", {}, t.save)),
    );
    this.#show(dialog(t.rename, () => this.#show(null), form));
  }

  /** @param {Row} row */
  #askToDelete(row) {
    const session = this.#session;
    const remove = async () => {
      closeDialog();
      if (await session.attempt(session.api.send("DELETE", path`v1/conversations/${row.id}`))) closePanel();
    };
    const buttons = h("div.buttons", {}, button(t.cancel, closeDialog), button(t.delete, remove, { class: "danger" }));
    const content = [prose("strong", row.display_title), h("p", {}, t.deleteHelp), buttons];
    this.#show(dialog(t.deleteTitle, () => this.#show(null), content));
  }

  /** @param {Child} shown */
  #show(shown) {
    this.#dialog = shown;
    this.#session.redraw();
  }
}
