"""numpy's models against numpy, on seeded random programs."""

import os
import random

import pytest

from tests.models import differential

PRELUDE = """\
import copy, json, math
from collections import abc
import numpy as np
rng = np.random.default_rng(0)
"""
PROGRAM_COUNT = int(os.environ.get("FOREWARN_TEST_PROGRAMS", "60"))
DTYPES = [
    "bool",
    "int8",
    "uint8",
    "int32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
    "complex64",
]
UNARY = [
    "negative",
    "abs",
    "sqrt",
    "exp",
    "log",
    "sign",
    "floor",
    "rint",
    "square",
    "isnan",
    "isfinite",
    "logical_not",
    "invert",
    "conj",
    "reciprocal",
    "positive",
    "real",
    "imag",
    "round",
    "nan_to_num",
    "isreal",
    "iscomplexobj",
    "isscalar",
]
BINARY = [
    "add",
    "subtract",
    "multiply",
    "divide",
    "floor_divide",
    "mod",
    "power",
    "maximum",
    "minimum",
    "arctan2",
    "equal",
    "less",
    "logical_and",
    "bitwise_and",
    "left_shift",
    "isclose",
    "allclose",
    "array_equal",
]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "==", "!=", "<", ">="]


class ProgramGenerator(random.Random):
    def pick(self, *options):
        return self.choice(options)

    def draw_shape(self):
        return tuple(self.pick(1, 2, 2, 3, 3, 3, 4, 0) for _ in range(self.pick(0, 1, 1, 2, 2, 3)))

    def format_shape(self, shape):
        sizes = [f"hidden_int({size})" if self.random() < 0.08 else size for size in shape]
        return "(" + "".join(f"{size}, " for size in sizes) + ")"

    def draw_dtype(self):
        name = self.choice(DTYPES)
        return self.pick(f"np.{name}", repr(name), "float", "int", f"np.dtype({name!r})")

    def draw_number(self):
        return self.pick("0", "1", "2", "-3", "300", "0.5", "-1.5", "True", "np.nan", "0.1", "1j")

    def draw_nested_list(self, shape, items):
        if not shape:
            return self.choice(items)
        return (
            "[" + ", ".join(self.draw_nested_list(shape[1:], items) for _ in range(shape[0])) + "]"
        )

    def draw_literal(self, shape):
        items = self.pick(
            ["0", "1", "2", "5", "-1"],
            ["0.5", "2.0", "-1.25", "0.1", "3"],
            ["True", "False"],
            ["1.0", "np.nan", "np.inf", "0"],
        )
        return self.draw_nested_list(shape, items)

    def draw_array(self, shape=None):
        shape = self.draw_shape() if shape is None else shape
        return self.pick(
            f"np.array({self.draw_literal(shape)})",
            f"np.array({self.draw_literal(shape)})",
            f"np.ones({self.format_shape(shape)}, {self.draw_dtype()})",
            f"np.zeros({self.format_shape(shape)}, dtype={self.draw_dtype()})",
            f"rng.random({self.format_shape(shape)})",
        )

    def draw_operand(self):
        scalar = f"np.{self.choice(DTYPES)}({self.pick(0, 1, 2)})"
        listed = self.draw_literal(self.draw_shape()[:2])
        return self.pick(
            self.draw_array(),
            self.draw_array(),
            self.draw_array(),
            self.draw_number(),
            scalar,
            listed,
        )

    def draw_axis(self):
        return self.pick(0, 0, 1, 1, -1, -1, 2, -3, None)

    def draw_key(self):
        return self.pick(
            *("0", "1", "-1", "3", ":", ":", "1:", "::-1", ":2", "None", "...", "[0, 1]", "[2]"),
            *("np.array([True, False])", "np.array([[0], [1]])", "hidden_int(0)", "np.int64(1)"),
            *("1.0", "[True, False, True]", ":hidden_int(1)", "np.array([0.0])"),
        )

    def draw_keys(self):
        return ", ".join(self.draw_key() for _ in range(self.pick(1, 1, 2, 2, 3)))


