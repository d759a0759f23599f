// The panel with the live diagram. It follows the cursor and the edits, and keeps its picture while there are errors.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { LanguageClient, Range } from "vscode-languageclient/node";
import { page, type View } from "./page";

/** The answer to `splc/diagram`. */
interface Diagram {
  title: string;
  svg: string;
  range: Range | null;
}

const PAUSE_MS = 150;

export class DiagramPanel implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private editor?: vscode.TextEditor;
  /** Where the cursor can be without a change to the picture. */
  private drawn?: vscode.Range;
  private view: View = { note: "Put the cursor in a .spl file." };
  private timer?: NodeJS.Timeout;
  private request?: vscode.CancellationTokenSource;

  constructor(private readonly client: () => LanguageClient | undefined) {}

  show(): void {
    this.panel ??= this.open();
    this.panel.reveal(undefined, true);
    this.follow(vscode.window.activeTextEditor);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private open(): vscode.WebviewPanel {
    const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const options = { enableScripts: true, localResourceRoots: [] };
    const panel = vscode.window.createWebviewPanel("splc.diagram", "Diagram", beside, options);
    const listeners = vscode.Disposable.from(
      // The page starts afresh whenever its tab comes back into sight.
      panel.webview.onDidReceiveMessage(() => this.update({})),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.follow(editor)),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.follow(textEditor)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.languageId === "splc" && this.redrawSoon()),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.stop();
      this.panel = this.editor = undefined;
    });
    panel.webview.html = page(randomUUID());
    return panel;
  }

  private follow(editor: vscode.TextEditor | undefined): void {
    const isDrawn = editor === this.editor && editor && this.drawn?.contains(editor.selection.active);
    if (editor?.document.languageId === "splc" && !isDrawn) {
      this.editor = editor;
      this.redrawSoon();
    }
  }

  private stop(): void {
    clearTimeout(this.timer);
    this.request?.cancel();
    this.drawn = undefined;
  }

  private redrawSoon(): void {
    this.stop();
    this.timer = setTimeout(() => this.redraw(), PAUSE_MS);
  }

  private async redraw(): Promise<void> {
    const client = this.client();
    if (!client || !this.editor) {
      return;
    }
    this.request = new vscode.CancellationTokenSource();
    const { token } = this.request;
    const { document, selection } = this.editor;
    const params = client.code2ProtocolConverter.asTextDocumentPositionParams(document, selection.active);
    const answer = await client.sendRequest<Diagram | null>("splc/diagram", params, token).catch(() => null);
    if (token.isCancellationRequested || !this.panel) {
      return;
    }
    if (answer) {
      this.panel.title = `Diagram: ${answer.title}`;
      this.drawn = client.protocol2CodeConverter.asRange(answer.range);
      this.update({ svg: answer.svg, note: "" });
    } else {
      this.update({ note: "The diagram waits until the spec has no errors." });
    }
  }

  private update(change: Partial<View>): void {
    this.view = { ...this.view, ...change };
    void this.panel?.webview.postMessage(this.view);
  }
}
