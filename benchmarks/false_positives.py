"""Counts `certain` findings on code that is known to run, per 1,000 calls.

    python -m benchmarks.false_positives --python PY --labels DIR joblib shapely
    python -m benchmarks.false_positives --python PY --code PATH...

A library's own tests are run and recorded in DIR, unless DIR has them from an earlier run. A
false positive is a finding on a statement that ran without raising, in a passing test; each such
statement counts as one call. A directory or file passed to --code is checked as user code,
and is not run: every call in it counts, and every finding is presumed wrong until it has been read.

Nothing is installed. PY needs the libraries, pytest and whatever their tests import.
The status is 1 if there was a false positive or the evaluator crashed.
"""

from __future__ import annotations

import argparse
import ast
import os
import random
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.accuracy.case_files import load_cases
from benchmarks.accuracy.scorers.suite_prediction import score_findings
from benchmarks.accuracy.suite_labels import read_test_sources
from benchmarks.accuracy.suite_rewriting import flatten_path, rewrite_test_source
from forewarn.base.runtime import configure_garbage_collector
from forewarn.base.types import Finding, ForewarnError
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace

# The recorder stops after this many raising statements, which yields about 2,000 non-raising ones.
RAISING_QUOTA = 250


@dataclass
class Totals:
    calls: int = 0
    false_positives: list[str] = field(default_factory=list)
    crashes: list[str] = field(default_factory=list)
    guards: int = 0
    caught: int = 0


def check_file(workspace: Workspace, path: Path, total: Totals) -> list[Finding]:
    try:
        findings = workspace.check_document(workspace.read_document(str(path)))
    except Exception:
        total.crashes.append(f"{path}\n{traceback.format_exc(limit=-4)}")
        return []
    return [finding for finding in findings if finding.certainty == "certain"]


def describe_finding(finding: Finding) -> str:
    site = f" ({finding.site.short_path}:{finding.site.line})" if finding.site else ""
    return f"{finding.error_class}: {finding.message[:100]}{site}"


def record_labels(library: str, args: argparse.Namespace) -> Path:
    labels: Path = args.labels / f"{library}.jsonl"
    if not labels.exists():
        unfinished = labels.with_suffix(".part")
        args.labels.mkdir(parents=True, exist_ok=True)
        options = [
            "--output",
            str(unfinished),
            "--budget",
            str(args.budget),
            "--seed",
            str(args.seed),
        ]
        recorder = [args.python, "-m", "benchmarks.accuracy.labelling.suites", *options]
        # Each file has a timeout of a few seconds, which recompiling the library would exceed.
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
        subprocess.run([*recorder, f"{library}:{RAISING_QUOTA}"], env=env, check=True)
        unfinished.replace(labels)
    return labels


def count_suite(library: str, args: argparse.Namespace) -> Iterator[Totals]:
    """Yield the running totals after each recorded test file of `library`."""
    rows = load_cases(record_labels(library, args))
    total = Totals()
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory), Settings(python=args.python))
        for name, source in read_test_sources(rows, args.python).items():
            copy = Path(directory, flatten_path(name))
            copy.write_bytes(rewrite_test_source(source, name))
            findings = [
                {
                    "path": str(copy),
                    "line": finding.location.span.line,
                    "message": describe_finding(finding),
                }
                | {"certainty": finding.certainty, "error_class": finding.error_class, "site": None}
                for finding in check_file(workspace, copy, total)
            ]
            labels = [row for row in rows if row.get("file") == name]
            score = score_findings(labels, {name: source}, findings)
            assert score.correct and score.false_positives
            total.calls += score.false_positives.total
            total.guards += score.correct.total
            total.caught += score.correct.count
            total.false_positives += score.false_positive_descriptions
            yield total


def count_code(code_path: Path, args: argparse.Namespace) -> Iterator[Totals]:
    """Yield the running totals after each file in `code_path`, in an order set by `args.seed`."""
    paths = sorted(code_path.rglob(args.glob)) if code_path.is_dir() else [code_path]
    random.Random(args.seed).shuffle(paths)
    root = code_path if code_path.is_dir() else code_path.parent
    workspace, total = Workspace(root, Settings(python=args.python)), Totals()
    for path in paths:
        try:
            tree = ast.parse(workspace.read_document(str(path)).text)
        except (SyntaxError, ValueError, ForewarnError):
            continue  # Test suites keep some files that are broken on purpose.
        total.calls += sum(isinstance(node, ast.Call) for node in ast.walk(tree))
        for finding in check_file(workspace, path, total):
            total.false_positives.append(
                f"{path}:{finding.location.span.line} {describe_finding(finding)}"
            )
        yield total


def report_totals(name: str, totals: Iterable[Totals], call_limit: int) -> bool:
    """Print the first of `totals` to reach `call_limit`, and return whether it has no errors."""
    started, total = time.process_time(), Totals()
    for total in totals:
        if total.calls >= call_limit:
            break
    if not total.calls:
        sys.exit(f"{name}: found no call to count")
    for kind, lines in (("crash", total.crashes), ("false positive", total.false_positives)):
        for line in lines:
            print(f"{kind}: {line}")
    recall = f", {total.caught} of {total.guards} guards caught" if total.guards else ""
    print(
        f"{name}: {len(total.false_positives)} false positives in {total.calls} calls,"
        f" {1000 * len(total.false_positives) / total.calls:.2f} per 1,000{recall},"
        f" {len(total.crashes)} crashes, {time.process_time() - started:.0f} s CPU",
        flush=True,
    )
    return not (total.false_positives or total.crashes)


def main() -> int:
    configure_garbage_collector()
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", help="one that ships its tests")
    parser.add_argument("--python", required=True, type=os.path.abspath, metavar="PY")
    parser.add_argument("--labels", type=Path, metavar="DIR", help="where recordings are kept")
    parser.add_argument("--budget", type=int, default=150, help="seconds to record one library")
    parser.add_argument("--code", nargs="+", default=[], type=Path, metavar="PATH")
    parser.add_argument("--glob", default="*.py", help="which files of a --code directory to use")
    parser.add_argument("--calls", type=int, default=2000, help="stop each at the file that passes")
    parser.add_argument("--seed", type=int, default=1, help="picks the files")
    args = parser.parse_args()
    if not args.libraries and not args.code:
        parser.error("name a library, or give --code")
    if args.libraries and not args.labels:
        parser.error("a library needs --labels")
    os.environ["FOREWARN_RAISE_FAULTS"] = "1"
    clean = [report_totals(name, count_suite(name, args), args.calls) for name in args.libraries]
    clean += [report_totals(str(p), count_code(p.resolve(), args), args.calls) for p in args.code]
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
