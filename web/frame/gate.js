// Finds out who is at the page. All data belongs to the workspace, which goes when its token does.

import { Api, ApiError, isFinal } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { locale, t } from "../shared/i18n.js";
import { Resource } from "../shared/resource.js";
import { go, only } from "../shared/route.js";
import { Session } from "../shared/session.js";
import { recall, remember } from "../shared/storage.js";
import { button, failure } from "../shared/widgets.js";
import { header } from "./header.js";
import { Workspace } from "./workspace.js";

/** @import { Screen } from "../shared/session.js" */
/** @import { Me } from "../shared/types.js" */

/** Whose read marks are used when the service has no tokens. */
const LOCAL_READER = "local";

export class Gate {
  /** @type {Workspace?} */
  workspace = null;
  #token = recall("sessionStorage", "token");
  /** @type {Resource<Me>?} */
  #me = null;
  /** @type {string?} Set while a token is asked for. It says what was wrong with the last one. */
  #refusal = null;
  #screen;

  /** @param {Screen} screen */
  constructor(screen) {
    this.#screen = screen;
    this.enter();
  }

  enter() {
    this.leave();
    const options = { base: new URL(".", location.href).href, token: this.#token, locale };
    /** @type {Resource<Me>} */
    const me = new Resource(
      () => new Api(options).get("v1/me"),
      () => {
        if (me.value) this.#admit(me.value, options);
        else if (me.error instanceof ApiError && me.error.status === 401) this.#refuse(me.error);
        else if (isFinal(me.error)) this.#refusal = null;
        this.#screen.redraw();
      },
    );
    this.#me = me;
  }

  leave() {
    this.#me?.close();
    this.workspace?.close();
    this.workspace = null;
    this.#screen.redraw();
  }

  draw() {
    const signOut = this.#token && button(t.signOut, () => this.#signOut(), { id: "sign-out" });
    if (this.workspace) return h("div.frame", { key: "workspace" }, this.workspace.draw(signOut));
    const content = this.#refusal === null ? this.#me && failure(this.#me) : this.#drawForm();
    return h("div.frame", { key: "gate" }, header({}), h("main", {}, h("div.view", {}, content)));
  }

  /** @param {Me} me @param {Api["options"]} options */
  #admit(me, options) {
    if (!me.scopes.includes("read")) {
      this.#refusal = t.tokenScope;
      return;
    }
    // The URL may name the projects and conversations of whoever was here before.
    const identity = JSON.stringify([me.name, me.user_id, me.projects]);
    const earlier = recall("sessionStorage", "identity");
    if (earlier && earlier !== identity) go(only({}), { replace: true });
    remember("sessionStorage", "identity", identity);

    const reader = me.user_id ? null : (me.name ?? LOCAL_READER);
    const onUnauthorized = (/** @type {ApiError} */ error) => {
      if (options.token === this.#token) this.#refuse(error);
    };
    this.#refusal = null;
    this.workspace = new Workspace(new Session(new Api({ ...options, reader, onUnauthorized }), me, this.#screen));
  }

  /** @param {ApiError} error */
  #refuse(error) {
    this.leave();
    if (!this.#token) this.#refusal = "";
    else this.#refusal = error.message.includes("expired") ? t.tokenExpired : t.tokenInvalid;
  }

  /** @param {string?} token */
  #useToken(token) {
    this.#token = token;
    remember("sessionStorage", "token", token);
    this.enter();
  }

  #signOut() {
    this.#useToken(null);
    go(only({}), { replace: true });
  }

  #drawForm() {
    const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
      event.preventDefault();
      const token = String(new FormData(event.target).get("token")).trim();
      event.target.reset();
      this.#useToken(token.replace(/^Bearer\s+/i, ""));
    };
    return h(
      "form.prompt",
      { id: "sign-in", onsubmit },
      h("h2", {}, t.tokenTitle),
      h("p.muted", {}, t.tokenHelp),
      h("input", {
        id: "token",
        name: "token",
        type: "password",
        "aria-label": t.token,
        placeholder: t.token,
        pattern: "[ -~]+",
        autocomplete: "off",
        required: true,
        mounted: (/** @type {HTMLElement} */ input) => input.focus(),
      }),
      h("p.error", { id: "token-error", role: "alert" }, this.#refusal),
      this.#me && !isFinal(this.#me.error) && failure(this.#me),
      h("button.primary", {}, t.signIn),
    );
  }
}
