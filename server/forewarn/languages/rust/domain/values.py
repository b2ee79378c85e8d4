"""Abstract Rust values. They are immutable: a write replaces the value of a variable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, TypeAlias, TypeVar

from forewarn.absint.control_flow import Scope
from forewarn.absint.truth import MAYBE, NO, YES, Truth
from forewarn.absint.undo_log import Store
from forewarn.absint.values import Origin, Origins, merge_origins
from forewarn.absint.values import Value as AnyValue
from forewarn.languages.rust.semantics import types
from forewarn.languages.rust.semantics.items import Item, RecordItem
from forewarn.languages.rust.semantics.method_resolution import CallTarget, ResolutionContext
from forewarn.languages.rust.semantics.types import Bindings, Type
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.parsing import SourceRange

# Longer sequences and strings keep their length, but their contents become unknown.
MAX_ITEMS = 1024
_MAX_VISITED = 200
_key_counter = count()
V = TypeVar("V", bound="Value")


class Value(AnyValue):
    __slots__ = ("type",)
    type: Type

    def copy(self: V) -> V:
        result = object.__new__(type(self))
        result.origins, result.type = self.origins, self.type
        for name in self.__slots__:
            setattr(result, name, getattr(self, name))
        return result

    def attach_origins(self: V, origins: Origins) -> V:
        """Return this value with `origins`, unless it already has origins."""
        if self.origins or not origins:
            return self
        result = self if isinstance(self, Unknown) else self.copy()
        result.origins = origins
        return result

    def replace_type(self: V, type: Type) -> V:
        if type == self.type:
            return self
        result = self.copy()
        result.type = type
        return result


class Unknown(Value):
    """A single unknown value. A branch can narrow it through its `key`."""

    __slots__ = ("is_user_branch", "key", "options", "parts")

    def __init__(
        self,
        type: Type = types.UNKNOWN,
        origins: Origins = (),
        options: tuple[Value, ...] = (),
        *,
        is_user_branch: bool = False,
    ) -> None:
        self.type = type
        self.origins = origins
        # Every possible value, if enumerable, and whether they come from the user's branches.
        self.options = options
        self.is_user_branch = is_user_branch
        self.parts: dict[str, Value] = {}
        self.key = str(next(_key_counter))

    def get_part(self, name: str, type: Type) -> Value:
        if name not in self.parts:
            self.parts[name] = Unknown(
                type, tuple(origin.get_child(name) for origin in self.origins)
            )
        return self.parts[name]


class Number(Value):
    """An integer, a float, or a character as its code point."""

    __slots__ = ("value",)

    def __init__(self, value: int | float, type: Type, origins: Origins = ()) -> None:
        self.value = value
        self.type = type
        self.origins = origins


# A constraint: the unknown is one of the listed values.
Constraint: TypeAlias = tuple[Unknown, tuple[Value, ...]]
# The source range and the value of an expression that a condition read.
Operand: TypeAlias = tuple[SourceRange, Value]


class Bool(Value):
    __slots__ = ("if_false", "if_true", "reads", "truth")

    def __init__(
        self,
        truth: Truth,
        origins: Origins = (),
        if_true: Sequence[Constraint] = (),
        if_false: Sequence[Constraint] = (),
    ) -> None:
        self.truth = truth
        self.type = types.BOOL
        self.origins = origins
        self.if_true = if_true
        self.if_false = if_false
        self.reads: Sequence[Operand] = ()

    def negate(self) -> Bool:
        return Bool(~self.truth, self.origins, self.if_false, self.if_true).replace_reads(
            self.reads
        )

    def replace_reads(self, reads: Sequence[Operand]) -> Bool:
        result = Bool(self.truth, self.origins, self.if_true, self.if_false)
        result.reads = reads
        return result


class FormatArgument(NamedTuple):
    """An argument of a format string, which is converted to text only if it is reported."""

    value: Value
    spec: str
    source_range: SourceRange


class StringValue(Value):
    """A `str` or a `String`."""

    __slots__ = ("pieces", "text")

    def __init__(
        self,
        text: str | None,
        type: Type = types.STR,
        origins: Origins = (),
        pieces: tuple[str | FormatArgument, ...] = (),
    ) -> None:
        self.text = text
        self.type = type
        self.origins = origins
        self.pieces = pieces


class Seq(Value):
    """An array, a slice, a `Vec`, or the remaining items of an iterator."""

    __slots__ = ("items", "length")

    def __init__(self, items: Sequence[Value] | int, type: Type, origins: Origins = ()) -> None:
        self.length: int = items if isinstance(items, int) else len(items)
        has_known_items = not isinstance(items, int) and len(items) <= MAX_ITEMS
        self.items = tuple(items) if has_known_items and not isinstance(items, int) else None
        self.type = type
        self.origins = origins

    def get_item(self, index: int) -> Value:
        if self.items is None:
            return Unknown(self.type.get_arg(), self.origins)
        return self.items[index].attach_origins(self.origins)

    def get_slice(self, start: int, end: int, type: Type) -> Seq:
        return Seq(end - start if self.items is None else self.items[start:end], type, self.origins)


class Struct(Value):
    """A struct, a variant of an enum, or a tuple."""

    __slots__ = ("failure", "fields", "record", "rest")

    def __init__(
        self,
        type: Type,
        record: RecordItem | None,
        fields: dict[str, Value],
        origins: Origins = (),
        rest: Unknown | None = None,
    ) -> None:
        self.type = type
        self.record = record
        self.fields = fields
        self.origins = origins
        # Supplies the fields that are missing from `fields`.
        self.rest = rest
        # Where a library created this `Err` or `None`.
        self.failure: LibraryFailure | None = None

    @property
    def is_failed(self) -> bool:
        name = self.record.name if self.record else ""
        return name in ("Err", "None") and self.type.is_standard("Result", "Option")


class Variables(Store):
    """The local variables of a function call, which are unreadable once it has returned."""

    __slots__ = ("is_closed",)

    def __init__(self) -> None:
        super().__init__()
        self.is_closed = False


class Place(NamedTuple):
    """A Rust place (lvalue): a variable, followed by field and index projections."""

    store: Store
    name: str
    # None represents an unknown index.
    path: tuple[str | int | None, ...] = ()

    def add_projection(self, projection: str | int | None) -> Place:
        return Place(self.store, self.name, (*self.path, projection))


class SharedReference(Value):
    """`&T`. Its referent is immutable while borrowed, so it stores the value itself."""

    __slots__ = ("target",)

    def __init__(self, target: Value) -> None:
        self.target = target
        self.type = Type("&", (target.type,))
        self.origins = target.origins


class MutableReference(Value):
    """`&mut T`."""

    __slots__ = ("place",)

    def __init__(self, place: Place, referent: Type, origins: Origins = ()) -> None:
        self.place = place
        self.type = Type("&mut", (referent,))
        self.origins = origins


class Closure(Value):
    __slots__ = ("frame", "node", "variables")

    def __init__(self, node: tree.Lambda, frame: CallFrame, variables: Variables) -> None:
        self.node = node
        self.frame = frame
        self.variables = variables
        self.type = types.UNKNOWN if node.is_async else types.CALLABLE
        self.origins = ()


class FunctionValue(Value):
    """A function, or the constructor of a tuple struct or variant."""

    __slots__ = ("target",)

    def __init__(self, target: CallTarget) -> None:
        self.target = target
        self.type = types.CALLABLE
        self.origins = ()


class PendingCall(Value):
    """A call of an `async fn`, which has no effect until it is awaited."""

    __slots__ = ("arguments", "target")

    def __init__(self, target: CallTarget, arguments: Sequence[Value]) -> None:
        self.target = target
        self.arguments = arguments
        self.type = types.UNKNOWN
        self.origins = ()


class Guard(NamedTuple):
    """The last condition that a function tested."""

    source_range: SourceRange
    reads: Sequence[Operand]
    is_decided: bool


@dataclass(slots=True, eq=False)
class CallFrame:
    """The state of one function call. A closure captures the frame that created it."""

    item: Item
    bindings: Bindings
    variables: Variables
    return_type: Type
    # "user", "library" or "model"
    code_kind: str
    # Whether this is the checked function, or a closure in it.
    is_entry: bool = False
    in_closure: bool = False
    # None in the checked function, whose return paths need no join.
    scope: Scope[Value] | None = None
    # The enclosing loops and labelled blocks: label, scope of `break`, scope of `continue`.
    loops: list[tuple[str | None, Scope[Value], Scope[Value] | None]] = field(default_factory=list)
    guard: Guard | None = None
    has_tested_condition: bool = False
    # The call that this frame is evaluating, and the frame's own arguments.
    call_range: SourceRange | None = None
    arguments: Sequence[Value] = ()
    # The resolution context of the most recent name lookup.
    context: ResolutionContext | None = None


@dataclass(slots=True, eq=False)
class UserCall:
    """A call in the checked function."""

    node: tree.Expression
    operands: Sequence[Operand]
    in_closure: bool = False
    target: CallTarget | None = None
    result: Value | None = None
    # The string literals that the callee compared with the user's string.
    compared_literals: list[str] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class LibraryFailure:
    """A panic, or the construction of an `Err` or a `None`, in a library."""

    source_range: SourceRange | None
    # The label of the function that contains `source_range`.
    function_label: str
    # The panic's message, or the error.
    value: Value | None
    guard: Guard | None
    call: UserCall | None
    # The calls in user code between `call` and the library.
    intermediate_calls: tuple[SourceRange, ...] = ()
    # Whether it terminates the program, or at least the checked function.
    is_escalated: bool = False


UNIT = Struct(types.UNIT, None, {})
TRUE, FALSE, UNDECIDED = Bool(YES), Bool(NO), Bool(MAYBE)


def create_tuple(items: Sequence[Value]) -> Struct:
    fields = {str(index): item for index, item in enumerate(items)}
    return Struct(types.truncate_type(Type("()", tuple(item.type for item in items))), None, fields)


def derive_origin(origin: Origin) -> Origin:
    """Return the origin of an opaque call's result, which may be any conversion of `origin`."""
    return get_base_origin(origin).get_child("()")


