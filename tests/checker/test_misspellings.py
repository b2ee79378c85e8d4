"""Distinguishing a misspelling from a different word."""

import pytest

from forewarn.checker.misspellings import find_correction


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("spwan", "spawn"),
        ("reflct", "reflect"),
        ("exakt", "exact"),
        ("neatest", "nearest"),
        ("outter", "outer"),
        ("gril", "grill"),
        ("zero", "zeros"),
        ("ident", "indent"),
        ("fanout", "fan_out"),
        ("utf8", "UTF-8"),
        ("findAll", "findall"),
    ],
)
def test_clear_misspelling_is_corrected(name, option):
    assert find_correction(name, [option, "unrelated"]) == (option, "safe")


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("maximize", "max"),
        ("axes", "axis"),
        ("staple", "stable"),
        ("ms", "MS"),
        ("lbfgs", "l-bfgs-b"),
        ("sinh", "sin"),
        ("bilnearr", "bilinear"),
    ],
)
def test_ambiguous_name_gets_unsafe_correction(name, option):
    assert find_correction(name, [option]) == (option, "unsafe")


@pytest.mark.parametrize(
    "pair",
    "descending/ascending minimize/maximize argmin/argmax encode/decode include/exclude "
    "unbiased/biased invalid/valid no_grad/grad use_cache/use_no_cache stateless/state "
    "symmetric/asymmetric upsample/downsample fan_in/fan_out drop_first/drop_last "
    "normalize/normalize_off lstrip/rstrip ffill/bfill fft/ifft elu/gelu set_xlim/set_ylim "
    "tril/triu sum/sub add/add_ name/-name l1/l2 conv1d/conv2d float16/bfloat16 relu/relu6 "
    "sha224/sha256 x/y".split(),
)
def test_different_word_is_not_corrected(pair):
    first, second = pair.split("/")
    assert find_correction(first, [second]) is None
    assert find_correction(second, [first]) is None


def test_multiple_candidates_make_correction_unsafe_or_absent():
    assert find_correction("columns", ["column"]) == ("column", "safe")
    assert find_correction("column", ["columns", "column_id"]) == ("columns", "unsafe")
    assert find_correction("tensr", ["tensor", "Tensor"]) == ("tensor", "unsafe")
    assert find_correction("stares", ["stores", "states"]) is None


@pytest.mark.parametrize(
    ("name", "label", "applicability"),
    [
        ("unit price", "Unit_Price", "safe"),
        ("pirce", "price", "safe"),
        ("adress", "address", "safe"),
        ("prices", "price", "unsafe"),
        ("county", "country", "unsafe"),
        ("price_2024", "price_2023", None),
        ("price_2032", "price_2023", None),
        ("price", "price_usd", None),
        ("height", "weight", None),
        ("group_a", "group_b", None),
        ("train", "trail", None),
    ],
)
def test_data_label_requires_closer_match(name, label, applicability):
    expected = (label, applicability) if applicability else None
    assert find_correction(name, [label], {label}) == expected
