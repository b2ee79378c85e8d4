"""Infers a value's probable class from annotations and constructors, where evaluation cannot."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from forewarn.absint.values import Origins, Value
from forewarn.base.types import ForewarnError
from forewarn.languages.python.domain.callables import BoundMethod, Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.errors import EARLY_EXIT_EXCEPTIONS
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.unknowns import ProbableValue, Unknown
from forewarn.languages.python.domain.values import Instance
from forewarn.languages.python.interpreter import budget_policy, calls, expressions, imports
from forewarn.languages.python.interpreter.entry import create_state
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.modules import exports
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.parsing import parse_strictly
from forewarn.languages.python.syntax.source import Source


def _iter_union_members(annotation: ast.expr) -> Iterator[ast.expr]:
    """Yield the members of the union `annotation`, other than None."""
    if isinstance(annotation, ast.Constant):
        try:
            body = (
                parse_strictly(annotation.value).body if isinstance(annotation.value, str) else []
            )
        except (SyntaxError, ForewarnError):
            return
        if body and isinstance(body[0], ast.Expr):
            yield from _iter_union_members(body[0].value)
    elif isinstance(annotation, ast.BinOp):
        yield from (*_iter_union_members(annotation.left), *_iter_union_members(annotation.right))
    elif not isinstance(annotation, ast.Subscript):
        yield annotation
    elif (ast_utils.get_dotted_name(annotation.value) or "").endswith(("Optional", "Union")):
        for element in getattr(annotation.slice, "elts", [annotation.slice]):
            yield from _iter_union_members(element)
    else:
        yield annotation.value


def _resolve_class(source: Source, module: Module, node: ast.expr) -> Class | None:
    name = ast_utils.get_dotted_name(node)
    if name is None:
        return None
    state = create_state(Frame(source, module))
    state.budget.grant_steps(budget_policy.STEPS_PER_NAME_LOOKUP)
    try:
        _bind_type_checking_import(state, name.partition(".")[0])
        value = expressions.evaluate_expression(state, node)
    except EARLY_EXIT_EXCEPTIONS:
        return None
    return value if isinstance(value, Class) and value.host is None else None


def _bind_type_checking_import(state: InterpreterState, name: str) -> None:
    """Bind `name` if the module imports it only under `if TYPE_CHECKING:`."""
    module = state.frame.module
    if module.namespace is None or exports.get_definition(module, name) is not None:
        return
    for leaf in module.namespace.bindings.by_name.get(name, ()):
        if isinstance(leaf.statement, (ast.Import, ast.ImportFrom)):
            alias = next(a for a in leaf.statement.names if ast_utils.get_imported_name(a) == name)
            imports.bind_alias(state, leaf.statement, alias)


def create_declared_value(
    source: Source, module: Module, annotation: ast.expr | None, origins: Origins
) -> ProbableValue | None:
    resolved = [
        _resolve_class(source, module, member)
        for member in (_iter_union_members(annotation) if annotation else ())
    ]
    classes = [cls for cls in resolved if cls is not None]
    if not classes:
        return None
    probable = ProbableValue(
        calls.create_opaque_instance(classes[0]), origins, is_declared=len(classes) == len(resolved)
    )
    probable.alternatives = classes[1:]
    return probable


def apply_return_annotation(callee: Value, result: Value) -> Value:
    """Return `result`, or if it is wholly unknown, the annotated return type of `callee`."""
    if type(result) is not Unknown or result.cls is not None:
        return result
    is_declared = not isinstance(callee, ProbableValue) or callee.is_declared
    callee = callee.candidate if isinstance(callee, ProbableValue) else callee
    receiver = callee.receiver if isinstance(callee, BoundMethod) else None
    function = callee.function if isinstance(callee, BoundMethod) else callee
    for _ in range(4):
        inner = function.slots.get("__wrapped__") if isinstance(function, Function) else None
        function = function if inner is None else inner
    if not isinstance(function, Function) or not isinstance(function.node, ast.FunctionDef):
        return result
    returns = function.node.returns
    if returns and any(
        ast_utils.get_dotted_name(member) == "Self" for member in _iter_union_members(returns)
    ):
        cls = receiver.cls if isinstance(receiver, Instance) else receiver
        if isinstance(cls, Class):
            return ProbableValue(
                calls.create_opaque_instance(cls), result.origins, is_declared=is_declared
            )
    probable = create_declared_value(function.source, function.module, returns, result.origins)
    if probable is None:
        return result
    probable.is_declared = probable.is_declared and is_declared
    return probable


def create_receiver(cls: Class, node: ast.ClassDef, source: Source, module: Module) -> Instance:
    """Return a `self` for `cls`, with field types inferred from its methods' assignments."""
    instance = calls.create_opaque_instance(cls)
    fields: dict[str, list[ProbableValue | None]] = {
        name: [create_declared_value(source, module, annotation, ())]
        for name, annotation in cls.fields.items()
    }
    for method in node.body:
        if not isinstance(method, ast.FunctionDef):
            continue
        annotations = {
            parameter.arg: parameter.annotation
            for parameter in ast_utils.list_parameters(method.args)
        }
        for statement in ast_utils.walk_statements(method.body):
            if not isinstance(statement, (ast.Assign, ast.AnnAssign)):
                continue
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            if (
                isinstance(target, ast.Attribute)
                and ast_utils.get_dotted_name(target.value) == "self"
            ):
                class_node = getattr(statement, "annotation", None) or getattr(
                    statement.value, "func", None
                )
                class_node = class_node or annotations.get(getattr(statement.value, "id", ""))
                fields.setdefault(target.attr, []).append(
                    create_declared_value(source, module, class_node, ())
                )
    for name, candidates in fields.items():
        if known := [candidate for candidate in candidates if candidate is not None]:
            known[0].is_declared = known[0].is_declared and len(candidates) == 1
            instance.slots[name] = known[0]
    return instance
