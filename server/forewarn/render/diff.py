"""Renders the best fix of each finding as a patch for `git apply`."""

from __future__ import annotations

import codecs
import difflib
import io
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from forewarn.base.filesystem import MB, is_within, iter_enclosing_directories, read_bytes
from forewarn.base.positions import LineIndex, split_lines
from forewarn.base.types import Edit, Finding, Fix, ForewarnError
from forewarn.render.locations import SourceCache, find_repository_root, format_path
from forewarn.render.text import sanitize_text

# Above the limit of any language, so that each file that was checked can be read.
_MAX_FILE_BYTES = 64 * MB

# Returns the encoding of a source file, given its path and content.
EncodingDetector = Callable[[str, bytes], str]


def create_patch(
    findings: Sequence[Finding],
    sources: SourceCache,
    detect_encoding: EncodingDetector,
    *,
    include_unsafe: bool = False,
) -> bytes:
    """Return the patch for `findings` in each file's encoding. Notebook changes are comments."""
    # A finding lists its safe fixes first.
    best_fixes = (finding.fixes[0] for finding in findings if finding.fixes)
    fixes = [fix for fix in best_fixes if include_unsafe or fix.applicability == "safe"]
    edits_by_target: dict[tuple[str, int], list[Edit]] = {}
    for edit in _select_compatible_edits(fixes):
        cell, span = sources.locate_in_cell(edit.location)
        # git does not patch through a symbolic link.
        path = edit.location.path if cell else os.path.realpath(edit.location.path)
        cell_edit = replace(edit, location=replace(edit.location, span=span))
        edits_by_target.setdefault((path, cell or 0), []).append(cell_edit)
    return b"".join(
        _diff_cell(path, cell, edits, sources) if cell else _diff_file(path, edits, detect_encoding)
        for (path, cell), edits in sorted(edits_by_target.items())
    )


def escape_for_terminal(patch_bytes: bytes) -> str:
    return sanitize_text(patch_bytes.decode(errors="backslashreplace"))


def _select_compatible_edits(fixes: Sequence[Fix]) -> Iterator[Edit]:
    """Yield the edits of the `fixes` that overlap no earlier fix; findings may share a fix."""
    selected_edits: dict[tuple[str, int], list[Edit]] = {}
    for fix in fixes:
        by_line = [
            (edit, selected_edits.setdefault((os.path.realpath(edit.location.path), line), []))
            for edit in fix.edits
            for line in range(edit.location.span.line, edit.location.span.end_line + 1)
        ]
        if not any(_are_touching(edit, other) for edit, others in by_line for other in others):
            for edit, others in by_line:
                others.append(edit)
            yield from fix.edits


def _are_touching(edit: Edit, other_edit: Edit) -> bool:
    first, second = sorted((edit.location.span, other_edit.location.span))
    return (second.line, second.column) <= (first.end_line, first.end_column)


def _diff_cell(path: str, cell: int, edits: Sequence[Edit], sources: SourceCache) -> bytes:
    document = sources.get_document(path)
    starts = [*(start - 1 for start in document.cell_starts), None]
    before = "".join(split_lines(document.text)[starts[cell - 1] : starts[cell]])
    old, new = (
        [*filter(None, split_lines(t))] for t in (before, LineIndex(before).apply_edits(edits))
    )
    name = f"{Path(format_path(path)).as_posix().lstrip('/')}:cell {cell}"
    rows = (row.rstrip("\r\n") for row in difflib.unified_diff(old, new, f"a/{name}", f"b/{name}"))
    # The prefix makes git skip these rows, where it would reject the whole patch.
    commented = (f"# {line}\n" for row in rows for line in sanitize_text(row).split("\n"))
    return "".join(commented).encode(errors="backslashreplace")


def _diff_file(path: str, edits: Sequence[Edit], detect_encoding: EncodingDetector) -> bytes:
    before = read_bytes(path, _MAX_FILE_BYTES)
    after = _apply_edits(path, before, edits, detect_encoding(edits[0].location.path, before))
    # git ends a line only at a line feed, as `readlines` does.
    old, new = (io.BytesIO(data).readlines() for data in (before, after))
    old_name, new_name = (_quote_name(f"{side}/{_get_patch_path(path)}") for side in "ab")
    # A tab ends a name that has spaces.
    tab = b"\t" if b" " in old_name else b""
    rows = difflib.diff_bytes(difflib.unified_diff, old, new, old_name + tab, new_name + tab)
    body = (r if r.endswith(b"\n") else r + b"\n\\ No newline at end of file\n" for r in rows)
    return b"diff --git %s %s\n%s" % (old_name, new_name, b"".join(body))


def _apply_edits(path: str, data: bytes, edits: Sequence[Edit], encoding: str) -> bytes:
    """Return `data`, the content of `path`, with `edits` made in `encoding`."""
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    data, encoding = data.removeprefix(bom), encoding.removesuffix("-sig")
    try:
        text = data.decode(encoding)
        # Some encodings have two forms of a character, so an unchanged line keeps its bytes.
        original = dict(zip(split_lines(text), data.splitlines(keepends=True), strict=False))
        edited = split_lines(LineIndex(text).apply_edits(edits))
        return bom + b"".join(original.get(line) or line.encode(encoding) for line in edited)
    except UnicodeError as error:
        raise ForewarnError(f"{path}: cannot write a fix in {encoding}: {error}") from None


def _get_patch_path(path: str) -> str:
    """Return `path` relative to the repository root, which works from any subdirectory."""
    base = os.path.realpath(find_repository_root())
    if not is_within(path, base):
        *_, root = iter_enclosing_directories(Path(path).parent)
        base = str(root)
    return Path(os.path.relpath(path, base)).as_posix()


def _quote_name(name: str) -> bytes:
    """Return `name` as git writes it: in C syntax, if it has a character that needs escaping."""
    data = os.fsencode(name)
    if name.isprintable() and not {'"', "\\"} & set(name):
        return data
    escaped = (
        bytes([byte]) if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte
        for byte in data
    )
    return b'"%s"' % b"".join(escaped)
