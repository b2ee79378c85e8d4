"""`records list` and `show_record`."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from forewarn.base.record_details import RecordDetails
from forewarn.cli.common import choose_style, find_selected_project
from forewarn.cli.record_problems import report_problem
from forewarn.render.json import dump_json, serialize_site
from forewarn.render.record import format_record
from forewarn.render.text import sanitize_text
from forewarn.service.records.browsing import RecordBrowser, UnknownRecordError

_MESSAGE_WIDTH = 80


def list_records(args: argparse.Namespace) -> int:
    browser = RecordBrowser(find_selected_project(args))
    matching_records = (
        {**record.fields, "copies": _get_copies_json(record)}
        for record in browser.search_records(args.text)
    )
    if args.format == "json":
        sys.stdout.write(dump_json({"records": sorted(matching_records, key=_get_sort_key)}))
        return _report_problems(browser, args)
    rows = [
        row
        for _, row in sorted(
            (_get_sort_key(fields), _format_row(fields)) for fields in matching_records
        )
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    return _report_problems(browser, args)


def show_record(args: argparse.Namespace) -> int:
    browser = RecordBrowser(find_selected_project(args))
    try:
        records = browser.find_by_prefix(args.id)
    except UnknownRecordError:
        _report_problems(browser, args)
        raise
    # Unrelated records may share an id, which is reported as a problem. JSON output has only the
    # first.
    for index, record in enumerate(records):
        fields = dict(record.fields)
        sites = browser.find_sites(record.advice.id, record.advice.message)
        if args.format == "json":
            copies = _get_copies_json(record)
            payload = {"record": fields, "copies": copies, "sites": [*map(serialize_site, sites)]}
            sys.stdout.write(dump_json(payload))
            break
        origins = [f"{source.origin}: {source.path}" for source in record.sources]
        text = format_record(fields, sites, origins, choose_style(sys.stdout))
        sys.stdout.write(f"\n{text}" if index else text)
    return _report_problems(browser, args)


def _report_problems(browser: RecordBrowser, args: argparse.Namespace) -> int:
    """Print the problems after the results. Return 1 if a `--records` path has one, else 0."""
    sys.stdout.flush()
    for problem in browser.list_problems():
        report_problem(problem)
    return int(browser.has_problem_within(args.records))


def _get_copies_json(record: RecordDetails) -> list[dict[str, str]]:
    return [{"origin": source.origin, "path": source.path} for source in record.sources]


def _get_source_name(fields: dict[str, Any]) -> str:
    return str(fields.get("repo") or fields.get("package") or "-")


def _get_sort_key(fields: dict[str, Any]) -> tuple[str, str]:
    return _get_source_name(fields).lower(), fields["errorMessage"]


def _format_row(fields: dict[str, Any]) -> list[str]:
    origins = "+".join(dict.fromkeys(copy["origin"] for copy in fields["copies"]))
    message = fields["errorMessage"]
    if len(message) > _MESSAGE_WIDTH:
        message = message[: _MESSAGE_WIDTH - 3] + "..."
    cells = (
        fields["id"],
        "risky" if fields["risky"] else "-",
        origins,
        _get_source_name(fields),
        message,
    )
    return [sanitize_text(cell, one_line=True) for cell in cells]
