// A mock of the Python extension's environments API.
const vscode = require("vscode");

exports.activate = () => {
  const changeEmitter = new vscode.EventEmitter();
  let selectedPath;
  vscode.commands.registerCommand("test.selectInterpreter", () => {
    selectedPath = process.env.FOREWARN_TEST_EDITOR_PYTHON;
    changeEmitter.fire();
  });
  return {
    environments: {
      getActiveEnvironmentPath: () => ({ path: selectedPath ?? "python" }),
      resolveEnvironment: async ({ path }) =>
        selectedPath && { path, executable: { uri: vscode.Uri.file(path) } },
      onDidChangeActiveEnvironmentPath: changeEmitter.event,
    },
  };
};
