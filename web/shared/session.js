// What every view is given: who is signed in, what they may do, and the means to do it.

import { isFinal, path } from "./api.js";
import { t } from "./i18n.js";

/** @import { Api } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @import { Change } from "./feed.js" */
/** @import { Me, Row } from "./types.js" */
/**
 * @typedef {{redraw: () => void, drawNow: () => void}} Screen `redraw` lets several changes share one render.
 * @typedef {object} Part A part of the page that reads its own data.
 * @property {() => void} sync Follows the URL.
 * @property {(change: Change) => void} apply Follows the stream.
 * @property {() => Child} draw
 * @property {() => void} close
 */

const NOTICE_MS = 5000;

export class Session {
  /** The result of the latest action, for a few seconds. */
  notice = "";
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #noticeTimer;

  /** @param {Api} api @param {Me} me @param {Screen} screen */
  constructor(api, me, { redraw, drawNow }) {
    this.api = api;
    this.me = me;
    this.redraw = redraw;
    this.drawNow = drawNow;
  }

  get isAdmin() {
    return this.me.scopes.includes("admin");
  }

  /** @param {Row} row */
  mayEdit(row) {
    return this.me.scopes.includes("ingest") || this.mayDelete(row);
  }

  /** @param {Row} row */
  mayDelete(row) {
    return this.isAdmin || (this.me.edit && row.user_id === this.me.user_id);
  }

  /** A wait clears only when it is settled. @param {Row} row */
  mayAcknowledge(row) {
    return Boolean(row.attention) && row.attention?.reason !== "waiting" && this.mayEdit(row);
  }

  /** The page shows the change when the stream brings it, like any other. @param {Row} row @param {object} fields */
  edit(row, fields) {
    return this.attempt(this.api.send("PATCH", path`v1/conversations/${row.id}`, { body: fields }));
  }

  /** @param {string} text */
  copy(text) {
    return this.attempt(navigator.clipboard.writeText(text).then(() => this.say(t.copied)));
  }

  /** Waits for an action, and tells the person if it fails. @param {Promise<unknown>} action */
  async attempt(action) {
    try {
      await action;
      return true;
    } catch (error) {
      this.say(isFinal(error) ? error.message : t.actionFailed);
      return false;
    }
  }

  /** @param {string} notice */
  say(notice) {
    this.notice = notice;
    clearTimeout(this.#noticeTimer);
    if (notice) this.#noticeTimer = setTimeout(() => this.say(""), NOTICE_MS);
    this.redraw();
  }
}
