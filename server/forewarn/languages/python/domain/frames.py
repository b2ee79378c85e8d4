"""Activation records, which closures, generators and tracebacks refer to."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from forewarn.absint.control_flow import Scope
from forewarn.absint.undo_log import Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import HashContainer, List
from forewarn.languages.python.domain.modules import Cursor, Module
from forewarn.languages.python.syntax.source import Source

# A function holds its closure and an exception its traceback, so these import this module.
if TYPE_CHECKING:
    from forewarn.languages.python.domain.callables import Function
    from forewarn.languages.python.domain.errors import PythonError

Node = ast.expr | ast.stmt


class Frame:
    """A module, class body, function call or comprehension that is being evaluated."""

    __slots__ = (
        "accumulator",
        "caller",
        "comprehension",
        "cursor",
        "declared",
        "function",
        "handled_error",
        "is_aborted",
        "is_checked",
        "is_class_body",
        "loop_scopes",
        "module",
        "node",
        "on_yield",
        "owner",
        "parent",
        "scope",
        "source",
        "variables",
    )

    def __init__(self, source: Source, module: Module, parent: Frame | None = None) -> None:
        self.source = source
        self.module = module
        # The frame whose variables this one can read.
        self.parent = parent
        self.variables = Store()
        self.caller: Frame | None = None
        self.function: Function | None = None
        # The class whose body contains this code.
        self.owner: Class | None = parent.owner if parent else None
        self.is_class_body = False
        self.comprehension: ast.expr | None = None
        self.accumulator: List | HashContainer | None = None
        # Set for top-level code that is evaluated lazily by name.
        self.cursor: Cursor | None = None
        # The statement, call or operator that is being evaluated.
        self.node: Node | None = None
        # Findings are reported for this frame's own code.
        self.is_checked = False
        # Its evaluation was aborted.
        self.is_aborted = False
        self.scope: Scope[Value] | None = None
        # The scopes that `break` and `continue` exit.
        self.loop_scopes: tuple[Scope[Value], Scope[Value]] | None = None
        # The store of each name declared `nonlocal`; None for those declared `global`.
        self.declared: dict[str, Store | None] | None = None
        self.handled_error: PythonError | None = None
        self.on_yield: Callable[[Value], None] | None = None
