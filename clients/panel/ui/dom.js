// Building elements. A string only ever becomes text, so nothing stored can become markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | readonly Leaf[] | readonly (Leaf | readonly Leaf[])[]} Child */

/**
 * `h("a.tile.big", {href, onclick}, "text")`. `style` is an object, and `key` keeps focus across a redraw.
 * @param {string} selector
 * @param {Record<string, any> | null} [props]
 * @param {Child[]} children
 * @returns {any}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag || "div"), classes, props, children);
}

/** As `h`, for SVG. @param {string} selector @param {Record<string, any> | null} [props] @param {Child[]} children */
export function svg(selector, props, ...children) {
  const [tag = "svg", ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, props, children);
}

/** @param {Element} element @param {Child[]} children */
export function put(element, ...children) {
  const leaves = /** @type {Leaf[]} */ (children.flat(3));
  const shown = leaves.filter((child) => child || child === 0);
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
}

/** @param {any} element @param {string[]} classes @param {Record<string, any> | null | undefined} props @param {Child[]} children */
function fill(element, classes, props, children) {
  element.classList.add(...classes.filter(Boolean));
  put(element, ...children);
  for (const [name, value] of Object.entries(props ?? {})) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const each in value) element.style.setProperty(each, value[each]);
    else if (name === "key") element.dataset.key = value;
    else if (name === "value" || name === "checked") element[name] = value;
    else if (name.startsWith("aria-") || name === "draggable") element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}
