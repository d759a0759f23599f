// The snippets, as they are when the user accepts every default, through `splc` on the PATH.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

const snippets: Record<string, { body: string[] }> = JSON.parse(readFileSync("snippets.json", "utf8"));

function expand(body: string[]): string {
  const defaults = new Map<string, string>();
  return body.join("\n").replace(/\$\{(\d)[:|]([^,}]*)[^}]*\}|\$(\d)/g, (_, stop, text, mirror) => {
    const filled = defaults.get(mirror ?? text.slice(1)) ?? text ?? "";
    defaults.set(stop, filled);
    return filled;
  });
}

test("the snippets together are a spec without errors", (context) => {
  const folder = mkdtempSync(join(tmpdir(), "splc-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const members = ["state", "var", "timer"];
  const all = (wanted: boolean) =>
    Object.entries(snippets).flatMap(([name, { body }]) => (members.includes(name) === wanted ? [expand(body)] : []));
  const spec = `${all(false).join("\n")}\nmachine Members { initial ${all(true).join("\n")} }\n`;
  writeFileSync(join(folder, "all.spl"), spec);
  const { status, stderr } = spawnSync("splc", ["check", "--deny-warnings", "all.spl"], {
    cwd: folder,
    encoding: "utf8",
  });
  assert.equal(status, 0, stderr);
});
