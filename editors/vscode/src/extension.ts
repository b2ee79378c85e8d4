import * as vscode from "vscode";
import { captureDebugSessions, captureNotebooks, captureTerminals } from "./capture";
import { registerCommands, registerTerminalLinks } from "./commands";
import { SelectedInterpreter } from "./interpreter";
import { ServerConnection } from "./server";
import { StatusBarIndicator } from "./status";

let activeServer: ServerConnection | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("forewarn", { log: true });
  const status = new StatusBarIndicator();
  const interpreter = new SelectedInterpreter();
  const server = new ServerConnection(status, interpreter, log);
  activeServer = server;
  context.subscriptions.push(
    log,
    status,
    interpreter,
    ...captureTerminals(server),
    ...captureDebugSessions(server),
    ...captureNotebooks(server),
    ...registerCommands(server, status),
    registerTerminalLinks(server),
    interpreter.onDidChange(() => server.notifySettingsChanged()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restartIfPathChanged()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("forewarn.path")) {
        server.restartIfPathChanged();
      } else if (event.affectsConfiguration("forewarn")) {
        server.notifySettingsChanged();
      }
    }),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await activeServer?.stop();
}
