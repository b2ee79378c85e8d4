"""Scores `check` on copies of libraries' test files, with their `raises` headers removed.

Recall is over the statements that reached a `raise` or `assert` in the library's Python source. A
false positive is a `certain` finding on a statement that ran, and never raised, in a passing test.
"""

from __future__ import annotations

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.accuracy.case_files import Json, create_temporary_directory, load_cases
from benchmarks.accuracy.corpus import Corpus
from benchmarks.accuracy.runner import Runner, get_class_name, select_certain
from benchmarks.accuracy.score import Ratio, Score, count_by_group, count_true
from benchmarks.accuracy.suite_labels import (
    get_library_name,
    is_same_site,
    read_test_sources,
    select_guard_exceptions,
)
from benchmarks.accuracy.suite_rewriting import (
    collect_names,
    flatten_path,
    is_raises_call,
    rewrite_test_source,
)

DEFERRED_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
CONDITIONAL_NODES = (
    ast.IfExp,
    ast.BoolOp,
    ast.ListComp,
    ast.SetComp,
    ast.DictComp,
    ast.GeneratorExp,
)


def has_only_unconditional_calls(statement: ast.stmt) -> bool:
    """Return whether `statement` has a call, and running it runs every call that it has."""
    nodes = list(ast.walk(statement))
    optional_nodes: list[ast.AST] = [
        node for node in nodes if isinstance(node, DEFERRED_NODES + CONDITIONAL_NODES)
    ]
    if isinstance(statement, ast.Assert) and statement.msg:
        optional_nodes.append(statement.msg)
    return (
        any(isinstance(node, ast.Call) for node in nodes)
        and not any(map(is_raises_call, nodes))
        and not any(
            isinstance(child, ast.Call) for node in optional_nodes for child in ast.walk(node)
        )
    )


def find_successful_statements(
    body: list[ast.stmt], unproven_lines: set[int], removed_names: set[str]
) -> Iterator[range]:
    """Yield the lines of each simple statement in `body` whose calls all ran and returned."""
    for node in body:
        if isinstance(node, (*DEFERRED_NODES, ast.Try)):
            continue
        if isinstance(node, ast.With) and any(
            is_raises_call(item.context_expr) for item in node.items
        ):
            # The rewrite removes `as excinfo`, so statements that use the name are not scored.
            removed_names.update(*(collect_names(item.optional_vars) for item in node.items))
        elif isinstance(node, (ast.With, ast.For, ast.While, ast.If)):
            nested_body = node.body + getattr(node, "orelse", [])
            yield from find_successful_statements(nested_body, unproven_lines, removed_names)
        elif (
            node.lineno not in unproven_lines
            and not collect_names(node) & removed_names
            and has_only_unconditional_calls(node)
        ):
            yield range(node.lineno, (node.end_lineno or node.lineno) + 1)


def describe_miss(row: Json) -> str:
    exception = select_guard_exceptions(row)[0]
    return (
        f"{row['file']}:{row['first']} {exception['class']}: {exception['message'][:100]!r}"
        f" {exception['site']['path']}:{exception['site']['line']}"
    )


def score_findings(labels: list[Json], sources: dict[str, bytes], findings: list[Json]) -> Score:
    """Score `findings`, which are on the rewritten copies of `sources`."""
    findings_by_line: dict[tuple[str, int], list[Json]] = defaultdict(list)
    for finding in select_certain(findings):
        findings_by_line[Path(finding["path"]).name, finding["line"]].append(finding)

    def get_findings(row: Json, lines: range) -> list[Json]:
        file_name = flatten_path(row["file"])
        return [finding for line in lines for finding in findings_by_line[file_name, line]]

    test_functions = {
        (relative_path, node.lineno): node
        for relative_path, source in sources.items()
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef)
    }
    guard_rows: list[tuple[Json, list[Json]]] = []
    other_outcomes, false_positives, successful_count = [], [], 0
    for row in labels:
        if row["kind"] == "raises":
            detections = get_findings(row, range(row["first"], row["last"] + 1))
            if select_guard_exceptions(row):
                guard_rows.append((row, detections))
            else:
                other_outcomes.append(bool(detections))
        elif row["kind"] == "passed":
            body = test_functions[row["file"], row["first"]].body
            for lines in find_successful_statements(body, set(row["unproven"]), set()):
                successful_count += 1
                false_positives += [
                    f"{row['file']}:{finding['line']} {finding['message'][:160]!r}"
                    for finding in get_findings(row, lines)[:1]
                ]
    return Score(
        correct=count_true(bool(detections) for _, detections in guard_rows),
        false_positives=Ratio(len(false_positives), successful_count),
        details={
            **compute_details(guard_rows),
            "native or implicit errors detected": count_true(other_outcomes),
        },
        miss_descriptions=[describe_miss(row) for row, detections in guard_rows if not detections],
        false_positive_descriptions=false_positives,
    )


def compute_details(guard_rows: list[tuple[Json, list[Json]]]) -> dict[str, Ratio]:
    detected = [(row, detections) for row, detections in guard_rows if detections]
    by_library = ((get_library_name(row), bool(detections)) for row, detections in guard_rows)
    return count_by_group("library", by_library) | {
        "detected in tests without parameters": count_true(
            bool(detections) for row, detections in guard_rows if not row["parametrised"]
        ),
        "correct error class": count_true(
            any(exception["class"] in map(get_class_name, detections) for exception in row["seen"])
            for row, detections in detected
        ),
        "correct raise site": count_true(
            any(
                is_same_site(finding["site"], exception["site"])
                for finding in detections
                for exception in select_guard_exceptions(row)
            )
            for row, detections in detected
        ),
    }


def write_corpus(sources: dict[str, bytes], root: Path) -> Corpus:
    for relative_path, source in sources.items():
        (root / flatten_path(relative_path)).write_bytes(rewrite_test_source(source, relative_path))
    return Corpus(root, [root], aliases={flatten_path(path): path for path in sources})


def generate_corpora(path: Path, python: str | None) -> Iterator[Corpus]:
    sources = read_test_sources(load_cases(path), python or sys.executable)
    with create_temporary_directory() as root:
        yield write_corpus(sources, root)


def score_dataset(path: Path, runner: Runner) -> Score:
    labels = load_cases(path)
    sources = read_test_sources(labels, runner.require_python())
    with create_temporary_directory() as root:
        findings = runner.check_corpus(write_corpus(sources, root))["findings"]
    return score_findings(labels, sources, findings)
