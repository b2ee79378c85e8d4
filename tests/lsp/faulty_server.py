"""A server whose workers write to stdout, and fail or hang on a source with a marker comment."""

import faulthandler
import os
import sys
import time
from pathlib import Path

from forewarn.service.workspace import Workspace
from tests.prerequisites import REPO


def build_faulty_command(monkeypatch, request_log, setup=""):
    """Return the server's command line. The server first executes the statements in `setup`."""
    monkeypatch.setenv("PYTHONPATH", str(REPO))
    monkeypatch.setenv("REQUEST_LOG", str(request_log))
    source = f"""
import sys
from forewarn.cli.main import main
from forewarn.service.server_worker import process
process.WORKER_MODULE = {__name__!r}
{setup}
sys.exit(main(["serve"]))
"""
    return [sys.executable, "-c", source]


def inject_faults(method_name):
    """Log each call of the `Workspace` method, and apply a `# METHOD_NAME: FAULT` comment."""
    method = getattr(Workspace, method_name)

    def call_with_faults(self, document, *arguments, **keywords):
        def has_fault(name):
            return f"# {method_name}: {name}" in document.text

        print("a stray print", flush=True)
        os.write(1, b"a stray write\n")
        with open(os.environ["REQUEST_LOG"], "a", encoding="utf-8") as log:
            print(os.getpid(), method_name, Path(document.path).name, file=log)
        if has_fault("raise"):
            raise KeyError("a secret")
        if has_fault("exhaust"):
            raise MemoryError
        if has_fault("segfault"):
            faulthandler._sigsegv()
        if has_fault("allocate"):
            self.ballast = b"x" * 100_000_000
        while has_fault("block"):
            time.sleep(1)
        while has_fault("loop"):
            check_cancelled = arguments[1]
            check_cancelled()
            time.sleep(0.01)
        return method(self, document, *arguments, **keywords)

    setattr(Workspace, method_name, call_with_faults)


def main():
    from forewarn.service.server_worker import main as worker

    for method_name in ("check_document", "analyze_call_at", "verify_fixes"):
        inject_faults(method_name)
    worker.main()
