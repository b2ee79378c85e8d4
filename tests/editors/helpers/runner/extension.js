// Provides a debug adapter and a notebook kernel in place of the debugpy and Jupyter extensions.
const { spawn } = require("node:child_process");
const readline = require("node:readline");
const vscode = require("vscode");

const pythonPath = process.env.FOREWARN_TEST_EDITOR_PYTHON;

exports.activate = (context) => {
  vscode.debug.registerDebugAdapterDescriptorFactory("debugpy", {
    createDebugAdapterDescriptor: () =>
      new vscode.DebugAdapterExecutable(pythonPath, ["-m", "debugpy.adapter"]),
  });

  const controller = vscode.notebooks.createNotebookController("test", "jupyter-notebook", "Test");
  vscode.workspace.onDidOpenNotebookDocument((notebook) =>
    controller.updateNotebookAffinity(notebook, vscode.NotebookControllerAffinity.Preferred),
  );
  let kernel;
  let responseLines;
  controller.executeHandler = async (cells) => {
    kernel ??= spawn(pythonPath, [context.asAbsolutePath("kernel.py")]);
    responseLines ??= readline.createInterface(kernel.stdout)[Symbol.asyncIterator]();
    for (const cell of cells) {
      const execution = controller.createNotebookCellExecution(cell);
      execution.start();
      await execution.clearOutput();
      kernel.stdin.write(`${JSON.stringify(cell.document.getText())}\n`);
      const { count, error } = JSON.parse((await responseLines.next()).value);
      execution.executionOrder = count;
      if (error) {
        const item = vscode.NotebookCellOutputItem.error(error);
        await execution.replaceOutput(new vscode.NotebookCellOutput([item]));
      }
      execution.end(!error);
    }
  };
};
