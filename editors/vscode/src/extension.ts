// Starts `splc lsp` for .spl files, and adds the commands.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { DiagramPanel } from "./panel";

let client: LanguageClient | undefined;
let starting = Promise.resolve();

async function start(): Promise<void> {
  const command = vscode.workspace.getConfiguration("splc").get("path", "splc");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ language: "splc", scheme }));
  client = new LanguageClient("splc", "splc", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    client = undefined;
    void vscode.window.showErrorMessage(`Could not start ${command}. Install splc, or set splc.path to where it is.`);
  }
}

/** Waits for a start that is under way, so that there are never two servers. */
function restart(): Promise<void> {
  starting = starting.then(deactivate).then(start, start);
  return starting;
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const diagram = new DiagramPanel(() => client);
  context.subscriptions.push(
    diagram,
    vscode.commands.registerCommand("splc.showDiagram", () => diagram.show()),
    vscode.commands.registerCommand("splc.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("splc.path") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  if (running?.isRunning()) {
    await running.dispose();
  }
}
