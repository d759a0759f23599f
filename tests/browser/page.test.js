// The pages in headless Chromium, as a reader uses them. `SPLC` names the program; `cargo test page::` sets it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, open } from "./chromium.js";

const splc = process.env.SPLC ?? "splc";
const folder = mkdtempSync(join(tmpdir(), "splc-pages-"));
const browser = await launch();
/** @type {(name: string) => string} */
const example = (name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url), "utf8");
const vending = example("vending.spl");

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * Runs splc, and keeps what it prints in a file.
 * @param {string} file
 * @param {string[]} words
 */
function save(file, ...words) {
  const { stdout, stderr } = spawnSync(splc, words, { cwd: folder, maxBuffer: 1 << 28 });
  assert.ok(stdout.length > 0, String(stderr));
  writeFileSync(join(folder, file), stdout);
  return join(folder, file);
}

/**
 * @param {string} spec
 * @param {string[]} flags
 */
function build(spec, ...flags) {
  writeFileSync(join(folder, "spec.spl"), spec);
  return save("page.html", "build", "spec.spl", "--emit", "html", ...flags);
}

/**
 * Opens a page for some checks, during which it may raise no error and load nothing.
 * @param {string} file
 * @param {(page: import("playwright-core").Page, texts: (selector: string) => Promise<string[]>) => Promise<void>} checks
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
async function visit(file, checks, options) {
  const { page, problems } = await open(browser, file, options);
  await checks(page, (selector) => page.locator("article:not([hidden])").locator(selector).allTextContents());
  assert.deepEqual(problems, []);
  await page.close();
}

test("the keyboard alone picks a product, a test and a step", () =>
  visit(build(vending, "--suite", "Smoke", "--products", "Station,Office"), async (page, texts) => {
    /** @param {string} selector */
    const tabTo = async (selector) => {
      for (let presses = 0; (await page.locator(`${selector}:focus`).count()) === 0; presses++) {
        assert.ok(presses < 20, `Tab does not get to ${selector}`);
        await page.keyboard.press("Tab");
      }
    };
    await tabTo("select.product");
    await page.keyboard.press("End");
    assert.deepEqual(await texts(".node.absent text"), ["Paid", "Cancelled", "SodaChosen", "Opened", "Emptied"]);
    assert.deepEqual(await texts("[data-f].absent"), ["Soda", "Dollar", "CancelPurchase"]);
    await tabTo(".canvas");
    const width = async () => (await page.locator(".workbench svg").boundingBox())?.width ?? 0;
    const before = await width();
    await page.keyboard.press("+");
    assert.ok((await width()) > before * 1.2);
    await tabTo(".tests");
    await page.keyboard.press("ArrowDown");
    assert.deepEqual(await texts(".label.lit text"), [
      "free [FreeDrinks]",
      "tea [Tea]",
      "serveTea [Tea]",
      "take [FreeDrinks]",
    ]);
    assert.ok(await page.locator(".marker").isVisible());
    await tabTo(".steps");
    await page.keyboard.press("End");
    assert.deepEqual(await texts(".label.now text"), ["take [FreeDrinks]"]);
    await page.keyboard.press("Shift+Tab");
    await page.keyboard.press("Escape");
    assert.deepEqual(await texts("g.lit, g.now"), []);
  }));

test("a search or a click on the model narrows the tests", () =>
  visit(build(vending, "--suite", "OneProduct"), async (page, texts) => {
    await page.locator(".node", { hasText: "Served" }).click();
    assert.deepEqual(await texts(".count"), ["2 of 3 tests through Served"]);
    await page.locator("input").fill("SERVETEA");
    assert.equal((await texts(".tests li")).length, 1);
    await page.getByText("Show all").click();
    assert.deepEqual(await texts(".count"), ["3 tests"]);
  }));

test("a net greys out only what no reconfiguration can bring", () =>
  visit(build(example("transapp.spl"), "--suite", "Traces"), async (page, texts) => {
    await page.locator("select.product").selectOption("Roaming");
    assert.deepEqual(await texts(".node.absent text:first-of-type"), ["C", "G"]);
  }));

test("each suite of a page has its own view", () =>
  visit(build(vending), async (page, texts) => {
    await page.locator("select.view").first().selectOption("Paths");
    assert.deepEqual(await texts("h1"), ["Paths"]);
    assert.equal((await texts(".tests li")).length, 6);
    assert.equal((await texts(".badge:text('infeasible')")).length, 4);
  }));

test("the colours follow the system, and the button", () =>
  visit(
    build(vending, "--suite", "Smoke"),
    async (page) => {
      const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(await ground(), "rgb(13, 17, 23)");
      await page.getByRole("button", { name: "Dark", pressed: true }).press("Enter");
      assert.equal(await ground(), "rgb(245, 247, 250)");
    },
    { colorScheme: "dark" },
  ));

test("a narrow window does not scroll sideways", () =>
  visit(
    build(vending, "--suite", "OneProduct"),
    async (page) => assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380),
    { viewport: { width: 380, height: 700 } },
  ));

test("markup in names stays text, on both pages", async () => {
  const name = "</script><script>alert(1)</script><img src=x><!--";
  const spec = `features "f${name}" { optional { Extra } } product "p${name}" { Extra }
    machine "m${name}" { initial state "s${name}" {
      /// ${name}
      "i${name}" / "o${name}" #REQ-1;
    } }
    suite "u${name}" for "m${name}" { products = "p${name}"; }`;
  await visit(build(spec), async (page, texts) => {
    await page.locator(".requirement").click();
    for (const selector of ["h1", ".node text", ".steps li", ".about", ".pick", "option:last-child"]) {
      assert.ok((await texts(selector))[0]?.includes(name), selector);
    }
    assert.equal(await page.locator("script, img").count(), 2);
  });
  writeFileSync(join(folder, "wrong.spl"), spec.replace(`"o${name}"`, `"w${name}"`));
  save("run.json", "run", "spec.spl", "--json", "--", splc, "simulate", "wrong.spl");
  await visit(save("report.html", "report", "spec.spl", "run.json"), async (page, texts) => {
    assert.deepEqual(await texts("#requirements-0 td.bad"), ["\u2715 fail0/1"]);
    assert.ok((await texts(".problem dd"))[1]?.includes(`w${name}`));
    assert.equal(await page.locator("script, img").count(), 1);
  });
});

test("a dense model is a matrix whose names stay legible and in view", () => {
  const numbers = [...Array(100).keys()];
  /** @type {(from: number) => string} */
  const moves = (from) =>
    numbers
      .filter((to) => to === 0 || (from * 7 + to * to) % 5 === 0)
      .map((to) => `go${to} -> S${to};`)
      .join(" ");
  const states = numbers.map((from) => `state S${from} { next -> S${(from + 1) % 100}; ${moves(from)} }`);
  return visit(build(`machine Dense { initial final ${states.join("\n")} }`), async (page) => {
    assert.ok((await page.locator(".cell.taken").count()) > 2000);
    await page.locator(".tests").press("Home");
    await page.locator(".steps").press("End");
    await page.locator(".canvas").evaluate((canvas) => canvas.scrollBy(200, 0));
    await page.evaluate(() => new Promise(requestAnimationFrame));
    const [canvas, row] = await Promise.all(
      [".canvas", ".row.now text:last-child"].map((it) => page.locator(it).last().boundingBox()),
    );
    assert.ok(
      canvas && row && row.height >= 10 && row.x >= canvas.x && row.x < canvas.x + 60,
      JSON.stringify([canvas, row]),
    );
    assert.equal(await page.locator(".cell.now").count(), 1);
  });
});
