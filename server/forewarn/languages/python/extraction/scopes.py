"""A parsed module as lazily computed scopes and blocks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

from forewarn.languages.python.extraction.partial_parsing import parse_function, parse_partially
from forewarn.languages.python.syntax.ast_utils import get_last_name

Function = ast.FunctionDef | ast.AsyncFunctionDef
_DEFINITIONS = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef})
_COMPOUND = frozenset(
    {ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith, ast.Try, ast.TryStar}
    | {ast.Match}
)
_NON_BINDING = frozenset({ast.Raise, ast.Return, ast.Assert, ast.Try, ast.Pass, ast.Continue})
# Lines that contain these cannot be joined textually.
_UNJOINABLE_TOKENS = ("#", "\\", '"""', "'''")
_LINE_BREAK = re.compile(r"\n\s*")
_BESIDE_BRACKET = re.compile(r"(?<=[(\[{])\n\s*|\n\s*+(?=[)\]}])")
_BRANCHING = (ast.If, ast.Match)
_TERMINATORS = (ast.Raise, ast.Return, ast.Continue)


class ParsedModule:
    def __init__(self, path: str, text: str, raise_offsets: Sequence[int]) -> None:
        self.path = path
        tree, self.text, self.deferred_sources, self.partial_lines = parse_partially(
            text, raise_offsets
        )
        # Scopes that represent the parsed prefix of a function.
        self.partial_scopes: list[LexicalScope] = []
        self.scope = LexicalScope(tree, self, None)

    def release_tree(self) -> None:
        """Break reference cycles, so that the tree is freed now and not by a slow collection."""
        pending = [self.scope, *self.partial_scopes]
        vars(self).clear()
        while pending:
            state = vars(pending.pop())
            pending += state.get("children", {}).values()
            state.clear()

    @cached_property
    def positions(self) -> list[StatementPosition]:
        """Every statement that was parsed eagerly."""
        return [position for scope in self.scope.iter_scopes() for position in scope.statements]

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def format_source(self, node: ast.expr | ast.pattern) -> str:
        """Return the source text of `node` on one line."""
        if isinstance(node, ast.Name):
            return node.id
        if node.lineno == node.end_lineno and (line := self.lines[node.lineno - 1]).isascii():
            return line[node.col_offset : node.end_col_offset]
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        text = "\n".join(lines)
        if not text.isascii() or any(token in text for token in _UNJOINABLE_TOKENS):
            return ast.unparse(node)
        text = text[node.col_offset : len(text) - len(lines[-1]) + (node.end_col_offset or 0)]
        return _LINE_BREAK.sub(" ", _BESIDE_BRACKET.sub("", text))


class Block(NamedTuple):
    """A statement list: a scope's body, or one branch of a compound statement."""

    body: list[ast.stmt]
    scope: LexicalScope
    parent: Block | None = None
    owner: ast.stmt | None = None
    # The `except` clause or `case` that it belongs to.
    clause: ast.ExceptHandler | ast.match_case | None = None

    def iter_enclosing(self) -> Iterator[Block]:
        block: Block | None = self
        while block:
            yield block
            block = block.parent


StatementPosition = tuple[ast.stmt, Block]


class Binding(NamedTuple):
    """A statement that binds a name. `value` is None if it is unknown."""

    statement: ast.stmt
    block: Block
    value: ast.expr | ast.alias | LexicalScope | None


