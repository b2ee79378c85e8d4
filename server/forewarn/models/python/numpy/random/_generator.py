"""`Generator` and its factory `default_rng`."""

from forewarn_model import Compiled, certainly
from numpy._model import IS_MODELLED, drawing, dtypes

if IS_MODELLED:

    class Generator(drawing.Distributions, Compiled):
        _immutable_fields = ()
        _absent_members = (
            "__call__",
            "__iter__",
            "__len__",
            "randint",
            "rand",
            "randn",
            "random_sample",
        )
        _whole = dtypes.INT64

        def __init__(self, bit_generator):
            pass

        def __bool__(self):
            return True

        def random(self, size=None, dtype=float):
            return drawing.draw_samples(size, dtypes.to_dtype(dtype))

        standard_normal = standard_exponential = random

        def integers(self, low, high=None, size=None, dtype=int, endpoint=False):
            return drawing.draw_integers(low, high, size, dtype, endpoint)

        def choice(self, a, size=None, replace=True, p=None, *, shuffle=True):
            return drawing.draw_choice(a, size, replace, p)

    def default_rng(seed=None):
        if certainly(type(seed) is Generator):
            return seed
        if certainly(type(seed) is int) and seed < 0:
            raise ValueError("expected non-negative integer")  # site: numpy.random.entropy
        if certainly(type(seed) in (float, str)):
            raise TypeError(  # site: numpy.random.entropy_type
                f"SeedSequence expects int or sequence of ints for entropy not {seed}"
            )
        return Generator(seed)
