"""Extracts a site for every `raise` and `assert` in a Python package's source."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from forewarn.base.types import Package, Site
from forewarn.languages.python.environment.model_paths import find_model_root
from forewarn.languages.python.extraction.errors import extract_error
from forewarn.languages.python.extraction.guards import format_guard
from forewarn.languages.python.extraction.modules import ModuleCache, list_package_files
from forewarn.languages.python.extraction.origins import ExpressionContext
from forewarn.languages.python.extraction.raising_helpers import (
    find_helper_raises,
    may_pass_message,
)
from forewarn.languages.python.extraction.scopes import ParsedModule, StatementPosition
from forewarn.languages.python.syntax.ast_utils import get_last_name

_MIN_REQUIRED_MODULE_USES = 3
_MODEL_ID = re.compile(r"#\s*site:\s*(\S+)")


class PythonSiteExtractor:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._modules = ModuleCache(package)
        self._base_literals: dict[tuple[str, int], set[tuple[str, ...]]] = {}

    def list_files(self) -> Sequence[str]:
        return list_package_files(self._package)

    def extract_sites(self, path: str) -> Sequence[Site]:
        sites = [
            self._create_site(ExpressionContext(position))
            for position in _list_positions(self._modules.load_current_file(path))
            if type(position[0]) is ast.Raise or type(position[0]) is ast.Assert
        ]
        return sorted(sites, key=lambda site: site.line)

    def extract_helper_sites(self, path: str) -> Sequence[Site]:
        """Return the sites of raising helpers, in any file, with the messages `path` passes."""
        found: list[Site] = []
        for position in filter(
            may_pass_message, _list_positions(self._modules.load_current_file(path))
        ):
            with suppress(RecursionError):
                found += self._extract_call_sites(position)
        return list(dict.fromkeys(found))

    def list_required_modules(self, path: str) -> Sequence[str]:
        """Return the third-party modules that the file at `path` imports and uses repeatedly."""
        if (module := self._modules.load_current_file(path)) is None:
            return []
        return sorted(
            {
                top
                for statement, block in module.scope.statements
                if type(statement) is ast.Import
                and get_last_name(getattr(block.owner, "test", None)) != "TYPE_CHECKING"
                for alias in statement.names
                if (top := alias.name.partition(".")[0]) not in sys.stdlib_module_names
                and top != self._package.name
                and module.text.count(f" {alias.asname or top}.") >= _MIN_REQUIRED_MODULE_USES
            }
        )

    def _extract_call_sites(self, position: StatementPosition) -> Iterator[Site]:
        for context in find_helper_raises(position, self._modules):
            site = self._create_site(context)
            known = self._get_base_literals(site, context.position) if site.templates else ()
            if new_templates := tuple(
                template for template in site.templates if template.literals not in known
            ):
                yield replace(site, templates=new_templates)

    def _get_base_literals(self, site: Site, position: StatementPosition) -> set[tuple[str, ...]]:
        """Return the caller-independent literals of `site`, cached as it may have many callers."""
        if (key := (site.path, site.line)) not in self._base_literals:
            _, templates = extract_error(ExpressionContext(position), self._modules)
            self._base_literals[key] = {template.literals for template in templates}
        return self._base_literals[key]

    def _create_site(self, context: ExpressionContext) -> Site:
        statement, scope = context.position[0], context.scope
        end_line = statement.end_lineno or statement.lineno
        try:
            error_class, templates = extract_error(context, self._modules)
            guard = format_guard(context.position)
        except (RecursionError, ValueError):
            # An expression too deep, or a number too long, to print.
            error_class, templates, guard = None, (), ""
        path = scope.module.path
        return Site(
            self._package.name,
            self._package.version,
            path,
            self._get_short_path(path),
            statement.lineno,
            end_line,
            scope.qualified_name or "<module>",
            error_class,
            templates,
            guard,
            _find_model_id(scope.module, statement.lineno, end_line),
        )

    def _get_short_path(self, path: str) -> str:
        top = os.path.join(find_model_root(path) or self._package.root, "")
        return path.removeprefix(top).replace(os.sep, "/")


def _list_positions(module: ParsedModule | None) -> Sequence[StatementPosition]:
    return module.positions if module else ()


def _find_model_id(module: ParsedModule, line: int, end_line: int) -> str | None:
    if find_model_root(module.path) is None:
        return None
    match = _MODEL_ID.search("\n".join(module.lines[line - 1 : end_line]))
    return match[1] if match else None
