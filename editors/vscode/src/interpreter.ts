import * as vscode from "vscode";

interface EnvironmentPath {
  path: string;
}

/** The subset of the Python extension's API that this extension uses. */
interface EnvironmentsApi {
  getActiveEnvironmentPath(resource?: vscode.Uri): EnvironmentPath;
  resolveEnvironment(
    environment: EnvironmentPath,
  ): Promise<{ path: string; executable: { uri?: vscode.Uri } } | undefined>;
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

/** The interpreter selected in the Python extension, if that extension is installed. */
export class SelectedInterpreter implements vscode.Disposable {
  private readonly changeEmitter = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable[] = [this.changeEmitter];
  private environmentsApi: Promise<EnvironmentsApi | undefined> | undefined;
  readonly onDidChange = this.changeEmitter.event;

  constructor() {
    // The Python extension may be installed later, or enabled once the workspace is trusted.
    this.subscriptions.push(vscode.extensions.onDidChange(() => this.changeEmitter.fire()));
  }

  async getPath(resource: vscode.Uri | undefined): Promise<string | undefined> {
    try {
      const environments = await this.getEnvironmentsApi();
      const activePath = environments?.getActiveEnvironmentPath(resource);
      const resolved = activePath && (await environments?.resolveEnvironment(activePath));
      return resolved?.executable.uri?.fsPath ?? resolved?.path;
    } catch {
      // If the Python extension fails, the server discovers an environment itself.
      return undefined;
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private getEnvironmentsApi(): Promise<EnvironmentsApi | undefined> | undefined {
    const extension = vscode.extensions.getExtension<{ environments?: EnvironmentsApi }>(
      "ms-python.python",
    );
    if (extension && !this.environmentsApi) {
      this.environmentsApi = Promise.resolve(extension.activate()).then(({ environments }) => {
        const notifyChange = () => this.changeEmitter.fire();
        environments?.onDidChangeActiveEnvironmentPath(notifyChange, undefined, this.subscriptions);
        // The server's configuration request may have timed out during a slow activation.
        notifyChange();
        return environments;
      });
    }
    return this.environmentsApi;
  }
}
