import { find, make } from "./dom.js";
import { List } from "./list.js";

/**
 * These mirror `data.rs`. Numbers are indexes into the lists of `Data`.
 * @typedef {{ what: string, moves: string, doc: string | null, elements: number[] }} Step
 * @typedef {{ name: string, doc: string | null, condition: string, tags: string[], products: number[],
 *   steps: number[], point: [number, number] }} Test
 * @typedef {{ name: string, features: string, elements: string }} Product
 * @typedef {{ elements: string[], steps: Step[], tests: Test[], products: Product[] }} Data
 */

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(bits: string, index: number) => boolean} */
const isSet = (bits, index) => ((Number.parseInt(bits[index >> 2] ?? "0", 16) >> (index & 3)) & 1) === 1;

/** @type {(shape: Element) => number[]} */
const elementsOf = (shape) => (shape.getAttribute("data-e") ?? "").split(" ").map(Number);

/** One suite: its pictures, tests and products, kept in step with each other. */
export class Suite {
  /**
   * @param {HTMLElement} root
   * @param {import("./viewport.js").Viewport | undefined} model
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
