// Views describe elements with `h`, and `render` makes the page agree with them.
//
// An element that is still wanted is changed in place, so selection, focus and scroll outlive an update. Strings
// become text nodes, so no text is ever parsed as markup.

/**
 * @typedef {Record<string, any>} Props Attributes, `on…` listeners, and these:
 *   `key` tells an element from its siblings when they can move; `style` holds CSS properties;
 *   `mounted(element)` runs once it is on the page; `paint(element)` runs at each render and each `repaint`.
 * @typedef {{tag: string, props: Props, children: Child[]}} View
 * @typedef {View | string | null | undefined | false | Children} Child
 * @typedef {{entries(): Iterable<[number, Child]>}} Children An array. JSDoc cannot say so of a recursive type.
 */

const SVG_TAGS = ["svg", "path"];
const SPECIAL_PROPS = ["key", "mounted", "paint"];
/** What a person can change is held in properties, of which the attributes are only the defaults. */
const LIVE_PROPERTIES = ["value", "checked"];

/** @type {WeakMap<Node, string>} */
const keys = new WeakMap();
/** @type {WeakMap<Node, Props>} */
const shownProps = new WeakMap();
/** @type {Element[]} */
let created = [];

/**
 * @param {string} selector A tag and its classes, as in `span.chip`.
 * @param {Props} [props]
 * @param {Child[]} children
 * @returns {View}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, props.class, props.paint && "painted"].filter(Boolean);
  return { tag, props: { ...props, class: names.join(" ") || undefined }, children };
}

/** @param {Element} root @param {Child} content */
export function render(root, content) {
  const focusPath = [];
  for (let element = document.activeElement; element; element = element.parentElement) focusPath.push(element);

  patchChildren(root, [content]);

  // When the focused element goes, the focus stays nearby and does not drop to the top of the page.
  if (focusPath[0] && !focusPath[0].isConnected) {
    const nearest = focusPath.find((element) => element.isConnected && element.hasAttribute("tabindex"));
    if (nearest instanceof HTMLElement) nearest.focus({ preventScroll: true });
  }
  const mounted = created;
  created = [];
  for (const element of mounted) shownProps.get(element)?.mounted?.(element);
}

/** Brings clocks up to date, at far less cost than a render. */
export function repaint() {
  for (const element of document.querySelectorAll(".painted")) shownProps.get(element)?.paint(element);
}

/** Leaves an equal text alone, since setting it would end a selection. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * A child without a key is known by its place. Absent children keep their places, so that their siblings do too.
 * @param {Children} children
 * @param {string} [path]
 * @returns {Generator<{key: string, view: View | string}>}
 */
function* keyed(children, path = "") {
  for (const [index, view] of children.entries()) {
    if (!view) continue;
    const place = `${path}${index}`;
    if (typeof view === "string") yield { key: place, view };
    else if ("entries" in view) yield* keyed(view, `${place}.`);
    else yield { key: view.props.key === undefined ? `${view.tag} ${place}` : `${path} ${view.props.key}`, view };
  }
}

/** @param {Element} parent @param {Child[]} children */
function patchChildren(parent, children) {
  const unused = new Map([...parent.childNodes].map((node) => [keys.get(node), node]));
  const nodes = [];
  for (const { key, view } of keyed(children)) {
    const node = unused.get(key) ?? create(view);
    unused.delete(key);
    keys.set(node, key);
    if (typeof view === "string") setText(node, view);
    else patch(/** @type {HTMLElement} */ (node), view);
    nodes.push(node);
  }
  const wanted = new Set(nodes);
  for (const node of [...parent.childNodes]) {
    if (!wanted.has(node)) node.remove();
  }
  arrange(parent, nodes);
}

/** Moving a node takes its focus and selection away, so the others move around it. @param {Element} parent @param {ChildNode[]} nodes */
function arrange(parent, nodes) {
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || (node.isConnected && isInUse(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Node} node */
function isInUse(node) {
  return node.contains(document.activeElement) || node.contains(getSelection()?.anchorNode ?? null);
}

/** @param {View | string} view @returns {ChildNode} */
function create(view) {
  if (typeof view === "string") return document.createTextNode(view);
  const element = SVG_TAGS.includes(view.tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", view.tag)
    : document.createElement(view.tag);
  created.push(element);
  return element;
}

/** @param {HTMLElement} element @param {View} view */
function patch(element, { props, children }) {
  const before = shownProps.get(element) ?? {};
  shownProps.set(element, props);
  // Children come first, because a menu's value needs its options.
  if (props.paint) props.paint(element);
  else patchChildren(element, children);
  for (const name of Object.keys({ ...before, ...props })) {
    if (props[name] !== before[name] && !SPECIAL_PROPS.includes(name)) setProp(element, name, props[name]);
  }
}

/** @param {HTMLElement} element @param {string} name @param {any} value */
function setProp(element, name, value) {
  if (name === "style") {
    for (const [property, text] of Object.entries(value ?? {})) element.style.setProperty(property, text);
  } else if (name.startsWith("on") || LIVE_PROPERTIES.includes(name)) {
    Reflect.set(element, name, value ?? "");
  } else if (value === undefined || value === null || value === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value === true ? "" : value);
  }
}
