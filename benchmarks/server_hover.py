"""Hover time on the calls of a file, by the wall clock."""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.lsp_client import (
    Json,
    Server,
    create_argument_parser,
    find_call_positions,
    open_benchmark,
)
from benchmarks.measurement import compute_percentile, measure_milliseconds, report_comparison

# jedi takes up to a second for each hover.
CALL_COUNT, EDIT_COUNT = 60, 20
JEDI = "jedi-language-server"


def time_hovers(server: Server, positions: Sequence[Json]) -> float:
    samples = [measure_milliseconds(server.request_hover, position) for position in positions]
    return compute_percentile(samples, 95)


def time_hovers_during_checks(server: Server, positions: Sequence[Json]) -> float:
    """Repeat each hover right after an edit that resizes every layer."""
    samples = []
    for index, position in enumerate(positions):
        server.request_hover(position)
        server.replace_text(f"width: int = {128 + 8 * index}", f"width: int = {136 + 8 * index}")
        samples.append(measure_milliseconds(server.request_hover, position))
    return compute_percentile(samples, 95)


def time_hovers_during_indexing(file: Path, positions: Sequence[Json]) -> float:
    cold_cache = {"FOREWARN_CACHE_DIR": str(bench.scratch / "cold")}
    with Server(bench, "forewarn", file.parent, cold_cache) as server:
        server.open_document(file)
        server.wait_for_diagnostics()
        time_hovers(server, positions)
        server.wait_for_progress()
        milliseconds = time_hovers(server, [*positions] * 20)
        if not server.is_in_progress:
            sys.exit("indexing ended before the hovers did")
        return milliseconds


with open_benchmark(create_argument_parser(__doc__)) as bench:
    file, rng = bench.copy_input("forecast.py"), random.Random(0)
    calls = rng.sample(find_call_positions(file), CALL_COUNT)
    first, idle, checking = {}, {}, {}
    for name in ("forewarn", JEDI, "ty"):
        with Server(bench, name, file.parent) as server:
            server.open_document(file)
            server.wait_for_diagnostics()
            first[name] = time_hovers(server, calls)
            idle[name] = time_hovers(server, calls)
            checking[name] = time_hovers_during_checks(server, calls[:EDIT_COUNT])
    # jedi does not index, so this is compared with its idle time.
    indexing = {"forewarn": time_hovers_during_indexing(file, calls), JEDI: idle[JEDI]}
    report_comparison("repeated hover, p95", "ms", idle, {JEDI: 0.1})
    report_comparison("repeated hover during a check, p95", "ms", checking, {JEDI: 0.1})
    report_comparison("repeated hover during indexing, p95", "ms", indexing, {JEDI: 0.1})
    report_comparison("first hover on a call, p95", "ms", first, {JEDI: 1})