def generate_constructors(d):
    size = d.pick(
        d.format_shape(d.draw_shape()), "3", "-1", "2.0", "[2, 3]", "(2, 1.0)", "np.int64(2)"
    )
    mixed = d.pick("[[1, 2], [3]]", "[1, [2]]", "['a', 1]", "[None, 1]", "['1', 'x']", "range(3)")
    parts = f"[{d.draw_operand()}, {d.draw_operand()}]"
    return d.pick(
        f"np.{d.pick('zeros', 'ones')}({size}, {d.draw_dtype()})",
        f"np.full({size}, {d.draw_operand()})",
        f"np.{d.pick('array', 'asarray')}({d.pick(mixed, parts, d.draw_operand())})",
        f"np.array({d.pick(mixed, parts, d.draw_operand())}, "
        f"dtype={d.pick(d.draw_dtype(), 'object')})",
        f"np.array({d.draw_operand()}, ndmin=2, copy={d.pick(True, None, False)})",
        f"{d.draw_array()}"
        f".astype({d.pick(d.draw_dtype(), d.draw_dtype(), 'str', repr('category'))})",
        f"np.{d.pick('zeros', 'ones')}_like({d.draw_operand()})",
        f"np.full_like({d.draw_array()}, 2)",
        f"np.arange({d.pick(3, 100, 0, 2.5, '1, 7, 2', '0, 1, 0.1', '5, 0, -2', 'hidden_int(2)')})",
        f"np.linspace({d.pick(0, 0.1)}, {d.pick(1, 7.3)}, {d.pick(0, 1, 5, 50, -1, 2.0)})",
        f"np.{d.pick('eye', 'identity', 'tri', 'hanning')}({d.pick(1, 3)})",
        f"np.{d.choice(DTYPES)}({d.draw_number()})",
    )


def generate_types(d):
    first, second = f"np.dtype({d.draw_dtype()})", d.draw_dtype()
    abstract = d.pick("integer", "floating", "number", "inexact", "bool_", "signedinteger")
    number = d.pick("Integral", "Real", "Number", "Complex")
    return d.pick(
        f"np.promote_types({first}, {second}).name",
        f"np.result_type({first}, {d.pick(second, '1', '1.0', '1j', d.draw_array())}).name",
        f"np.result_type({first}, {second}, {d.draw_dtype()}).name",
        f"np.can_cast({first}, {second}, {d.pick('safe', 'same_kind', 'no')!r})",
        f"({first} == {second}, {first}.kind, {first}.char, {first}.itemsize)",
        f"np.issubdtype({first}, np.{abstract})",
        f"isinstance({first}.type(1), (np.{abstract}, {d.pick('int', 'float')}))",
        f"isinstance({first}.type(1), __import__('numbers').{number})",
        f"(np.iinfo({second}).max, np.iinfo({second}).min)",
        f"np.finfo({second}).eps",
        f"(np.ndim({d.draw_operand()}), np.shape({d.draw_operand()}), "
        f"np.iterable({d.draw_operand()}))",
    )


def generate_elementwise(d):
    return d.pick(
        f"{d.draw_array()} {d.choice(OPERATORS)} {d.draw_operand()}",
        f"({d.draw_operand()}) {d.choice(OPERATORS)} {d.draw_array()}",
        f"np.{d.choice(BINARY)}({d.draw_operand()}, {d.draw_operand()})",
        f"np.{d.choice(UNARY)}({d.draw_operand()})",
        f"{d.draw_array()}\nresult {d.choice(OPERATORS[:9])}= {d.draw_operand()}",
        f"np.where({d.draw_array()} > 0, {d.draw_operand()}, {d.draw_operand()})",
        f"np.clip({d.draw_array()}, {d.pick(0, 0.5, None)}, {d.pick(1, 300)})",
        f"{d.pick('bool', 'float', 'int', 'len', 'list')}({d.draw_array()})",
    )


