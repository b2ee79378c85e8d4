"""Peak resident memory, workers included.

First for checking a file and hovering on each of its calls, then for editing a generated file of
--lines lines. With --edits, instead: how forewarn's memory grows over that many edits, and its idle
CPU time.
"""

import tempfile
import time
from pathlib import Path

from benchmarks.lsp_client import (
    Server,
    create_argument_parser,
    find_call_positions,
    open_benchmark,
)
from benchmarks.measurement import measure_milliseconds, report_comparison, report_ratio
from benchmarks.program_generator import PYTHON, write_file

# As in typing, most edits are superseded before they are checked.
EDITS_PER_CHECK = 50
IDLE_SECONDS = 10
LARGE_FILE_EDIT_COUNT, LARGE_FILE_GOAL_MEGABYTES = 8, 1000


def simulate_typing(server: Server, edits: int) -> None:
    server.replace_text("    losses = []", "    losses = []; nn.Dropout(0.0)")
    server.wait_until_idle()
    before, calls = "0.0", iter(find_call_positions(file) * edits)
    for number in range(1, edits + 1):
        is_invalid = number // EDITS_PER_CHECK % 2
        after = f"{number}" if is_invalid else f"0.{number}"
        server.replace_text(f"Dropout({before})", f"Dropout({after})")
        before = after
        if number % EDITS_PER_CHECK == 0:
            server.wait_for_diagnostics(is_invalid)
            server.request_hover(next(calls))
        if number % (edits // 5) == 0:
            server.wait_until_idle()
            print(f"after {number:,} edits: {server.get_rss_megabytes():.0f} MB", flush=True)
    cpu_before = server.get_cpu_seconds()
    time.sleep(IDLE_SECONDS)
    print(f"CPU in {IDLE_SECONDS} s at rest: {server.get_cpu_seconds() - cpu_before:.2f} s")


def measure_hovering(name: str) -> float:
    with Server(bench, name, file.parent) as server, server.sample_memory() as samples:
        server.open_document(file)
        server.wait_for_diagnostics()
        for position in find_call_positions(file):
            server.request_hover(position)
        if bench.args.edits:
            simulate_typing(server, bench.args.edits)
    return max(samples)


def measure_large_file(line_count: int) -> None:
    root = Path(tempfile.mkdtemp(dir=bench.scratch))
    large_file = write_file(PYTHON, root, line_count)
    with Server(bench, "forewarn", root) as server, server.sample_memory() as samples:
        server.open_document(large_file)
        times = [measure_milliseconds(server.wait_for_diagnostics)]
        for index in range(LARGE_FILE_EDIT_COUNT):
            number = index * line_count // 10 // LARGE_FILE_EDIT_COUNT
            statement = f"width = 8 + {number}\n"
            server.replace_text(statement, f"{statement}    width += {index + 1}\n")
            times.append(measure_milliseconds(server.wait_for_diagnostics))
    print(f"{line_count:,} lines, opening and each edit:", *(f"{ms:.0f}" for ms in times), "ms")
    label = f"peak resident memory on {line_count:,} lines"
    report_comparison(label, "MB", {"forewarn": max(samples)}, {})
    report_ratio(f"{label} / 1 GB", max(samples) / LARGE_FILE_GOAL_MEGABYTES, 1)


parser = create_argument_parser(__doc__)
parser.add_argument("--edits", type=int, default=0)
parser.add_argument("--lines", type=int, default=50_000)
with open_benchmark(parser) as bench:
    file = bench.copy_input("forecast.py")
    names = ("forewarn",) if bench.args.edits else ("forewarn", "jedi-language-server", "ty")
    goals = {} if bench.args.edits else {"jedi-language-server": 0.5}
    measurements = {name: measure_hovering(name) for name in names}
    report_comparison("peak resident memory", "MB", measurements, goals)
    if not bench.args.edits:
        measure_large_file(bench.args.lines)
