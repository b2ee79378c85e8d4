import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const INSTALL_COMMAND = "pipx install .";

/** Return `forewarn.path`. VS Code ignores an untrusted workspace's value for it. */
export function getConfiguredPath(): string {
  return vscode.workspace.getConfiguration("forewarn").get("path", "").trim();
}

/** Return the server's absolute path, from `forewarn.path` or else from PATH. */
export function findServerExecutable(): string | undefined {
  const name = getConfiguredPath() || "forewarn";
  const suffixes = process.platform === "win32" ? [".exe", ""] : [""];
  return listCandidatePaths(name)
    .flatMap((stem) => suffixes.map((suffix) => stem + suffix))
    .find(isExecutableFile);
}

function listCandidatePaths(name: string): string[] {
  if (path.basename(name) === name) {
    // A relative entry on PATH could resolve to an executable inside the project.
    const directories = (process.env.PATH ?? "").split(path.delimiter).filter(path.isAbsolute);
    return directories.map((directory) => path.join(directory, name));
  }
  const expandedPath = name.replace(/^~(?=[/\\])/, os.homedir());
  if (path.isAbsolute(expandedPath)) {
    return [expandedPath];
  }
  const workspaceRoot = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  return workspaceRoot && vscode.workspace.isTrusted
    ? [path.resolve(workspaceRoot, expandedPath.replace(/^\$\{workspaceFolder\}/, "."))]
    : [];
}

function isExecutableFile(filePath: string): boolean {
  try {
    fs.accessSync(filePath, fs.constants.X_OK);
    return fs.statSync(filePath).isFile();
  } catch {
    return false;
  }
}
