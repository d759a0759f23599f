// `node measure.js PAGE.html` prints how long a page takes to open and to answer, each until its next frame is drawn:
// by the clock, and in the CPU time of all the browser's processes, which other work on the machine hardly changes.

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
const system = await browser.newBrowserCDPSession();

async function now() {
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
  const { processInfo } = await system.send("SystemInfo.getProcessInfo");
  return { clock: performance.now(), cpu: processInfo.reduce((sum, { cpuTime }) => sum + cpuTime * 1000, 0) };
}

/** @type {(selector: string, key: string) => () => Promise<void>} */
const press = (selector, key) => async () => {
  await page.evaluate((it) => /** @type {HTMLElement} */ (document.querySelector(it)).focus(), selector);
  await page.keyboard.press(key);
};
const actions = {
  open: () => page.goto(pathToFileURL(resolve(process.argv[2] ?? "page.html")).href),
  "choose a test": press(".tests", "Home"),
  "choose a step": press(".steps", "End"),
  "pick a product": press("select.product", "ArrowDown"),
  zoom: press(".canvas", "+"),
  search: press("input", "x"),
};
for (const [name, action] of Object.entries(actions)) {
  await page.waitForTimeout(1500);
  const start = await now();
  await action();
  const end = await now();
  console.log(`${name}: ${Math.round(end.clock - start.clock)} ms, ${Math.round(end.cpu - start.cpu)} ms of CPU`);
}
await browser.close();
