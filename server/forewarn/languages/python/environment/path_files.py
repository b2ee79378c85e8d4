"""What `.pth` files add to the import path. Their `import` lines are read, never run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from forewarn.base.filesystem import list_directory, read_metadata

# The argument is a string literal, or a bytes literal inside `os.fsdecode`.
_ADDED_SITE = (
    r"""addsitedir\(\s*(?:[\w.()"']*fsdecode\()?"""
    r"""([bru]{0,2}(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'))\s*[,)]"""
)


class PathFile(NamedTuple):
    path: str
    directories: tuple[str, ...]
    # (module, its file or directory), from the import hook of an editable install.
    mapped: tuple[tuple[str, str], ...]


def read_path_file(path: str) -> PathFile:
    site = os.path.dirname(path)
    directories: list[str] = []
    mapped: dict[str, str] = {}
    for line in map(str.rstrip, read_metadata(path).splitlines()):
        if hook := re.match(r"import[ \t]+(\w*)", line):
            if "editable" in hook[1]:
                mapped |= _parse_hook_mapping(read_metadata(os.path.join(site, f"{hook[1]}.py")))
        elif line and not line.startswith("#"):
            directory = os.path.normpath(os.path.join(site, line))
            if os.path.isdir(directory):
                directories.append(directory)
    targets = (
        (name, os.path.normpath(os.path.join(site, target.removesuffix("__init__.py"))))
        for name, target in mapped.items()
    )
    return PathFile(path, tuple(directories), tuple(targets))


def expand_sites(sites: Iterable[str]) -> tuple[str, ...]:
    """Return `sites`, each followed by those that its `.pth` files pass to `site.addsitedir`."""
    expanded: dict[str, None] = {}
    pending = list(sites)[::-1]
    while pending:
        if (site := pending.pop()) not in expanded:
            expanded[site] = None
            added = chain.from_iterable(map(_read_added_sites, list_path_files(site)))
            pending += reversed(list(added))
    return tuple(expanded)


def list_path_files(site: str) -> list[str]:
    names = (name for name in list_directory(site) if name.endswith(".pth") and name[0] != ".")
    return [os.path.join(site, name) for name in names]


def _read_added_sites(path: str) -> Iterator[str]:
    for line in read_metadata(path).splitlines():
        if not line.startswith(("import ", "import\t")) or "addsitedir" not in line:
            continue
        import ast

        for literal in re.findall(_ADDED_SITE, line):
            with suppress(SyntaxError, ValueError):
                if os.path.isabs(site := os.fsdecode(ast.literal_eval(literal))):
                    yield from filter(os.path.isdir, [os.path.normpath(site)])


def _parse_hook_mapping(source: str) -> dict[str, str]:
    """Parse the module table in the `source` of a setuptools, editables or scikit-build hook."""
    import ast

    tables = re.findall(r"^(?:MAPPING\b[^=\n]*= *|install\(\s*)(\{[^}]*\})", source, re.MULTILINE)
    pairs = re.findall(r"^\w+\.map_module(\(.*\))\s*$", source, re.MULTILINE)
    mapping: dict[object, object] = {}
    for literal in (*tables, *(f"[{pair}]" for pair in pairs)):
        try:
            mapping.update(ast.literal_eval(literal))
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            continue
    return {
        name: target
        for name, target in mapping.items()
        if isinstance(name, str) and isinstance(target, str)
    }
