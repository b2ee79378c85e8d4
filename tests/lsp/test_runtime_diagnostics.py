"""Relocation of a runtime diagnostic. `[...]` is the call; its line is the statement."""

import pytest

from forewarn.base.types import Failure, Span
from forewarn.lsp.runs.runtime_diagnostics import DiagnosticRelocator, RuntimeDiagnostic


def parse_diagnostic(text):
    line = text[: text.index("[")].count("\n") + 1
    row = text.split("\n")[line - 1]
    span = Span(line, row.index("[") + 1, line, row.index("]"))
    return RuntimeDiagnostic("stream", Failure(1, None, "", None), "app.py", span, span)


def strip_brackets(text):
    return text.replace("[", "").replace("]", "")


@pytest.mark.parametrize(
    ("before", "after", "first_changed_line"),
    [
        ("a\n[f()]\n", "a\n[f()]\nb\n", None),
        ("a\n[f()]", "a\n[f()]\nb", 3),
        ("a\n[f()]\n", "[f()]\n", None),
        ("a\n[f()]\nb\n", "x\ny\n[f()]\nz\n", None),
        ("a\n[f()]\nb\n", "a\nif c:\n    [f()]\nb\n", None),
        ("a\n[f()]\nb\n", "a\r\n[f()]\r\nb\r\n", None),
        ("[f()]\na\nb\nc\n", "a\nb\nc\n[f()]\n", None),
        ("f()\n[f()]\n", "[f()]\n", 1),
        ("[f()]\n", "f()\n[f()]\n", 1),
        ("[f()]\n", "[f()]\nf()\n", 2),
        ("a\n" * 600 + "[f()]\nb\n", "c\n" * 700 + "[f()]\nd\n", None),
        ("a\n[f()]\n", "a\nf(1)\n", None),
        ("a\n[f()]\nb\n", "a\nb\n", None),
        ("a\n[f()]\nb\n", "a\n# f()\nb\n", None),
        ("[f()]\nf()\n", "f()\n", 1),
        ("[f()]\na\nf()\n", "f(1)\na\nf()\n", None),
        ("[f()]\n", "", None),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_diagnostic_is_relocated_or_removed_after_edit(before, after, first_changed_line):
    moved = DiagnosticRelocator(
        strip_brackets(before), strip_brackets(after), first_changed_line
    ).relocate_diagnostic(parse_diagnostic(before))
    assert (moved and moved.call) == (parse_diagnostic(after).call if "[" in after else None)
