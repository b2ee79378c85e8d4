"""Where the models of Python modules are."""

from __future__ import annotations

from forewarn.base.directories import MODELS_DIRECTORY
from forewarn.base.filesystem import is_within

# The search path of models, innermost first: the standard library's, then all others.
MODEL_ROOTS = [str(MODELS_DIRECTORY / "python" / "stdlib"), str(MODELS_DIRECTORY / "python")]


def find_model_root(path: str) -> str | None:
    """Return the entry of `MODEL_ROOTS` that contains `path`; None if `path` is not a model."""
    return next((root for root in MODEL_ROOTS if is_within(path, root)), None)
