// The only way elements are made. Strings become text nodes, so no text is ever parsed as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @param {string} selector A tag and its classes, as in `span.chip`.
 * @param {Record<string, string>} [attributes]
 * @param {Child[]} children
 */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

/** Replaces an element's children, skipping absent ones. @param {HTMLElement} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
  return element;
}

/** Users' text, which may run right to left. @param {string} selector @param {string | null | undefined} text */
export const prose = (selector, text) => (text ? el(selector, { dir: "auto" }, text) : null);

/** @param {string} label @param {() => void} action */
export function button(label, action) {
  const element = el("button", { type: "button" }, label);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Leaves an equal text alone, which keeps a selection and a screen reader's peace. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Makes `children` the content, without moving those already in place. @param {Element} parent @param {Element[]} children */
export function arrange(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}
