// The rows that need a person, whatever is on screen: their count, and a desktop notification for each new one.

import { LiveList } from "../list/live-list.js";
import { h } from "../shared/dom.js";
import { fill, nameOf, plural, t } from "../shared/i18n.js";
import { PAGE_ITEMS_MAX } from "../shared/resource.js";
import { linkTo, only, openPanel } from "../shared/route.js";
import { recall, remember } from "../shared/storage.js";
import { button, icon } from "../shared/widgets.js";

/** @import { Change, Feed } from "../shared/feed.js" */
/** @import { Session } from "../shared/session.js" */
/** @import { Row } from "../shared/types.js" */

/** Browsers offer notifications only over HTTPS and on localhost. */
const CAN_NOTIFY = isSecureContext && "Notification" in window;
/** An outage can end with hundreds of failures, and the count tells of the rest. */
const NOTIFICATIONS_AT_ONCE_MAX = 5;

export class Attention {
  /** @type {Set<string>?} What was there at the last look. The first look tells of nothing. */
  #causes = null;
  #session;
  #feed;
  #list;

  /** @param {Session} session @param {Feed} feed */
  constructor(session, feed) {
    this.#session = session;
    this.#feed = feed;
    this.#list = new LiveList(session.api, {
      filter: { attention: "true" },
      pageRows: PAGE_ITEMS_MAX,
      onChange: () => this.#look(),
    });
  }

  /** @param {Change} change */
  apply(change) {
    this.#list.apply(change);
  }

  close() {
    this.#list.close();
  }

  countText() {
    const count = this.#list.rows().length;
    return count > 0 ? `${count}${this.#list.hasMore ? "+" : ""}` : "";
  }

  /** It leads to those rows alone, with no filter or panel left to hide them. */
  drawCount() {
    const count = this.#list.rows().length;
    const text = this.#list.hasMore ? fill(t.needYou.other, { count: this.countText() }) : plural(t.needYou, count);
    return count > 0 && h("a.needs-you", { id: "waiting", ...linkTo(only({ attention: "true" })) }, text);
  }

  drawSwitch() {
    const props = { id: "notify", "aria-label": t.notify, title: t.notify, "aria-pressed": String(isNotifying()) };
    return CAN_NOTIFY && button(icon("bell"), () => this.#switchNotifications(), props);
  }

  async #switchNotifications() {
    if (isNotifying()) {
      remember("localStorage", "notify", null);
      this.#session.say(t.notifyOff);
    } else if ((await Notification.requestPermission()) === "granted") {
      remember("localStorage", "notify", "on");
      this.#session.say(t.notifyOn);
    } else {
      this.#session.say(t.notifyBlocked);
    }
  }

  #look() {
    this.#session.redraw();
    if (!this.#list.isLoaded) return;
    const rows = this.#list.rows();
    const known = this.#causes;
    this.#causes = new Set(rows.map(causeOf));
    // Every tab sees the same change, and only the one that holds the stream tells of it.
    if (!known || !this.#feed.isLeading || !isNotifying()) return;
    const fresh = rows.filter((row) => !known.has(causeOf(row)));
    try {
      for (const row of fresh.slice(0, NOTIFICATIONS_AT_ONCE_MAX)) notify(row);
    } catch {
      // Browsers on phones grant the permission, and then take notifications only from a service worker.
      remember("localStorage", "notify", null);
      this.#session.say(t.notifyBlocked);
    }
  }
}

function isNotifying() {
  return CAN_NOTIFY && Notification.permission === "granted" && recall("localStorage", "notify") === "on";
}

/** @param {Row} row */
function causeOf({ id, attention }) {
  return JSON.stringify([id, attention?.reason, attention?.turn_id, attention?.since]);
}

/** @param {Row} row */
function notify(row) {
  const body = [nameOf(t.reasons, row.attention?.reason ?? ""), row.attention?.text].filter(Boolean).join(" · ");
  // Tabs in different languages have a stream each, and the tag makes their notifications one.
  const notification = new Notification(row.display_title, { body, tag: causeOf(row) });
  notification.onclick = () => {
    window.focus();
    openPanel(row.id);
  };
}
