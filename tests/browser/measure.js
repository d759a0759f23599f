// `node measure.js PAGE.html` prints how long a page takes to open and to answer, each until its next frame is drawn.

import { resolve } from "node:path";
import { launch, open } from "./chromium.js";

const browser = await launch();
const { page } = await open(browser, resolve(process.argv[2] ?? "page.html"));
const drawn = () =>
  page.evaluate(async () => {
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now();
  });
console.log(`open: ${Math.round(await drawn())} ms`);

const actions = {
  "choose a test": () => page.locator(".tests").first().press("Home"),
  "choose a step": () => page.locator(".steps").first().press("End"),
  "pick a product": () => page.locator("select.product").first().press("ArrowDown"),
  zoom: () => page.locator(".canvas").first().press("+"),
  search: () => page.locator("input").first().press("x"),
};
for (const [name, action] of Object.entries(actions)) {
  const start = await drawn();
  await action();
  console.log(`${name}: ${Math.round((await drawn()) - start)} ms`);
}
await browser.close();
