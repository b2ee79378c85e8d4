"""Sample shapes and parameter checks that `Generator` and `RandomState` share."""

import math

from forewarn_model import certainly, invalidate, known, unknown

from numpy._model import arrays, contents, conversion, dtypes, shapes


def draw_samples(size, dtype, *parameters):
    if not known(size):
        return unknown(size)
    if size is not None:
        return arrays.create_array(shapes.to_shape(size), dtype)
    shape = ()
    for parameter in parameters:
        if not certainly(type(parameter) in (int, float)):
            shape = shapes.broadcast_pair(shape, conversion.asarray(parameter).shape)
    if shape is None or not known(shape):
        return unknown(*parameters)
    if shape:
        return arrays.create_array(shape, dtype)
    is_float = certainly(dtype.kind == "f")
    return unknown(*parameters, of=float) if is_float else unknown(*parameters)


def _is_number(value):
    return certainly(type(value) in (int, float))


def check_not_negative(name, value):
    if _is_number(value) and value < 0:
        raise ValueError(f"{name} < 0")  # site: numpy.random.negative


def check_positive(name, value):
    if _is_number(value) and value <= 0:
        raise ValueError(f"{name} <= 0")  # site: numpy.random.positive


def draw_integers(low, high, size, dtype, endpoint):
    is_wanted = certainly(size is None or 0 not in shapes.to_sizes(size))
    if is_wanted and certainly(type(low) is int and not endpoint):
        if certainly(high is None) and low <= 0:
            raise ValueError("high <= 0")  # site: numpy.random.high
        if certainly(type(high) is int) and low >= high:
            raise ValueError("low >= high")  # site: numpy.random.range
    return draw_samples(size, dtypes.to_dtype(dtype), low, 0 if high is None else high)


def check_probabilities(p, population):
    given = conversion.asarray(p)
    if certainly(given.ndim == 1) and given.size != population:
        raise ValueError("a and p must have same size")  # site: numpy.random.weights
    values = contents.get_values(given) if certainly(given.dtype.kind in "iuf") else None
    if values and min(values) < 0:
        raise ValueError("Probabilities are not non-negative")
    if values and abs(math.fsum(values) - 1) > 0.05:
        raise ValueError("Probabilities do not sum to 1")  # site: numpy.random.sum


def draw_choice(a, size, replace, p):
    source = conversion.asarray(a)
    if not known(source.shape, size):
        return unknown(a, size)
    population = source.shape[0] if source.ndim else a if certainly(type(a) is int) else unknown(a)
    shape = () if size is None else shapes.to_shape(size)
    count = shapes.count_elements(shape)
    if certainly(population <= 0 and count > 0):
        raise ValueError(
            "a cannot be empty unless no samples are taken"
        )  # site: numpy.random.empty
    if certainly(p is not None):
        check_probabilities(p, population)
    if not replace and count > population and count > 0:
        raise ValueError(  # site: numpy.random.sample
            "Cannot take a larger sample than population when replace is False"
        )
    if size is None or not certainly(len(shape) > 0):
        return conversion.create_opaque_result(a)
    return arrays.create_array(
        shape + source.shape[1:], source.dtype if source.ndim else dtypes.INT64
    )


class Distributions:
    def normal(self, loc=0.0, scale=1.0, size=None):
        check_not_negative("scale", scale)
        return draw_samples(size, dtypes.FLOAT64, loc, scale)

    laplace = logistic = gumbel = normal

    def lognormal(self, mean=0.0, sigma=1.0, size=None):
        check_not_negative("sigma", sigma)
        return draw_samples(size, dtypes.FLOAT64, mean, sigma)

    def uniform(self, low=0.0, high=1.0, size=None):
        return draw_samples(size, dtypes.FLOAT64, low, high)

    def exponential(self, scale=1.0, size=None):
        check_not_negative("scale", scale)
        return draw_samples(size, dtypes.FLOAT64, scale)

    rayleigh = exponential

    def gamma(self, shape, scale=1.0, size=None):
        check_not_negative("shape", shape)
        check_not_negative("scale", scale)
        return draw_samples(size, dtypes.FLOAT64, shape, scale)

    def beta(self, a, b, size=None):
        check_positive("a", a)
        check_positive("b", b)
        return draw_samples(size, dtypes.FLOAT64, a, b)

    def chisquare(self, df, size=None):
        check_positive("df", df)
        return draw_samples(size, dtypes.FLOAT64, df)

    standard_t = chisquare

    def poisson(self, lam=1.0, size=None):
        check_not_negative("lam", lam)
        return draw_samples(size, self._whole, lam)

    def binomial(self, n, p, size=None):
        if _is_number(p) and (p < 0 or p > 1):
            raise ValueError("p < 0, p > 1 or p is NaN")  # site: numpy.random.probability
        check_not_negative("n", n)
        return draw_samples(size, self._whole, n, p)

    def multivariate_normal(self, mean, cov, size=None, **options):
        centre, spread = conversion.asarray(mean), conversion.asarray(cov)
        if centre.ndim != 1:
            raise ValueError("mean must be 1 dimensional")
        if spread.ndim != 2 or spread.shape[0] != spread.shape[1]:
            raise ValueError("cov must be 2 dimensional and square")
        if centre.shape[0] != spread.shape[0]:
            raise ValueError("mean and cov must have same length")
        shape = () if size is None else shapes.to_shape(size)
        return arrays.create_array((*shape, centre.shape[0]), dtypes.FLOAT64)

    def shuffle(self, x, axis=0):
        if certainly(type(x) in (tuple, range) and len(x) > 1):
            name = type(x).__name__
            raise TypeError(f"'{name}' object does not support item assignment")
        invalidate(x)

    def permutation(self, x):
        if certainly(type(x) is int):
            return arrays.create_array((max(x, 0) if known(x) else x,), dtypes.INT64)
        source = conversion.to_operand(x)
        if source is None or not certainly(source.ndim > 0):
            return unknown(x)
        return arrays.create_array(source.shape, source.dtype)
