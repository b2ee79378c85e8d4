"""Record which statements raise, and which do not, while libraries run their own tests.

Run it with the interpreter of the environment that has the libraries and pytest (POSIX only):

    PYTHON -m benchmarks.accuracy.labelling.suites --output labels.jsonl numpy:500 pandas:500

`NAME:N` takes test files of NAME in a seeded order until N raising statements are labelled.
Each file runs in a forked child with a timeout and no sockets. `suite_labels.py` reads the output.
"""

from __future__ import annotations

import argparse
import ast
import dis
import functools
import hashlib
import importlib
import inspect
import json
import os
import random
import re
import resource
import shutil
import signal
import sys
import sysconfig
import tempfile
import time
import unittest.case
from collections import defaultdict
from collections.abc import Generator
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

import pytest

from benchmarks.accuracy.case_files import Json

SITE_PACKAGES = Path(sysconfig.get_paths()["purelib"]).resolve()
RAISES_BLOCK = re.compile(r"with [\w.]*raises(_regex)?\(")
EXCLUDED_PATH = re.compile(
    r"(^|/)(io|datasets|f2py|distutils|typing|plotting|graphics|_pyinstaller)/"
    r"|backend|tutorial|datasource|distributed|animation|sphinx|usetex|test_io"
)
NETWORK_USE = re.compile(r"urlopen|urllib|get_rdataset|webuse")
MIN_BLOCKS, MAX_LINES = 4, 6000  # limits on eligible files
MAX_RAISING_TESTS, MAX_OTHER_TESTS, MAX_PARAMETER_SETS, MAX_LABELS = 40, 30, 24, 40  # per file


@functools.cache
def list_statements(path: str) -> list[tuple[int, int, ast.stmt]]:
    """Return each statement's line range; that of a compound statement is only its header."""
    ranges = []
    for node in ast.walk(ast.parse(Path(path).read_bytes())):
        if isinstance(node, ast.stmt):
            body = getattr(node, "body", None)
            last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno
            ranges.append((node.lineno, last or node.lineno, node))
    return ranges


def find_statement_range(path: str, line: int) -> tuple[int, int]:
    spans = [(first, last) for first, last, _ in list_statements(path) if first <= line <= last]
    return spans[-1] if spans else (line, line)


def redact_message(text: str) -> str:
    text = text.replace(f"{SITE_PACKAGES}/", "")
    text = re.sub(r"/(tmp|root|work|home|usr|opt|var)\b(/[^\s'\"]*)?", "<path>", text)
    return re.sub(r"0x[0-9a-f]{8,}", "0x7f0000000000", text)[:2000]


def describe_raise_site(traceback: TracebackType) -> Json:
    """Describe the innermost frame. Only `origin == "raise"` is a library's own Python guard."""
    while traceback.tb_next:
        traceback = traceback.tb_next
    code, line = traceback.tb_frame.f_code, traceback.tb_lineno
    path = Path(code.co_filename)
    if path.suffix in (".pyx", ".pxi", ".pxd"):
        return {"origin": "cython", "path": path.name, "line": line}
    if not path.is_relative_to(SITE_PACKAGES):
        origin = "test" if path.name.startswith("test_") else "stdlib"
        return {"origin": origin, "path": path.name, "line": line}
    relative_path = path.relative_to(SITE_PACKAGES)
    site = {"origin": "incidental", "path": relative_path.as_posix(), "line": line}
    if {"tests", "conftest.py", "_pytest"} & set(relative_path.parts):
        site["origin"] = "test"  # native code or a bad signature, called directly by the test
    elif code.co_code[traceback.tb_lasti] == dis.opmap["RAISE_VARARGS"]:
        first, last = find_statement_range(str(path), line)
        site |= {"origin": "raise", "first": first, "last": last}
    return site


