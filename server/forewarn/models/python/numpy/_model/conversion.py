"""Conversion of other values to arrays."""

from forewarn_model import Compiled, certainly, concrete, invalidate, known, suggest, unknown

from numpy._model import arrays, contents, dtypes, scalars, shapes

# Each item of a list costs a few steps.
MAX_ITEMS = 100
CONSTANTS = {bool, int, float, complex, str, type(None)}


def create_opaque_result(*arguments):
    """Invalidate the arguments and return an unknown result, which may be a view of them."""
    invalidate(*arguments)
    return unknown(*arguments)


def _infer_dtype(items, types):
    if type(None) in types:
        return dtypes.OBJECT
    if str in types:
        return dtypes.create_string_dtype()
    if int in types:
        whole = [item for item in items if type(item) is int] if len(types) > 1 else items
        if certainly(max(whole) >= 2**63 or min(whole) < -(2**63)):
            return unknown()
    if complex in types:
        return dtypes.COMPLEX128
    if float in types or not types:
        return dtypes.FLOAT64
    return dtypes.INT64 if int in types else dtypes.BOOL


def _from_number_list(data):
    """Return the array for a flat or rectangular list of ints and floats, else None (fast path)."""
    if not (concrete(data) and type(data) in (list, tuple) and 0 < len(data) <= MAX_ITEMS):
        return None
    shape, types = (len(data),), set(map(type, data))
    if types == {list} and len(set(map(len, data))) == 1 and 0 < len(data[0]) <= MAX_ITEMS:
        shape, data = (len(data), len(data[0])), [cell for row in data for cell in row]
        types = set(map(type, data))
    if not types <= {int, float} or (
        int in types and not -(2**63) <= min(data) <= max(data) < 2**63
    ):
        return None
    dtype = dtypes.FLOAT64 if float in types else dtypes.INT64
    if len(data) > contents.MAX_VALUES:
        return arrays.create_array(shape, dtype)
    return arrays.create_array(shape, dtype, tuple(data if len(types) == 1 else map(float, data)))


def _inspect_data(data, are_objects):
    """Return the shape, inferred dtype and uncast values of the data, or None if it is opaque."""
    kind = type(data)
    if not known(kind):
        return None
    if kind in CONSTANTS:
        return (), _infer_dtype((data,), {kind}), (data,)
    if kind is arrays.ndarray or isinstance(data, scalars.generic):
        # An array of objects holds numpy's own scalars, not Python's.
        return data.shape, data.dtype, None if are_objects else contents.get_values(data)
    if kind is range and known(data) and len(data):
        values = tuple(data) if len(data) <= contents.MAX_VALUES else None
        return (len(data),), _infer_dtype((data[0], data[-1]), {int}), values
    if kind not in (list, tuple) or not certainly(len(data) <= MAX_ITEMS):
        return None
    types = {type(argument) for argument in data}
    if certainly(types <= CONSTANTS):
        return (len(data),), _infer_dtype(data, types), tuple(data)
    return _stack_parts([_inspect_data(argument, are_objects) for argument in data], are_objects)


def _stack_parts(parts, are_objects):
    seen = [part for part in parts if part is not None and known(part[0])]
    if not seen or (are_objects and len(seen) < len(parts)):
        return None
    inner, dtype, values = seen[0]
    for shape, other, more in seen[1:]:
        if not certainly(shape == inner):
            if are_objects:
                return None
            _check_homogeneous(len(parts), inner, shape)
        dtype = dtype if certainly(dtype is other) else dtypes.promote_dtypes(dtype, other)
        values = None if values is None or more is None else values + more
    if len(seen) < len(parts):
        return (len(parts), *inner), unknown(), None
    return (len(parts), *inner), dtype, values


def _check_homogeneous(count, first, second):
    if certainly(first != second):
        common = (count,)
        for one, other in zip(first, second):
            if not certainly(one == other):
                break
            common += (one,)
        raise ValueError(  # site: numpy.array.ragged
            "setting an array element with a sequence. The requested array has an inhomogeneous "
            f"shape after {len(common)} dimensions. The detected shape was {common} + "
            "inhomogeneous part."
        )


