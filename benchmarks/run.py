"""Runs forewarn beside its peers, and prints each ratio with its goal. Linux only.

    python -m venv PEERS && PEERS/bin/pip install basedpyright jedi-language-server ty
    npm install --prefix MCP @standardbeagle/errlookup-mcp@0.1.2
    python -m benchmarks.run --python VENV/bin/python --ml-python ML/bin/python \\
        --peers PEERS/bin --mcp MCP [ROW...]

Each row is a module here, which says what it measures. The exit status is 0 if every goal is
met, 1 if one is missed, and 2 if a row could not be measured.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measurement import RESULT_LINE, create_isolated_env

SERVER_OPTIONS = ("--python", "--peers", "--keep")
# Each row's module, and the options that it takes.
ROWS = {
    "hover": ("server_hover", SERVER_OPTIONS),
    "start": ("server_start", SERVER_OPTIONS),
    "edit": ("server_edit", SERVER_OPTIONS),
    "memory": ("server_memory", SERVER_OPTIONS),
    "launches": ("check_launches", ("--ml-python", "--peers")),
    "check": ("check_project", ("--python", "--peers", "--every")),
    "change": ("check_changed_file", ("--python",)),
    "literal": ("check_large_literal", ()),
    "extraction": ("extraction", ("--python",)),
    "lookup": ("matching", ("--python", "--peer")),
    "log": ("explain_large_log", ()),
    "traceback": ("explain_one_traceback", ("--python",)),
}


def run_row(row: str, option_values: dict[str, object], scratch: Path) -> list[re.Match[str]]:
    """Run `row`, forwarding its output, and return its result lines; none if it failed."""
    module, options = ROWS[row]
    arguments = [f"{option}={option_values[option]}" for option in options if option_values[option]]
    command = [sys.executable, "-u", "-m", f"benchmarks.{module}", *arguments]
    print(f"== {row}: benchmarks.{module}", flush=True)
    start, ratio_matches = time.monotonic(), []
    with subprocess.Popen(
        command, env=create_isolated_env(scratch), stdout=subprocess.PIPE, text=True
    ) as job:
        assert job.stdout
        for line in job.stdout:
            print(f"   {line}", end="", flush=True)
            ratio_matches += filter(None, [RESULT_LINE.fullmatch(line.strip())])
    print(f"   took {time.monotonic() - start:.0f} s", flush=True)
    return [] if job.returncode else ratio_matches


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", metavar="ROW", nargs="*", help=f"of {', '.join(ROWS)}; or all")
    parser.add_argument("--python", required=True, type=os.path.abspath, help="has the libraries")
    parser.add_argument("--ml-python", type=os.path.abspath, help="has those of `launches`")
    parser.add_argument("--peers", type=os.path.abspath, help="the peers' bin directory")
    parser.add_argument("--mcp", type=os.path.abspath, help="where errlookup-mcp is installed")
    parser.add_argument(
        "--every", type=int, default=3, metavar="N", help="`check` takes each Nth file; default 3"
    )
    parser.add_argument("--keep", type=os.path.abspath, help="a directory for the index")
    args = parser.parse_args()
    rows = args.rows or list(ROWS)
    if unknown := set(rows) - ROWS.keys():
        parser.error(f"no row is named {min(unknown)}")
    if "lookup" in rows and not args.mcp:
        parser.error("the row `lookup` needs --mcp")
    if "launches" in rows and not args.ml_python:
        parser.error("the row `launches` needs --ml-python")
    with tempfile.TemporaryDirectory() as scratch:
        keep = args.keep or scratch
        option_values = {f"--{name.replace('_', '-')}": value for name, value in vars(args).items()}
        option_values |= {"--keep": keep, "--peer": args.mcp}
        results = {row: run_row(row, option_values, Path(keep)) for row in rows}
    print(f"\n{'row':<12}{'ratio':>9}{'goal':>9}")
    for row, ratio_matches in results.items():
        for match in ratio_matches:
            ratios = f"{match['ratio']:>9}{match['goal']:>9}"
            print(f"{row:<12}{ratios}  {match['outcome']:<8}{match['label']}")
        if not ratio_matches:
            print(f"{row:<32}could not be measured")
    if not all(results.values()):
        return 2
    return int(
        any(
            match["outcome"] != "met"
            for ratio_matches in results.values()
            for match in ratio_matches
        )
    )


if __name__ == "__main__":
    sys.exit(main())
