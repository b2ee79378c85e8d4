"""pandas, evaluated down to its models, against pandas, on seeded random programs."""

import pytest

from tests.models import differential
from tests.models.test_numpy import PROGRAM_COUNT, ProgramGenerator

PRELUDE = """\
import datetime
import numpy as np
import pandas as pd
from pandas._libs import internals, lib, missing
from pandas.core.array_algos.take import take_nd
from pandas.tseries.frequencies import to_offset
rng = np.random.default_rng(0)
"""
VALUES = (
    *("1", "1.5", "np.nan", "None", "True", "'a'", "b'a'", "1j", "[1]", "()", "{}", "{1}"),
    *("range(2)", "np.int8(1)", "np.float32(1)", "np.bool_(1)", "np.array(1)", "np.array([1])"),
    *("pd.NA", "pd.NaT", "pd.Timestamp('2020-01-02')", "pd.Timedelta('1D')", "pd.Series([1])"),
    *("pd.Index([1])", "iter([1])", "(x for x in [1])", "len", "(lambda: 1)", "int", "slice(1)"),
    *("np.dtype(int)", "datetime.date(2020, 1, 1)", "{1: 2}.keys()", "object()", "hidden(1)"),
)


def draw_column(d, length=3):
    items = d.pick(
        ["1", "2", "5", "-1"],
        ["1", "2", "5", "-1"],
        ["0.5", "2.0", "np.nan"],
        ["'x'", "'y'", "'z'"],
        ["True", "False"],
        ["1", "2.5", "None"],
        ["'x'", "None", "1"],
    )
    listed = d.draw_nested_list((length,), items)
    return d.pick(listed, listed, listed, f"np.array({listed})", f"range({length})")


def draw_frame(d):
    names = d.sample(["a", "b", "c"], d.pick(2, 3))
    columns = ", ".join(f"{name!r}: {draw_column(d)}" for name in names)
    return d.pick(
        f"pd.DataFrame({{{columns}}})",
        f"pd.DataFrame({{{columns}}})",
        f"pd.DataFrame({{{columns}}}, index={d.pick(['x', 'y', 'z'], [5, 3, 1])})",
        f"pd.DataFrame(np.ones((3, {len(names)})), columns={names})",
    )


def draw_name(d):
    return repr(d.pick("a", "b", "b", "c", "A"))


def generate_predicates(d):
    test = d.pick(
        *("lib.is_scalar", "lib.is_list_like", "lib.is_iterator", "lib.is_integer", "lib.is_bool"),
        *("lib.is_float", "lib.is_complex", "lib.is_decimal", "lib.is_np_dtype", "pd.isna"),
        *("lib.item_from_zerodim", "missing.checknull", "pd.api.types.is_hashable"),
    )
    objects = f"np.array({draw_column(d)}, dtype=object)"
    dtype = d.pick("int64", "f4", "category", "Int8", "string", "boolean", "object", "M8[ns]")
    return "result = " + d.pick(
        *[f"{test}({d.choice(VALUES)})"] * 4,
        f"lib.infer_dtype({d.pick(draw_column(d), objects)}, skipna={d.pick(True, False)})",
        f"lib.maybe_convert_objects({objects}, convert_non_numeric={d.pick(True, False)})",
        f"lib.maybe_convert_objects({objects}, convert_numeric=False)",
        f"pd.Index({draw_column(d, 1)}).equals(pd.Index({draw_column(d, 1)}))",
        f"(lib.is_string_array({objects}), missing.isnaobj({objects}))",
        f"pd.api.types.pandas_dtype({dtype!r}).name",
    )


def generate_times(d):
    alias = d.pick(
        *("H", "T", "S", "L", "U", "N", "BH", "CBH", "M", "Q", "Y", "A", "AS", "BM", "BQ", "SM"),
        *("h", "min", "D", "ME", "W", "W-MON", "month", "daily", "hours", "year", "days"),
    )
    frequency = repr(d.pick("", "", "2") + alias)
    written = d.pick("2020-01-02", "2020-01-02 03:04", "2020-01-02T03:04Z", "NaT", "", "20200102")
    return "result = " + d.pick(
        f"to_offset({frequency}, is_period={d.pick(True, False)}) is None",
        f"pd.date_range('2020-01-01', periods=3, freq={frequency})",
        f"pd.Timestamp({written!r}, tz={d.pick(None, 'UTC')!r}).tz is None",
        f"isinstance(pd.Timestamp({written!r}), (pd.Timestamp, str))",
        f"pd.Timedelta({d.pick(1, 'np.nan')}, unit={d.pick('D', 'M', 'Y', 'h')!r}) is pd.NaT",
    )


