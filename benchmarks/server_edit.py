"""Measures the wall time from an edit to its final diagnostics, debounce included.

The edits accumulate, so no text is checked twice.
"""

import sys
from statistics import median
from typing import NamedTuple

from benchmarks.lsp_client import Server, create_argument_parser, open_benchmark
from benchmarks.measurement import measure_milliseconds, report_comparison

GOALS = {"basedpyright": 0.2}


class Edit(NamedTuple):
    label: str
    old: str
    new: str
    # By how much the number of forewarn's errors must change.
    error_change: int = 0


EDITS = {
    "forecast.py": [
        Edit("an argument in a function", "rolling(28,", "rolling(21,"),
        Edit(
            "a layer size in a method", "config.width, 7, padding=3", "config.width, 5, padding=2"
        ),
        Edit("a new statement in a function", "    losses = []", "    losses = []\n    seen = 0"),
        Edit("a new invalid call", "    frames = []", "    frames = []\n    nn.Dropout(2)", 1),
        Edit("a fixed call", "nn.Dropout(2)", "nn.Dropout(0.25)", -1),
        Edit("a top-level constant", "(0.1, 0.5, 0.9)", "(0.05, 0.5, 0.75, 0.95)"),
        Edit("a new top-level statement", "\nQUANTILES", "\nLAGS = np.arange(1, 8)\nQUANTILES"),
        Edit("the width of every layer", "width: int = 128", "width: int = 192"),
        Edit("a setting that breaks a layer", "heads: int = 8", "heads: int = 7", 1),
        Edit("a fixed setting", "heads: int = 7", "heads: int = 6", -1),
    ],
    "reviews.py": [
        Edit("an argument in a function", "clamp(min=1)\n    strong", "clamp(min=2)\n    strong"),
        Edit("a new statement in a function", "    guesses = []", "    guesses = []\n    seen = 0"),
        Edit("a top-level argument", "rolling(3,", "rolling(6,"),
        Edit("a top-level layer size", "kernel_size=5, padding=2", "kernel_size=7, padding=3"),
        Edit("a new top-level statement", "\nhistory = []", "\nsizes = np.ones(4)\nhistory = []"),
        Edit("a new invalid call", "\nsummary = {", "\nnn.Dropout(2)\nsummary = {", 1),
        Edit("a fixed call", "nn.Dropout(2)", "nn.Dropout(0.25)", -1),
        Edit("the width of every layer", "WIDTH = 96", "WIDTH = 144"),
        Edit("a setting that breaks a layer", "HEADS: int = 4", "HEADS: int = 7", 1),
        Edit("a fixed setting", "HEADS: int = 7", "HEADS: int = 6", -1),
    ],
}


def time_edit(server: Server, edit: Edit) -> float:
    error_count = server.count_errors()
    milliseconds = server.time_edit(edit.old, edit.new)
    if server.name == "forewarn" and server.count_errors() != error_count + edit.error_change:
        sys.exit(f"forewarn has {server.count_errors()} errors after {edit.label}")
    return milliseconds


with open_benchmark(create_argument_parser(__doc__)) as bench:
    for name, edits in EDITS.items():
        file = bench.copy_input(name)
        open_times, times = {}, {edit.label: {} for edit in edits}
        for program in ("forewarn", *GOALS):
            with Server(bench, program, file.parent) as server:
                server.open_document(file)
                open_times[program] = measure_milliseconds(server.wait_for_diagnostics)
                server.wait_until_idle()
                for edit in edits:
                    times[edit.label][program] = time_edit(server, edit)
        report_comparison(f"opening {name} to diagnostics", "ms", open_times, {})
        for label, measurements in times.items():
            report_comparison(f"{name}, {label}", "ms", measurements, {})
        medians = {program: median(t[program] for t in times.values()) for program in open_times}
        report_comparison(f"{name}, the median edit", "ms", medians, GOALS)
        worst = max(times.values(), key=lambda t: t["forewarn"] / t["basedpyright"])
        report_comparison(f"{name}, the edit with the worst ratio", "ms", worst, GOALS)
