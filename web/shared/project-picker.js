// The project filter: a button that opens a searchable list of every project within reach.

import { h } from "./dom.js";
import { plural, t } from "./i18n.js";
import { Pages, Resource } from "./resource.js";
import { changed, go, param } from "./route.js";
import { button, closeDialog, dialog, failure, longName } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @import { Project } from "./types.js" */

const PROJECTS_AT_ONCE = 100;

export class ProjectPicker {
  /** @type {Resource<{items: Project[], hasMore: boolean}>?} Set while the dialog is open. */
  #projects = null;
  #query = "";
  #session;
  /** @type {Pages<Project>} */
  #pages;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#pages = new Pages({
      step: PROJECTS_AT_ONCE,
      read: (params) => session.api.get("v1/projects", { ...params, q: this.#query }),
      idOf: (project) => project.project_id,
    });
  }

  draw() {
    const label = longName("span", param("project_id") || t.allProjects);
    return [
      button(label, () => this.#open(), { id: "project_id", class: "menu", "aria-haspopup": "dialog" }),
      this.#projects && this.#drawDialog(this.#projects),
    ];
  }

  close() {
    this.#projects?.close();
    this.#projects = null;
    this.#session.redraw();
  }

  #open() {
    this.#query = "";
    this.#projects = new Resource(() => this.#pages.read(), this.#session.redraw, 100);
    this.#session.redraw();
  }

  /** @param {Resource<{items: Project[], hasMore: boolean}>} projects */
  #drawDialog(projects) {
    const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) => {
      this.#query = target.value.trim();
      projects.refresh();
    };
    const showMore = () => {
      this.#pages.extend();
      projects.refreshNow();
    };
    const { items, hasMore } = projects.value ?? {};
    return dialog(
      t.project,
      () => this.close(),
      h("input", { type: "search", "aria-label": t.findProject, placeholder: t.findProject, oninput }),
      failure(projects),
      h(
        "ul.choices",
        { tabindex: -1 },
        !this.#query && h("li", {}, choice("", t.allProjects, null)),
        items?.map((project) => h("li", { key: project.project_id }, projectChoice(project))),
        items?.length === 0 && h("li.muted", {}, t.noProjects),
        hasMore && h("li", {}, button(t.showMore, showMore)),
      ),
      h("div.buttons", {}, button(t.close, closeDialog)),
    );
  }
}

/** @param {Project} project */
function projectChoice({ project_id: id, conversations, attention }) {
  const counts = [
    attention > 0 && h("span.needs-you", {}, plural(t.needYou, attention)),
    h("small", {}, plural(t.conversationCount, conversations)),
  ];
  return choice(id, id, counts);
}

/** @param {string} id @param {string} name @param {import("./dom.js").Child} counts */
function choice(id, name, counts) {
  const choose = () => {
    closeDialog();
    go(changed({ project_id: id }));
  };
  return button([longName("span", name), counts], choose, { "aria-current": String(id === param("project_id")) });
}
