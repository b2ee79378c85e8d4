"""A vendored copy of the predicates for each library's arrays."""

from numpy._model.foreign import _issubclass_fast