def get_base_origin(origin: Origin) -> Origin:
    """Return the origin that `origin` was derived from by an opaque call, or `origin` itself."""
    sources = (
        ancestor.parent
        for ancestor in origin.list_ancestors()
        if ancestor.parent and ancestor.parent.get_child("()") is ancestor
    )
    return next(sources, origin)


def to_int(value: Value) -> int | None:
    return value.value if isinstance(value, Number) and isinstance(value.value, int) else None


def get_children(value: Value) -> Sequence[Value]:
    if type(value) is Struct:
        return list(value.fields.values())
    if type(value) is Unknown:
        return value.options
    if type(value) is SharedReference:
        return (value.target,)
    if type(value) is Seq:
        return value.items or ()
    return value.arguments if type(value) is PendingCall else ()


def walk_value(value: Value) -> Iterator[Value]:
    """Yield `value` and its descendants breadth first, bounded by `_MAX_VISITED`."""
    queue = [value]
    for current in queue:
        yield current
        if type(current) is not Number and len(queue) < _MAX_VISITED:
            queue += get_children(current)[:_MAX_VISITED]


def collect_origins(value: Value) -> Origins:
    origins: Origins = ()
    for descendant in walk_value(value):
        if descendant.origins:
            origins = merge_origins(origins, descendant.origins)
    return origins
