// The URL says what the page shows, so every view can be linked to and Back works.

/** @typedef {Record<string, string>} Changes New values for parameters, where "" removes one. */

/** @param {string} name */
export function param(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}

/** The address of this view with some parameters changed. @param {Changes} changes */
export function changed(changes) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url.href;
}

/** The address of a view with these parameters and no others, in the same language. @param {Changes} changes */
export function only(changes) {
  const names = [...new URLSearchParams(location.search).keys()].filter((name) => name !== "lang");
  return changed({ ...Object.fromEntries(names.map((name) => [name, ""])), ...changes });
}

/** @param {string} url @param {{replace?: boolean, state?: object}} [options] */
export function go(url, { replace = false, state } = {}) {
  if (url === location.href) return;
  if (replace) history.replaceState(history.state, "", url);
  else history.pushState(state, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** However many rows are opened in a row, they make one step of the history. @param {string} id */
export function openPanel(id) {
  go(changed({ open: id }), { replace: Boolean(param("open")), state: { isPanelStep: true } });
}

/** Takes the panel's step back, so that Back does not bring the panel again. */
export function closePanel() {
  if (!param("open")) return;
  if (!history.state?.isPanelStep) {
    go(changed({ open: "" }), { replace: true });
    return;
  }
  // Going back takes a moment, in which a second press must not go back once more.
  history.replaceState(null, "");
  history.back();
}

/** The props of a link that is followed without loading the page again. @param {string} url @param {() => void} [follow] */
export function linkTo(url, follow = () => go(url)) {
  /** @param {MouseEvent} event */
  function onclick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow();
  }
  return { href: url, onclick };
}

/** The props of a link that opens a conversation. @param {string} id */
export function linkToPanel(id) {
  return linkTo(changed({ open: id }), () => openPanel(id));
}
