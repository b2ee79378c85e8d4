"""`RandomState`, and the functions of `numpy.random`, which are one instance's methods."""

from forewarn_model import PLATFORM, Compiled, certainly
from numpy._model import IS_MODELLED, conversion, drawing, dtypes

if IS_MODELLED:

    class RandomState(drawing.Distributions, Compiled):
        _immutable_fields = ()
        _absent_members = ("__call__", "__iter__", "__len__", "integers", "spawn")
        _whole = dtypes.INT32 if PLATFORM == "win32" else dtypes.INT64

        def __init__(self, seed=None):
            self.seed(seed)

        def __bool__(self):
            return True

        def seed(self, seed=None):
            if certainly(type(seed) is int) and (seed < 0 or seed >= 2**32):
                raise ValueError("Seed must be between 0 and 2**32 - 1")  # site: numpy.random.seed
            if certainly(type(seed) is float):
                raise TypeError(  # site: numpy.random.seed_type
                    "Cannot cast scalar from dtype('float64') to dtype('int64') "
                    "according to the rule 'safe'"
                )

        def random(self, size=None):
            return drawing.draw_samples(size, dtypes.FLOAT64)

        random_sample = standard_normal = standard_exponential = random

        def rand(self, *sizes):
            return drawing.draw_samples(sizes or None, dtypes.FLOAT64)

        randn = rand

        def randint(self, low, high=None, size=None, dtype=_whole):
            return drawing.draw_integers(low, high, size, dtype, False)

        def choice(self, a, size=None, replace=True, p=None):
            if certainly(conversion.asarray(a).ndim > 1):
                raise ValueError("a must be 1-dimensional")  # site: numpy.random.rank
            return drawing.draw_choice(a, size, replace, p)

    _rand = RandomState()
    seed = _rand.seed
    random = _rand.random
    random_sample = _rand.random_sample
    standard_normal = _rand.standard_normal
    standard_exponential = _rand.standard_exponential
    rand = _rand.rand
    randn = _rand.randn
    randint = _rand.randint
    choice = _rand.choice
    normal = _rand.normal
    laplace = _rand.laplace
    logistic = _rand.logistic
    gumbel = _rand.gumbel
    lognormal = _rand.lognormal
    uniform = _rand.uniform
    exponential = _rand.exponential
    rayleigh = _rand.rayleigh
    gamma = _rand.gamma
    beta = _rand.beta
    chisquare = _rand.chisquare
    standard_t = _rand.standard_t
    poisson = _rand.poisson
    binomial = _rand.binomial
    multivariate_normal = _rand.multivariate_normal
    shuffle = _rand.shuffle
    permutation = _rand.permutation