class Recorder:
    """The pytest plugin, for one test file."""

    def __init__(self, path: Path, relative_path: str, seed: int) -> None:
        self.path, self.relative_path = str(path), relative_path
        self.rng = random.Random(f"{seed}:{relative_path}")
        self.test_ranges: dict[str, tuple[int, int]] = {}  # node id -> lines of its function
        self.parametrised: set[tuple[int, int]] = set()
        self.pending_counts: dict[tuple[int, int], int] = defaultdict(int)  # cases not yet passed
        self.executed_lines: set[int] = set()
        self.exception_lines: set[int] = set()
        self.raised: dict[tuple[int, int], list[Json]] = defaultdict(list)
        self.patch_context_manager(pytest.RaisesExc)
        self.patch_context_manager(unittest.case._AssertRaisesContext)  # numpy's assert_raises

    def patch_context_manager(self, cls: Any) -> None:
        original = cls.__exit__

        def record_exit(
            context: object, kind: Any, error: Any, traceback: TracebackType | None
        ) -> Any:
            seen = None
            if traceback and traceback.tb_frame.f_code.co_filename == self.path:
                span = find_statement_range(self.path, traceback.tb_lineno)
                seen = {
                    "class": kind.__name__,
                    "message": redact_message(str(error)),
                    "site": describe_raise_site(traceback),
                }
            is_suppressed = original(context, kind, error, traceback)
            if is_suppressed and seen and seen not in self.raised[span]:
                self.raised[span].append(seen)
            return is_suppressed

        cls.__exit__ = record_exit

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        function_ranges = {
            min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)]): (
                node.lineno,
                node.end_lineno or 0,
            )
            for _, _, node in list_statements(self.path)
            if isinstance(node, ast.FunctionDef)
        }
        cases = defaultdict(list)
        for item in items:
            code = getattr(inspect.unwrap(getattr(item, "function", len)), "__code__", None)
            if code and code.co_filename == self.path and code.co_firstlineno in function_ranges:
                span = self.test_ranges[item.nodeid] = function_ranges[code.co_firstlineno]
                cases[span].append(item)
                self.pending_counts[span] += 1
                # scipy's `xp` has one value here, numpy; it is still not known from the text.
                if hasattr(item, "callspec") or len(cases[span]) > 1:
                    self.parametrised.add(span)
        lines = Path(self.path).read_text(encoding="utf-8").split("\n")
        spans = sorted(cases)
        self.rng.shuffle(spans)
        raising = [
            span for span in spans if RAISES_BLOCK.search("\n".join(lines[span[0] : span[1]]))
        ]
        others = [
            span for span in spans if span not in raising and len(cases[span]) <= MAX_PARAMETER_SETS
        ]
        selected = raising[:MAX_RAISING_TESTS] + others[:MAX_OTHER_TESTS]
        items[:] = [item for span in selected for item in cases[span][:MAX_PARAMETER_SETS]]

    def trace_frame(self, frame: FrameType, event: str, arg: object) -> Any:
        if frame.f_code.co_filename != self.path:
            return None
        if event == "line":
            self.executed_lines.add(frame.f_lineno)
        elif event == "exception":
            self.exception_lines.add(frame.f_lineno)
        return self.trace_frame

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        sys.settrace(self.trace_frame)
        try:
            return (yield)
        finally:
            sys.settrace(None)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" and report.passed and not hasattr(report, "wasxfail"):
            self.pending_counts[self.test_ranges[report.nodeid]] -= 1

    def build_rows(self) -> list[Json]:
        spans = sorted(span for span, seen in self.raised.items() if seen)
        if not spans:
            return []
        digest = hashlib.sha256(Path(self.path).read_bytes()).hexdigest()[:16]
        rows: list[Json] = [{"kind": "file", "file": self.relative_path, "sha256": digest}]
        for first, last in sorted(self.rng.sample(spans, min(len(spans), MAX_LABELS))):
            test = next((span for span in self.pending_counts if span[0] <= first <= span[1]), None)
            rows.append(
                {"kind": "raises", "file": self.relative_path, "first": first, "last": last}
                | {"parametrised": test is None or test in self.parametrised}
                | {"seen": self.raised[first, last][:5]}
            )
        for first, last in sorted(
            span for span, pending_count in self.pending_counts.items() if pending_count == 0
        ):
            unproven = {
                start
                for start, end, _ in list_statements(self.path)
                if first < start <= last
                and (
                    self.executed_lines.isdisjoint(range(start, end + 1))
                    or self.exception_lines & set(range(start, end + 1))
                )
            }
            rows.append(
                {"kind": "passed", "file": self.relative_path, "first": first, "last": last}
                | {"unproven": sorted(unproven)}
            )
        return rows


