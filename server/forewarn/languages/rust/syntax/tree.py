"""The desugared expression tree that is evaluated. Local names are already resolved."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, dataclass_transform

from forewarn.languages.rust.syntax.parsing import SourceRange

T = TypeVar("T")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def define_node(cls: type[T]) -> type[T]:
    return dataclass(eq=False, repr=False, slots=True, match_args=False)(cls)


@define_node
class Segment:
    name: str
    arguments: tuple[TypeForm, ...] = ()
    # Such as `Item = u8`.
    equalities: tuple[tuple[str, TypeForm], ...] = ()


@define_node
class Path:
    segments: tuple[Segment, ...]
    # The module that contains the path, or the crate root that `$crate` refers to.
    scope: Any
    # The type and the trait of `<Type as Trait>::`.
    subject: TypeForm | None = None
    trait: Path | None = None
    # Cached resolutions, by namespace.
    resolutions: dict[str, Any] = field(default_factory=dict)


@define_node
class CompoundType:
    """A type that is not a path. `head` is that of the `Type` that it resolves to."""

    head: str
    parts: tuple[TypeForm, ...] = ()


TypeForm: TypeAlias = Path | CompoundType


@define_node
class Local:
    # Unique within its function.
    slot: str
    mutable: bool


class Pattern:
    """Matches anything."""

    __slots__ = ()


class OpaquePattern(Pattern):
    __slots__ = ()


@define_node
class BindingPattern(Pattern):
    local: Local
    # "", "&" or "&mut"
    borrow: str = ""
    inner: Pattern | None = None


@define_node
class ConstantPattern(Pattern):
    value: Expression


@define_node
class RangePattern(Pattern):
    low: Expression | None
    high: Expression | None
    inclusive: bool


@define_node
class OrPattern(Pattern):
    options: list[Pattern]


@define_node
class ReferencePattern(Pattern):
    inner: Pattern


@define_node
class StructPattern(Pattern):
    """A struct, variant or tuple pattern. A negative field index counts from the end."""

    path: Path | None
    fields: list[tuple[str, Pattern]]


@define_node
class SlicePattern(Pattern):
    before: list[Pattern]
    rest: Pattern | None
    after: list[Pattern]


@define_node
class Expression:
    span: SourceRange


@define_node
class Literal(Expression):
    value: int | float | str | bool
    # A primitive type's name, or "bytes".
    kind: str


@define_node
class Variable(Expression):
    local: Local


@define_node
class PathExpression(Expression):
    path: Path


@define_node
class Call(Expression):
    callee: Expression
    arguments: list[Expression]


@define_node
class MethodCall(Expression):
    receiver: Expression
    method: Segment
    arguments: list[Expression]
    name_span: SourceRange
    scope: Any


@define_node
class FieldExpression(Expression):
    owner: Expression
    name: str


@define_node
class Index(Expression):
    owner: Expression
    index: Expression


@define_node
class Unary(Expression):
    # "-", "!", "*", "&", "&mut" or "&raw"
    operator: str
    operand: Expression


@define_node
class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


@define_node
class Assign(Expression):
    # Empty for plain `=`.
    operator: str
    target: Expression
    value: Expression


@define_node
class Cast(Expression):
    value: Expression
    type: TypeForm


@define_node
class SequenceExpression(Expression):
    # "tuple", "array" or "vec"
    kind: str
    items: list[Expression]
    # For `[item; count]`.
    count: Expression | None = None


@define_node
class StructExpression(Expression):
    # For a range, the name of its type instead of a path.
    path: Path | str
    fields: list[tuple[str, Expression]]
    base: Expression | None = None


@define_node
class BlockExpression(Expression):
    statements: list[Expression]
    tail: Expression | None = None
    label: str | None = None


@define_node
class Let(Expression):
    pattern: Pattern
    type: TypeForm | None
    value: Expression | None
    otherwise: Expression | None = None


@define_node
class LetCondition(Expression):
    """The `let` in a condition."""

    pattern: Pattern
    value: Expression


@define_node
class If(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression | None = None


@define_node
class Arm:
    pattern: Pattern
    guard: Expression | None
    body: Expression


@define_node
class MatchExpression(Expression):
    value: Expression
    arms: list[Arm]


@define_node
class Loop(Expression):
    """`loop`, `while` (with a condition) or `for` (with a source)."""

    label: str | None
    condition: Expression | None
    source: LetCondition | None
    body: Expression
    # The outer variables that the loop refers to.
    referenced_locals: list[Local]
    # Whether the loop may contain a jump out of the enclosing code.
    may_exit: bool


@define_node
class Jump(Expression):
    # "return", "break" or "continue"
    kind: str
    label: str | None = None
    value: Expression | None = None


@define_node
class Try(Expression):
    value: Expression


@define_node
class Await(Expression):
    value: Expression


@define_node
class Lambda(Expression):
    """A closure, or an `async` block."""

    parameters: list[tuple[Pattern, TypeForm | None]]
    body: Expression
    referenced_locals: list[Local]
    is_move: bool
    is_async: bool


@define_node
class Format(Expression):
    # Literal text, or an argument index with its format specification.
    pieces: list[str | tuple[int, str]]
    arguments: list[Expression]


@define_node
class Panic(Expression):
    message: Expression


@define_node
class Write(Expression):
    sink: Expression
    message: Expression


@define_node
class LazyMacroCall(Expression):
    """A macro call that is expanded when evaluation first reaches it."""

    expand: Callable[[], Expression]
    expansion: Expression | None = None


@define_node
class Conditional(Expression):
    """A statement that only some builds have."""

    statement: Expression


@define_node
class ProfileDependent(Expression):
    """A call of a macro that has one definition for each profile."""

    debug: Expression
    release: Expression


@define_node
class OpaqueExpression(Expression):
    """Code that is not analysed, and may modify any of `referenced_locals`."""

    referenced_locals: list[Local]
    may_return: bool = False
