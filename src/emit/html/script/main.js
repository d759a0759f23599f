// Starts a page: the choice of suite, and the theme.

import { Suite } from "./suite.js";
import { Viewport } from "./viewport.js";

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
