// All that a signed-in person sees. It gives each change of the URL and of the data to the parts on screen.

import { Panel } from "../detail/panel.js";
import { ListView } from "../list/view.js";
import { ReportView } from "../report/view.js";
import { h } from "../shared/dom.js";
import { Feed } from "../shared/feed.js";
import { t } from "../shared/i18n.js";
import { linkTo, only, param } from "../shared/route.js";
import { TasksView } from "../tasks/view.js";
import { Attention } from "./attention.js";
import { header } from "./header.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Change } from "../shared/feed.js" */
/** @import { Part, Session } from "../shared/session.js" */

/** By the URL's `view`. The first is the default. */
const VIEWS = [
  { name: "", label: t.conversations, View: ListView },
  { name: "tasks", label: t.tasks.title, View: TasksView },
  { name: "report", label: t.report.title, View: ReportView },
];

function wantedView() {
  return VIEWS.find(({ name }) => name === param("view")) ?? VIEWS[0];
}

export class Workspace {
  /** @type {Panel?} */
  #panel = null;
  /** @type {Part} */
  #view;
  #session;
  #feed;
  #attention;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#feed = new Feed(session.api, { onChange: (change) => this.#apply(change), onStatus: session.redraw });
    this.#attention = new Attention(session, this.#feed);
    this.#view = new (wantedView().View)(session);
    this.sync();
  }

  sync() {
    const { View } = wantedView();
    if (!(this.#view instanceof View)) {
      this.#view.close();
      this.#view = new View(this.#session);
    }
    this.#view.sync();

    const id = param("open");
    if (id !== (this.#panel?.id ?? "")) {
      const closing = this.#panel;
      closing?.close();
      this.#panel = id ? new Panel(this.#session, id) : null;
      if (closing && !id) closing.giveFocusBack();
    }
  }

  comeIntoSight() {
    this.#feed.lead();
    this.#panel?.markRead();
  }

  close() {
    for (const part of [this.#feed, this.#attention, this.#view, this.#panel]) part?.close();
  }

  title() {
    const count = this.#attention.countText();
    return count ? `(${count}) turnline` : "turnline";
  }

  /** @param {Child} signOut */
  draw(signOut) {
    const { status } = this.#feed;
    const state = [
      h("span", { id: "status", role: "status", "data-status": status }, h("span", {}, t.status[status])),
      this.#attention.drawCount(),
    ];
    const notice = this.#session.notice || (status === "offline" && t.offline);
    return [
      header({ views: drawViewLinks(), state, tools: [this.#attention.drawSwitch(), signOut] }),
      h(
        "main",
        { "data-status": status },
        h("div.view", { key: wantedView().name, tabindex: -1 }, this.#view.draw()),
        this.#panel?.draw(),
        h("p", { id: "notice", role: "alert", dir: "auto" }, notice),
      ),
    ];
  }

  /** @param {Change} change */
  #apply(change) {
    for (const part of [this.#attention, this.#view, this.#panel]) part?.apply(change);
  }
}

function drawViewLinks() {
  const links = VIEWS.map(({ name, label }) => {
    const link = linkTo(only({ view: name, project_id: param("project_id") }));
    return h("a", { ...link, "aria-current": name === wantedView().name && "page" }, label);
  });
  return h("nav.views", {}, links);
}
