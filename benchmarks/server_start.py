"""From spawning a server to its first useful hover, with a warm cache, by the wall clock.

For the empty pygls server, the time is that to the answer to `initialize`. The Rust project uses
candle, needs cargo and rust-src, and is compared with basedpyright on the Python file.
"""

import re
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.lsp_client import (
    TIMEOUT_SECONDS,
    Json,
    Server,
    create_argument_parser,
    find_call_positions,
    open_benchmark,
)
from benchmarks.measurement import FOREWARN, measure_command, report_comparison
from benchmarks.program_generator import RUST, write_file

ROUNDS = 5
RUST_LINE_COUNT = 300


def time_first_hover(name: str, root: Path, file: Path, position: Json) -> float:
    start = time.perf_counter()
    with Server(bench, name, root) as server:
        if name != "empty pygls":
            server.open_document(file)
            while not server.request_hover(position):
                if time.perf_counter() - start > TIMEOUT_SECONDS:
                    sys.exit(f"{name} returned no hover")
        return (time.perf_counter() - start) * 1000


def warm_cache(root: Path, file: Path, calls: Sequence[Json]) -> list[Json]:
    """Use `file` in one session. Return a call that has a hover for each round, evenly spread."""
    with Server(bench, "forewarn", root) as server:
        server.open_document(file)
        server.wait_for_diagnostics()
        hoverable = [position for position in calls if server.request_hover(position)]
        server.wait_until_idle()
    return [hoverable[len(hoverable) * (2 * n + 1) // (2 * ROUNDS)] for n in range(ROUNDS)]


def measure_rounds(
    names: Sequence[str], root: Path, file: Path, calls: Sequence[Json]
) -> dict[str, float]:
    rounds = [
        {name: time_first_hover(name, root, file, position) for name in names}
        for position in warm_cache(root, file, calls)
    ]
    print(f"forewarn on {file.name}:", *(f"{times['forewarn']:.0f}" for times in rounds), "ms")
    return {name: median(times[name] for times in rounds) for name in names}


def measure_rust() -> float:
    root = Path(tempfile.mkdtemp(dir=bench.scratch))
    file = write_file(RUST, root, RUST_LINE_COUNT)
    measure_command([*FOREWARN, "index"], root, bench.env)
    calls = [
        {"line": index, "character": call.start()}
        for index, line in enumerate(file.read_text(encoding="utf-8").splitlines())
        for call in re.finditer(r"\b(zeros|ones|add|reshape)\(", line)
    ]
    return measure_rounds(["forewarn"], root, file, calls)["forewarn"]


with open_benchmark(create_argument_parser(__doc__)) as bench:
    script = bench.copy_input("forecast.py")
    names = ("forewarn", "empty pygls", "basedpyright", "ty")
    python = measure_rounds(names, script.parent, script, find_call_positions(script))
    goals = {"basedpyright": 0.25}
    report_comparison("spawn to first hover, Python", "ms", python, goals | {"empty pygls": 2})
    rust = {"forewarn": measure_rust(), "basedpyright": python["basedpyright"]}
    report_comparison("spawn to first hover, Rust", "ms", rust, goals)
