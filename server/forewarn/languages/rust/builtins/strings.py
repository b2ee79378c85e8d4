"""Native string functions. Offsets are in UTF-8 bytes, as in Rust."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import accumulate

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_or
from forewarn.languages.rust.builtins.results import to_rust_bool, to_usize
from forewarn.languages.rust.domain.arithmetic import create_number
from forewarn.languages.rust.domain.values import (
    MAX_ITEMS,
    UNIT,
    Closure,
    FormatArgument,
    FunctionValue,
    Number,
    Seq,
    SharedReference,
    StringValue,
    Value,
    create_tuple,
    to_int,
)
from forewarn.languages.rust.interpreter import calls, comparisons
from forewarn.languages.rust.interpreter.dispatch import NativeCall, NativeTable
from forewarn.languages.rust.interpreter.iteration import create_iterator
from forewarn.languages.rust.semantics.types import CHAR, STR, U8, Type, is_float, is_integer

NATIVES = NativeTable()
_FLOAT = re.compile(r"[+-]?(inf|infinity|nan|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?)", re.I | re.ASCII)
_STRING_TRANSFORMS: dict[str, Callable[[str], str]] = {
    "trim": str.strip,
    "trim_start": str.lstrip,
    "trim_end": str.rstrip,
    "to_lowercase": str.lower,
    "to_ascii_lowercase": str.lower,
    "to_uppercase": str.upper,
    "to_ascii_uppercase": str.upper,
}


def _get_text(call: NativeCall, index: int = 0) -> str | None:
    """Return the argument at `index` as text, if it is a known string or character."""
    value = call.read_argument(index)
    if isinstance(value, Number) and value.type.head == "char":
        return chr(int(value.value))
    return value.text if isinstance(value, StringValue) else None


def _encode_text(text: str) -> bytes:
    return text.encode(errors="replace")


def _create_str_reference(call: NativeCall, text: str) -> Value:
    return SharedReference(StringValue(text, STR, call.read_argument().origins))


@NATIVES.register("str", "len")
@NATIVES.register("String", "len")
def _get_length(call: NativeCall) -> Value | None:
    return None if (text := _get_text(call)) is None else to_usize(len(_encode_text(text)))


@NATIVES.register("str", "as_bytes", "bytes", "chars", "char_indices")
def _split_into_units(call: NativeCall) -> Value | None:
    text, value = _get_text(call), call.read_argument()
    if text is None:
        return None
    if call.name == "chars":
        return create_iterator(call.state, [Number(ord(char), CHAR) for char in text], CHAR, value)
    if call.name == "char_indices":
        starts = accumulate((len(_encode_text(char)) for char in text), initial=0)
        pairs = zip(starts, text, strict=False)
        indexed = [
            create_tuple([to_usize(offset), Number(ord(char), CHAR)]) for offset, char in pairs
        ]
        return create_iterator(call.state, indexed, call.result_type.get_arg(), value)
    items = [Number(byte, U8) for byte in _encode_text(text)]
    if call.name == "bytes":
        return create_iterator(call.state, items, U8, value)
    return SharedReference(Seq(items, Type("slice", (U8,)), value.origins))


@NATIVES.register("str", *_STRING_TRANSFORMS)
def _transform_string(call: NativeCall) -> Value | None:
    text = _get_text(call)
    # Outside printable ASCII, Python and Rust disagree on whitespace and on case mapping.
    if text is None or not all(" " <= char <= "~" or char in "\t\r\n" for char in text):
        return None
    changed = _STRING_TRANSFORMS[call.name](text)
    return (
        _create_str_reference(call, changed)
        if call.result_type.is_reference
        else StringValue(changed, call.result_type)
    )


@NATIVES.register(
    "str", "starts_with", "ends_with", "contains", "find", "strip_prefix", "strip_suffix"
)
@NATIVES.register("str", "split", "split_once")
def _search_substring(call: NativeCall) -> Value | None:
    text, pattern, name = _get_text(call), _get_text(call, 1), call.name
    if text is None or not pattern:
        return (
            _search_characters(call)
            if name in ("starts_with", "ends_with", "contains", "find")
            else None
        )
    if name == "split":
        pieces = [_create_str_reference(call, piece) for piece in text.split(pattern)]
        return create_iterator(call.state, pieces, pieces[0].type, call.read_argument())
    found = pattern in text
    if name.endswith(("starts_with", "prefix")):
        found = text.startswith(pattern)
    elif name.endswith(("ends_with", "suffix")):
        found = text.endswith(pattern)
    if call.result_type.head == "bool":
        return to_rust_bool(found)
    before, _, after = text.partition(pattern)
    results = {
        "find": to_usize(len(_encode_text(before))),
        "strip_prefix": _create_str_reference(call, after),
        "strip_suffix": _create_str_reference(call, text.removesuffix(pattern)),
        "split_once": create_tuple(
            [_create_str_reference(call, before), _create_str_reference(call, after)]
        ),
    }
    return call.create_option(results[name] if found else None)


@NATIVES.register("str", "trim_matches", "trim_start_matches", "trim_end_matches")
def _search_characters(call: NativeCall) -> Value | None:
    """Search with a pattern that tests single characters, in the order that Rust tests them."""
    text, name = _get_text(call), call.name
    if text is None:
        return None
    if name.startswith("trim"):
        start = 0 if name == "trim_end_matches" else _count_leading(call, text, YES)
        if start is None:
            return None
        end = 0 if name == "trim_start_matches" else _count_leading(call, text[start:][::-1], YES)
        return None if end is None else _create_str_reference(call, text[start : len(text) - end])
    text = {"starts_with": text[:1], "ends_with": text[-1:]}.get(name, text)
    if (mismatch_count := _count_leading(call, text, NO)) is None:
        return None
    if name != "find":
        return to_rust_bool(mismatch_count < len(text))
    return call.create_option(
        to_usize(len(_encode_text(text[:mismatch_count]))) if mismatch_count < len(text) else None
    )


def _count_leading(call: NativeCall, text: str, expected: Truth) -> int | None:
    """Count the leading characters of `text` for which the pattern evaluates to `expected`."""
    state, pattern = call.state, call.read_argument(1)
    choices = pattern.items if isinstance(pattern, Seq) else None
    if isinstance(pattern, Number):
        choices = (pattern,)
    if choices is None and not isinstance(pattern, Closure | FunctionValue):
        return None
    for count, char in enumerate(text):
        character = Number(ord(char), CHAR, call.read_argument().origins)
        if choices is None:
            truth = state.to_bool(calls.call_value(state, pattern, [character])).truth
        else:
            truth = reduce_or(
                comparisons.evaluate_equality(state, choice, character).truth for choice in choices
            )
        if truth is not expected:
            return None if truth is MAYBE else count
    return len(text)


@NATIVES.register("", "get_substring")
def _get_substring(call: NativeCall) -> Value | None:
    text, start, end = _get_text(call), to_int(call.read_argument(1)), to_int(call.read_argument(2))
    if text is None or start is None or end is None:
        return None
    return _create_str_reference(call, _encode_text(text)[start:end].decode(errors="replace"))


@NATIVES.register("str", "is_char_boundary")
def _is_char_boundary(call: NativeCall) -> Value | None:
    text, offset = _get_text(call), to_int(call.read_argument(1))
    if text is None or offset is None:
        return None
    data = _encode_text(text)
    return to_rust_bool(offset == len(data) or (offset < len(data) and data[offset] & 0xC0 != 0x80))


@NATIVES.register("", "is_float", "parse_float")
def _parse_float(call: NativeCall) -> Value | None:
    if (text := _get_text(call)) is None:
        return None
    is_valid = bool(_FLOAT.fullmatch(text))
    if call.name == "is_float":
        return to_rust_bool(is_valid)
    return (
        create_number(float(text), call.result_type, ())
        if is_valid and is_float(call.result_type)
        else None
    )


@NATIVES.register("String", "new", "with_capacity")
def _create_string(call: NativeCall) -> Value:
    return StringValue("", call.result_type)


@NATIVES.register("String", "push", "push_str")
def _push_text(call: NativeCall) -> Value | None:
    text, suffix = _get_text(call), _get_text(call, 1)
    if (
        text is None
        or suffix is None
        or call.receiver_place is None
        or len(text) + len(suffix) > MAX_ITEMS
    ):
        return None
    call.state.memory.write_place(
        call.receiver_place,
        StringValue(text + suffix, call.read_argument().type, call.read_argument().origins),
    )
    return UNIT


@NATIVES.register("T", "to_string")
def _to_string(call: NativeCall) -> Value | None:
    value, source_range = call.read_argument(), call.state.frame.call_range
    if isinstance(value, StringValue):
        return value.replace_type(call.result_type)
    if isinstance(value, Number) and (is_integer(value.type) or value.type.head == "char"):
        return StringValue(_get_text(call) or str(value.value), call.result_type)
    return (
        StringValue(None, call.result_type, pieces=(FormatArgument(value, "", source_range),))
        if source_range
        else None
    )


@NATIVES.register("", "append_text")
def _append_text(call: NativeCall) -> Value | None:
    """Append the second argument to the output of a `Formatter`."""
    value, suffix = call.read_argument(), call.read_argument(1)
    if (
        not isinstance(value, StringValue)
        or not isinstance(suffix, StringValue)
        or call.receiver_place is None
    ):
        return None
    pieces = (suffix.text,) if suffix.text is not None else suffix.pieces or ("_",)
    call.state.memory.write_place(
        call.receiver_place, StringValue(None, value.type, pieces=value.pieces + pieces)
    )
    return UNIT
