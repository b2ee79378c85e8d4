"""Functions, methods and the built-in descriptors."""

from __future__ import annotations

from collections.abc import Callable

from forewarn.absint.values import Value
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import Mutable
from forewarn.languages.python.syntax.ast_utils import FunctionNode
from forewarn.languages.python.syntax.source import Source


class Function(Mutable):
    __slots__ = ("closure", "defaults", "module", "name", "node", "owner", "source")

    def __init__(
        self,
        node: FunctionNode,
        name: str,
        source: Source,
        module: Module,
        closure: Frame | None,
        defaults: dict[str, Value],
    ) -> None:
        super().__init__()
        self.node = node
        self.name = name
        self.source = source
        self.module = module
        self.closure = closure
        self.defaults = defaults
        # The class whose body contains the definition.
        self.owner: Class | None = None


class Builtin(Value):
    """A function that the interpreter implements natively."""

    __slots__ = ("implementation", "name")

    def __init__(self, name: str, implementation: Callable[..., Value]) -> None:
        self.name = name
        self.implementation = implementation
        self.origins = ()


class Method(Builtin):
    """A `Builtin` defined on a built-in class, whose first argument is the receiver."""

    __slots__ = ()


class BoundMethod(Value):
    __slots__ = ("function", "receiver")

    def __init__(self, function: Value, receiver: Value) -> None:
        self.function = function
        self.receiver = receiver
        self.origins = ()


class MethodWrapper(Value):
    """A `classmethod` or `staticmethod`."""

    __slots__ = ("function", "host")

    def __init__(self, function: Value, host: type) -> None:
        self.function = function
        self.host = host
        self.origins = ()


class Property(Value):
    __slots__ = ("getter", "setter")

    def __init__(self, getter: Value, setter: Value) -> None:
        self.getter = getter
        self.setter = setter
        self.origins = ()


class Super(Value):
    __slots__ = ("receiver", "start_class")

    def __init__(self, start_class: Class, receiver: Value) -> None:
        self.start_class = start_class
        self.receiver = receiver
        self.origins = ()