def generate_indexing(d):
    return d.pick(
        f"{d.draw_array()}[{d.draw_keys()}]",
        f"{d.draw_array((3, 2, 3))}[{d.draw_keys()}]",
        f"{d.draw_array((2, 3))}[{d.draw_keys()}]",
        f"{d.draw_array((3, 3))}\nresult[{d.draw_keys()}] = "
        f"{d.pick('1', d.draw_array((d.pick(1, 2, 3),)))}",
        f"np.take({d.draw_array()}, {d.pick(0, 2, [0, 1], [5])}, axis={d.draw_axis()})",
        f"{d.draw_array()}\nresult = result[result > 0]",
        f"{d.draw_array((3,))}[{d.draw_key()}]",
        f"{d.draw_array(d.pick((3,), None))}.item({d.pick(0, 2, -1, 5, '0, 1', 'hidden_int(1)')})",
    )


def generate_reshaping(d):
    sizes = d.pick("-1", "(2, -1)", "(3, 2)", "(-1, 1)", "(-1, -1)", "(2, 2)", "()", "(4, -1, 2)")
    parts = (
        "[" + ", ".join(d.draw_array(d.pick((2, 3), (2, 3), (3,), None)) for _ in range(2)) + "]"
    )
    return d.pick(
        f"{d.draw_array()}.reshape({sizes})",
        f"np.reshape({d.draw_operand()}, {sizes})",
        f"{d.draw_array()}.{d.pick('T', 'ravel()', 'flatten()', 'squeeze()', 'copy()', 'item()')}",
        f"{d.draw_array()}.transpose({d.pick('1, 0', '(2, 0, 1)', '0, 0', '')})",
        f"np.{d.pick('squeeze', 'expand_dims', 'flip')}({d.draw_array()}, {d.draw_axis()})",
        f"np.{d.pick('swapaxes', 'moveaxis')}({d.draw_array()}, 0, {d.pick(1, -1, 2)})",
        f"np.{d.pick('concatenate', 'stack')}({parts}, axis={d.pick(0, 1, -1, 2)})",
        f"np.{d.pick('vstack', 'hstack', 'column_stack', 'dstack')}({parts})",
        f"np.{d.pick('atleast_1d', 'atleast_2d', 'diag', 'triu')}({d.draw_operand()})",
        f"np.{d.pick('tile', 'repeat', 'split', 'array_split', 'roll', 'pad')}"
        f"({d.draw_array()}, 2)",
        f"np.concatenate({d.draw_array((2, 3))}, {d.draw_array()})",
        f"np.broadcast_to({d.draw_operand()}, {d.draw_shape()})",
        f"np.broadcast_shapes({d.draw_shape()}, {d.draw_shape()})",
        f"np.{d.pick('broadcast_arrays', 'append', 'meshgrid')}"
        f"({d.draw_array()}, {d.draw_array()})",
    )


def generate_reductions(d):
    name = d.choice(["sum", "prod", "min", "max", "any", "all", "mean", "std", "argmax", "argmin"])
    other = d.choice(
        ["cumsum", "sort", "argsort", "diff", "median", "nanmean", "nanmax", "count_nonzero", "ptp"]
    )
    return d.pick(
        f"{d.draw_array()}.{name}(axis={d.draw_axis()}, keepdims={d.pick(True, False)})",
        f"np.{name}({d.draw_operand()}, axis={d.pick(d.draw_axis(), (0, 1))})",
        f"np.{name}({d.draw_operand()})",
        f"np.{other}({d.draw_array()}, axis={d.draw_axis()})",
        f"np.{d.pick('unique', 'nonzero', 'flatnonzero', 'bincount', 'sort')}({d.draw_array()})",
        f"np.{d.pick('quantile', 'percentile')}({d.draw_array((3,))}, "
        f"{d.pick(0.5, 95, [0.1, 101])})",
        f"np.searchsorted({d.draw_array((3,))}, {d.draw_operand()})",
        f"np.argpartition({d.draw_array()}, {d.pick(0, 2, 5)})",
    )


