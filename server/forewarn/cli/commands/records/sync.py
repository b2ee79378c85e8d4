"""`records sync`: the one command that uses the network."""

from __future__ import annotations

import argparse

from forewarn.cli.common import TerminalProgress, get_project_options, print_message
from forewarn.render.text import format_count, sanitize_text

DEFAULT_URL = "https://errors.standardbeagle.com"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", default=DEFAULT_URL, help="the host; by default %(default)s")
    parser.add_argument(
        "--repo",
        metavar="OWNER/NAME",
        action="append",
        default=[],
        help="a further repository; may be repeated",
    )
    parser.add_argument(
        "--timeout", metavar="SECONDS", type=float, default=30, help="the network read timeout"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="list the repositories, and use no network"
    )


def sync_records(args: argparse.Namespace) -> int:
    from forewarn.service.records.sync import RecordSync

    record_sync = RecordSync(get_project_options(args), args.repo, args.timeout)
    repositories = record_sync.repositories
    if args.dry_run:
        print(sanitize_text("\n".join(repositories)))
        return 0
    with TerminalProgress("syncing") as progress:
        outcome = record_sync.download_records(args.url, print_message, progress)
    for status, counts in (("updated", outcome.updated), ("unchanged", outcome.unchanged)):
        for repo, count in counts.items():
            print(sanitize_text(f"{repo}: {format_count(count, 'record')}, {status}"))
    for note in outcome.notes:
        print_message(note)
    for repo, cause in outcome.failed.items():
        print_message(f"forewarn: {repo} is left as it was: {cause}")
    unknown_repositories = [name for name in args.repo if name.lower() in outcome.not_listed]
    for name in unknown_repositories:
        print_message(f"forewarn: the host has no records for {name}")
    if unlisted_count := len(outcome.not_listed) - len(unknown_repositories):
        print_message(
            f"The host has no records for {unlisted_count} of the {len(repositories)} repositories."
        )
    return 2 if outcome.failed or unknown_repositories else 0