class LexicalScope:
    """A module, class or function."""

    def __init__(
        self, node: ast.Module | ast.ClassDef | Function, module: ParsedModule, block: Block | None
    ) -> None:
        self._node = node
        self.module = module
        # The block that contains its definition.
        self.block = block
        self.parent = block.scope if block else None
        self.name = "" if isinstance(node, ast.Module) else node.name
        self.is_class = isinstance(node, ast.ClassDef)
        self.is_function = block is not None and not self.is_class

    @cached_property
    def node(self) -> ast.Module | ast.ClassDef | Function:
        if isinstance(self._node, Function) and self._node.lineno in self.module.deferred_sources:
            parse_function(self.module.deferred_sources[self._node.lineno], self._node)
        return self._node

    @property
    def qualified_name(self) -> str:
        outer = self.parent.qualified_name if self.parent else ""
        return f"{outer}.{self.name}" if outer else self.name

    @cached_property
    def statements(self) -> list[StatementPosition]:
        """Its own statements, unordered. Computed iteratively, as `elif` chains nest deeply."""
        found: list[StatementPosition] = []
        pending = [Block(self.node.body, self)]
        while pending:
            block = pending.pop()
            for statement in block.body:
                found.append((statement, block))
                if type(statement) in _COMPOUND:
                    pending += _list_branches(statement, block)
        return found

    @cached_property
    def children(self) -> dict[ast.stmt, LexicalScope]:
        return {
            statement: LexicalScope(statement, self.module, block)  # type: ignore[arg-type]
            for statement, block in self.statements
            if type(statement) in _DEFINITIONS
        }

    def iter_scopes(self) -> Iterator[LexicalScope]:
        """Yield this scope and its descendants, except functions whose parsing is deferred."""
        pending, module = [self], self.module
        while pending:
            yield (scope := pending.pop())
            for statement, child in scope.children.items():
                if statement.lineno not in module.deferred_sources:
                    pending.append(child)
                elif statement.lineno in module.partial_lines:
                    pending.append(child.create_partial_scope())

    def create_partial_scope(self) -> LexicalScope:
        """Return a scope for the parsed prefix of the function, which contains all its raises."""
        scope = LexicalScope(self._node, self.module, self.block)
        scope.node = copy(self._node)
        self.module.partial_scopes.append(scope)
        return scope

    @cached_property
    def parameters(self) -> list[str]:
        if not isinstance(self.node, Function):
            return []
        signature = self.node.args
        parameters = [
            *signature.posonlyargs,
            *signature.args,
            signature.vararg,
            *signature.kwonlyargs,
            signature.kwarg,
        ]
        return [parameter.arg for parameter in parameters if parameter]

    @cached_property
    def is_method(self) -> bool:
        """Whether its first parameter is the instance or the class."""
        return (
            isinstance(self.node, Function)
            and bool(self.parent and self.parent.is_class and self.parameters)
            and not self.is_decorated("staticmethod")
        )

    def is_decorated(self, suffix: str) -> bool:
        decorators = getattr(self._node, "decorator_list", ())
        return any(get_last_name(decorator).endswith(suffix) for decorator in decorators)

    @cached_property
    def bindings(self) -> dict[str, list[Binding]]:
        """Bindings by name, in source order. Attributes use `self.x`, and appends `x.append`."""
        found: dict[str, list[Binding]] = {}
        for statement, block in self.statements:
            if type(statement) not in _NON_BINDING:
                for name, value in self._iter_bindings(statement):
                    found.setdefault(name, []).append(Binding(statement, block, value))
        for bindings in found.values():
            if len(bindings) > 1:
                bindings.sort(key=lambda binding: get_start_position(binding.statement))
        return found

    def _iter_bindings(
        self, statement: ast.stmt
    ) -> Iterator[tuple[str, ast.expr | ast.alias | LexicalScope | None]]:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                yield name, value
            case ast.Assign(targets, value):
                for target in targets:
                    yield from _iter_target_bindings(target, value)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [value])):
                yield f"{name}.append", value
            case ast.Expr():
                pass
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name, self.children[statement]
            case ast.AnnAssign(target, _, value) if value:
                yield from _iter_target_bindings(target, value)
            case ast.AugAssign(target, operator, value):
                combined = ast.copy_location(ast.BinOp(target, operator, value), statement)
                yield from _iter_target_bindings(target, combined)
            case ast.For(target, items) | ast.AsyncFor(target, items):
                # A starred expression stands for any one of the items.
                yield from _iter_target_bindings(target, ast.Starred(items))
            case ast.If(ast.NamedExpr(target, value) | ast.Compare(ast.NamedExpr(target, value))):
                yield target.id, value
            case ast.With(items) | ast.AsyncWith(items):
                for item in items:
                    yield from _iter_target_bindings(item.optional_vars, None)
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                for alias in aliases:
                    yield alias.asname or alias.name.partition(".")[0], alias