def generate_products(d):
    square = f"(np.eye({d.pick(2, 3)}, dtype={d.pick('float', 'int', 'np.float32')}) * 2)"
    routine = d.pick("inv", "det", "slogdet", "eigh", "svd", "norm", "pinv", "eigvalsh")
    equation = d.pick("ij,jk->ik", "ij,ij->", "ij,j->i", "bij,jk->bik", "ii,ij->j", "...j,jk")
    mode = d.pick("same", "full", "valid", "all")
    matrix = d.pick(square, square, "rng.random((2, 3))", "rng.random((2, 3, 3))", "np.ones(3)")
    return d.pick(
        f"{d.draw_array()} @ {d.draw_array()}",
        f"np.{d.pick('dot', 'inner', 'outer', 'matmul', 'kron')}"
        f"({d.draw_operand()}, {d.draw_operand()})",
        f"np.linalg.{routine}({matrix})",
        f"np.einsum({equation!r}, {matrix}, {d.draw_array(d.pick((2, 3), (3, 2), (3,), (1, 3)))})",
        f"np.linalg.solve({square}, {d.draw_array()})",
        f"np.convolve({d.draw_array((3,))}, {d.draw_array((2,))}, {mode!r})",
        f"np.interp({d.pick(1, [1, 2])}, [1, 2, 3], {d.pick([1, 2], [1, 2, 4])})",
        f"np.fft.{d.pick('fft', 'rfft', 'irfft')}({d.draw_array((d.pick(3, 4),))})",
    )


def generate_drawing(d):
    source = d.pick("rng", "np.random", "np.random.RandomState(1)")
    size = d.pick(None, 3, 0, (2, 3), 10)
    weights = d.pick(None, None, [0.2, 0.3, 0.5], [0.5, 0.5], [1, 2, 3])
    population = d.pick(3, 0, [1.5, 2, 3], "np.ones((3, 2))", [])
    whole = "integers" if source == "rng" else "randint"
    return d.pick(
        f"{source}.{d.pick('normal', 'gamma', 'beta')}(1, {d.pick(1, -1, [1, 2, 3])}, {size})",
        f"{source}.{d.pick('random', 'standard_normal')}({size})",
        f"{source}.{d.pick('poisson', 'exponential', 'chisquare')}({d.pick(1, -1)}, {size})",
        f"{source}.binomial({d.pick(5, -1)}, {d.pick(0.5, 50)}, {size})",
        f"{source}.{whole}({d.pick('5', '0', '1, 1', '2, 9')}, size={size})",
        f"{source}.choice({population}, {size}, {d.pick(True, False)}, {weights})",
        f"{source}.permutation({d.pick(4, d.draw_array())})",
        f"{source}.multivariate_normal([0, 1], np.eye({d.pick(2, 3)}), {d.pick(None, 3)})",
        f"np.random.{d.pick('rand', 'randn')}({d.pick('', '2, 3', '(2, 3)', '-1')})",
        f"np.random.{d.pick('seed', 'default_rng')}({d.pick(1, -1, 2**32, 0.5)})",
    )


