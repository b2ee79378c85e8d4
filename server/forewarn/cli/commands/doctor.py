"""`forewarn doctor`: reports the environments, records and cache in use, and their problems."""

from __future__ import annotations

import argparse
import os
import sys
import textwrap
from dataclasses import asdict, dataclass, field
from pathlib import Path

from forewarn import __version__
from forewarn.base.directories import get_cache_directory, get_data_directory
from forewarn.base.types import ForewarnError
from forewarn.cli.common import add_project_arguments, choose_style, find_selected_project
from forewarn.render.json import dump_json
from forewarn.render.text import Style, format_count, sanitize_text
from forewarn.service.doctor import (
    EnvironmentHealth,
    IndexHealth,
    ProjectHealth,
    RecordsHealth,
    inspect_project,
)

_LABEL_WIDTH, _WIDTH = 20, 100


@dataclass(frozen=True, slots=True)
class _Section:
    title: str
    details: list[tuple[str, str]]
    problems: list[str] = field(default_factory=list)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", nargs="?", default=".", help="the file or directory to report on"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_project_arguments(parser)


def execute_command(args: argparse.Namespace) -> int:
    if not os.path.exists(args.path):
        raise ForewarnError(f"{args.path}: no such file or directory")
    health = inspect_project(find_selected_project(args, Path(args.path)))
    sections = [
        _describe_project(health),
        *map(_describe_environment, health.environments),
        _describe_records(health.records),
        _describe_cache(health.site_index),
    ]
    if args.format == "json":
        sys.stdout.write(dump_json({"sections": [asdict(section) for section in sections]}))
    else:
        style = choose_style(sys.stdout)
        print("\n\n".join(_format_section(section, style) for section in sections))
    return 0


def _describe_project(health: ProjectHealth) -> _Section:
    details = [("project", str(health.root)), ("settings", health.settings_file or "the defaults")]
    return _Section(f"forewarn {__version__}", details)


def _describe_environment(environment: EnvironmentHealth) -> _Section:
    report, packages = environment
    details = list(report.details)
    if packages:
        names = (f"{package.name}@{package.version}".removesuffix("@") for package in packages)
        details.append((format_count(len(packages), "package"), " ".join(sorted(names))))
    return _Section(report.label, details, list(report.problems))


def _describe_records(records: RecordsHealth) -> _Section:
    counts = records.copy_counts
    details = [(str(origin), format_count(count, "record")) for origin, count in counts.items()]
    details.append(("data folder", str(get_data_directory())))
    return _Section(f"Records ({records.record_count:,} in use)", details, records.problems)


def _describe_cache(site_index: IndexHealth) -> _Section:
    indexed, total, problems = site_index
    suffix = "" if indexed == total else "; the rest when needed, or by `forewarn index`"
    details = [
        ("folder", str(get_cache_directory())),
        ("indexed", f"{indexed} of {total} packages{suffix}"),
    ]
    return _Section("Cache", details, problems)


def _format_section(section: _Section, style: Style) -> str:
    rows = [style.format_bold(sanitize_text(section.title))]
    for label, value in section.details:
        rows += textwrap.wrap(
            sanitize_text(value),
            _WIDTH,
            initial_indent=f"  {sanitize_text(label)} ".ljust(_LABEL_WIDTH),
            subsequent_indent=" " * _LABEL_WIDTH,
            break_long_words=False,
            break_on_hyphens=False,
        )
    rows += (
        f"  {style.format_error('problem:')} {sanitize_text(problem)}"
        for problem in section.problems
    )
    return "\n".join(rows)
