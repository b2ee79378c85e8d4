/** Forwards raw program output to the server, which does all the parsing. */

import * as vscode from "vscode";
import { isCaptureEnabled, type ServerConnection } from "./server";

const NOTEBOOK_ERROR_MIME_TYPE = "application/vnd.code.notebook.error";

/** Forward the output of integrated terminals and tasks, using shell integration. */
export function captureTerminals(server: ServerConnection): vscode.Disposable[] {
  const listener = vscode.window.onDidStartTerminalShellExecution(async (event) => {
    if (!isCaptureEnabled()) {
      return;
    }
    // `read` must be called before the first `await`, or the initial output is lost.
    const chunks = event.execution.read();
    const cwd = event.execution.cwd?.fsPath ?? null;
    const command =
      event.execution.commandLine.value || `terminal ${await event.terminal.processId}`;
    const stream = `${cwd} $ ${command}`;
    await server.forwardOutput({ stream, cwd, text: "", done: false });
    try {
      for await (const text of chunks) {
        await server.forwardOutput({ stream, cwd, text, done: false });
      }
    } finally {
      await server.forwardOutput({ stream, cwd, text: "", done: true });
    }
  });
  return [listener];
}

export function captureDebugSessions(server: ServerConnection): vscode.Disposable[] {
  const redirectProvider: vscode.DebugConfigurationProvider = {
    // Without `redirectOutput`, debugpy sends no output for a program that runs in a terminal.
    resolveDebugConfiguration: (_folder, configuration) =>
      isCaptureEnabled() && configuration.type
        ? { redirectOutput: true, ...configuration }
        : configuration,
  };
  return [
    vscode.debug.registerDebugConfigurationProvider("debugpy", redirectProvider),
    vscode.debug.registerDebugAdapterTrackerFactory("*", {
      createDebugAdapterTracker: (session) => createSessionTracker(server, session),
    }),
  ];
}

function createSessionTracker(
  server: ServerConnection,
  session: vscode.DebugSession,
): vscode.DebugAdapterTracker {
  const { cwd: configuredCwd, program = "" } = session.configuration;
  const cwd = (configuredCwd as string | undefined) ?? session.workspaceFolder?.uri.fsPath ?? null;
  const stream = `${cwd} $ debug ${session.name} ${program}`;
  // A pause uses a separate stream, because the traceback is printed again when execution resumes.
  const pauseStream = `${stream} (paused)`;

  async function forwardException(threadId: number): Promise<void> {
    const { breakMode, details, exceptionId, description } = await session.customRequest(
      "exceptionInfo",
      { threadId },
    );
    if (breakMode === "unhandled" || breakMode === "userUnhandled") {
      const text = details?.stackTrace ?? `${exceptionId}: ${description}\n`;
      await server.forwardOutput({ stream: pauseStream, cwd, text, done: true });
    }
  }

  return {
    onWillStartSession: () => {
      void server.forwardOutput({ stream: pauseStream, cwd, text: "", done: true });
      void server.forwardOutput({ stream, cwd, text: "", done: false });
    },
    onDidSendMessage: ({ type, event, body }) => {
      if (type !== "event" || !isCaptureEnabled()) {
        return;
      }
      if (event === "output" && body.category !== "telemetry") {
        void server.forwardOutput({ stream, cwd, text: body.output, done: false });
      } else if (event === "stopped" && body.reason === "exception") {
        // Not every debug adapter supports `exceptionInfo`.
        forwardException(body.threadId).catch(() => undefined);
      }
    },
    onWillStopSession: () => void server.forwardOutput({ stream, cwd, text: "", done: true }),
  };
}

/** Forward cell errors. The stream name is the cell's URI, which identifies its notebook. */
export function captureNotebooks(server: ServerConnection): vscode.Disposable[] {
  const listener = vscode.workspace.onDidChangeNotebookDocument(({ notebook, cellChanges }) => {
    const cwd = notebook.isUntitled ? null : vscode.Uri.joinPath(notebook.uri, "..").fsPath;
    for (const { cell } of cellChanges.filter((change) => change.outputs)) {
      const text = cell.outputs
        .flatMap((output) => output.items)
        .filter((item) => item.mime === NOTEBOOK_ERROR_MIME_TYPE)
        .map((item) => {
          const { name, message, stack } = JSON.parse(Buffer.from(item.data).toString());
          return `${stack || `${name}: ${message}`}\n`;
        })
        .join("");
      void server.forwardOutput({ stream: cell.document.uri.toString(), cwd, text, done: true });
    }
  });
  return [listener];
}
