// The bar at the top of the page.

import { h } from "../shared/dom.js";
import { languages, locale, t } from "../shared/i18n.js";
import { changed } from "../shared/route.js";
import { menu } from "../shared/widgets.js";

/** @import { Child } from "../shared/dom.js" */

/** @param {{views?: Child, state?: Child, tools?: Child}} parts */
export function header({ views, state, tools }) {
  const language = menu({
    id: "lang",
    label: t.language,
    choices: Object.fromEntries(languages.map(({ code, name }) => [code, name])),
    value: locale,
    choose: (lang) => location.replace(changed({ lang })),
  });
  return h(
    "header.top",
    {},
    h("h1", {}, h("img", { src: "assets/icon.svg", alt: "" }), h("span.wide-only", {}, "turnline")),
    views,
    state,
    h("div.tools", {}, tools, h("a", { href: "docs" }, "API"), language),
  );
}
