// What answers to the reader of a page: the theme, zooming, the product picker, and the lists of tests and steps.
// Users' text only ever goes into text nodes.

/**
 * These mirror `data.rs`. Numbers are indexes into the lists of `Data`.
 * @typedef {{ what: string, moves: string, doc: string | null, elements: number[] }} Step
 * @typedef {{ name: string, doc: string | null, condition: string, tags: string[], products: number[],
 *   steps: number[], point: [number, number] }} Test
 * @typedef {{ name: string, features: string, elements: string }} Product
 * @typedef {{ elements: string[], steps: Step[], tests: Test[], products: Product[] }} Data
 */

/** A list grows by so many rows as it is scrolled, so that a long one opens at once. */
const ROWS_AT_ONCE = 100;
/** A picture starts no smaller than this, so that its text can be read. */
const SMALLEST_LEGIBLE = 0.85;

/**
 * @template {Element} T
 * @param {ParentNode} within
 * @param {string} selector
 * @param {new () => T} type
 */
function find(within, selector, type) {
  const found = within.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

/**
 * @param {string} name
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(name, className, ...children) {
  const element = document.createElement(name);
  element.className = className;
  element.append(...children);
  return element;
}

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(bits: string, index: number) => boolean} */
const isSet = (bits, index) => ((Number.parseInt(bits[index >> 2] ?? "0", 16) >> (index & 3)) & 1) === 1;

/** @type {(shape: Element) => number[]} */
const elementsOf = (shape) => (shape.getAttribute("data-e") ?? "").split(" ").map(Number);

/**
 * Scrolls a box, and not the page, until something in it shows.
 * @param {Element} box
 * @param {Element} inside
 * @param {number} margin
 */
function reveal(box, inside, margin) {
  const [outer, inner] = [box.getBoundingClientRect(), inside.getBoundingClientRect()];
  /** @type {(before: number, after: number) => number} */
  const shift = (before, after) =>
    before < margin ? before - margin : Math.min(Math.max(0, margin - after), before - margin);
  box.scrollBy(
    shift(inner.left - outer.left, outer.right - inner.right),
    shift(inner.top - outer.top, outer.bottom - inner.bottom),
  );
}

/** A picture that is zoomed by buttons, keys or Ctrl and the wheel, and moved by dragging. */
class Viewport {
  /** @param {Element} root */
  constructor(root) {
    this.canvas = find(root, ".canvas", HTMLElement);
    this.picture = find(root, "svg", SVGSVGElement);
    this.headings = [...root.querySelectorAll(".rows, .columns")];
    this.scale = 1;
    /** @type {Record<string, () => void>} */
    const actions = {
      "+": () => this.zoom(this.scale * 1.25),
      "-": () => this.zoom(this.scale / 1.25),
      0: () => this.zoom(this.fit()),
    };
    for (const [key, name] of Object.entries({ "+": "in", "-": "out", 0: "fit" })) {
      find(root, `.zoom-${name}`, HTMLElement).addEventListener("click", () => actions[key]?.());
    }
    this.canvas.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey) actions[event.key === "=" ? "+" : event.key]?.();
    });
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(this.scale * Math.exp(-Math.max(-25, Math.min(event.deltaY, 25)) / 120));
    });
    this.followDragging();
    this.canvas.addEventListener("scroll", () => this.pinHeadings());
    this.zoom(Math.max(Math.min(this.fit(), 1.15), SMALLEST_LEGIBLE));
    this.canvas.scrollTo(0, 0);
    this.bringIntoView(".start");
  }

  followDragging() {
    let dragged = 0;
    this.canvas.addEventListener("pointerdown", () => {
      dragged = 0;
    });
    this.canvas.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY, target }) => {
      if (buttons !== 1 || pointerType !== "mouse" || target === this.canvas) return;
      dragged += Math.hypot(movementX, movementY);
      this.canvas.scrollBy(-movementX, -movementY);
    });
    // A drag that ends on a shape is no click on it.
    this.canvas.addEventListener("click", (event) => dragged > 4 && event.stopPropagation());
  }

  fit() {
    const { width, height } = this.picture.viewBox.baseVal;
    return Math.min((this.canvas.offsetWidth - 4) / width, (this.canvas.offsetHeight - 4) / height);
  }

  /**
   * Keeps the middle of what shows in place.
   * @param {number} wanted
   */
  zoom(wanted) {
    const scale = Math.min(Math.max(wanted, Math.min(this.fit(), 0.25)), 4);
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.canvas;
    const { width, height } = this.picture.viewBox.baseVal;
    const growth = scale / this.scale;
    this.scale = scale;
    this.picture.style.width = `${width * scale}px`;
    this.picture.style.height = `${height * scale}px`;
    this.canvas.scrollTo(
      (scrollLeft + clientWidth / 2) * growth - clientWidth / 2,
      (scrollTop + clientHeight / 2) * growth - clientHeight / 2,
    );
    this.pinHeadings();
  }

  /**
   * Scrolls to the first shape that has a class, unless one shows already.
   * @param {string} selector
   */
  bringIntoView(selector) {
    const cells = [...this.canvas.querySelectorAll(`.cell${selector}`)];
    const shapes = cells.length > 0 ? cells : [...this.canvas.querySelectorAll(`:is(.label, .node)${selector}`)];
    const { left, right, top, bottom } = this.canvas.getBoundingClientRect();
    const covered = this.canvas.querySelector(".rows.columns")?.getBoundingClientRect() ?? { right: left, bottom: top };
    const shows = shapes.some((shape) => {
      const box = shape.getBoundingClientRect();
      return box.left >= covered.right && box.right <= right && box.top >= covered.bottom && box.bottom <= bottom;
    });
    if (shapes[0] && !shows) reveal(this.canvas, shapes[0], Math.min(right - left, bottom - top) / 2 - 10);
  }

  /** Keeps the names of a matrix's rows and columns in view. */
  pinHeadings() {
    const [left, top] = [this.canvas.scrollLeft / this.scale, this.canvas.scrollTop / this.scale];
    for (const heading of this.headings) {
      const [x, y] = [heading.matches(".rows") ? left : 0, heading.matches(".columns") ? top : 0];
      heading.setAttribute("transform", `translate(${x} ${y})`);
    }
  }
}