def _check_numeric_strings(values, dtype):
    for text in values if values is not None and concrete(values) else ():
        if type(text) is str and _is_non_numeric(text):
            if dtype.kind == "f":
                raise ValueError(  # site: numpy.cast.float
                    f"could not convert string to float: {text!r}"
                )
            raise ValueError(f"invalid literal for int() with base 10: {text!r}")
        if text is None:
            return


def _is_non_numeric(text):
    word = text.strip().lower().lstrip("+-")
    is_special_value = word in ("nan", "inf", "infinity")
    return (
        text.isascii()
        and not is_special_value
        and not (word and set(word) <= set("0123456789.e+-_"))
    )


def _check_bounds(given, dtype):
    """Raise `OverflowError` for Python ints outside `dtype`; numpy does not wrap them."""
    items = given if type(given) in (list, tuple) else (given,)
    if concrete(items) and {type(each) for each in items} == {int}:
        low, high = dtypes.get_bounds(dtype)
        value = min(items) if min(items) < low else max(items)
        if (value < low or value > high) and abs(value) < 2**31:
            raise OverflowError(  # site: numpy.overflow
                f"Python integer {value} out of bounds for {dtype.name}"
            )


def _convert_values(values, source, target):
    if values is not None and certainly(source.kind in "UO") and certainly(target.kind in "iuf"):
        _check_numeric_strings(values, target)
    # A fixed-length string dtype may truncate the values.
    return None if certainly(target.kind == "U") else contents.cast_values(values, target)


def _from_foreign(given, dtype):
    if known(type(given)) and certainly(hasattr(type(given), "__array__")):
        result = given.__array__() if dtype is None else given.__array__(dtype)
        if certainly(type(result) is arrays.ndarray):
            return result if dtype is None else asarray(result, dtype)
    invalidate(given)
    result = arrays.create_array(
        shapes.create_unknown_shape(given), unknown(given) if dtype is None else dtype
    )
    return arrays.create_possible_alias(result)


def asarray(a, dtype=None, order=None, *, device=None, copy=None):
    if certainly(type(a) is arrays.ndarray) and certainly(dtype is copy is order is None):
        return a
    result = array(a, dtype, copy=copy)
    return result if certainly(order is None) else _create_possible_copy(result)


def _create_possible_copy(array):
    return arrays.create_possible_alias(
        arrays.create_view(array, array.shape, contents.get_values(array))
    )


def array(object, dtype=None, *, copy=True, order="K", subok=False, ndmin=0):
    is_usual = known(dtype, copy, ndmin, order) and dtype is None and copy is not False
    if is_usual and ndmin == 0 and (made := _from_number_list(object)) is not None:
        return made
    if not certainly(type(object) is arrays.ndarray):
        if not certainly(not subok) and not is_plain(object):
            return create_opaque_result(object)
        if certainly(copy is False and type(object) in (list, tuple, int, float)):
            suggest("Copy only if needed", copy, "None", safe=True)
            raise ValueError(  # site: numpy.array.copy
                "Unable to avoid copy while creating an array as requested.\n"
                "If using `np.array(obj, copy=False)` replace it with `np.asarray(obj)` to allow "
                "a copy when needed (no behavior change in NumPy 1.x)."
            )
    if not known(dtype) or dtypes.is_subarray_spec(dtype):
        is_known = not known(dtype) and certainly(type(object) is arrays.ndarray)
        invalidate(object)
        shape = object.shape if is_known else shapes.create_unknown_shape(object)
        made = arrays.create_possible_alias(arrays.create_array(shape, unknown(dtype)))
    else:
        made = _convert_to_array(object, None if dtype is None else dtypes.to_dtype(dtype), copy)
        if not certainly(copy is True or order == "K"):
            made = _create_possible_copy(made)
    if certainly(ndmin <= made.ndim) or certainly(ndmin == 0):
        return made
    if not known(ndmin, made.shape):
        invalidate(made)
        return arrays.create_possible_alias(
            arrays.create_array(shapes.create_unknown_shape(object), made.dtype)
        )
    return arrays.create_view(
        made, (1,) * (ndmin - made.ndim) + made.shape, contents.get_values(made)
    )