def generate_constructors(d):
    rows = d.draw_nested_list((2, d.pick(2, 3)), d.pick(["1", "2"], ["1", "'x'", "0.5"]))
    index = d.pick(None, None, [1, 2, 3], ["x", "y"])
    return "result = " + d.pick(
        draw_frame(d),
        f"pd.DataFrame({{'a': {draw_column(d)}, "
        f"'b': {d.pick(draw_column(d, 2), draw_column(d), 1)}}}, {index})",
        f"pd.DataFrame({d.pick(rows, f'np.array({rows})')}, {index}, ['a', 'b'])",
        f"pd.Series({d.pick(draw_column(d), draw_column(d, 1), 1, [])}, {index})",
        f"pd.Series({draw_column(d)}, "
        f"dtype={d.pick('float', 'int64', 'object', 'Int64', 'str')!r})",
        f"pd.Index({draw_column(d)})",
        f"pd.Series({d.draw_array()})",
    )


def generate_selection(d):
    key = d.pick(0, 1, 5, -1, "'x'", "'q'", 1.5, True)
    return f"df = {draw_frame(d)}\nresult = " + d.pick(
        f"df[{draw_name(d)}]",
        f"df[[{draw_name(d)}, {draw_name(d)}]]",
        f"df.{d.pick('a', 'c', 'shape', 'T', 'values', 'head(2)', 'copy()', 'dtypes', 'empty')}",
        f"df.{d.pick('loc', 'iloc')}[{key}]",
        f"df.loc[{d.pick(':', key)}, {draw_name(d)}]",
        f"df[{draw_name(d)}][{key}]",
        f"({draw_name(d)} in df, {key} in df.index, len(df), df.index.is_monotonic_increasing)",
        f"df.{d.pick('groupby', 'sort_values', 'set_index', 'drop_duplicates')}({draw_name(d)})",
        f"df.drop(columns={draw_name(d)})",
        f"df.rename(columns={{{draw_name(d)}: 'z'}})",
        f"df[{draw_name(d)}].astype({d.pick('float', 'int64', 'str')!r})",
        f"df[{draw_name(d)}] {d.pick('+', '>', '==')} {d.pick(1, [1, 2], [1, 2, 3])}",
        f"df.duplicated(keep={d.pick('first', 'none', False)!r})",
        f"df.ffill(limit={d.pick(1, 0, 0.5)})",
        f"df.merge({draw_frame(d)}, on={draw_name(d)})",
    )


def generate_changes(d):
    """Return a program that mutates a frame, which must update or invalidate its known state."""
    change = d.pick(
        f"df[{d.pick(draw_name(d), repr('z'))}] = {d.pick(draw_column(d), draw_column(d, 2), 1)}",
        f"del df[{draw_name(d)}]",
        f"df.pop({draw_name(d)})",
        f"df.columns = {d.pick(['p', 'q'], ['p', 'q', 'r'])}",
        f"df.insert(0, {d.pick(draw_name(d), repr('z'))}, {draw_column(d)})",
        f"df.rename(columns={{{draw_name(d)}: 'z'}}, inplace=True)",
        f"df.drop(columns={draw_name(d)}, inplace=True)",
        f"df.{d.pick('reset_index', 'dropna', 'sort_index', 'drop_duplicates')}(inplace=True)",
        f"df.loc[{d.pick(0, 7, ':')}, {d.pick(draw_name(d), repr('z'))}] = 9",
        f"df.{d.pick('iloc', 'iat')}[0, 0] = 9",
        "hidden(df)['z'] = 1",
        "df[hidden('z')] = 1",
        "df.pipe(lambda other: other.insert(0, 'z', 1))",
        "df.index = [7, 8, 9]",
        "df *= 2",
    )
    result = d.pick("df", "df", "df['z']", "df['a']", "(df.index, len(df))")
    return f"df = {draw_frame(d)}\n{change}\nresult = {result}"


