"""Traces an expression to its possible origins, through names, tables, imports and calls."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from forewarn.languages.python.extraction.modules import ModuleCache
from forewarn.languages.python.extraction.scopes import (
    Binding,
    Block,
    Function,
    LexicalScope,
    StatementPosition,
    find_reaching_bindings,
)

MAX_ORIGINS = 48
_MAX_STEPS = 1500
_MAX_DEPTH = 40
_MAX_CALLS = 4
_MAX_BASES = 12


class ExpressionContext(NamedTuple):
    """Where an expression is read, and the arguments of the call being followed, if any."""

    position: StatementPosition
    arguments: Mapping[str, Origin] | None = None
    call_depth: int = 0

    @property
    def scope(self) -> LexicalScope:
        return self.position[1].scope

    def move_to(self, statement: ast.stmt, block: Block) -> ExpressionContext:
        return ExpressionContext((statement, block), self.arguments, self.call_depth)


class SourceExpression(NamedTuple):
    node: ast.expr
    context: ExpressionContext


class SelfReference(NamedTuple):
    """`self`. If `constructor_call` is known, so are the arguments of its `__init__`."""

    class_scope: LexicalScope
    constructor_call: SourceExpression | None = None


class MethodReference(NamedTuple):
    function: LexicalScope
    receiver: SelfReference


class ModuleReference(NamedTuple):
    stem: str


# None is an origin that cannot be determined from the source.
Origin = SourceExpression | LexicalScope | SelfReference | MethodReference | ModuleReference | None


def get_definition_context(scope: LexicalScope) -> ExpressionContext:
    """Return the context in which the defaults and bases of `scope` are evaluated."""
    assert scope.block and isinstance(scope.node, ast.stmt)
    return ExpressionContext((scope.node, scope.block))


class OriginTracer:
    """Traces the expressions of one site. Its budget counts steps, so answers are repeatable."""

    def __init__(self, modules: ModuleCache) -> None:
        self._modules = modules
        self._steps = 0
        self._depth = 0
        # False for minor parts of a message, which do not justify parsing another module.
        self.follows_imports = True

    def consume_step(self) -> bool:
        self._steps += 1
        return self._steps < _MAX_STEPS

    def find_origins(self, node: ast.expr, context: ExpressionContext) -> list[Origin]:
        if self._depth > _MAX_DEPTH or not self.consume_step():
            return [None]
        self._depth += 1
        found = self._trace_expression(node, context)
        self._depth -= 1
        return found[:MAX_ORIGINS] or [None]

    def _trace_expression(self, node: ast.expr, context: ExpressionContext) -> list[Origin]:
        match node:
            case ast.Name(name):
                return self._trace_name(name, context)
            case ast.Attribute():
                return self._trace_attribute(node, context)
            case ast.Call():
                return self._trace_call(node, context)
            case ast.IfExp(test, body, orelse):
                truth = self._evaluate_condition(test, context)
                return self._trace_alternatives(
                    [body] * (truth is not False) + [orelse] * (not truth), context
                )
            case ast.BoolOp(_, values):
                return self._trace_alternatives(values, context)
            case ast.NamedExpr(_, value):
                return self.find_origins(value, context)
            case ast.Subscript(table, key):
                return self._trace_subscript(table, key, context)
            case ast.Starred(items):
                return self._trace_elements(items, context)
        return [SourceExpression(node, context)]

    def _trace_alternatives(
        self, nodes: list[ast.expr], context: ExpressionContext
    ) -> list[Origin]:
        return [found for node in nodes[:MAX_ORIGINS] for found in self.find_origins(node, context)]

    def _trace_name(self, name: str, context: ExpressionContext) -> list[Origin]:
        scope, block = context.scope, context.position[1]
        while block.parent:
            if block.clause and getattr(block.clause, "name", None) == name:
                return [None]
            block = block.parent
        found, is_always_bound = self._trace_local(name, context)
        if is_always_bound:
            return found
        if name in scope.parameters:
            return found + self._trace_parameter(name, context)
        if found or (scope.is_function and name in scope.bindings):
            return found
        outer = scope.parent
        while outer:
            if name in outer.parameters:
                return [self._get_receiver(name, outer)]
            if not outer.is_class and name in outer.bindings:
                return self._trace_final_value(name, outer)
            outer = outer.parent
        return []

    def _trace_local(self, name: str, context: ExpressionContext) -> tuple[list[Origin], bool]:
        if not (bindings := context.scope.bindings.get(name)):
            return [], False
        live, is_always_bound = find_reaching_bindings(bindings, context.position)
        return [
            found
            for binding in reversed(live[:MAX_ORIGINS])
            if self.can_run(binding.block, context)
            for found in self._trace_binding(
                binding, context.move_to(binding.statement, binding.block)
            )
        ], is_always_bound

    def _trace_parameter(self, name: str, context: ExpressionContext) -> list[Origin]:
        if context.arguments is not None and name in context.arguments:
            argument = context.arguments[name]
            return (
                self.find_origins(*argument)
                if isinstance(argument, SourceExpression)
                else [argument]
            )
        return [self._get_receiver(name, context.scope)]

    @staticmethod
    def _get_receiver(name: str, scope: LexicalScope) -> SelfReference | None:
        is_first = scope.is_method and name == scope.parameters[0]
        return SelfReference(scope.parent) if is_first and scope.parent else None

    def _trace_final_value(
        self, name: str, scope: LexicalScope, caller: ExpressionContext | None = None
    ) -> list[Origin]:
        """Return the origins of `name` after `scope` has run to its end."""
        bindings = scope.bindings[name]
        if not scope.is_function:
            start = max(
                (i for i, candidate in enumerate(bindings) if not candidate.block.parent), default=0
            )
            bindings = bindings[start:]
        found: list[Origin] = []
        for binding in bindings[:MAX_ORIGINS]:
            position = binding.statement, binding.block
            context = caller.move_to(*position) if caller else ExpressionContext(position)
            if self.can_run(binding.block, context):
                found += self._trace_binding(binding, context)
        return found

    def _trace_binding(self, binding: Binding, context: ExpressionContext) -> list[Origin]:
        value = binding.value
        if isinstance(value, ast.expr):
            return self.find_origins(value, context)
        if not isinstance(value, ast.alias):
            return [value]
        if not self.follows_imports:
            return [None]
        stem = self._modules.resolve_import(context.scope.module.path, binding.statement, value)
        if stem and isinstance(binding.statement, ast.ImportFrom):
            return self._trace_export(stem, value.name) or [None]
        return [ModuleReference(stem) if stem else None]

    def _trace_export(self, stem: str, name: str, star_depth: int = 1) -> list[Origin]:
        if self._depth > _MAX_DEPTH or not self.consume_step():
            return []
        if self._modules.find_file(submodule := os.path.join(stem, name)) and name.islower():
            return [ModuleReference(submodule)]
        path = self._modules.find_file(stem)
        if not (module := self._modules.load_module(path) if path else None):
            return []
        self._depth += 1
        found = self._trace_final_value(name, module.scope) if name in module.scope.bindings else []
        for statement, _, alias in module.scope.bindings.get("*", []) * star_depth:
            if not found and isinstance(alias, ast.alias):
                source = self._modules.resolve_import(module.path, statement, alias)
                found = self._trace_export(source, name, star_depth - 1) if source else []
        self._depth -= 1
        return found

    def _trace_attribute(self, node: ast.Attribute, context: ExpressionContext) -> list[Origin]:
        found: list[Origin] = []
        if isinstance(node.value, ast.Name):
            found, is_always_bound = self._trace_local(f"{node.value.id}.{node.attr}", context)
            if is_always_bound:
                return found
        for owner in self.find_origins(node.value, context):
            if isinstance(owner, ModuleReference):
                found += self._trace_export(owner.stem, node.attr) or [None]
            elif isinstance(owner, SelfReference):
                found += self._trace_instance_attribute(owner, node.attr)
            elif isinstance(owner, LexicalScope) and owner.is_class:
                for member in self.find_members(owner, node.attr) or [None]:
                    is_bound = isinstance(member, LexicalScope) and member.is_decorated(
                        "classmethod"
                    )
                    found.append(
                        MethodReference(member, SelfReference(owner)) if is_bound else member  # type: ignore[arg-type]
                    )
            else:
                found.append(None)
        return found

    def _trace_instance_attribute(self, instance: SelfReference, name: str) -> list[Origin]:
        found: list[Origin] = []
        for initializer in self.find_members(instance.class_scope, "__init__"):
            if isinstance(initializer, LexicalScope) and initializer.is_method:
                attribute = f"{initializer.parameters[0]}.{name}"
                if attribute in initializer.bindings:
                    constructor_call = instance.constructor_call
                    call = (
                        self.enter_call(MethodReference(initializer, instance), constructor_call)
                        if constructor_call
                        else None
                    )
                    found += self._trace_final_value(attribute, initializer, call)
        for member in [] if found else self.find_members(instance.class_scope, name):
            if not (isinstance(member, LexicalScope) and member.is_method):
                found.append(member)
            elif member.is_decorated("property"):
                found += self.trace_return_values(
                    self.enter_call(MethodReference(member, instance), None)
                )
            else:
                found.append(MethodReference(member, instance))
        # A subclass or another method may set it to something else.
        return found if instance.constructor_call else [None, *found]

    def iter_class_hierarchy(self, cls: LexicalScope) -> Iterator[LexicalScope]:
        """Yield `cls`, then its resolvable base classes."""
        classes = [cls]
        for current in classes:
            yield current
            for base in getattr(current.node, "bases", ()) if len(classes) < _MAX_BASES else ():
                for found in self.find_origins(base, get_definition_context(current)):
                    if isinstance(found, LexicalScope) and found.is_class and found not in classes:
                        classes.append(found)

    def find_members(self, cls: LexicalScope, name: str) -> list[Origin]:
        owner = next(
            (base for base in self.iter_class_hierarchy(cls) if name in base.bindings), None
        )
        return self._trace_final_value(name, owner) if owner else []

    def _trace_subscript(
        self, table: ast.expr, key: ast.expr, context: ExpressionContext
    ) -> list[Origin]:
        found: list[Origin] = []
        for origin in self.find_origins(table, context):
            if not isinstance(origin, SourceExpression) or not (
                entries := _list_table_entries(origin.node)
            ):
                found.append(None)
                continue
            constant_key = self._resolve_constant(key, context)
            chosen = [
                value for name, value in entries if constant_key and name == constant_key.value
            ]
            found += self._trace_alternatives(
                chosen or [value for _, value in entries], origin.context
            )
            # More entries may be added as the program runs.
            found += [] if chosen else [None]
        return found

    def _trace_elements(self, items: ast.expr, context: ExpressionContext) -> list[Origin]:
        found: list[Origin] = [None]
        for origin in self.find_origins(items, context):
            if isinstance(origin, SourceExpression) and isinstance(
                origin.node, ast.Tuple | ast.List
            ):
                found += self._trace_alternatives(origin.node.elts, origin.context)
        return found

    def _trace_call(self, node: ast.Call, context: ExpressionContext) -> list[Origin]:
        match node:
            case ast.Call(ast.Attribute(table, "get"), [key, *default]):
                return self._trace_subscript(table, key, context) + self._trace_alternatives(
                    default, context
                )
            case ast.Call(ast.Attribute(error, "with_traceback")):
                return self.find_origins(error, context)
        call = SourceExpression(node, context)
        found: list[Origin] = []
        for callee in (
            self.find_origins(node.func, context) if context.call_depth < _MAX_CALLS else ()
        ):
            if isinstance(callee, SourceExpression) and isinstance(callee.node, ast.Lambda):
                found += self.find_origins(callee.node.body, callee.context)
            elif isinstance(callee, MethodReference) or (
                isinstance(callee, LexicalScope) and callee.is_function
            ):
                found += self.trace_return_values(self.enter_call(callee, call))
        return found if any(found) else [call]

    def enter_call(
        self, callee: LexicalScope | MethodReference, call: SourceExpression | None
    ) -> ExpressionContext:
        """Return the context inside `callee`, with the arguments of `call` bound to parameters."""
        function, receiver = callee if isinstance(callee, MethodReference) else (callee, None)
        assert isinstance(function.node, Function)
        signature = function.node.args
        positional = [parameter.arg for parameter in signature.posonlyargs + signature.args]
        node = call.node if call and isinstance(call.node, ast.Call) else None
        arguments: list[Origin] = [receiver] if receiver else []
        keywords: dict[str, Origin] = {}
        has_starred = False
        if call and node:
            for argument in node.args:
                if has_starred := isinstance(argument, ast.Starred):
                    break
                arguments.append(SourceExpression(argument, call.context))
            keywords = {
                keyword.arg or "": SourceExpression(keyword.value, call.context)
                for keyword in node.keywords
            }
        bound: dict[str, Origin] = {}
        if not has_starred and "" not in keywords:
            defaults = [
                *zip(reversed(positional), reversed(signature.defaults), strict=False),
                *zip((a.arg for a in signature.kwonlyargs), signature.kw_defaults, strict=True),
            ]
            bound = {
                name: SourceExpression(value, get_definition_context(function))
                for name, value in defaults
                if value
            }
        bound |= dict(zip(positional, arguments, strict=False)) | keywords
        if call and node and signature.vararg and not has_starred:
            rest = node.args[max(len(positional) - bool(receiver), 0) :]
            bound[signature.vararg.arg] = SourceExpression(ast.Tuple(rest), call.context)
        position = function.node, Block(function.node.body, function)
        return ExpressionContext(position, bound, call.context.call_depth + 1 if call else 1)

    def trace_return_values(self, callee_context: ExpressionContext) -> list[Origin]:
        return [
            found
            for statement, block in callee_context.scope.statements
            if isinstance(statement, ast.Return)
            and statement.value
            and self.can_run(block, callee_context)
            for found in self.find_origins(
                statement.value, callee_context.move_to(statement, block)
            )
        ]

    def can_run(self, block: Block, context: ExpressionContext) -> bool:
        """Return False if the arguments in `context` make `block` unreachable."""
        for outer in block.iter_enclosing() if context.arguments else ():
            if isinstance(owner := outer.owner, ast.If) and outer.parent:
                truth = self._evaluate_condition(owner.test, context.move_to(owner, outer.parent))
                if truth is (outer.body is not owner.body):
                    return False
        return True

    def _evaluate_condition(self, test: ast.expr, context: ExpressionContext) -> bool | None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                truth = self._evaluate_condition(operand, context)
                return None if truth is None else not truth
            case ast.Compare(
                left, [ast.Is() | ast.IsNot() | ast.Eq() as operator], [ast.Constant(expected)]
            ):
                known = self._resolve_constant(left, context)
                return (
                    (known.value == expected) != isinstance(operator, ast.IsNot) if known else None
                )
        known = self._resolve_constant(test, context)
        return bool(known.value) if known else None

    def _resolve_constant(self, node: ast.expr, context: ExpressionContext) -> ast.Constant | None:
        """Return the literal that `node` is, or that an unassigned parameter `node` received."""
        while isinstance(node, ast.Name):
            argument = (context.arguments or {}).get(node.id)
            if not isinstance(argument, SourceExpression) or node.id in context.scope.bindings:
                return None
            node, context = argument
        return node if isinstance(node, ast.Constant) else None


def _list_table_entries(table: ast.expr) -> list[tuple[object, ast.expr]]:
    match table:
        case ast.Dict(keys, values):
            return [(getattr(k, "value", k), v) for k, v in zip(keys, values, strict=True) if k]
        case ast.Tuple(values) | ast.List(values):
            return list(enumerate(values))
        case ast.Call(ast.Name("dict"), [], keywords):
            return [(keyword.arg, keyword.value) for keyword in keywords]
    return []
