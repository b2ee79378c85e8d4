"""Partially known types and their unification."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from forewarn.absint.truth import MAYBE, NO, YES, Truth
from forewarn.languages.rust.semantics.items import Item


class Type(NamedTuple):
    """`head` is a primitive's name or one of these.

    `data` (a struct or an enum), `trait`, `dyn` (anything with these traits), `&`, `&mut`, `*`,
    `*mut`, `slice`, `array`, `()`, `fn`, `!`, `?` (not known), `{integer}`, `{float}` (literals),
    `#3` and `const` (constants),
    `'T` (a parameter), `.Item` (an associated type of a type and a trait),
    `=Item` (an associated type that a bound fixes).
    """

    head: str
    args: tuple[Type, ...] = ()
    item: Item | None = None

    def get_arg(self, index: int = 0) -> Type:
        return self.args[index] if index < len(self.args) else UNKNOWN

    @property
    def is_reference(self) -> bool:
        return self.head in ("&", "&mut")

    @property
    def referent(self) -> Type:
        return self.args[0].referent if self.is_reference else self

    def is_standard(self, *names: str) -> bool:
        item = self.item
        return item is not None and item.name in names and item.module.unit.is_standard

    def __str__(self) -> str:
        args = ", ".join(map(str, self.args))
        if self.item:
            return f"{self.item.name}<{args}>" if args else self.item.name
        forms = {"&": f"&{args}", "&mut": f"&mut {args}", "()": f"({args})", "?": "_"}
        return forms.get(self.head) or (f"[{self.get_arg()}]" if self.args else self.head)


Bindings: TypeAlias = dict[str, Type]

UNKNOWN = Type("?")
UNIT = Type("()")
BOOL = Type("bool")
CHAR = Type("char")
STR = Type("str")
USIZE = Type("usize")
U8 = Type("u8")
CALLABLE = Type("fn")
INTEGER = Type("{integer}")
FLOAT = Type("{float}")

BITS = {f"{sign}{bits}": bits for sign in "iu" for bits in (8, 16, 32, 64, 128)}
BITS |= {"isize": 64, "usize": 64}
FLOATS = frozenset({"f32", "f64"})
PRIMITIVES = frozenset({*BITS, *FLOATS, "bool", "char", "str"})
_DEFAULTS = {INTEGER: Type("i32"), FLOAT: Type("f64")}
# Polymorphic recursion can produce unbounded types.
_MAX_DEPTH = 12
_MAX_PARTS = 100


def is_integer(type: Type) -> bool:
    return type.head in BITS or type.head == "{integer}"


def is_float(type: Type) -> bool:
    return type.head in FLOATS or type.head == "{float}"


def get_integer_bounds(type: Type) -> tuple[int, int]:
    bits = BITS[type.head]
    return (0, 2**bits - 1) if type.head[0] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def truncate_type(type: Type) -> Type:
    """Erase the arguments of `type` if it exceeds `_MAX_PARTS`: `(x, x)` doubles the size."""
    parts = [type]
    for part in parts:
        parts += part.args
        if len(parts) > _MAX_PARTS:
            return Type(type.head, (UNKNOWN,) * len(type.args), type.item)
    return type


def default_literals(type: Type) -> Type:
    """Return `type` with `{integer}` and `{float}` replaced by `i32` and `f64`."""
    if not type.args:
        return _DEFAULTS.get(type, type)
    return Type(type.head, tuple(map(default_literals, type.args)), type.item)


def _is_literal_compatible(literal: Type, other: Type) -> bool:
    head = literal.head
    return (head == "{integer}" and other.head in BITS) or (
        head == "{float}" and other.head in FLOATS
    )


def merge_types(first: Type, second: Type, depth: int = 0) -> Type:
    """Return `first` with its unknown parts taken from `second`."""
    if (
        first.head == "?" or (first.head == "const" and second.head[0] == "#")
    ) or _is_literal_compatible(first, second):
        return second
    if first.head != second.head or first.item is not second.item or not second.args:
        return first
    if first.head == "dyn" or first == second or depth > _MAX_DEPTH:
        return first
    args = tuple(merge_types(arg, second.get_arg(i), depth + 1) for i, arg in enumerate(first.args))
    return Type(first.head, args, first.item)


def unify_types(pattern: Type, actual: Type, bindings: Bindings) -> Truth:
    """Return whether the generic `pattern` matches `actual`, and update `bindings`."""
    head = pattern.head
    if head[0] == "'":
        earlier = bindings.get(head[1:], UNKNOWN)
        bindings[head[1:]] = merge_types(earlier, actual)
        return YES if earlier.head == "?" else unify_types(earlier, actual, {})
    if head in ("?", "const") or head[0] == "." or actual.head in ("?", "const"):
        return MAYBE
    if head == "dyn" or actual.head == "dyn":
        same = head == actual.head and pattern.get_arg().item is actual.get_arg().item
        return YES if same else MAYBE
    if head != actual.head:
        return (
            YES
            if _is_literal_compatible(actual, pattern) or _is_literal_compatible(pattern, actual)
            else NO
        )
    if pattern.item is not actual.item or (head == "()" and len(pattern.args) != len(actual.args)):
        return NO
    result: Truth = YES
    for part, other in zip(pattern.args, actual.args, strict=False):
        truth = unify_types(part, other, bindings)
        if truth is not YES and result is not NO:
            result = truth
    return result