/**
 * A list of which one row can be chosen, by pointer or arrow keys.
 * @template T
 */
class List {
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
      const index = row ? [...box.children].indexOf(row) : this.chosen;
      if (row) this.choose(index === this.chosen ? -1 : index);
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

/** One suite: its pictures, tests and products, kept in step with each other. */
class Suite {
  /**
   * @param {HTMLElement} root
   * @param {Viewport | undefined} model
   */
  constructor(root, model) {
    this.root = root;
    this.model = model;
    /** @type {Data} */
    this.data = JSON.parse(find(root, "script", HTMLScriptElement).text);
    this.shapes = [...root.querySelectorAll("[data-e]")].map((shape) => ({ shape, elements: elementsOf(shape) }));
    this.search = find(root, "input", HTMLInputElement);
    this.product = -1;
    /** @type {{ words: string, admits: (test: Test) => boolean } | undefined} */
    this.narrowing = undefined;
    /** @type {List<Test>} */
    this.tests = new List(find(root, ".tests", HTMLElement), drawTest, (test) => this.showTest(test));
    /** @type {List<Step>} */
    this.steps = new List(find(root, ".steps", HTMLElement), drawStep, (step) => this.showStep(step));
    this.search.addEventListener("input", () => this.listTests());
    root.querySelector("select.product")?.addEventListener("change", ({ target }) => {
      if (target instanceof HTMLSelectElement) this.pick(target.selectedIndex - 1);
    });
    root.addEventListener("click", ({ target }) => target instanceof Element && this.click(target));
    this.listTests();
  }

  /** @param {Element} target */
  click(target) {
    const shape = target.closest("[data-e]");
    if (shape) {
      const elements = elementsOf(shape);
      const steps = this.data.steps.map((step) => step.elements.some((element) => elements.includes(element)));
      const names = elements.map((element) => this.data.elements[element]).join(" or ");
      this.narrow({ words: `through ${names}`, admits: (test) => test.steps.some((step) => steps[step]) });
    } else if (target.matches(".requirement")) {
      const tag = target.textContent ?? "";
      this.narrow({ words: `for ${tag}`, admits: (test) => test.tags.includes(tag) });
      this.tests.choose(this.tests.items.length > 0 ? 0 : -1);
      this.tests.box.focus();
    } else if (target.matches(".pick")) {
      const product = Number(target.closest("tr")?.dataset.p);
      this.pick(product === this.product ? -1 : product);
    } else if (target.matches(".clear")) {
      this.search.value = "";
      this.narrow(undefined);
      this.tests.box.focus();
    }
  }

  /** @param {Suite["narrowing"]} narrowing */
  narrow(narrowing) {
    this.narrowing = narrowing;
    this.listTests();
  }

  /** @param {number} number of a product, or -1 for all */
  pick(number) {
    this.product = number;
    const picker = this.root.querySelector("select.product");
    if (picker instanceof HTMLSelectElement) picker.selectedIndex = number + 1;
    const { elements = "", features = "" } = this.data.products[number] ?? {};
    this.mark("absent", (all) => all.every((element) => isSet(elements, element)));
    for (const box of this.root.querySelectorAll("[data-f]")) {
      const lacks = isSet(features, Number(box.getAttribute("data-f")));
      box.classList.toggle("absent", lacks);
      box.classList.toggle("chosen", number >= 0 && !lacks);
    }
    for (const cell of this.root.querySelectorAll("[data-p]")) {
      cell.classList.toggle("picked", Number(cell.getAttribute("data-p")) === number);
    }
    this.listTests();
  }

