"""Reads the dtype and shape of an abstract candle tensor."""

from __future__ import annotations

from forewarn.languages.rust.domain.values import Seq, Struct, Value, to_int
from forewarn.languages.rust.interpreter.state import InterpreterState


def is_tensor(value: Value) -> bool:
    item = value.type.referent.item
    return item is not None and (item.module.unit.name, item.name) == ("candle_core", "Tensor")


def _get_field(state: InterpreterState, tensor: Value, *path: str) -> Value:
    value = state.memory.strip_references(tensor)
    # A tensor is an `Arc` of its fields, in a tuple struct.
    for field_name in ("0", "0", *path):
        value = state.memory.get_part(value, field_name)
    return value


def get_dtype(state: InterpreterState, tensor: Value) -> Value:
    return _get_field(state, tensor, "dtype")


def get_dtype_name(state: InterpreterState, tensor: Value) -> str | None:
    dtype = get_dtype(state, tensor)
    return dtype.record.name if isinstance(dtype, Struct) and dtype.record else None


def describe_tensor(state: InterpreterState, tensor: Value) -> str:
    """Return a description such as `f32 tensor [2, ?]`; empty if `tensor` is entirely unknown."""
    dtype, dims = get_dtype_name(state, tensor), _get_field(state, tensor, "layout", "shape", "0")
    words = [dtype.lower()] if dtype else []
    if isinstance(dims, Seq) and dims.items is not None:
        sizes = (to_int(state.memory.narrow_value(dim)) for dim in dims.items)
        return " ".join(
            [*words, f"tensor [{', '.join('?' if n is None else str(n) for n in sizes)}]"]
        )
    return f"{words[0]} tensor" if words else ""
