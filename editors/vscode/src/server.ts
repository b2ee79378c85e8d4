import * as os from "node:os";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  type LanguageClientOptions,
  State,
  vsdiag,
} from "vscode-languageclient/node";
import { findServerExecutable, getConfiguredPath, INSTALL_COMMAND } from "./executable";
import type { SelectedInterpreter } from "./interpreter";
import type { ProjectStatus, StatusBarIndicator } from "./status";

export interface OutputChunk {
  stream: string;
  text: string;
  cwd: string | null;
  done: boolean;
}

/** Manages the language server's process, and sends it requests and notifications. */
export class ServerConnection {
  private client: LanguageClient | undefined;
  private executablePath: string | undefined;
  // Serializes starts and stops. Requests and notifications wait for it to resolve.
  private lifecycleQueue: Promise<void> = Promise.resolve();

  constructor(
    private readonly status: StatusBarIndicator,
    private readonly interpreter: SelectedInterpreter,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  restart(): Promise<void> {
    this.lifecycleQueue = this.stop().then(() => this.start());
    return this.lifecycleQueue;
  }

  stop(): Promise<void> {
    this.lifecycleQueue = this.lifecycleQueue.then(async () => {
      const client = this.client;
      this.client = undefined;
      await client?.dispose().catch((error) => this.log.warn(String(error)));
    });
    return this.lifecycleQueue;
  }

  restartIfPathChanged(): void {
    if (findServerExecutable() !== this.executablePath) {
      void this.restart();
    }
  }

  notifySettingsChanged(): void {
    void this.sendNotification(DidChangeConfigurationNotification.method, { settings: null });
  }

  async forwardOutput(output: OutputChunk): Promise<void> {
    if (isCaptureEnabled()) {
      await this.sendNotification("forewarn/output", output);
    }
  }

  /** Execute `forewarn.<command>` on the server. Throws if the server is not running. */
  async executeCommand<T>(command: string, ...args: unknown[]): Promise<T> {
    await this.lifecycleQueue;
    if (!this.client?.isRunning()) {
      throw new Error("The server is not running. Try “forewarn: Restart Server”.");
    }
    const params = { command: `forewarn.${command}`, arguments: args };
    return this.client.sendRequest(ExecuteCommandRequest.type, params);
  }

  private async sendNotification(method: string, params: unknown): Promise<void> {
    await this.lifecycleQueue;
    if (this.client?.isRunning()) {
      await this.client.sendNotification(method, params).catch(() => undefined);
    }
  }

  private async start(): Promise<void> {
    this.executablePath = findServerExecutable();
    if (!this.executablePath) {
      this.status.showStopped("The server was not found");
      void reportMissingServer();
      return;
    }
    // `cwd` is outside the project, so that no project module can be imported by accident.
    const serverOptions = {
      command: this.executablePath,
      args: ["serve"],
      options: { cwd: os.homedir() },
    };
    const client = new LanguageClient(
      "forewarn",
      "forewarn",
      serverOptions,
      this.createClientOptions(),
    );
    client.registerFeature({
      fillClientCapabilities: (capabilities) => {
        capabilities.experimental = { forewarnStatus: true };
      },
      initialize: () => undefined,
      getState: () => ({ kind: "static" }),
      clear: () => undefined,
    });
    client.onNotification("forewarn/status", (params: { projects: ProjectStatus[] }) =>
      this.status.showProjects(params.projects),
    );
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Starting) {
        this.status.showStarting();
      } else if (newState === State.Running) {
        this.status.showProjects([]);
      } else {
        this.status.showStopped("The server has stopped");
      }
    });
    this.client = client;
    // `LanguageClient` displays the cause of the failure.
    await client.start().catch(() => this.status.showStopped("The server did not start"));
  }

  private createClientOptions(): LanguageClientOptions {
    return {
      documentSelector: [
        ...["python", "rust"].flatMap((language) => [
          { language, scheme: "file" },
          { language, scheme: "untitled" },
        ]),
        { language: "python", notebook: "*" },
      ],
      outputChannel: this.log,
      middleware: {
        workspace: {
          configuration: ({ items }) =>
            Promise.all(items.map(({ scopeUri }) => this.getSettings(scopeUri))),
        },
        // The client discards pulled diagnostics of a cell that is out of view, so cells are never
        // pulled and the server pushes their diagnostics.
        provideDiagnostics: (document, previous, token, next) =>
          ("uri" in document ? document.uri : document).scheme === "vscode-notebook-cell"
            ? { kind: vsdiag.DocumentDiagnosticReportKind.full, items: [] }
            : next(document, previous, token),
        handleWorkDoneProgress: (token, progress, next) => {
          this.status.showProgress(progress);
          // The status bar shows progress, so the client gets only "end", to release the token.
          if (progress.kind === "end") {
            next(token, progress);
          }
        },
        window: {
          showDocument: async (params, token, next) => {
            if (!params.uri.endsWith(".md")) {
              const result = await next(params, token);
              return result instanceof Error ? { success: false } : result;
            }
            await showMarkdownPreview(vscode.Uri.parse(params.uri));
            return { success: true };
          },
        },
      },
    };
  }

  /** Return only explicitly set values, so that defaults do not override project settings. */
  private async getSettings(scopeUri: string | undefined) {
    const scope = scopeUri ? vscode.Uri.parse(scopeUri) : undefined;
    const settings = vscode.workspace.getConfiguration("forewarn", scope);
    const hints = settings.inspect<boolean>("hints");
    return {
      python: settings.get<string>("python") || (await this.interpreter.getPath(scope)) || null,
      records: settings.get<string[]>("records") ?? null,
      hints: hints?.workspaceFolderValue ?? hints?.workspaceValue ?? hints?.globalValue ?? null,
    };
  }
}

export function isCaptureEnabled(): boolean {
  return vscode.workspace.getConfiguration("forewarn").get("captureOutput", true);
}

export async function showMarkdownPreview(uri: vscode.Uri): Promise<void> {
  await vscode.commands.executeCommand("markdown.showPreviewToSide", uri);
}

async function reportMissingServer(): Promise<void> {
  const searchLocation = getConfiguredPath()
    ? "at the path in the setting forewarn.path"
    : "on PATH";
  const choice = await vscode.window.showErrorMessage(
    `The forewarn server was not found ${searchLocation}. Install it with “${INSTALL_COMMAND}” in a clone of the forewarn repository.`,
    "Try Again",
    "Set Its Path",
  );
  if (choice === "Try Again") {
    await vscode.commands.executeCommand("forewarn.restart");
  } else if (choice) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "forewarn.path");
  }
}