def generate_pipelines(d):
    """Return a program that selects or drops data, to check columns, dtypes and length."""

    def draw_step():
        rows = d.pick("rng.permutation(3)", [2, 0], [4])
        return d.pick(
            f"df[[{draw_name(d)}, {draw_name(d)}]]",
            f"df.drop(columns={d.pick(draw_name(d), f'[{draw_name(d)}]')})",
            f"df[df[{draw_name(d)}] {d.pick('> 1', '== 2', '!= 2')}]",
            f"df[rng.random({d.pick(3, 3, 2)}) > {d.pick(-1, 0.5, 2)}]",
            f"df[hidden({d.pick('[True, False, True]', 'pd.Series([True] * 3)')})]",
            f"df.{d.pick(f'iloc[{rows}]', f'take({rows})')}",
            f"df.iloc[:, {d.pick(':-1', '1:', '::-1', [1, 0], [0, 0])}]",
            f"df.loc[:, [{draw_name(d)}]]",
            f"df.reindex({d.pick('columns', 'index')}={d.pick(['b', 'z', 'a'], [2, 7])})",
            f"df.select_dtypes({d.pick('number', 'bool')!r})",
            f"df.sort_values({draw_name(d)}).reset_index(drop={d.pick(True, False)})",
            f"df.{d.pick('dropna()', 'sample(2)', 'assign(z=1)', 'drop(0)', 'add_prefix(str())')}",
        )

    result = d.pick("df", "df", f"df[{draw_name(d)}]", "df.b", "df.to_numpy()", "list(df.columns)")
    steps = "".join(f"df = {draw_step()}\n" for _ in range(d.pick(1, 1, 2)))
    return f"df = {draw_frame(d)}\n{steps}result = {result}"


def generate_internals(d):
    numbers = f"np.array({[d.pick(0, 1, 2, 3) for _ in range(d.pick(1, 2, 3))]})"
    placements = f"internals.get_blkno_placements({numbers}, {d.pick(True, False)})"
    dtype = d.pick("pd.StringDtype()", "pd.Int64Dtype()", "pd.CategoricalDtype()", "np.void")
    taken = f"{d.draw_array(d.pick((4,), (4, 4)))}, np.array({d.pick([1, 0], [3, -1])})"
    return "result = " + d.pick(
        f"np.arange(4)[lib.maybe_indices_to_slice({numbers}, {d.pick(3, 4)})]",
        f"type(lib.maybe_indices_to_slice({numbers}, {d.pick(3, 4)})).__name__",
        f"lib.get_reverse_indexer({numbers}, 4)",
        f"[(number, places.as_array) for number, places in {placements}]",
        f"np.dtype({d.pick('int', 'object')}) {d.pick('==', '!=')} {dtype}",
        f"take_nd({taken}{d.pick('', ', fill_value=-1', ', allow_fill=False')})",
        f"list(pd.Index({draw_column(d)})"
        f".delete({d.pick('np.array([0, 2])', 'np.array([3])', -1)}))",
    )


FAMILIES = [
    generate_predicates,
    generate_times,
    generate_constructors,
    generate_selection,
    generate_changes,
    generate_pipelines,
    generate_internals,
]


def generate_programs(family):
    generator = ProgramGenerator(family.__name__.removeprefix("generate_"))
    return [
        family(generator)
        for _ in range(
            PROGRAM_COUNT
            if family in (generate_predicates, generate_times, generate_internals)
            else PROGRAM_COUNT // 3
        )
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_models_agree_with_pandas(family):
    differential.assert_agreement(
        PRELUDE, generate_programs(family), min_caught=0.3, min_claimed=0.3
    )


def test_setting_option_invalidates_default():
    setters = ["pd.set_option('future.infer_string', {})", "pd.options.future.infer_string = {}"]
    programs = [
        f"{setter.format(False)}\nresult = pd.Series(['a'])\n{setter.format(True)}"
        for setter in setters
    ]
    differential.assert_agreement(PRELUDE, programs, min_claimed=0)


def test_columns_survive_common_operations():
    head = "df = pd.DataFrame({'a': rng.random(50), 'b': range(50), 'c': np.ones(50)})\n"
    lookups = [
        *("df[['a']]['b']", "df.drop(columns='a')['a']", "df[df['a'] > 0]['z']"),
        *("df.iloc[:, :-1]['c']", "df.loc[:, ['a']]['b']"),
    ]
    assert (
        differential.assert_agreement(
            PRELUDE, [head + lookup for lookup in lookups], min_caught=1
        ).error_count
        == 5
    )
