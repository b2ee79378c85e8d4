"""Compares indexing an environment with a bare `ast.parse` of the same files. POSIX only.

python -m benchmarks.extraction --python VENV
"""

import argparse
import ast
import os
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path

from benchmarks.measurement import FOREWARN, create_isolated_env, measure_command, report_ratio
from forewarn.languages.python.environment.python_environment import find_environment
from forewarn.languages.python.extraction.extractor import PythonSiteExtractor


def time_parsing(paths):
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        for path in paths:
            with suppress(SyntaxError, ValueError):
                ast.parse(Path(path).read_bytes())
    return time.process_time() - start


def time_indexing(python, directory):
    return measure_command(
        [*FOREWARN, "index", "--python", python], directory, create_isolated_env(directory)
    ).cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, type=os.path.abspath)
    python = parser.parse_args().python
    with tempfile.TemporaryDirectory() as directory:
        packages = find_environment(Path(directory), python).list_packages()
        paths = [path for package in packages for path in PythonSiteExtractor(package).list_files()]
        print(f"{len(paths):,} files, {sum(map(os.path.getsize, paths)) / 1e6:.0f} MB")
        parse_seconds = time_parsing(paths)
        first, second = (
            time_indexing(python, Path(directory)),
            time_indexing(python, Path(directory)),
        )
    print(
        f"bare ast.parse: {parse_seconds:.2f} s, first index: {first:.2f} s, second: {second:.2f} s"
    )
    report_ratio("extraction / ast.parse, CPU", first / parse_seconds, 1.4)
    report_ratio("extraction again / ast.parse, CPU", second / parse_seconds, 1 / 50)


if __name__ == "__main__":
    main()
