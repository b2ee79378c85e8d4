"""Every native function, keyed by the label of its declaration in the models."""

from __future__ import annotations

from forewarn.languages.rust.builtins import derives, intrinsics, scalars, sequences, strings

NATIVE_FUNCTIONS = (
    scalars.NATIVES | sequences.NATIVES | derives.NATIVES | intrinsics.NATIVES | strings.NATIVES
)
