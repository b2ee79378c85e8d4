"""`forewarn check`: reports the findings for files and directories."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Mapping, Sequence

from forewarn.base.types import Finding
from forewarn.cli.common import (
    TerminalProgress,
    add_project_arguments,
    choose_style,
    get_project_options,
    print_message,
)
from forewarn.render.json import dump_json, serialize_findings
from forewarn.render.locations import SourceCache, format_path
from forewarn.render.text import format_count, format_finding
from forewarn.render.warnings import NO_ENVIRONMENT, WarningSummary, summarize_warnings
from forewarn.service.project_check import check_paths
from forewarn.service.source_files import detect_encoding, read_document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="*", default=["."], help="by default, the current directory"
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--format", choices=("text", "json", "sarif", "github"), default="text")
    output.add_argument(
        "--diff",
        dest="format",
        action="store_const",
        const="diff",
        help="print each finding's safe fix as a patch, and change nothing",
    )
    parser.add_argument(
        "--unsafe-fixes", action="store_true", help="with --diff, print unsafe fixes too"
    )
    parser.add_argument(
        "--jobs", type=_parse_count, metavar="N", help="worker processes; 0 checks in this one"
    )
    parser.add_argument("--no-cache", action="store_true", help="do not reuse or keep findings")
    parser.add_argument(
        "--force-exclude", action="store_true", help="apply `exclude` to files named here too"
    )
    add_project_arguments(parser)


def execute_command(args: argparse.Namespace) -> int:
    with TerminalProgress("checking") as progress:
        outcome = check_paths(
            args.paths,
            get_project_options(args),
            force_exclude=args.force_exclude,
            job_count=args.jobs,
            use_cache=not args.no_cache,
            progress=lambda done, total, path: progress(done, total, format_path(path)),
        )
    checked, skipped, sources = outcome.findings, outcome.skipped, SourceCache(read_document)
    findings = [finding for path in sorted(checked) for finding in checked[path]]
    all_warnings = {NO_ENVIRONMENT: outcome.search_warnings} | outcome.warnings
    warnings = summarize_warnings(all_warnings, sources)
    if args.format == "diff":
        _write_patch(findings, include_unsafe=args.unsafe_fixes)
    else:
        sys.stdout.write(_render_results(findings, skipped, warnings, sources, args))
    sys.stdout.flush()
    for path, problem in skipped.items():
        print_message(f"forewarn: skipped {format_path(path)}: {problem}")
    for warning in warnings:
        print_message(f"forewarn: warning: {warning.message}")
    has_summary = checked or skipped or args.force_exclude
    if has_summary and args.format in ("text", "diff") and sys.stderr.isatty():
        print_message(_format_summary(findings, len(checked), len(skipped), len(warnings)))
    if any(finding.certainty == "certain" for finding in findings):
        return 1
    is_named_file_skipped = not skipped.keys().isdisjoint(map(os.path.abspath, args.paths))
    return 2 if is_named_file_skipped or (skipped and not checked) else 0


def _render_results(
    findings: Sequence[Finding],
    skipped: Mapping[str, str],
    warnings: Sequence[WarningSummary],
    sources: SourceCache,
    args: argparse.Namespace,
) -> str:
    output_format = args.format
    if output_format == "json":
        return dump_json(serialize_findings(findings, skipped, sources, warnings))
    if output_format == "sarif":
        from forewarn.render.sarif import build_sarif_log

        return dump_json(build_sarif_log(findings, skipped, sources, warnings))
    if output_format == "github":
        from forewarn.render.github import format_workflow_commands

        return format_workflow_commands(findings, skipped, sources, warnings)
    style = choose_style(sys.stdout)
    return "\n".join(format_finding(finding, sources, style) for finding in findings)


def _write_patch(findings: Sequence[Finding], *, include_unsafe: bool) -> None:
    from forewarn.render.diff import create_patch, escape_for_terminal

    data = create_patch(
        findings, SourceCache(read_document), detect_encoding, include_unsafe=include_unsafe
    )
    if sys.stdout.isatty():
        sys.stdout.write(escape_for_terminal(data))
    else:
        sys.stdout.buffer.write(data)
    unsafe_count = sum(f.fixes[0].applicability == "unsafe" for f in findings if f.fixes)
    if unsafe_count and not include_unsafe and sys.stderr.isatty():
        print_message(
            f"forewarn: --unsafe-fixes adds a fix for {format_count(unsafe_count, 'more finding')}"
        )


def _format_summary(
    findings: Sequence[Finding], file_count: int, skipped_count: int, warning_count: int
) -> str:
    certain_count = sum(finding.certainty == "certain" for finding in findings)
    counts = (
        f"{format_count(certain_count, 'error')} and "
        f"{format_count(len(findings) - certain_count, 'hint')}"
    )
    files = format_count(file_count, "file")
    omissions = [format_count(warning_count, "warning")] if warning_count else []
    omissions += [f"{format_count(skipped_count, 'file')} skipped"] if skipped_count else []
    if not omissions:
        return (f"\n{counts}" if findings else "Nothing found") + f" in {files}."
    result = f"\n{counts}" if findings else "No findings"
    return f"{result} in {files}, but the check is incomplete: {', '.join(omissions)}."


def _parse_count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a non-negative integer")
    return int(text)
