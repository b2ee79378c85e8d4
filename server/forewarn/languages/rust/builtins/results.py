"""Converts Python results of native functions to abstract Rust values."""

from __future__ import annotations

from forewarn.absint.truth import to_truth
from forewarn.languages.rust.domain.values import Bool, Number
from forewarn.languages.rust.semantics.types import USIZE


def to_rust_bool(value: bool) -> Bool:
    return Bool(to_truth(value))


def to_usize(count: int) -> Number:
    return Number(count, USIZE)
