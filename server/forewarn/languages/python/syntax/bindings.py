"""Which statements of a module or class body bind or change each name."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from forewarn.languages.python.syntax import ast_utils, notebooks
from forewarn.languages.python.syntax.bodies import Body, BodyIndex
from forewarn.languages.python.syntax.source import Source

# Documentation attributes, which much of libraries' top-level code sets.
_METADATA_ATTRIBUTES = frozenset(
    {"__doc__", "__module__", "__qualname__", "__signature__", "__annotations__"}
)


class BindingRole(Enum):
    BINDS = auto()
    MUTATES = auto()
    # Its object is passed to a function whose result is discarded, which may mutate it.
    ESCAPES = auto()


class Branch(NamedTuple):
    """One block of an `if` or `try`."""

    statement: ast.If | ast.Try
    block: list[ast.stmt]


class GuardedStatement(NamedTuple):
    """A statement that is evaluated as a whole, and the branches that lead to it."""

    statement: ast.stmt
    branches: tuple[Branch, ...]
    role: BindingRole


_Leaves = dict[str, list[GuardedStatement]]


class _LeavesByName(Mapping[str, Sequence[GuardedStatement]]):
    """Finds the statements of a name on demand, so that only their groups are parsed."""

    def __init__(
        self, groups_by_name: dict[str, list[int]], scan_group: Callable[[int], _Leaves]
    ) -> None:
        self._groups_by_name = groups_by_name
        self._scan_group = scan_group
        self._leaves: _Leaves = {}

    def __getitem__(self, name: str) -> Sequence[GuardedStatement]:
        if name not in self._leaves:
            groups = map(self._scan_group, self._groups_by_name[name])
            self._leaves[name] = [leaf for group in groups for leaf in group[name]]
        return self._leaves[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._groups_by_name else default

    def __contains__(self, name: object) -> bool:
        return name in self._groups_by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._groups_by_name)

    def __len__(self) -> int:
        return len(self._groups_by_name)


class Bindings:
    def __init__(self, source: Source, body: Body, skipped_module: str | None) -> None:
        self.by_name: Mapping[str, Sequence[GuardedStatement]]
        self.star_imports: list[GuardedStatement] = []
        # Statements that reach the namespace through `globals()` or the like.
        self.dynamic_statements: list[GuardedStatement] = []
        # Names for the module itself, bound by `name = sys.modules[__name__]`.
        self.module_aliases: set[str] = set()
        self._source = source
        self._body = body
        self._skipped_module = skipped_module
        self._scanned_groups: dict[int, _Leaves] = {}
        if body.index is None:
            body.save_index(self._scan_body())
            return
        self.by_name = _LeavesByName(body.index.groups_by_name, self._scan_group)
        for group_index in body.index.special_groups:
            for statement, branches in _flatten_block(body.get_group(group_index), ()):
                self._add_special_statement(statement, branches)

    def _scan_body(self) -> BodyIndex:
        by_name: _Leaves = defaultdict(list)
        index = BodyIndex({}, [])
        for group_index, group in enumerate(self._body.list_groups()):
            is_special = False
            for statement, branches in _flatten_block(group, ()):
                is_special |= self._add_special_statement(statement, branches)
                for name, role in self._find_effects(statement).items():
                    by_name[name].append(GuardedStatement(statement, branches, role))
                    groups = index.groups_by_name.setdefault(name, [group_index])
                    if groups[-1] != group_index:
                        groups.append(group_index)
            if is_special:
                index.special_groups.append(group_index)
        self.by_name = by_name
        return index

    def _scan_group(self, group_index: int) -> _Leaves:
        if group_index not in self._scanned_groups:
            by_name: _Leaves = defaultdict(list)
            for statement, branches in _flatten_block(self._body.get_group(group_index), ()):
                for name, role in self._find_effects(statement).items():
                    by_name[name].append(GuardedStatement(statement, branches, role))
            self._scanned_groups[group_index] = by_name
        return self._scanned_groups[group_index]

    def _add_special_statement(self, statement: ast.stmt, branches: tuple[Branch, ...]) -> bool:
        """Record `statement` if it may bind any name or aliases the module; return whether so."""
        if type(statement) is ast.FunctionDef:
            return False
        if _is_star_import(statement):
            self.star_imports.append(GuardedStatement(statement, branches, BindingRole.BINDS))
            return True
        alias_count = len(self.module_aliases)
        magic = notebooks.find_magic(statement, self._source.unparsed_statements)
        if (magic and notebooks.may_rebind_globals(magic)) or (
            self._source.writes.may_access_namespace and self._may_write_namespace(statement)
        ):
            self.dynamic_statements.append(GuardedStatement(statement, branches, BindingRole.BINDS))
            return True
        return len(self.module_aliases) > alias_count

    def _find_effects(self, statement: ast.stmt) -> dict[str, BindingRole]:
        if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            return {statement.name: BindingRole.BINDS}
        return {} if _is_star_import(statement) else dict(self._iter_effects(statement))

    def _may_write_namespace(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Subscript):
            name = ast_utils.get_dotted_name(statement.targets[0])
            is_current_module = ast_utils.get_dotted_name(statement.value.slice) == "__name__"
            if name and is_current_module and not self._source.writes.sets_attributes_of(name):
                self.module_aliases.add(name)
                return False
        is_code = isinstance(statement, (ast.Expr, ast.For, ast.Assign))
        uses_alias = is_code and not self.module_aliases.isdisjoint(
            ast_utils.find_referenced_names(statement)
        )
        return uses_alias or _is_dynamic(statement)

    def _iter_effects(self, statement: ast.stmt) -> Iterator[tuple[str, BindingRole]]:
        """Yield (name, role) pairs, weakest first, as the last pair for a name takes effect."""
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            # A model imports from the module that it overlays only to satisfy linters.
            is_overlaid = (
                isinstance(statement, ast.ImportFrom) and statement.module == self._skipped_module
            )
            for alias in statement.names:
                if not (is_overlaid and self._skipped_module and alias.asname is None):
                    yield ast_utils.get_imported_name(alias), BindingRole.BINDS
        elif statement.lineno in self._source.unparsed_statements:
            for name in ast_utils.find_possibly_bound_names(
                self._source.unparsed_statements[statement.lineno]
            ):
                yield name, BindingRole.BINDS
        else:
            statements = list(ast_utils.walk_statements([statement]))
            for nested in statements:
                yield from ((name, BindingRole.ESCAPES) for name in _list_escaping_names(nested))
            for nested in statements:
                yield from (
                    (name, BindingRole.MUTATES) for name in _iter_mutated_names(nested) if name
                )
            yield from ((name, BindingRole.BINDS) for name in _find_bound_names(statement))


def _flatten_block(
    block: list[ast.stmt], branches: tuple[Branch, ...]
) -> Iterator[tuple[ast.stmt, tuple[Branch, ...]]]:
    """Yield the statements of `block` that are evaluated as a whole, each with its branches."""
    for statement in block:
        if isinstance(statement, (ast.If, ast.Try)):
            for inner in ast_utils.iter_blocks(statement):
                yield from _flatten_block(inner, (*branches, Branch(statement, inner)))
        elif isinstance(statement, ast.With) and not statement.items[0].optional_vars:
            yield from _flatten_block(statement.body, branches)
        else:
            yield statement, branches


def _is_star_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"


def _is_dynamic(statement: ast.stmt) -> bool:
    if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ImportFrom)):
        return False
    call = _get_call(statement)
    if call and any(map(_is_this_module, call.args)):
        # It receives this module and is called for its side effect, as `Enum._convert_` is.
        return True
    read_only: set[ast.AST] = set()
    for node in ast_utils.walk_tree(statement):
        if isinstance(node, ast.Attribute) and node.attr in (
            "items",
            "keys",
            "values",
            "get",
            "copy",
        ):
            read_only.add(node.value)
        elif isinstance(node, ast.Compare):
            read_only.update(node.comparators)
        elif isinstance(node, ast.Subscript):
            if ast_utils.get_dotted_name(node.slice) == "__name__":
                return True
            if isinstance(node.ctx, ast.Load):
                read_only.add(node.value)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            is_namespace = node.func.id in ("globals", "locals", "vars") and not node.args
            if node.func.id == "exec" or (is_namespace and node not in read_only):
                return True
    return False


def _is_this_module(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return (ast_utils.get_dotted_name(node.func) or "").endswith(("module", "frame"))
    return ast_utils.get_dotted_name(node) == "__name__"


def _get_targets(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, (ast.Assign, ast.Delete)):
        return statement.targets
    if isinstance(statement, (ast.AugAssign, ast.AnnAssign)) and statement.value:
        return [statement.target]
    return []


def _find_bound_names(statement: ast.stmt) -> frozenset[str] | list[str]:
    targets = _get_targets(statement)
    if isinstance(statement, (ast.Expr, ast.AnnAssign)) or len(targets) == 1:
        if not targets or isinstance(targets[0], (ast.Attribute, ast.Subscript)):
            return []
        if isinstance(targets[0], ast.Name):
            return [targets[0].id]
    return ast_utils.find_stored_names(statement)


def _get_call(statement: ast.stmt) -> ast.Call | None:
    is_call = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
    return statement.value if is_call else None  # type: ignore[attr-defined]


def _iter_mutated_names(statement: ast.stmt) -> Iterator[str | None]:
    for target in _get_targets(statement):
        for element in target.elts if isinstance(target, ast.Tuple) else [target]:
            if (
                not isinstance(element, ast.Name)
                and getattr(element, "attr", None) not in _METADATA_ATTRIBUTES
            ):
                yield ast_utils.get_root_name(element)
    if call := _get_call(statement):
        if isinstance(call.func, ast.Attribute):
            yield ast_utils.get_root_name(call.func)
        elif ast_utils.get_dotted_name(call.func) in ("setattr", "delattr") and call.args:
            yield ast_utils.get_root_name(call.args[0])


def _list_escaping_names(statement: ast.stmt) -> list[str]:
    call = _get_call(statement)
    if call is None or getattr(call.func, "attr", None) in ast_utils.MUTATING_METHODS:
        return []
    return [argument.id for argument in call.args if isinstance(argument, ast.Name)]