def generate_python(d):
    """Return a program that passes a scalar or array where Python expects a number or sequence."""
    value = d.pick(
        *("np.int64(2)", "np.float64(2.5)", "np.float32(1)", "np.bool_(1)", "np.array(2)"),
        *("np.array([1, 0])", "rng.random(3).sum()", "rng.integers(1, 2, 3).max()"),
    )
    use = d.pick(
        *("round(x)", "round(x, 1)", "len(range(x))", "sum([x, x])", "max(x, 1)", "sorted([x, 0])"),
        *("divmod(x, 2)", "complex(x).real", "'a' * x", "[0] * x", "x * [0]", "x in {1, 2}"),
        *("{x: 1}[x]", "{2: 1}.get(x)", "[1, 2, 3][x]", "'abc'[:x]", "f'{x:.1f}'", "'%d' % x"),
        *("math.floor(x)", "math.sqrt(x)", "math.isnan(x)", "x in [1, 2]", "str(x)", "repr(x)"),
        *("callable(x)", "hasattr(x, '__len__')", "hasattr(x, 'is_integer')", "2 ** x", "-x"),
        *("x == None", "x != 'a'", "copy.deepcopy(x)", "json.dumps(float(x))", "[*x]", "min(x)"),
        *(
            "isinstance(x, abc.Iterable)",
            "isinstance(x, abc.Sequence)",
            "isinstance(x, abc.Hashable)",
        ),
        *("np.ones(2).astype('2i')", "np.array(np.ones(2), '(2,)i')"),
        *("np.zeros(x)", "np.zeros(2, '3f8')", "1 in x", "list(zip(x, x))", "tuple(reversed(x))"),
    )
    return f"x = {value}\nresult = {use}"


def generate_aliasing(d):
    """Return a program that writes through a view, which must invalidate the values."""
    view = d.pick(
        *("a", "a[0]", "a.T", "a.ravel()", "a.reshape(-1)", "np.asarray(a)", "a[hidden(0)]"),
        *("a.view()", "a.flat", "a.real", "hidden(a)", "np.flip(a)", "list(a)[0]", "a[...]"),
        *("a.astype(float, copy=hidden(False))", "np.atleast_3d(a)", "np.split(a, 2)[0]"),
        *("np.asarray(a, hidden(float))", "np.ascontiguousarray(a)", "np.squeeze(a)"),
    )
    write = d.pick("b[0] = 9", "b += 1", "b.fill(7)", "np.add(b, 1, out=b)", "rng.shuffle(b)")
    write = d.pick(write, write, "b.shape = (-1,)", "b.sort()", "np.copyto(b, 3)", "b.put(0, 8)")
    if write.startswith("b.shape") and ("hidden" in view or "contiguous" in view):
        # The model assumes that `shape` is not assigned through a possible alias.
        write = "b[...] = 5"
    return f"a = np.array([[4.0, 3.0], [2.0, 1.0]])\nb = {view}\n{write}\nresult = (a, b)"


FAMILIES = [
    generate_constructors,
    generate_types,
    generate_elementwise,
    generate_indexing,
    generate_reshaping,
    generate_reductions,
    generate_products,
    generate_drawing,
]


def generate_programs(family):
    generator = ProgramGenerator(family.__name__.removeprefix("generate_"))
    prefix = "" if family in (generate_aliasing, generate_python) else "result = "
    return [prefix + family(generator) for _ in range(PROGRAM_COUNT)]


@pytest.mark.parametrize("family", FAMILIES)
def test_models_agree_with_numpy(family):
    differential.assert_agreement(
        PRELUDE, generate_programs(family), min_caught=0.5, min_claimed=0.6
    )


def test_write_to_view_invalidates_values():
    differential.assert_agreement(PRELUDE, generate_programs(generate_aliasing), min_caught=0)


def test_possible_alias_is_not_claimed_distinct():
    calls = [
        *("np.asarray(a, order='C')", "np.ascontiguousarray(a)", "np.asarray(hidden(a))"),
        *("a.astype(float, order='F', copy=False)", "np.array(a, order='F', copy=None)"),
        *("a.astype(hidden(float), copy=False)", "a.squeeze()", "a.copy()", "np.asarray(a)"),
    ]
    programs = [f"a = np.ones((2, 2))\nresult = {call} is a" for call in calls]
    programs += [f"result = np.bool_({value}) is np.True_" for value in ("1", "0", "hidden_int(1)")]
    differential.assert_agreement(PRELUDE, programs, min_claimed=0.3)


def test_scalars_in_python_code():
    differential.assert_agreement(
        PRELUDE, generate_programs(generate_python), min_caught=0, min_claimed=0.3
    )
