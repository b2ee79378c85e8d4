"""Scores a quick fix: it is successful when the edited program exits with status 0."""

from __future__ import annotations

import os
import subprocess

from benchmarks.accuracy.case_files import Json, create_temporary_directory, write_files
from benchmarks.accuracy.program_execution import PROGRAM_VARIABLES

TIMEOUT_SECONDS = 120


def apply_edits(source: str, edits: list[Json]) -> str:
    """Apply `edits`, whose positions in `source` are 1-based code points with exclusive ends."""
    lines = source.split("\n")

    def compute_offset(line: int, column: int) -> int:
        if not (1 <= line <= len(lines) and 1 <= column <= len(lines[line - 1]) + 1):
            raise ValueError(f"position {line}:{column} is outside the program")
        return sum(len(text) + 1 for text in lines[: line - 1]) + column - 1

    replacements = [
        (
            compute_offset(edit["line"], edit["column"]),
            compute_offset(edit["end_line"], edit["end_column"]),
            edit["text"],
        )
        for edit in edits
    ]
    result, position = "", 0
    for start, end, text in sorted(replacements, key=lambda replacement: replacement[:2]):
        if not position <= start <= end:
            raise ValueError("edits overlap, or an edit ends before it starts")
        result += source[position:start] + text
        position = end
    return result + source[position:]


def is_fix_successful(source: str, fix: Json, python: str) -> bool:
    try:
        fixed_source = apply_edits(source, fix["edits"])
    except (ValueError, KeyError, TypeError):
        return False
    with create_temporary_directory() as directory:
        write_files(directory, {"program.py": fixed_source})
        try:
            process = subprocess.run(
                [python, "program.py"],
                cwd=directory,
                env=os.environ | PROGRAM_VARIABLES,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return False
    return process.returncode == 0
