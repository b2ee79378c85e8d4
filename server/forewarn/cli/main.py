"""The command line. Each command is a module, imported only when it is selected."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from forewarn import __version__
from forewarn.base.runtime import configure_garbage_collector

COMMANDS = {
    "check": "predict which calls will raise",
    "explain": "find the failures in a log and say why they happened",
    "run": "run a command and explain its failures",
    "raises": "list what a function can raise, and when",
    "records": "manage written explanations of errors",
    "index": "index the environment ahead of time",
    "doctor": "show the environment, records and cache in use, and what is wrong",
    "serve": "run the language server on standard input and output",
}
# The modules, under `cli.commands`, that are not named after their command.
_COMMAND_MODULES = {"records": "records.command"}
# A shell's exit statuses for a process that SIGINT or SIGPIPE terminated.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    configure_garbage_collector(is_checking=arguments[:1] == ["check"])
    from forewarn.base.types import ForewarnError
    from forewarn.cli.common import print_message

    if sys.stdout is None and arguments[:1] != ["run"]:
        print_message("forewarn: standard output is closed")
        return 2
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", newline="\n")
    try:
        parser = _create_parser(arguments[0] if arguments else "")
        if not arguments:
            parser.print_help(sys.stderr)
            return 2
        args = parser.parse_args(arguments)
        status: int = args.run_command(args)
        sys.stdout.flush()
    except ForewarnError as error:
        print_message(f"forewarn: {error}")
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except OSError as error:
        print_message(f"forewarn: {error}")
        _discard_output()
        return 2
    except Exception:
        # Python's default exit status, 1, would be mistaken for a finding.
        sys.excepthook(*sys.exc_info())
        print_message("forewarn: the error above is a bug in forewarn")
        return 2
    return status


def _create_parser(selected_command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="forewarn",
        description="Knows how your dependencies fail.",
        formatter_class=_create_formatter,
    )
    parser.add_argument("--version", action="version", version=f"forewarn {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [selected_command] if selected_command in COMMANDS else COMMANDS:
        command = commands.add_parser(
            name, help=COMMANDS[name], description=COMMANDS[name], formatter_class=_create_formatter
        )
        if name == selected_command:
            module = import_module(f"forewarn.cli.commands.{_COMMAND_MODULES.get(name, name)}")
            module.add_arguments(command)
            command.set_defaults(run_command=module.execute_command)
    return parser


def _create_formatter(prog: str) -> argparse.HelpFormatter:
    """Return a formatter with a width; without one, argparse imports `shutil` at every start."""
    columns = os.get_terminal_size(1).columns if os.isatty(1) else 0
    return argparse.HelpFormatter(prog, width=(columns or 80) - 2)


def _discard_output() -> None:
    """Discard unwritable output, so that Python's flush at exit does not fail again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
