"""Measures how the CPU time of `check` grows with the length of a list literal on one line."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.measurement import (
    FOREWARN,
    compile_forewarn,
    create_isolated_env,
    measure_command,
    report_ratio,
)

ITEM_COUNTS = (50_000, 100_000, 200_000)
# Growth within this factor of the input's counts as linear.
TOLERANCE = 1.2
RUN_COUNT = 3


def measure_literal(item_count: int, scratch: Path) -> float:
    (root := scratch / "project").mkdir(exist_ok=True)
    items = ", ".join(map(str, range(item_count)))
    (root / "table.py").write_text(f"ITEMS = [{items}]\nint('ten')\n", encoding="utf-8")
    command = [*FOREWARN, "check", "--no-cache", "--jobs=0", "--python", sys.executable]
    costs = [measure_command(command, root, create_isolated_env(scratch)) for _ in range(RUN_COUNT)]
    if "ValueError" not in costs[0].output:
        sys.exit(f"check did not report the statement after {item_count} items")
    return min(cost.cpu for cost in costs)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compile_forewarn(create_isolated_env(Path(scratch)))
        seconds = {count: measure_literal(count, Path(scratch)) for count in (0, *ITEM_COUNTS)}
    listed = ", ".join(f"{count:,} items {value:.2f} s" for count, value in seconds.items())
    print(f"check of a list literal, CPU: {listed}")
    smallest, *larger_counts = ITEM_COUNTS
    for count in larger_counts:
        # Without start-up, which would hide quadratic growth.
        ratio = (seconds[count] - seconds[0]) / (seconds[smallest] - seconds[0])
        label = f"a list literal of {count:,} items / {smallest:,} items, CPU"
        report_ratio(label, ratio, TOLERANCE * count / smallest)


if __name__ == "__main__":
    main()
