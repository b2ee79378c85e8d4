"""`forewarn records`: its actions and their arguments."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from forewarn.cli.commands.records import addition, browse, maintain, new, sync
from forewarn.cli.common import add_project_arguments

Action = Callable[[argparse.Namespace], int]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add_action(name: str, function: Action, description: str) -> argparse.ArgumentParser:
        subparser = actions.add_parser(name, help=description, description=description)
        subparser.set_defaults(run_action=function)
        add_project_arguments(subparser)
        return subparser

    add_parser = add_action("add", addition.add_records, "copy records into your data directory")
    add_parser.add_argument(
        "paths", metavar="PATH", nargs="+", help="files and directories of records"
    )
    add_parser.add_argument(
        "--replace", action="store_true", help="overwrite stored fields that have another value"
    )
    remove_parser = add_action("remove", maintain.execute_remove, "delete records by id")
    remove_parser.add_argument("ids", metavar="ID", nargs="+")
    for action_parser in (add_parser, remove_parser):
        action_parser.add_argument(
            "--project", action="store_true", help="in the project's .forewarn/records instead"
        )

    new_parser = add_action(
        "new", new.create_record, "start a record in the project, from a site or the last failure"
    )
    new_parser.add_argument(
        "site",
        metavar="FILE:LINE",
        nargs="?",
        help="a raise in a dependency; by default, that of the last failed `forewarn run`",
    )
    new_parser.add_argument(
        "--documentation", metavar="TEXT", default="", help="what the error means"
    )
    new_parser.add_argument(
        "--solution", metavar="TEXT", action="append", default=[], help="may be repeated"
    )
    new_parser.add_argument("--user", action="store_true", help="in your data directory instead")
    for action_parser in (add_parser, new_parser):
        action_parser.add_argument(
            "--no-risky", action="store_true", help="for hovers and logs only: give no hints"
        )

    list_parser = add_action("list", browse.list_records, "list the records in use")
    list_parser.add_argument(
        "text", metavar="TEXT", nargs="?", default="", help="filter by this text"
    )
    show_parser = add_action(
        "show", browse.show_record, "print a record and the installed sites it is linked to"
    )
    show_parser.add_argument("id", metavar="ID", help="an id or an id prefix")
    for action_parser in (list_parser, show_parser):
        action_parser.add_argument("--format", choices=("text", "json"), default="text")

    validate_parser = add_action(
        "validate", maintain.execute_validate, "report what is wrong with records"
    )
    validate_parser.add_argument(
        "paths", metavar="PATH", nargs="*", help="by default, all that are in use"
    )

    sync.add_arguments(
        add_action("sync", sync.sync_records, "fetch your dependencies' records from ErrLookup")
    )


def execute_command(args: argparse.Namespace) -> int:
    status: int = args.run_action(args)
    return status
