"""A vendored copy of the tests for each library's arrays."""

from numpy._model.foreign import _issubclass_fast
