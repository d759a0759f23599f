import { find, reveal } from "./dom.js";

/** A picture starts no smaller than this, so that its text can be read. */
const SMALLEST_LEGIBLE = 0.85;

/** A picture that is zoomed by buttons, keys or Ctrl and the wheel, and moved by dragging. */
export class Viewport {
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
