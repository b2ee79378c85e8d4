"""Which cast to propose for a dtype error, and whether it preserves the tensor's values.

Each public function returns the arguments of `suggest`.
"""

from forewarn_model import certainly, known

from torch._model.dtypes import BOOL, FLOATING, INTEGER, boolean, float32, int64

# Element classes, which `_live[1]` may hold instead of the minimum and maximum.
BINARY, INTEGRAL, FRACTIONAL = "binary", "integral", "fractional"
# What a cast does to the elements. `MAY_TRUNCATE`: they are not known to fit the target dtype.
_EXACT, _MAY_ROUND, _MAY_TRUNCATE, _LOSSY = range(4)
_NO_FIX = (None, None, None)

_METHODS = {
    "bool": ".bool()",
    "uint8": ".byte()",
    "int32": ".int()",
    "int64": ".long()",
    "float16": ".half()",
    "bfloat16": ".bfloat16()",
    "float32": ".float()",
    "float64": ".double()",
}
# The number of bits of magnitude that each dtype represents exactly.
_PRECISION = {
    "bool": 1,
    "uint8": 8,
    "int8": 7,
    "int16": 15,
    "int32": 31,
    "int64": 63,
    "float16": 11,
    "bfloat16": 8,
    "float32": 24,
    "float64": 53,
    "complex64": 24,
    "complex128": 53,
}


def classify_elements(numbers):
    """Return what is known of a tensor that is built from the constants `numbers`."""
    if {*numbers} <= {0, 1}:
        return BINARY
    return INTEGRAL if {number % 1 for number in numbers} == {0} else FRACTIONAL


def get_element_class(tensor):
    """Return `BINARY`, `INTEGRAL` or `FRACTIONAL` for `tensor`, or None if unknown."""
    elements = tensor._live[1]
    if certainly(tensor.dtype._kind == BOOL):
        return BINARY
    if certainly(tensor._live[0]):
        # A value that is differentiated is continuous.
        return FRACTIONAL
    if certainly(type(elements) is tuple):
        return BINARY if certainly(elements[0] >= 0 and elements[1] <= 1) else INTEGRAL
    return elements if known(elements) else None


def _get_name(dtype):
    name = "float32" if certainly(dtype._presumed) else dtype._name
    return name if known(name) and name in _PRECISION else None


def _is_subset(source, target):
    """Return whether the dtype `target` represents every value of the dtype `source`."""
    names = _get_name(source), _get_name(target)
    if None in names or source._kind > target._kind or names == ("bfloat16", "float16"):
        return False
    is_sign_lost = names == ("int8", "uint8")
    return _PRECISION[names[0]] <= _PRECISION[names[1]] and not is_sign_lost


def _classify_cast(tensor, target):
    source, name, extremes = tensor.dtype, _get_name(target), tensor._live[1]
    if not known(source._kind, target._kind):
        return _MAY_ROUND if certainly(target._kind >= FLOATING) else _MAY_TRUNCATE
    if _is_subset(source, target):
        return _EXACT
    if source._kind > FLOATING and source._kind > target._kind:
        return _LOSSY
    if source._kind >= FLOATING and target._kind >= FLOATING:
        return _MAY_ROUND
    elements = get_element_class(tensor)
    if elements == BINARY or (elements == INTEGRAL and name == "int64"):
        return _EXACT
    if name is not None and certainly(type(extremes) is tuple):
        limit = 2 ** _PRECISION[name]
        lowest = 0 if name in ("bool", "uint8") else -limit
        return _EXACT if certainly(lowest <= extremes[0] and extremes[1] < limit) else _LOSSY
    if target._kind >= FLOATING:
        return _MAY_ROUND
    is_lossy = elements == FRACTIONAL or (elements == INTEGRAL and target._kind == BOOL)
    return _LOSSY if is_lossy else _MAY_TRUNCATE


def _create_fix(tensor, target, is_safe, caveat=""):
    name = _get_name(target)
    if name is None and not certainly(target._kind == FLOATING):
        return _NO_FIX
    call = ".float()" if name is None else _METHODS.get(name, f".to(torch.{name})")
    return f"Cast with {call}{caveat}", tensor, "{}" + call, is_safe


def get_cast_fix(tensor, target, is_ambiguous=False):
    """Cast `tensor` to the `target` that the operation requires. It may round, never truncate."""
    effect = _classify_cast(tensor, target)
    if effect == _EXACT:
        return _create_fix(tensor, target, not is_ambiguous)
    if effect == _MAY_ROUND:
        return _create_fix(tensor, target, False, ", which may round")
    return _NO_FIX


def get_float_fix(tensor):
    """Cast `tensor` to float32."""
    # Most calls are on a conditional path, which has a small step budget.
    if not known(tensor.dtype._kind):
        return "Cast with .float()", tensor, "{}.float()"
    return get_cast_fix(tensor, float32)


def get_widening_fix(first, second):
    """Cast whichever of two tensors has the narrower dtype to the other's."""
    for narrow, wide in ((first, second), (second, first)):
        if certainly(narrow.dtype._kind < wide.dtype._kind) or _is_subset(narrow.dtype, wide.dtype):
            return get_cast_fix(narrow, wide.dtype)
    return _NO_FIX


def get_layer_fix(input, weight):
    """Cast `input` to the dtype of a layer's `weight`, unless that is of a lower kind."""
    if certainly(weight.dtype._kind < input.dtype._kind):
        return get_cast_fix(weight, input.dtype)
    return get_cast_fix(input, weight.dtype)


def get_binary_target_fix(target, dtype):
    """Cast the `target` of a binary cross entropy, whose valid integers are 0 and 1."""
    if not certainly(target.dtype._kind == INTEGER) or not certainly(dtype._kind == FLOATING):
        return get_cast_fix(target, dtype)
    if get_element_class(target) == INTEGRAL:
        return _NO_FIX
    return _create_fix(target, dtype, _get_name(dtype) is not None)


def get_index_fix(tensor, accepts_mask=False):
    """Cast `tensor` to indices. With `accepts_mask`, zeros and ones may instead be a mask."""
    effect = _classify_cast(tensor, int64)
    if effect == _EXACT:
        may_be_mask = accepts_mask and get_element_class(tensor) == BINARY
        return _create_fix(tensor, int64, not may_be_mask)
    if effect == _MAY_TRUNCATE:
        return _create_fix(tensor, int64, False, ", if it holds only whole numbers")
    return _NO_FIX


def get_mask_fix(tensor, is_ambiguous=False):
    """Cast `tensor` to a mask."""
    effect = _classify_cast(tensor, boolean)
    if effect == _EXACT:
        return _create_fix(tensor, boolean, not is_ambiguous)
    if effect == _MAY_TRUNCATE:
        return _create_fix(tensor, boolean, False, ", if it holds only 0 and 1")
    return _NO_FIX
