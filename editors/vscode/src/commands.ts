import * as vscode from "vscode";
import type { Location } from "vscode-languageclient/node";
import { isCaptureEnabled, type ServerConnection, showMarkdownPreview } from "./server";
import type { StatusBarIndicator } from "./status";

const EXPLANATION_URI = vscode.Uri.parse("forewarn:/Explanation.md");

interface FailureLink extends vscode.TerminalLink {
  line: string;
  location: Location | null;
}

export function registerCommands(
  server: ServerConnection,
  status: StatusBarIndicator,
): vscode.Disposable[] {
  // An explanation may contain secrets, so it is never written to a file.
  let explanation = "";
  const explanationEmitter = new vscode.EventEmitter<vscode.Uri>();

  async function explainText(text?: unknown): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const errorText =
      (typeof text === "string" && text) ||
      editor?.document.getText(editor.selection) ||
      (await vscode.env.clipboard.readText());
    const markdown = await server.executeCommand<string | null>(
      "explain",
      errorText,
      getActiveUri(),
    );
    if (!markdown) {
      void vscode.window.showInformationMessage("forewarn found no error in that text.");
      return;
    }
    explanation = markdown;
    explanationEmitter.fire(EXPLANATION_URI);
    await showMarkdownPreview(EXPLANATION_URI);
  }

  async function goToLastFailure(): Promise<void> {
    const location = await server.executeCommand<Location | null>("lastFailure");
    if (location) {
      await revealLocation(location);
    } else {
      void vscode.window.showInformationMessage("forewarn has no failure marked.");
    }
  }

  async function pickRecord(): Promise<void> {
    type RecordSummary = { id: string; repo: string; message: string };
    const uri = getActiveUri();
    const records = await server.executeCommand<RecordSummary[]>("listRecords", uri);
    const selectedItem = await vscode.window.showQuickPick(
      records.map(({ id, repo, message }) => ({ id, label: message, detail: `${repo} · ${id}` })),
      { placeHolder: "Search the records by message, repository or id", matchOnDetail: true },
    );
    if (selectedItem) {
      await server.executeCommand("showRecord", selectedItem.id, uri);
    }
  }

  async function showMenu(): Promise<void> {
    const manifest = vscode.extensions.getExtension("forewarn.forewarn")?.packageJSON;
    const contributedCommands: { command: string; title: string }[] = manifest.contributes.commands;
    const selectedItem = await vscode.window.showQuickPick(
      contributedCommands
        .filter(({ command }) => command !== "forewarn.showMenu")
        .map(({ command, title }) => ({ command, label: title })),
      { title: ["forewarn", ...status.getSummaryLines()].join(" · ") },
    );
    if (selectedItem) {
      await vscode.commands.executeCommand(selectedItem.command);
    }
  }

  const handlers = {
    explainText,
    goToLastFailure,
    clearRunMarks: () => server.executeCommand("clearMarks"),
    pickRecord,
    sync: () => {
      const url = vscode.workspace.getConfiguration("forewarn").get("syncUrl") || null;
      return server.executeCommand("syncRecords", getActiveUri(), url);
    },
    showMenu,
    restart: () => server.restart(),
  };
  return [
    explanationEmitter,
    vscode.workspace.registerTextDocumentContentProvider(EXPLANATION_URI.scheme, {
      onDidChange: explanationEmitter.event,
      provideTextDocumentContent: () => explanation,
    }),
    ...Object.entries(handlers).map(([name, handler]) =>
      vscode.commands.registerCommand(`forewarn.${name}`, handler),
    ),
  ];
}

/** Link each failure message that the server has parsed to its diagnostic or its explanation. */
export function registerTerminalLinks(server: ServerConnection): vscode.Disposable {
  return vscode.window.registerTerminalLinkProvider({
    async provideTerminalLinks({ line }): Promise<FailureLink[]> {
      if (!isCaptureEnabled()) {
        return [];
      }
      const failure = await server
        .executeCommand<{ text: string; location: Location | null } | null>("failureInLine", line)
        .catch(() => null);
      if (!failure) {
        return [];
      }
      const { text, location } = failure;
      const tooltip = location ? "forewarn: go to the failing call" : "forewarn: explain";
      return [{ startIndex: line.indexOf(text), length: text.length, tooltip, line, location }];
    },
    async handleTerminalLink({ line, location }: FailureLink): Promise<void> {
      await (location
        ? revealLocation(location)
        : vscode.commands.executeCommand("forewarn.explainText", line));
    },
  });
}

async function revealLocation({ uri, range: { start } }: Location): Promise<void> {
  const selection = new vscode.Range(start.line, start.character, start.line, start.character);
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection });
  await vscode.commands.executeCommand("editor.action.showHover");
}

function getActiveUri(): string | null {
  return vscode.window.activeTextEditor?.document.uri.toString() ?? null;
}
