"""Finds the imports that a file needs and that the environment does not have."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator

from forewarn.base.types import AnalysisWarning
from forewarn.languages.python.modules.registry import ModuleRegistry
from forewarn.languages.python.project_index.index import ProjectView
from forewarn.languages.python.project_index.syntax_index import SyntaxIndex
from forewarn.languages.python.syntax import ast_utils


def find_unresolved_imports(
    index: SyntaxIndex, registry: ModuleRegistry, view: ProjectView
) -> Iterator[AnalysisWarning]:
    """Yield a warning per missing top-level module. A conditional import is optional."""
    statements: list[ast.Import | ast.ImportFrom] = [*index.get_nodes(ast.Import)]
    statements += index.get_nodes(ast.ImportFrom)
    seen = set(sys.stdlib_module_names)
    for statement in sorted(statements, key=lambda statement: statement.lineno):
        if getattr(statement, "level", 0) or _is_optional(index, statement):
            continue
        for alias in statement.names:
            name = (getattr(statement, "module", None) or alias.name).partition(".")[0]
            if name not in seen and not registry.has_module(name) and not view.has_module(name):
                yield AnalysisWarning("unresolved-import", name, view.path, statement.lineno)
            seen.add(name)


def _is_optional(index: SyntaxIndex, statement: ast.stmt) -> bool:
    for _, parent in index.iter_ancestors(statement):
        if isinstance(parent, ast.If) and "__name__" not in ast_utils.find_referenced_names(
            parent.test
        ):
            return True
        if isinstance(parent, (ast.Try, ast.With, ast.Match)):
            return True
    return False
