"""The dispatcher, at its numpy 1 module path."""

from numpy._core.overrides import array_function_dispatch
