"""Describes a language's failure reports, for log matching and explanations."""

from __future__ import annotations


class FailureRules:
    """The defaults, which apply to a trace or file of an unknown language."""

    source_suffixes: tuple[str, ...] = ()
    # Whether its code is called from other languages, so that its records apply to their traces.
    is_native = False
    # Whether a trace's innermost frame is the statement that raised.
    trace_ends_at_raise = False
    # Whether a trace names the same error class as the raise site.
    prints_error_class = False
    # Whether a trace never prints source lines, which must then be read from the file.
    omits_source_lines = False
    # Words that are printed where an error class would be, and name none.
    error_labels: tuple[str, ...] = ()
    # The messages of the language's own runtime, with `{}` for each placeholder.
    runtime_messages: tuple[str, ...] = ()
    # Pairs of patterns: a placeholder's expression, and every value that it can print as.
    placeholder_formats: tuple[tuple[str, str], ...] = ()

    def is_builtin_class(self, name: str) -> bool:
        return False

    def is_launcher_error(self, error_class: str) -> bool:
        """Return whether `error_class` only reports that a child process failed."""
        return False

    def is_raise_statement(self, source: str) -> bool:
        """Return whether the line `source` certainly raises an error of its own."""
        return False

    def may_raise(self, source: str) -> bool:
        """Return False if the line `source` cannot be a raise site."""
        return True

    def is_compiler_check(self, message: str) -> bool:
        """Return whether `message` comes from a check that the compiler puts in the user's code."""
        return False

    def is_log_statement(self, source: str) -> bool:
        """Return whether the line `source` prints a note that is formatted like a failure."""
        return False

    def find_callee(self, runtime_message: str) -> str | None:
        """Return the prefix of `runtime_message` that names an incorrectly called function."""
        return None

    def is_same_version(self, logged_path: str, installed_path: str) -> bool:
        """Return whether the two paths alone show that they are one version of a file."""
        return False
