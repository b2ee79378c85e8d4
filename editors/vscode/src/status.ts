import * as vscode from "vscode";

export interface ProjectStatus {
  uri: string;
  environments: { language: string; label: string; problems: string[] }[];
}

/** The status bar item: the active file's environment, and indexing progress. */
export class StatusBarIndicator implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "status",
    vscode.StatusBarAlignment.Right,
  );
  private readonly listener = vscode.window.onDidChangeActiveTextEditor(() => this.render());
  private projects: ProjectStatus[] = [];
  private activity: string | undefined;
  private stopReason: string | undefined;

  constructor() {
    this.item.name = "forewarn";
    this.item.command = "forewarn.showMenu";
    this.item.show();
  }

  showStarting(): void {
    this.stopReason = undefined;
    this.activity = "starting";
    this.render();
  }

  showStopped(reason: string): void {
    this.stopReason = reason;
    this.activity = undefined;
    this.render();
  }

  showProjects(projects: ProjectStatus[]): void {
    this.projects = projects;
    if (this.activity === "starting") {
      this.activity = undefined;
    }
    this.render();
  }

  showProgress(progress: { kind: string; percentage?: number }): void {
    this.activity = progress.kind === "end" ? undefined : `indexing ${progress.percentage ?? 0}%`;
    this.render();
  }

  /** Return the stop reason, or else the active environment's label and problems. */
  getSummaryLines(): string[] {
    const environment = this.getActiveEnvironment();
    if (this.stopReason) {
      return [this.stopReason];
    }
    return environment ? [environment.label, ...environment.problems] : [];
  }

  dispose(): void {
    this.item.dispose();
    this.listener.dispose();
  }

  private getActiveEnvironment(): ProjectStatus["environments"][number] | undefined {
    const document = vscode.window.activeTextEditor?.document;
    const getRootPrefix = (project: ProjectStatus) =>
      `${vscode.Uri.parse(project.uri).path}/`.toLowerCase();
    // A script with its own environment is a project whose `uri` is the script's URI.
    const enclosingProjects = this.projects
      .filter((project) =>
        `${document?.uri.path.toLowerCase()}/`.startsWith(getRootPrefix(project)),
      )
      .sort((left, right) => right.uri.length - left.uri.length);
    const environments = (enclosingProjects[0] ?? this.projects[0])?.environments ?? [];
    return (
      environments.find(({ language }) => language === document?.languageId) ?? environments[0]
    );
  }

  private render(): void {
    const environment = this.stopReason ? undefined : this.getActiveEnvironment();
    const hasProblem = this.stopReason || environment?.problems.length;
    const icon = this.activity ? "$(sync~spin) " : hasProblem ? "$(warning) " : "";
    // Escape `$(`, which VS Code would render as an icon.
    const label = environment?.label.replaceAll("$(", "\\$(");
    const warningCount = environment?.problems.length;
    const warnings = warningCount && `${warningCount} warning${warningCount === 1 ? "" : "s"}`;
    const parts = [label, warnings, this.activity].filter(Boolean);
    this.item.text = `${icon}forewarn${parts.length ? `: ${parts.join(", ")}` : ""}`;
    this.item.tooltip = this.getSummaryLines().join("\n");
    this.item.backgroundColor = hasProblem
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
  }
}
