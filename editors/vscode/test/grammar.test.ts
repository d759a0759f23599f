// The grammar, through the tokenizer that VS Code itself uses.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { createOnigScanner, createOnigString, loadWASM } from "vscode-oniguruma";
import { INITIAL, parseRawGrammar, Registry } from "vscode-textmate";

const PATH = "syntaxes/splc.tmLanguage.json";
const wasm = readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const registry = new Registry({
  onigLib: loadWASM(wasm).then(() => ({ createOnigScanner, createOnigString })),
  loadGrammar: async () => parseRawGrammar(readFileSync(PATH, "utf8"), PATH),
});

/** Each piece that has a scope, as `text:scope`, and whether nothing is left open at the end. */
async function tokenize(text: string): Promise<{ pieces: string[]; isClosed: boolean }> {
  const grammar = await registry.loadGrammar("source.splc");
  assert(grammar);
  const pieces: string[] = [];
  let state = INITIAL;
  for (const line of text.split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    for (const { startIndex, endIndex, scopes } of tokens.filter((token) => token.scopes.length > 1)) {
      pieces.push(`${line.slice(startIndex, endIndex)}:${scopes.at(-1)?.replace(".splc", "")}`);
    }
  }
  return { pieces, isClosed: state.depth === 1 };
}

const CASES: Record<string, string> = {
  "initial final state Tür if Lock;":
    "initial:storage.modifier final:storage.modifier state:storage.type Tür:entity.name.type if:keyword.control",
  'features from "a"':
    'features:storage.type from:keyword.other ":string.quoted.double a:string.quoted.double ":string.quoted.double',
  "optional { A }": "optional:keyword.other",
  "var n: int 0..0x1F;":
    "var:storage.type ::punctuation.separator int:support.type 0:constant.numeric ..:keyword.operator 0x1F:constant.numeric",
  "1.5s 1e-7 '01'B '0A'O": "1.5s:constant.numeric 1e-7:constant.numeric '01'B:constant.numeric '0A'O:constant.numeric",
  "a #MQTT-3.1.2-8 { start T; }": "#MQTT-3.1.2-8:entity.name.tag start:keyword.other",
  "transition T: P": "transition:storage.type T:entity.name.function",
  "initial -> A -> final else;":
    "initial:constant.language ->:keyword.operator ->:keyword.operator final:constant.language else:keyword.control",
  "u ?A(let x) [] timeout T": "?:keyword.operator let:storage.type []:keyword.operator timeout:keyword.other",
  'suite "😀" for M': 'suite:storage.type "😀":entity.name.function for:keyword.other M:entity.name.type',
  "///doc\n//not\n/*a\nif*/":
    "///doc:comment.line.documentation //not:comment.line.double-slash /*:comment.block a:comment.block if:comment.block */:comment.block",
  '"\\n\\q\nif': '":string.quoted.double \\n:constant.character.escape \\q:invalid.illegal if:keyword.control',
  // Keywords that are names here, or parts of names.
  "state; cancel if A; start when B; test, input, iffy, éif, S12, _x": "if:keyword.control when:keyword.control",
};

for (const [text, expected] of Object.entries(CASES)) {
  test(JSON.stringify(text), async () => assert.equal((await tokenize(text)).pieces.join(" "), expected));
}

test("every example is coloured, with nothing illegal or left open", async () => {
  for (const name of readdirSync("../../examples").filter((name) => name.endsWith(".spl"))) {
    const { pieces, isClosed } = await tokenize(readFileSync(`../../examples/${name}`, "utf8"));
    assert(isClosed && pieces.some((piece) => piece.endsWith(":storage.type")), name);
    assert(!pieces.some((piece) => piece.endsWith(":invalid.illegal")), name);
  }
});
