"""scipy's guards, reached through the models of its array namespace, against scipy."""

from tests.models import differential
from tests.models.test_numpy import PROGRAM_COUNT, ProgramGenerator

PRELUDE = """\
import numpy as np
from scipy import fft, linalg, signal
from scipy._lib._array_api import array_namespace, is_lazy_array, is_numpy, xp_promote
from scipy.spatial import distance
rng = np.random.default_rng(0)
xp = array_namespace()
"""


def generate_namespace(d):
    function = d.pick("any", "all", "sum", "sort", "abs", "atleast_1d", "isfinite", "std", "sign")
    kind = d.pick("integral", "real floating", "numeric", "bool", "unsigned integer")
    return d.pick(
        f"xp.{function}({d.draw_array()})",
        f"xp.asarray({d.draw_operand()}, dtype={d.pick(None, 'xp.float64')})",
        f"xp.astype({d.draw_array()}, xp.float32)",
        f"xp.isdtype({d.draw_array()}.dtype, {kind!r})",
        f"xp.reshape({d.draw_array()}, (-1,))",
        f"xp.concat([{d.draw_array((2,))}, {d.draw_array()}])",
        f"xp_promote({d.draw_operand()}, {d.draw_operand()}, "
        f"broadcast=True, force_floating=True, xp=xp)",
        f"(is_lazy_array({d.draw_array()}), is_numpy(xp))",
    )


def generate_guards(d):
    return d.pick(
        f"signal.butter(2, {d.pick(0.2, 40, [0.1, 0.3])}, {d.pick('low', 'band')!r})",
        f"signal.medfilt(np.arange(9.0), {d.pick(3, 4)})",
        f"fft.{d.pick('fft', 'rfft')}({d.draw_array((4,))}, norm={d.pick('ortho', 'unit')!r})",
        f"distance.cdist({d.draw_array(d.pick((2, 3), (3,)))}, {d.draw_array((2, d.pick(2, 3)))})",
        f"linalg.{d.pick('cholesky', 'eigh', 'det')}(np.eye(2, {d.pick(2, 3)}))",
    )


FAMILIES = [generate_namespace, generate_guards]


def generate_programs(family):
    generator = ProgramGenerator(family.__name__.removeprefix("generate_"))
    return [f"result = {family(generator)}" for _ in range(PROGRAM_COUNT // 2)]


def test_namespace_agrees_with_scipy():
    differential.assert_agreement(PRELUDE, generate_programs(generate_namespace))


def test_guards_are_decided():
    differential.assert_agreement(PRELUDE, generate_programs(generate_guards), min_claimed=0)
