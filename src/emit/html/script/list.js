import { reveal } from "./dom.js";

/** A list grows by so many rows as it is scrolled, so that a long one opens at once. */
const ROWS_AT_ONCE = 100;

/**
 * A list of which one row can be chosen, by pointer or arrow keys.
 * @template T
 */
export class List {
  static made = 0;

  /**
   * @param {HTMLElement} box
   * @param {(item: T, index: number) => HTMLElement} draw
   * @param {(item: T | undefined) => void} onChoice
   */
  constructor(box, draw, onChoice) {
    this.box = box;
    this.draw = draw;
    this.onChoice = onChoice;
    this.id = `list-${List.made++}`;
    /** @type {T[]} */
    this.items = [];
    this.chosen = -1;
    box.addEventListener("scroll", () => {
      if (box.scrollTop + 2 * box.clientHeight > box.scrollHeight) this.grow(box.children.length + ROWS_AT_ONCE);
    });
    box.addEventListener("click", ({ target }) => {
      const row = target instanceof Element && target.closest("li");
      if (!row) return;
      const index = [...box.children].indexOf(row);
      this.choose(index === this.chosen ? -1 : index);
    });
    box.addEventListener("keydown", (event) => this.press(event));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const [at, last] = [this.chosen, this.items.length - 1];
    /** @type {Record<string, number>} */
    const moves = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + 10, PageUp: at - 10, Home: 0, End: last };
    const index = moves[event.key];
    if (event.key === "Escape") this.choose(-1);
    if (index === undefined) return;
    event.preventDefault();
    this.choose(Math.min(Math.max(index, 0), last));
  }

  /**
   * @param {T[]} items
   * @param {number} chosen
   */
  show(items, chosen) {
    this.items = items;
    this.box.replaceChildren();
    this.grow(ROWS_AT_ONCE);
    this.choose(chosen);
  }

  /** @param {number} length */
  grow(length) {
    const first = this.box.children.length;
    const rows = this.items.slice(first, length).map((item, offset) => {
      const row = this.draw(item, first + offset);
      row.id = `${this.id}-${first + offset}`;
      row.role = "option";
      row.ariaSelected = "false";
      return row;
    });
    this.box.append(...rows);
  }

  /** @param {number} index */
  choose(index) {
    this.box.children[this.chosen]?.setAttribute("aria-selected", "false");
    this.chosen = index;
    this.grow(index + 2);
    const row = this.box.children[index];
    row?.setAttribute("aria-selected", "true");
    this.box.setAttribute("aria-activedescendant", row?.id ?? "");
    this.onChoice(this.items[index]);
    if (row) reveal(this.box, row, 0);
  }
}
