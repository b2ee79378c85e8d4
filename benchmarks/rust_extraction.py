"""Extraction from a crate, beside a bare tree-sitter parse of the same files. Best of five.

python -m benchmarks.rust_extraction PROJECT [CRATE...]

PROJECT is a Cargo project whose crates are fetched; CRATE is one of them, candle-core by default.
"""

import argparse
import time
from pathlib import Path

from forewarn.languages.rust.environment.rust_environment import RustEnvironment
from forewarn.languages.rust.extraction.extractor import RustSiteExtractor
from forewarn.languages.rust.syntax.parsing import parse_source

ROUNDS = 5


def extract_sites(package):
    extractor = RustSiteExtractor(package)
    return sum(len(extractor.extract_sites(path)) for path in extractor.list_files())


def parse_files(paths):
    for path in paths:
        parse_source(Path(path).read_bytes())


def measure_cpu_seconds(function, argument):
    start = time.process_time()
    function(argument)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("crates", nargs="*", default=["candle-core"])
    arguments = parser.parse_args()
    packages = {
        dependency.name: dependency
        for dependency in RustEnvironment(arguments.project.absolute()).list_packages()
    }
    for name in arguments.crates:
        if name not in packages:
            parser.error(f"{arguments.project} has no fetched dependency named {name}")
        package = packages[name]
        paths = RustSiteExtractor(package).list_files()
        rounds = [
            (measure_cpu_seconds(extract_sites, package), measure_cpu_seconds(parse_files, paths))
            for _ in range(ROUNDS)
        ]
        extraction, parsing = map(min, zip(*rounds, strict=True))
        print(
            f"{name} {package.version}: {extract_sites(package)} sites in {len(paths)} files, "
            f"extraction {extraction:.2f} s, parsing {parsing:.2f} s, "
            f"ratio {extraction / parsing:.2f}"
        )


if __name__ == "__main__":
    main()