  listTests() {
    const { tests, steps, products } = this.data;
    const sought = this.search.value.trim().toLowerCase();
    /** @type {(text: string) => boolean} */
    const matches = (text) => text.toLowerCase().includes(sought);
    const found = steps.map((step) => [step.what, step.moves].some(matches));
    const shown = tests
      .filter((test) => this.product < 0 || test.products.includes(this.product))
      .filter((test) => this.narrowing?.admits(test) ?? true)
      .filter((test) => [test.name, ...test.tags].some(matches) || test.steps.some((step) => found[step]));
    const all = counted(tests.length, "test");
    const product = products[this.product];
    const words = [
      shown.length < tests.length ? `${shown.length} of ${all}` : all,
      this.narrowing?.words,
      product && `on ${product.name}`,
    ];
    find(this.root, ".count", HTMLElement).textContent = words.filter(Boolean).join(" ");
    find(this.root, ".clear", HTMLElement).hidden = !this.narrowing && !sought;
    const chosen = this.tests.items[this.tests.chosen];
    this.tests.show(shown, chosen ? shown.indexOf(chosen) : -1);
  }

  /** @param {Test | undefined} test */
  showTest(test) {
    const steps = test?.steps.flatMap((step) => this.data.steps[step] ?? []) ?? [];
    const lit = new Set(steps.flatMap((step) => step.elements));
    this.mark("lit", (elements) => elements.some((element) => lit.has(element)));
    find(this.root, ".workbench", HTMLElement).classList.toggle("following", test !== undefined);
    find(this.root, ".about", HTMLElement).replaceChildren(
      ...(test ? this.describe(test) : ["Choose a test to light up its path."]),
    );
    this.steps.show(steps, -1);
    this.model?.bringIntoView(".lit");
    const marker = this.root.querySelector(".marker");
    marker?.setAttribute("visibility", test ? "visible" : "hidden");
    marker?.setAttribute("cx", String(test?.point[0] ?? 0));
    marker?.setAttribute("cy", String(test?.point[1] ?? 0));
  }

  /** @param {Test} test */
  describe(test) {
    const products = test.products.map((product) => this.data.products[product]?.name);
    const on = products.length > 3 ? counted(products.length, "product") : products.join(", ");
    const lines = [test.doc, test.condition !== "true" && `Needs ${test.condition}`, on && `Run on ${on}`];
    const tags = test.tags.map((tag) => make("span", "badge plain", tag));
    return [
      make("b", "", test.name),
      ...lines.flatMap((line) => (line ? make("div", "", line) : [])),
      make("div", "", ...tags),
    ];
  }

  /** @param {Step | undefined} step */
  showStep(step) {
    this.mark("now", (elements) => elements.some((element) => step?.elements.includes(element)));
    this.model?.bringIntoView(".now");
  }

  /**
   * @param {string} className
   * @param {(elements: number[]) => boolean} applies
   */
  mark(className, applies) {
    for (const { shape, elements } of this.shapes) shape.classList.toggle(className, applies(elements));
  }
}

/** @param {Test} test */
function drawTest(test) {
  // Long names differ at their ends, so it is the middle that gives way.
  const letters = [...test.name];
  const name = [
    make("span", "name", letters.slice(0, -6).join("")),
    make("span", "ending", letters.slice(-6).join("")),
  ];
  return make("li", "", ...name, make("span", "soft", counted(test.steps.length, "step")));
}

/**
 * @param {Step} step
 * @param {number} index
 */
function drawStep(step, index) {
  const notes = [step.moves, step.doc].flatMap((note) => (note ? make("small", "", note) : []));
  return make("li", "", make("span", "number", String(index + 1)), make("span", "what", step.what, ...notes));
}

const articles = [...document.querySelectorAll("article")];
const opened = new Set();

/**
 * Shows one article. Its pictures can be measured only then.
 * @param {number} index
 */
function open(index) {
  for (const [at, article] of articles.entries()) article.hidden = at !== index;
  const article = articles[index];
  if (!article || opened.has(article)) return;
  opened.add(article);
  const viewports = [...article.querySelectorAll(".viewport")].map((root) => new Viewport(root));
  const model = viewports.find((viewport) => viewport.canvas.closest(".workbench"));
  if (article.querySelector(".workbench")) new Suite(article, model);
}

/** @param {boolean} isDark */
function showTheme(isDark) {
  for (const button of document.querySelectorAll(".theme")) button.ariaPressed = String(isDark);
}

const views = [...document.querySelectorAll("select")].filter((select) => select.matches(".view"));
for (const view of views) {
  view.addEventListener("change", () => {
    const index = view.selectedIndex;
    for (const other of views) other.selectedIndex = index;
    open(index);
    views[index]?.focus();
  });
}
for (const button of document.querySelectorAll(".theme")) {
  button.addEventListener("click", () => {
    const isDark = button.ariaPressed !== "true";
    document.documentElement.style.colorScheme = isDark ? "dark" : "light";
    showTheme(isDark);
  });
}
showTheme(matchMedia("(prefers-color-scheme: dark)").matches);
open(0);
