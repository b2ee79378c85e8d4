"""The results are opaque: whether a block raises or warns as expected is seldom known."""

from unittest._model import wrap_expectation

from pytest import approx as _approx
from pytest import raises as _raises
from pytest import warns as _warns

approx = wrap_expectation(_approx)
raises = wrap_expectation(_raises)
warns = wrap_expectation(_warns)
