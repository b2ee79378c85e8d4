"""The assertions compare contents, which are seldom known, so their bodies are skipped."""

from unittest._model import wrap_comparison

from torch import Tensor as _Tensor
from torch.testing._comparison import assert_allclose as _assert_allclose
from torch.testing._comparison import assert_close as _assert_close

assert_allclose = wrap_comparison(_assert_allclose, _Tensor)
assert_close = wrap_comparison(_assert_close, _Tensor)