def _convert_to_array(data, dtype, copy):
    if certainly(type(data) is arrays.ndarray):
        return data.astype(data.dtype if dtype is None else dtype, copy=copy)
    if dtype is not None and not known(dtype.kind):
        # Tuples are the elements of a structured type.
        invalidate(data)
        return arrays.create_array(shapes.create_unknown_shape(data), dtype)
    inspected = _inspect_data(data, dtype is not None and dtype.kind == "O")
    if inspected is None:
        result = _from_foreign(data, dtype)
        return result.astype(result.dtype, copy=copy)
    shape, inferred_dtype, values = inspected
    if dtype is None:
        return arrays.create_array(
            shape, inferred_dtype, contents.cast_values(values, inferred_dtype)
        )
    if dtype.kind in "iu" and known(dtype.name) and dtype.itemsize < 8:
        _check_bounds(data, dtype)
    return arrays.create_array(shape, dtype, _convert_values(values, inferred_dtype, dtype))


def astype(self, dtype, order="K", casting="unsafe", subok=True, copy=True):
    target = dtypes.to_dtype(dtype)
    if not known(target) and dtypes.is_subarray_spec(dtype):
        return unknown(self)
    if certainly(target is self.dtype) and known(target.name):
        if certainly(order == "K") and known(copy) and (copy is None or copy is False):
            return self
        if not certainly(copy is True):
            return _create_possible_copy(self)
        return self.copy()
    if certainly(casting != "unsafe") and certainly(not dtypes.can_cast(self, target, casting)):
        raise TypeError(  # site: numpy.cast.rule
            f"Cannot cast array data from {self.dtype!r} to {target!r} "
            f"according to the rule '{casting}'"
        )
    values = _convert_values(contents.get_values(self), self.dtype, target)
    if not certainly(copy is True) and not certainly(target != self.dtype):
        invalidate(self)
        return (
            arrays.create_possible_alias(arrays.create_array(self.shape, target))
            if type(self) is arrays.ndarray
            else unknown(self)
        )
    return arrays.create_like(self, self.shape, target, values)


def is_plain(given):
    """Return whether numpy handles the value itself and converts it to a base `ndarray`."""
    kind = type(given)
    return certainly(kind in _PLAIN) or certainly(isinstance(given, scalars.generic))


_PLAIN = {arrays.ndarray, list, tuple, range} | CONSTANTS


def asanyarray(a, dtype=None, order=None, *, device=None, copy=None):
    is_other = certainly(not isinstance(a, arrays.ndarray))
    return asarray(a, dtype, copy=copy) if is_other or is_plain(a) else create_opaque_result(a)


def ascontiguousarray(a, dtype=None):
    return _create_possible_copy(array(a, dtype, copy=None, ndmin=1))


def to_operand(value):
    """Return the value as an array or scalar, or None if its class may override the operation."""
    if certainly(type(value) is arrays.ndarray or isinstance(value, scalars.generic)):
        return value
    if certainly(type(value) is float):
        return arrays.create_array((), dtypes.FLOAT64, (value,) if known(value) else None)
    if (result := _from_number_list(value)) is not None:
        return result
    return _convert_to_array(value, None, True) if is_plain(value) else None


class _array_converter(Compiled):
    """How numpy's Python code converts its arguments, and wraps a result in their class."""

    def __new__(cls, *given):
        return (
            object.__new__(cls)
            if all(is_plain(argument) for argument in given)
            else create_opaque_result(*given)
        )

    def __init__(self, *given):
        self._given = given

    def __getitem__(self, position):
        return asarray(self._given[position])

    def __iter__(self):
        return iter([asarray(argument) for argument in self._given])

    def as_arrays(self, subok=True):
        """Return the arguments as arrays. Python numbers are kept, unless all are numbers."""
        numbers = (int, float, complex)
        kept = () if all(type(argument) in numbers for argument in self._given) else numbers
        return tuple(
            [argument if type(argument) in kept else asarray(argument) for argument in self._given]
        )

    def result_type(self, *, ensure_inexact=False):
        return dtypes.result_type(*self.as_arrays(), *[1.0] * ensure_inexact)

    def wrap(self, array, to_scalar=None):
        return array if certainly(array.ndim > 0) else create_opaque_result(array)
