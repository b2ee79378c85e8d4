"""Applies the checked frame's annotations, and records the functions that it defines."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from forewarn.absint.values import Value
from forewarn.languages.python.checker import declared_types
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.unknowns import LiteralUnion, Unknown
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax.ast_utils import FunctionNode


@dataclass(frozen=True, slots=True)
class DeclarationObserver:
    state: InterpreterState
    defined_functions: dict[FunctionNode, None]

    def apply_annotation(self, value: Value, annotation: ast.expr) -> Value:
        """Return `value`, or if it is wholly unknown, a probable instance of `annotation`."""
        if (
            not isinstance(value, Unknown)
            or value.cls is not None
            or isinstance(value, LiteralUnion)
        ):
            return value
        frame = self.state.frame
        probable = declared_types.create_declared_value(
            frame.source, frame.module, annotation, value.origins
        )
        return value if probable is None else probable

    def record_function(self, function: Function) -> None:
        self.defined_functions[function.node] = None
