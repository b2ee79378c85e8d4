"""The directories that code and launch files add to the module search path."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from pathlib import PurePath

from forewarn.languages.python.project_index.syntax_index import (
    SyntaxIndex,
    is_binding,
    list_strings,
)
from forewarn.languages.python.syntax import ast_utils

# A path edit whose directory is computed, and so may be any project directory.
ANY_DIRECTORY = "*"
MAX_PARENT_LEVELS = 4

_PATH_FUNCTION = re.compile(r"(os|posixpath|pathlib|inspect)\b.*|str|__file__")
_ROOT_SETTERS = frozenset({"addsitedir", "chdir", "syspath_prepend"})
_CHANGE_DIRECTORY = re.compile(r"^[ \t]*%(?:cd|pushd)\b(?: +-\w)*[ \t]*(.*)", re.MULTILINE)
_PYTHON_PATH = re.compile(r"pythonpath\b((?:\s*=\s*\[[^]]*|.*(?:\n[ \t]+\S+$)*))", re.I | re.M)


def extract_path_edits(path: str, text: str, index: SyntaxIndex) -> list[str]:
    """Return the directories that the file `path` may add, whether or not they exist."""
    directories: list[str] = []
    for expression in _iter_edits(index):
        parts: list[str] = []
        if not _collect_parts(index, expression, parts, set()):
            directories.append(ANY_DIRECTORY)
        directories += _list_candidates(path, parts)
    for argument in _CHANGE_DIRECTORY.findall(text):
        directories += _list_candidates(path, [argument.strip().strip("\"'")])
        directories += [ANY_DIRECTORY] * bool(re.search(r"[${]", argument))
    return list(dict.fromkeys(directories))


def extract_python_path(path: str, text: str) -> list[str]:
    """Return the directories that the launch file `path` may put on `PYTHONPATH`."""
    values = (re.sub(r"\$[({]?\w+[)}]?/?", "", value) for value in _PYTHON_PATH.findall(text))
    entries = {entry for value in values for entry in re.findall(r"[\w./-]+", value)}
    bases = PurePath(path).parents[:2]
    return sorted({os.path.normpath(base / entry) for base in bases for entry in entries})


def _iter_edits(index: SyntaxIndex) -> Iterator[ast.expr]:
    for node in index.get_occurrences("path"):
        if not isinstance(node, ast.expr) or index.qualify_name(node) != "sys.path":
            continue
        parent = index.parents[node]
        target = parent if isinstance(parent, ast.Subscript) else node
        if is_binding(target) and (value := index.find_assigned_value(target)):
            yield value
        elif ast_utils.get_last_name(parent) in ("insert", "append", "extend"):
            yield from getattr(index.parents[parent], "args", [])[-1:]
    # A notebook and `python -m` search the working directory.
    for name in _ROOT_SETTERS:
        for node in index.get_occurrences(name):
            parent = index.parents[node]
            yield from parent.args[:1] if isinstance(parent, ast.Call) else ()


def _collect_parts(index: SyntaxIndex, node: ast.AST, parts: list[str], seen: set[str]) -> bool:
    """Add the literals of the path `node` to `parts`. Return whether nothing else affects it."""
    if isinstance(node, ast.Constant):
        parts += list_strings(node)
        return True
    name = index.qualify_name(node)
    if name == "sys.path" or (_PATH_FUNCTION.fullmatch(name) and "env" not in name):
        return True
    children: list[ast.AST | None] = list(ast_utils.list_children(node))
    if isinstance(node, ast.Name):
        bindings = index.find_bindings(node.id, index.find_scope(node, node.id))
        values = [index.find_assigned_value(b) if type(b) is ast.Name else None for b in bindings]
        children = [] if node.id in seen else [*values] or [None]
        seen.add(node.id)
    results = [child and _collect_parts(index, child, parts, seen) for child in children]
    return all(results)


def _list_candidates(path: str, parts: list[str]) -> list[str]:
    """Resolve `parts` against each ancestor of `path`, as the base directory is unknown."""
    relative = [part.strip("/\\") for part in parts]
    suffixes = {os.path.join("", *relative), *parts, *relative}
    bases = PurePath(path).parents[:MAX_PARENT_LEVELS]
    return sorted({os.path.normpath(base / suffix) for base in bases for suffix in suffixes})
