"""Times the other jobs, on the command line and in the server, at one size and at ten times it.

Ten times the input should take at most twelve times as long, and a second `check` a tenth of the
first. Rust needs cargo, and rust-src. Times are by the wall clock.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.lsp_client import Server, create_argument_parser, open_benchmark
from benchmarks.measurement import FOREWARN, measure_command, measure_milliseconds, report_ratio
from benchmarks.program_generator import (
    PYTHON,
    RUST,
    Language,
    write_file,
    write_notebook,
    write_project,
)

LANGUAGES = {"python": PYTHON, "rust": RUST}
# The unit and the default size of each job.
JOBS = {
    "file": ("lines", 5000),
    "notebook": ("cells", 50),
    "project": ("files", 2000),
    "small": ("files", 5),
}
# A function with few errors to find, and one with many.
SYMBOLS = {
    PYTHON: ("torch.nn.Conv2d", "pandas.read_csv"),
    RUST: ("candle_core::Tensor::reshape", "candle_core::Tensor::conv2d"),
}
CALLEES = {PYTHON: "Conv1d", RUST: "add("}


def time_command(root: Path, *arguments: str) -> float:
    cost = measure_command([*FOREWARN, *arguments], root, bench.env)
    assert cost.output, f"forewarn {' '.join(arguments)} printed no output"
    return cost.wall * 1000


def time_server_requests(language: Language, root: Path, file: Path) -> dict[str, float]:
    with Server(bench, "forewarn", root) as server:
        server.open_notebook(file, 1) if file.suffix == ".ipynb" else server.open_document(file)
        times = {"open": measure_milliseconds(server.wait_for_diagnostics)}
        server.wait_until_idle()
        position = server.find_position(CALLEES[language])
        times["hover"] = measure_milliseconds(server.request_hover, position)
        times["code actions"] = measure_milliseconds(server.request_code_actions, position)
        listing = next(
            action["command"]
            for action in server.request_code_actions(position)
            if "List" in action["title"]
        )
        times["list errors"] = measure_milliseconds(
            partial(server.send_request, "workspace/executeCommand", **listing)
        )
        valid, invalid = (language.format_argument(1, is_invalid=flag) for flag in (False, True))
        edits = [(valid, invalid), (invalid, valid), (valid, invalid)]
        times["edit"] = median(server.time_edit(*edit) for edit in edits)
        return times


def measure_project(
    language: Language, write: Callable[[Path], Path], label: str
) -> dict[str, float]:
    root = Path(tempfile.mkdtemp(dir=bench.scratch))
    file = write(root)
    times = {name: time_command(root, "check", "--diff") for name in ("check", "check again")}
    times |= time_server_requests(language, root, file)
    print(f"{label}:", ", ".join(f"{name} {ms:,.0f} ms" for name, ms in times.items()), flush=True)
    report_ratio(f"{label}, check again / check", times["check again"] / times["check"], 0.1)
    return times


def run_job(language: Language, job: str) -> None:
    unit, default_size = JOBS[job]
    writers = {"file": partial(write_file, language), "notebook": write_notebook}
    write = writers.get(job, partial(write_project, language))
    size = max(round(default_size * bench.args.scale), 2)
    small, large = (
        measure_project(
            language, lambda root, n=n: write(root, n), f"{language.name}, {n:,} {unit}"
        )
        for n in (size, 10 * size)
    )
    # Times too short to notice are mostly noise.
    worst = max(large, key=lambda name: large[name] / max(small[name], 20))
    report_ratio(
        f"{language.name} {job}, growth of {worst}", large[worst] / max(small[worst], 20), 12
    )


def run_raises(language: Language) -> None:
    root = Path(tempfile.mkdtemp(dir=bench.scratch))
    write_file(language, root, 10)
    for symbol in SYMBOLS[language]:
        print(f"raises {symbol}: {time_command(root, 'raises', symbol):,.0f} ms", flush=True)


parser = create_argument_parser(__doc__)
parser.add_argument("--job", action="append", choices=[*JOBS, "raises"], help="by default, all")
parser.add_argument("--language", action="append", choices=LANGUAGES, help="by default, both")
parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
with open_benchmark(parser) as bench:
    for language in map(LANGUAGES.get, bench.args.language or LANGUAGES):
        for job in bench.args.job or ["raises", *JOBS]:
            if job == "raises":
                run_raises(language)
            elif job != "notebook" or language is PYTHON:
                run_job(language, job)
