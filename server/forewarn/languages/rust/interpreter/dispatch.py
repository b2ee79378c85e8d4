"""The tables through which the interpreter finds an evaluator or a native function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from forewarn.languages.rust.domain.values import MutableReference, Place, Value
from forewarn.languages.rust.semantics.types import Bindings, Type
from forewarn.languages.rust.syntax import tree

if TYPE_CHECKING:
    from forewarn.languages.rust.interpreter.state import InterpreterState


class NativeCall(NamedTuple):
    """A call of a function that a model declares without a body."""

    state: InterpreterState
    name: str
    bindings: Bindings
    arguments: Sequence[Value]
    result_type: Type

    def read_argument(self, index: int = 0) -> Value:
        """Return the argument at `index`, narrowed and fully dereferenced."""
        return self.state.memory.strip_references(self.arguments[index])

    @property
    def receiver_place(self) -> Place | None:
        """The place that a `&mut self` receiver refers to."""
        receiver = self.arguments[0]
        return receiver.place if isinstance(receiver, MutableReference) else None

    def create_option(self, value: Value | None) -> Value:
        return self.state.create_variant("None" if value is None else "Some", value)


Evaluator = Callable[["InterpreterState", Any, Type], Value]
# Returns None to decline, which makes the call opaque.
NativeFunction = Callable[[NativeCall], Value | None]
EvaluatorT = TypeVar("EvaluatorT", bound=Evaluator)


class EvaluatorTable(dict[type[tree.Expression], Evaluator]):
    """Maps an expression's node class to the function that evaluates it."""

    def register(self, node_class: type[tree.Expression]) -> Callable[[EvaluatorT], EvaluatorT]:
        """Return a decorator that adds its function as the evaluator of `node_class`."""

        def add_evaluator(evaluator: EvaluatorT) -> EvaluatorT:
            self[node_class] = evaluator
            return evaluator

        return add_evaluator


class NativeTable(dict[str, NativeFunction]):
    """Maps the label of a bodiless model function, such as `Vec::len`, to its implementation."""

    def register(self, owner: str, *names: str) -> Callable[[NativeFunction], NativeFunction]:
        """Return a decorator that adds its function as each of `names` of the type `owner`.

        An empty `owner` registers free functions.
        """

        def add_function(function: NativeFunction) -> NativeFunction:
            self.update({f"{owner}::{name}" if owner else name: function for name in names})
            return function

        return add_function
