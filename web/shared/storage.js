// What the browser remembers. Storage may be blocked or full, and the page works without it.

/** Services behind different path prefixes share one origin, and so one storage. @param {string} name */
const keyOf = (name) => `turnline:${location.pathname}:${name}`;

/** @param {"localStorage" | "sessionStorage"} area @param {string} name */
export function recall(area, name) {
  try {
    return window[area].getItem(keyOf(name));
  } catch {
    return null;
  }
}

/** @param {"localStorage" | "sessionStorage"} area @param {string} name @param {string?} value */
export function remember(area, name, value) {
  try {
    if (value === null) window[area].removeItem(keyOf(name));
    else window[area].setItem(keyOf(name), value);
  } catch {
    // It then lasts only until the page is loaded again.
  }
}
