"""Extracts the exception class and message templates of a `raise` or `assert`."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from forewarn.base.types import Template
from forewarn.languages.python.extraction.messages import (
    TemplateBuilder,
    Templates,
    concatenate_alternatives,
    create_literal,
    create_placeholder,
    deduplicate_templates,
)
from forewarn.languages.python.extraction.modules import ModuleCache
from forewarn.languages.python.extraction.origins import (
    ExpressionContext,
    MethodReference,
    Origin,
    OriginTracer,
    SelfReference,
    SourceExpression,
)
from forewarn.languages.python.extraction.scopes import LexicalScope
from forewarn.languages.python.syntax.ast_utils import get_last_name

_BUILTIN_EXCEPTIONS = {
    name: value
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
}
_MAX_INITIALIZERS = 5

_Error = tuple[str | None, Templates]


def extract_error(
    context: ExpressionContext, modules: ModuleCache
) -> tuple[str | None, tuple[Template, ...]]:
    """Return the class raised at `context`, if it is unique, and the message templates."""
    errors = list(_ErrorExtractor(modules).extract_raised(context))
    classes = {name for name, _ in errors}
    texts = deduplicate_templates(
        t for _, texts in errors for t in texts if "".join(t.literals).strip()
    )
    return classes.pop() if len(classes) == 1 else None, tuple(texts)


class _ErrorExtractor:
    def __init__(self, modules: ModuleCache) -> None:
        self._tracer = OriginTracer(modules)
        self._builder = TemplateBuilder(self._tracer)

    def extract_raised(self, context: ExpressionContext) -> Iterator[_Error]:
        statement = context.position[0]
        if isinstance(statement, ast.Assert):
            message = statement.msg
            yield (
                "AssertionError",
                self._builder.build_templates(message, context) if message else [],
            )
            return
        assert isinstance(statement, ast.Raise)
        error = statement.exc
        handler = next(
            (
                b.clause
                for b in context.position[1].iter_enclosing()
                if isinstance(b.clause, ast.ExceptHandler)
            ),
            None,
        )
        if error is None or (handler and get_last_name(error) == handler.name):
            yield _get_class_name(handler.type) if handler else None, []
            return
        direct = [SourceExpression(error, context)] if _is_builtin(error) else []
        for origin in direct or self._tracer.find_origins(error, context):
            if isinstance(origin, SourceExpression) and isinstance(origin.node, ast.Call):
                yield from self._extract_constructed(origin.node, origin.context)
            elif isinstance(origin, LexicalScope) and origin.is_class:
                call = ast.Call(error, [], [])
                yield origin.name, self._build_class_templates(origin, call, context)
            elif not (
                isinstance(origin, SourceExpression) and isinstance(origin.node, ast.Constant)
            ):
                yield _get_class_name(error), []

    def _extract_constructed(self, call: ast.Call, context: ExpressionContext) -> Iterator[_Error]:
        for callee in (
            [None] if _is_builtin(call) else self._tracer.find_origins(call.func, context)
        ):
            # `cls(...)` in a class method.
            cls = callee.class_scope if isinstance(callee, SelfReference) else callee
            if isinstance(cls, LexicalScope) and cls.is_class:
                yield cls.name, self._build_class_templates(cls, call, context)
            else:
                name = _get_class_name(_resolve_argument(call.func, context))
                yield name, self._build_argument_templates(call, context, name)

    def _build_class_templates(
        self, cls: LexicalScope, call: ast.Call, context: ExpressionContext
    ) -> Templates:
        instance = SelfReference(cls, SourceExpression(call, context))
        str_templates: Templates = []
        if method := _find_function(self._tracer.find_members(cls, "__str__")):
            callee_context = self._tracer.enter_call(MethodReference(method, instance), None)
            str_templates = self._builder.build_from_origins(
                self._tracer.trace_return_values(callee_context)
            )
        stored = self._build_stored_templates(instance, call, context)
        return [
            expanded
            for text in str_templates
            for expanded in _substitute_base_message(text, stored)
        ] + ([] if str_templates and all(any(text.literals) for text in str_templates) else stored)

    def _build_stored_templates(
        self, instance: SelfReference, call: ast.Call, context: ExpressionContext
    ) -> Templates:
        """Return the templates that the `__init__` chain passes to the built-in exception."""
        calls = [SourceExpression(call, context)]
        classes = list(self._tracer.iter_class_hierarchy(instance.class_scope))
        for cls in [cls for cls in classes if "__init__" in cls.bindings][:_MAX_INITIALIZERS]:
            if initializer := _find_function(self._tracer.find_members(cls, "__init__")):
                method = MethodReference(initializer, instance)
                entered = [
                    self._tracer.enter_call(method, initializer_call) for initializer_call in calls
                ]
                calls = [
                    c
                    for callee_context in entered
                    for c in self._find_base_init_calls(callee_context)
                ][:4] or calls
        bases = [get_last_name(base) for cls in classes for base in getattr(cls.node, "bases", ())]
        builtin = next((name for name in bases if name in _BUILTIN_EXCEPTIONS), None)
        return [
            text
            for node, callee_context in calls
            if isinstance(node, ast.Call)
            for text in self._build_argument_templates(node, callee_context, builtin)
        ]

    def _find_base_init_calls(
        self, callee_context: ExpressionContext
    ) -> Iterator[SourceExpression]:
        for statement, block in callee_context.scope.statements:
            match statement:
                case ast.Expr(
                    ast.Call(ast.Attribute(base, "__init__") as init, arguments, keywords)
                ):
                    arguments = arguments if isinstance(base, ast.Call) else arguments[1:]
                    is_forwarded = any(
                        isinstance(argument, ast.Starred) for argument in arguments[:1]
                    )
                    if (
                        arguments
                        and not is_forwarded
                        and self._tracer.can_run(block, callee_context)
                    ):
                        yield SourceExpression(
                            ast.Call(init, arguments, keywords),
                            callee_context.move_to(statement, block),
                        )

    def _build_argument_templates(
        self, call: ast.Call, context: ExpressionContext, name: str | None
    ) -> Templates:
        arguments = call.args or [k.value for k in call.keywords if k.arg in ("message", "msg")]
        texts = [self._builder.build_templates(argument, context) for argument in arguments[:4]]
        if len(texts) < 2:
            return texts[0] if texts else []
        builtin = _BUILTIN_EXCEPTIONS.get(name or "")
        if builtin and issubclass(builtin, OSError):
            file = [create_literal(": "), create_placeholder("filename")] if len(texts) > 2 else []
            return concatenate_alternatives(
                [
                    create_literal("[Errno "),
                    create_placeholder("errno"),
                    create_literal("] "),
                    texts[1],
                    *file,
                ]
            )
        # Several arguments print as a tuple, or in the unknown format of an unresolved class.
        return [text for group in texts for text in group if any(" " in t for t in text.literals)]


def _substitute_base_message(text: Template, stored: Templates) -> Templates:
    """Substitute `stored` into `text` where a `__str__` uses the base class's message."""
    if not stored:
        return [text]
    pieces = [create_literal(text.literals[0])]
    for name, after in zip(text.placeholders, text.literals[1:], strict=True):
        is_stored = name.endswith((".__str__()", ".__str__(self)", "self.args[0]"))
        pieces += [stored if is_stored else create_placeholder(name), create_literal(after)]
    return concatenate_alternatives(pieces)


def _is_builtin(error: ast.expr) -> bool:
    """Return whether `error` calls a built-in exception, the usual case, which needs no lookup."""
    return isinstance(error, ast.Call) and getattr(error.func, "id", None) in _BUILTIN_EXCEPTIONS


def _find_function(origins: list[Origin]) -> LexicalScope | None:
    return next(
        (origin for origin in origins if isinstance(origin, LexicalScope) and origin.is_function),
        None,
    )


def _resolve_argument(node: ast.expr, context: ExpressionContext) -> ast.expr:
    """Return the caller's argument if `node` is a parameter, otherwise `node`."""
    while isinstance(node, ast.Name) and context.arguments:
        if not isinstance(argument := context.arguments.get(node.id), SourceExpression):
            break
        node, context = argument
    return node


def _get_class_name(node: ast.expr | None) -> str | None:
    name = get_last_name(node)
    if name in _BUILTIN_EXCEPTIONS:
        return _BUILTIN_EXCEPTIONS[name].__name__
    return name if name.lstrip("_")[:1].isupper() and not name.isupper() else None
