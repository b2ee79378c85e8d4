"""Runs cells in IPython, and reports errors as a Jupyter kernel does."""

import json
import os
import sys

from IPython.core.interactiveshell import InteractiveShell


class Shell(InteractiveShell):
    error = None

    def _showtraceback(self, kind, error, traceback):
        self.error = {"name": kind.__name__, "message": str(error), "stack": "\n".join(traceback)}


sys.path.append(os.environ["KILN_SITE"])
replies, sys.stdout = sys.stdout, sys.stderr
shell = Shell.instance()
for line in sys.stdin:
    shell.error, count = None, shell.execution_count
    shell.run_cell(json.loads(line), store_history=True)
    print(json.dumps({"count": count, "error": shell.error}), file=replies, flush=True)
