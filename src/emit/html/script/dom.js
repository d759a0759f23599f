// Finding, making and revealing elements. Users' text only ever goes into text nodes.

/**
 * @template {Element} T
 * @param {ParentNode} within
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(within, selector, type) {
  const found = within.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

/**
 * @param {string} name
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(name, className, ...children) {
  const element = document.createElement(name);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * Scrolls a box, and not the page, until something in it shows.
 * @param {Element} box
 * @param {Element} inside
 * @param {number} margin
 */
export function reveal(box, inside, margin) {
  const [outer, inner] = [box.getBoundingClientRect(), inside.getBoundingClientRect()];
  /** @type {(before: number, after: number) => number} */
  const shift = (before, after) =>
    before < margin ? before - margin : Math.min(Math.max(0, margin - after), before - margin);
  box.scrollBy(
    shift(inner.left - outer.left, outer.right - inner.right),
    shift(inner.top - outer.top, outer.bottom - inner.bottom),
  );
}