def reject_network_access(event: str, arguments: object) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise OSError("no network while recording")


def record_file(path: Path, seed: int, timeout: int) -> list[Json]:
    relative_path = path.relative_to(SITE_PACKAGES).as_posix()
    with tempfile.TemporaryDirectory() as directory:
        result_path = Path(directory, "rows.json")
        if (pid := os.fork()) == 0:
            try:
                os.chdir(directory)
                for descriptor in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
                sys.addaudithook(reject_network_access)
                resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
                # At the CPU limit pytest is interrupted, and what has finished is kept.
                signal.signal(signal.SIGPROF, signal.default_int_handler)
                signal.setitimer(signal.ITIMER_PROF, timeout)
                signal.alarm(timeout * 6)
                root = SITE_PACKAGES
                if relative_path.startswith("matplotlib/"):
                    # The wheel omits the baseline images that its tests require, so run a
                    # copy of the file alone. Image comparisons fail and are not labelled.
                    shutil.copy(path.with_name("conftest.py"), directory)
                    root, path = Path(directory), Path(shutil.copy(path, directory))
                plugin = Recorder(path, relative_path, seed)
                options = ["-c", os.devnull, f"--rootdir={root}", f"--confcutdir={root}", "-q"]
                options += ["-m", "not network and not slow", "-p", "no:cacheprovider"]
                pytest.main([str(path), *options, "--assert=plain", "--tb=no"], plugins=[plugin])
                signal.setitimer(signal.ITIMER_PROF, 0)
                result_path.write_text(json.dumps(plugin.build_rows()))
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        return list(json.loads(result_path.read_text())) if result_path.exists() else []


def list_eligible_files(name: str, seed: int) -> list[Path]:
    paths = []
    for path in sorted((SITE_PACKAGES / name).rglob("test_*.py")):
        text = path.read_text(encoding="utf-8")
        if EXCLUDED_PATH.search(path.relative_to(SITE_PACKAGES).as_posix()) or NETWORK_USE.search(
            text
        ):
            continue
        if len(RAISES_BLOCK.findall(text)) >= MIN_BLOCKS and text.count("\n") <= MAX_LINES:
            paths.append(path)
    random.Random(f"{seed}:{name}").shuffle(paths)
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quotas", nargs="+", metavar="NAME:N")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--timeout", type=int, default=8, help="CPU seconds per file")
    parser.add_argument("--budget", type=int, default=150, help="wall seconds per library")
    arguments = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")
    with arguments.output.open("w", encoding="utf-8") as output:
        for name, quota in (text.split(":") for text in arguments.quotas):
            version = importlib.import_module(name).__version__
            rows: list[Json] = [{"kind": "library", "name": name, "version": version}]
            count, deadline = 0, time.monotonic() + arguments.budget
            for path in list_eligible_files(name, arguments.seed):
                if count >= int(quota) or time.monotonic() > deadline:
                    break
                file_rows = record_file(path, arguments.seed, arguments.timeout)
                rows += file_rows
                count += sum(row["kind"] == "raises" for row in file_rows)
                print(
                    count,
                    len(file_rows),
                    path.relative_to(SITE_PACKAGES),
                    file=sys.stderr,
                    flush=True,
                )
            output.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
            output.flush()


if __name__ == "__main__":
    main()
