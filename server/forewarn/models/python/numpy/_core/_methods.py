"""The methods that the compiled array delegates to Python."""

from numpy._model.reductions import mean, reduce_variance

_mean = mean
_std = _var = reduce_variance
