"""Runs every case of a launch project, and stores its `error` in `cases.json`. POSIX only.

ML_PYTHON -m benchmarks.accuracy.labelling.launches PROJECT
"""

from __future__ import annotations

import argparse
import ast
import importlib
import json
import os
import runpy
import shlex
import signal
import sys
import traceback
from pathlib import Path

from benchmarks.accuracy import launch_projects
from benchmarks.accuracy.case_files import Json
from benchmarks.accuracy.errors import BenchmarkError
from benchmarks.accuracy.program_execution import PROGRAM_VARIABLES


def find_statement_range(path: Path, line: int) -> tuple[int, int]:
    """Return the lines of the simple statement that contains `line`, or else that line alone."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.stmt) and not hasattr(node, "body"):
            end_line = node.end_lineno or node.lineno
            if node.lineno <= line <= end_line:
                return node.lineno, end_line
    return line, line


def serialize_error(error: BaseException, root: Path) -> Json:
    """Return the label for `error`, with the traceback frames that are under `root`."""
    chain, frames = [error], []
    while (cause := chain[-1].__cause__) is not None and cause not in chain:
        chain.append(cause)
    for exception in chain:
        for frame in traceback.extract_tb(exception.__traceback__):
            path = root / frame.filename
            if path.is_relative_to(root) and path.is_file():
                line, end_line = find_statement_range(path, frame.lineno or 0)
                relative_path = path.relative_to(root).as_posix()
                frames.append({"path": relative_path, "line": line, "end_line": end_line})
    return {
        "error_class": type(error).__name__,
        "causes": [type(exception).__name__ for exception in chain[1:]],
        "message": str(error).replace(str(root), ".")[:300],
        "frames": frames,
    }


def execute_command(root: Path, command: list[str]) -> Json | None:
    """Run `python SCRIPT ...` or `python -m MODULE ...` in this process, and return its error."""
    os.chdir(root)
    try:
        if command[1] == "-m":
            sys.argv, sys.path[0] = command[2:], str(root)
            runpy.run_module(command[2], run_name="__main__", alter_sys=True)
        else:
            script = root / command[1]
            sys.argv, sys.path[0] = command[1:], str(script.parent)
            runpy.run_path(str(script), run_name="__main__")
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            return serialize_error(error, root)
    return None


def run_case(root: Path, command: list[str]) -> Json | None:
    """Run `command` in a forked child, so that the preloaded modules are imported only once."""
    result_path = root.parent / "result.json"
    if (pid := os.fork()) == 0:
        try:
            signal.alarm(launch_projects.TIMEOUT_SECONDS)
            null_descriptor = os.open(os.devnull, os.O_RDWR)
            for descriptor in (0, 1, 2):
                os.dup2(null_descriptor, descriptor)
            result_path.write_text(json.dumps(execute_command(root, command)))
        finally:
            os._exit(0)
    os.waitpid(pid, 0)
    if not result_path.exists():
        raise BenchmarkError(f"{shlex.join(command)} crashed or timed out")
    error: Json | None = json.loads(result_path.read_text())
    return error


def label_project(project: Path) -> None:
    manifest = launch_projects.load_manifest(project)
    os.environ.update(PROGRAM_VARIABLES)
    for module_name in manifest.get("preload", []):
        importlib.import_module(module_name)
    with launch_projects.prepare_project(project, sys.executable) as template:
        for case in manifest["cases"]:
            with launch_projects.apply_case(template, case) as (root, _):
                case["error"] = error = run_case(root, case.get("command", manifest["command"]))
            outcome = f"{error['error_class']}: {error['message'][:110]!r}" if error else "success"
            print(f"{project.name}/{case['id']}: {outcome}", flush=True)
    manifest_text = json.dumps(manifest, indent=1) + "\n"
    (project / launch_projects.MANIFEST_NAME).write_text(manifest_text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path, metavar="PROJECT")
    try:
        label_project(parser.parse_args().project.resolve())
    except (BenchmarkError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
