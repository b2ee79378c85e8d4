"""`records new`: drafts a record for the project or the user."""

from __future__ import annotations

import argparse

from forewarn.base.redaction.credentials import find_credentials
from forewarn.base.types import ForewarnError
from forewarn.cli.common import find_selected_project, print_message
from forewarn.cli.record_problems import report_record_problems
from forewarn.render.text import format_site, sanitize_text


def create_record(args: argparse.Namespace) -> int:
    from forewarn.service.records.creation import NoTemplateError, RecordCreator

    creator = RecordCreator(find_selected_project(args), print_message)
    report_record_problems(creator.record_warnings)
    try:
        path = creator.create_record(
            args.site, args.documentation, args.solution, for_user=args.user, no_risky=args.no_risky
        )
    except NoTemplateError as error:
        message = f"{format_site(error.site)} has no readable message for a record to match"
        raise ForewarnError(message) from None
    if any(find_credentials(text) for text in (args.documentation, *args.solution)):
        print_message(
            "The text that you passed appears to contain a credential; check before you share it."
        )
    print(sanitize_text(str(path)))
    provided_fields = {"documentation": args.documentation, "solutions": args.solution}
    if empty_fields := [name for name, value in provided_fields.items() if not value]:
        print_message(f"Fill in its {' and '.join(empty_fields)}.")
    return 0