def _iter_target_bindings(
    target: ast.expr | None, value: ast.expr | None
) -> Iterator[tuple[str, ast.expr | None]]:
    match target:
        case ast.Name(name):
            yield name, value
        case ast.Attribute(ast.Name(owner), name):
            yield f"{owner}.{name}", value
        case ast.Tuple(targets) | ast.List(targets):
            has_starred = any(isinstance(element, ast.Starred) for element in targets)
            for position, element in enumerate(targets):
                yield from _iter_target_bindings(
                    element, None if has_starred else _select_element(value, position)
                )
        case ast.Starred(inner):
            yield from _iter_target_bindings(inner, None)


def _select_element(value: ast.expr | None, position: int) -> ast.expr | None:
    match value:
        case ast.Starred(ast.Call(ast.Name("zip"), zipped)) if position < len(zipped):
            return ast.Starred(zipped[position])
    return value and ast.Subscript(value, ast.Constant(position))


def _list_branches(owner: ast.stmt, parent: Block) -> list[Block]:
    scope = parent.scope
    blocks = [
        Block(body, scope, parent, owner)
        for field in ("body", "orelse", "finalbody")
        if (body := getattr(owner, field, None))
    ]
    for clause in getattr(owner, "handlers", None) or getattr(owner, "cases", ()):
        blocks.append(Block(clause.body, scope, parent, owner, clause))
    return blocks


def get_start_position(statement: ast.stmt) -> tuple[int, int]:
    return statement.lineno, statement.col_offset


def has_terminator(body: list[ast.stmt]) -> bool:
    """Return whether `body` ends in a `raise`, `return` or `continue`."""
    return bool(body) and isinstance(body[-1], _TERMINATORS)


def find_reaching_bindings(
    bindings: list[Binding], position: StatementPosition
) -> tuple[list[Binding], bool]:
    """Return the `bindings` that reach `position`, latest first, and whether one always does."""
    statement, block = position
    start, last = get_start_position(statement), bindings[-1]
    if get_start_position(last.statement) < start and last.block.parent is None:
        return [last], True
    enclosing_bodies = {id(outer.body) for outer in block.iter_enclosing()}
    entered_branches = {
        outer.owner for outer in block.iter_enclosing() if isinstance(outer.owner, _BRANCHING)
    }
    found: list[Binding] = []
    assigning_blocks: set[int] = set()
    for binding in reversed(bindings):
        if get_start_position(binding.statement) >= start:
            continue
        for outer in binding.block.iter_enclosing():
            if id(outer.body) in enclosing_bodies:
                found.append(binding)
                if _record_assignment(binding.block, assigning_blocks) in enclosing_bodies:
                    return found, True
                break
            if (
                outer.owner in entered_branches
                or id(outer.body) in assigning_blocks
                or has_terminator(outer.body)
            ):
                break
    return found, False


def _record_assignment(block: Block, assigning_blocks: set[int]) -> int:
    """Add `block` to `assigning_blocks`; return the id of the outermost body that always binds."""
    while True:
        assigning_blocks.add(id(block.body))
        owner = block.owner
        always_binds = isinstance(owner, ast.With) or (
            isinstance(owner, ast.If)
            and all(
                id(body) in assigning_blocks or has_terminator(body)
                for body in (owner.body, owner.orelse)
            )
        )
        if not (always_binds and block.parent):
            return id(block.body)
        block = block.parent
