"""Describes an exception that is a bug in forewarn."""

from __future__ import annotations

import os
import sys

from forewarn.base.filesystem import is_within

_PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def describe_internal_error(error: BaseException) -> str:
    """Name the class of `error` and the innermost line of forewarn that it passed through.

    Its message is omitted, as that may quote terminal output.
    """
    location, traceback = "", error.__traceback__
    while traceback:
        path = traceback.tb_frame.f_code.co_filename
        if is_within(path, _PACKAGE_DIRECTORY):
            location = f" at {os.path.relpath(path, _PACKAGE_DIRECTORY)}:{traceback.tb_lineno}"
        traceback = traceback.tb_next
    return f"internal {type(error).__name__}{location}"


def log_internal_error(error: BaseException) -> None:
    """Log the type and stack of `error`, but not its message, which may quote terminal output."""
    from traceback import format_tb

    stack = "".join(format_tb(error.__traceback__, limit=-12))
    print(f"forewarn: internal {type(error).__name__} at\n{stack}", file=sys.stderr, flush=True)
