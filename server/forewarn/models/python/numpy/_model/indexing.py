"""`array[key]`, read and assigned."""

from forewarn_model import certainly, concrete, index, invalidate, known, suggest, unknown

from numpy._model import arrays, contents, conversion, creation, dtypes, scalars, shapes


def _raise_invalid_index(key):
    if isinstance(key, float):
        suggest("Convert to int", key, "int({})", safe=True)
    raise IndexError(  # site: numpy.index.type
        "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer "
        "or boolean arrays are valid indices"
    )


def _normalize_index(key, is_numeric):
    """Return `key` as an integer, slice, array, None or `...`; otherwise unknown."""
    kind = type(key)
    if not known(kind):
        return unknown()
    if kind in (int, slice) or key is None or key is ...:
        return key
    if isinstance(key, scalars.integer):
        return index(key)
    if isinstance(key, float) or (kind is str and is_numeric):
        _raise_invalid_index(key)
    if kind not in (arrays.ndarray, list, tuple, range):
        return unknown()
    array = conversion.to_operand(key)
    if not known(array.shape, array.dtype.kind) or array.ndim == 0:
        return unknown()
    if kind is not arrays.ndarray and not certainly(array.size > 0):
        return unknown()
    if array.dtype.kind in "fc":
        if kind is not arrays.ndarray:
            _raise_invalid_index(key)
        raise IndexError(  # site: numpy.index.dtype
            "arrays used as indices must be of integer (or boolean) type"
        )
    return array if array.dtype.kind in "biu" else unknown()


def _count_indexed_axes(part):
    """Return how many axes the index `part` consumes."""
    if type(part) is arrays.ndarray:
        return part.ndim if part.dtype.kind == "b" else 1
    return 0 if part is None or part is ... else 1


def _expand_key(array, key):
    """Return `key` with an index for every axis of `array`, or None if undetermined."""
    given = key if certainly(isinstance(key, tuple)) else (key,)
    if not known(given, array.shape):
        return None
    if certainly(set(map(type, given)) <= {int, slice} and len(given) <= array.ndim):
        return [*given, *[slice(None)] * (array.ndim - len(given))]
    parts = [_normalize_index(argument, dtypes.is_numeric(array.dtype)) for argument in given]
    if not known(*[type(each) for each in parts]):
        return None
    used = sum([_count_indexed_axes(part) for part in parts])
    if used > array.ndim:
        raise IndexError(  # site: numpy.index.count
            f"too many indices for array: array is {array.ndim}-dimensional, "
            f"but {used} were indexed"
        )
    dots = [position for position, part in enumerate(parts) if part is ...]
    rest = [slice(None)] * (array.ndim - used)
    if len(dots) > 1:
        return None
    return parts[: dots[0] + 1] + rest + parts[dots[0] + 1 :] if dots else parts + rest


def _normalize_position(position, axis, size):
    if certainly(position >= size or position < -size):
        raise IndexError(  # site: numpy.index.bounds
            f"index {position} is out of bounds for axis {axis} with size {size}"
        )
    return position % size if known(position, size) else None


def _resolve_slice(part, size):
    """Return the length of the slice `part`, and its positions if they are known."""
    limits = [part.start, part.stop, part.step]
    if certainly(limits == [None, None, None]):
        return size, range(size) if known(size) else None
    if concrete(size, limits) and set(map(type, limits)) <= {int, type(None)}:
        positions = range(size)[part]
        return len(positions), positions
    for limit in limits:
        if certainly(type(limit) is float):
            raise TypeError(  # site: numpy.index.slice
                "slice indices must be integers or None or have an __index__ method"
            )
    limits = [
        index(bound) if certainly(isinstance(bound, scalars.integer)) else bound for bound in limits
    ]
    if not concrete(size, limits):
        return shapes.create_unknown_size(size, *limits), None
    positions = range(size)[limits[0] : limits[1] : limits[2]]
    return len(positions), positions


def _resolve_mask(mask, axis, shape):
    for offset, length in enumerate(mask.shape):
        size = shape[axis + offset]
        if certainly(length != size and length != 0):
            raise IndexError(  # site: numpy.index.mask
                f"boolean index did not match indexed array along axis {axis + offset}; size of "
                f"axis is {size} but size of corresponding boolean axis is {length}"
            )
    values = contents.get_values(mask)
    if values is None:
        return (shapes.create_unknown_size(mask),), None
    positions = [position for position, value in enumerate(values) if value]
    return (len(positions),), positions if mask.ndim == 1 else None


def _resolve_index_array(index_array, axis, size, is_only_array):
    values = contents.get_values(index_array)
    # numpy skips the bounds check if another index array is empty.
    if values is None or not is_only_array:
        return index_array.shape, None
    positions = [_normalize_position(value, axis, size) for value in values]
    return index_array.shape, None if None in positions else positions


def _resolve_selection(array, parts):
    """Return the shape that `parts` select, the positions per axis, and whether it is a copy."""
    shape, sizes, choices, axis = array.shape, [], [], 0
    count = len([item for item in parts if type(item) is arrays.ndarray])
    fancy, advanced_indices, fancy_at = (), [], 0
    for part_index, part in enumerate(parts):
        if part is None or part is ...:
            sizes += [1] if part is None else []
            continue
        if type(part) is slice:
            size, positions = _resolve_slice(part, shape[axis])
            sizes.append(size)
        else:
            if type(part) is int:
                position = _normalize_position(part, axis, shape[axis])
                own, positions = (), None if position is None else [position]
            elif part.dtype.kind == "b":
                own, positions = _resolve_mask(part, axis, shape)
            else:
                is_only_array = count == 1 and certainly(array.size > 0)
                own, positions = _resolve_index_array(part, axis, shape[axis], is_only_array)
            fancy_at = fancy_at if advanced_indices else len(sizes)
            advanced_indices.append(part_index)
            fancy = _broadcast_indices(fancy, own)
        choices.append(positions)
        axis += _count_indexed_axes(part)
    is_separated = count > 0 and advanced_indices[-1] - advanced_indices[0] >= len(advanced_indices)
    index = 0 if is_separated else fancy_at
    is_concrete = count <= 1 and not is_separated and None not in choices
    return (*sizes[:index], *fancy, *sizes[index:]), choices if is_concrete else None, count > 0


def _broadcast_indices(first, second):
    shape = shapes.broadcast_pair(first, second)
    if shape is None:
        raise IndexError(  # site: numpy.index.broadcast
            "shape mismatch: indexing arrays could not be broadcast together with shapes "
            f"{shapes.format_shape(first)} {shapes.format_shape(second)} "
        )
    return shape


def get_item(self, key):
    values = contents.get_values(self)
    if certainly(type(key) is int) and certainly(self.ndim == 1):
        position = _normalize_position(key, 0, self.shape[0])
        is_known = position is not None and values is not None
        return scalars.create_scalar(self.dtype, (values[position],) if is_known else None)
    if certainly(type(key) is slice) and certainly(self.ndim == 1):
        size, positions = _resolve_slice(key, self.shape[0])
        if values is None or positions is None:
            return arrays.create_view(self, (size,), None)
        return arrays.create_view(self, (size,), tuple([values[offset] for offset in positions]))
    parts = _expand_key(self, key)
    if parts is None:
        return conversion.create_opaque_result(self)
    shape, choices, is_copy = _resolve_selection(self, parts)
    if values is not None and choices is not None and contents.is_small(shape):
        values = contents.gather_values(values, choices, contents.get_strides(self.shape))
    else:
        values = None
    if is_copy:
        return arrays.create_array(shape, self.dtype, values)
    if not shape and not any(part is ... for part in parts):
        return scalars.create_scalar(self.dtype, values)
    return arrays.create_view(self, shape, values)


def set_item(self, key, value):
    parts = _expand_key(self, key)
    positions = values = None
    if parts is not None:
        shape, choices, is_copy = _resolve_selection(self, parts)
        source = _convert_assigned_value(value, self.dtype, shape)
        if source is not None and not is_copy and shape:
            creation.check_assignable(source.shape, shape)
        elif source is not None and certainly(source.size > 1):
            _check_selection_shape(source, shape)
        is_concrete = choices is not None and contents.is_small(self.shape)
        if is_concrete and source is not None and certainly(source.ndim <= len(shape)):
            positions = contents.gather_values(
                range(self.size), choices, contents.get_strides(self.shape)
            )
            values = contents.cast_values(contents.get_values(source), self.dtype)
            values = contents.broadcast_values(values, source.shape, shape)
    contents.store_values(self, positions, values)
    if values is None and not dtypes.is_numeric(self.dtype):
        invalidate(value)


def _convert_assigned_value(value, dtype, shape):
    """Return `value` as an array, or None if it may be stored as one element or is unknown."""
    if dtypes.is_numeric(dtype):
        return conversion.to_operand(value)
    if not certainly(dtype.kind == "O"):
        return None
    if certainly(type(value) is arrays.ndarray):
        return value if shape else None
    is_flat = shape and certainly(type(value) in (list, tuple))
    items = value if is_flat else (value,)
    if not concrete(items) or any(type(item) not in conversion.CONSTANTS for item in items):
        return None
    return conversion.array(value, object)


def _check_selection_shape(source, shape):
    if not shape and source.shape:
        raise ValueError("setting an array element with a sequence.")  # site: numpy.assign.element
    if certainly(source.ndim <= len(shape)) and not shapes.may_broadcast_to(source.shape, shape):
        raise ValueError(  # site: numpy.assign.selection
            f"shape mismatch: value array of "
            f"shape {shapes.format_shape(source.shape)} could not be "
            f"broadcast to indexing result of shape {shapes.format_shape(shape)}"
        )


def take(self, indices, axis=None, out=None, mode="raise"):
    index_array = conversion.to_operand(indices)
    is_plain = certainly(out is None and self.ndim > 0) and known(axis) and index_array is not None
    if (
        not is_plain
        or not certainly(index_array.dtype.kind in "iu")
        or not known(index_array.shape)
    ):
        return conversion.create_opaque_result(out)
    source = self.ravel() if axis is None else self
    axis = shapes.normalize_axis_index(axis or 0, source.ndim)
    if not certainly(mode == "raise" and source.size > 0):
        return arrays.create_result(
            shapes.replace_axis(source.shape, axis, *index_array.shape), self.dtype
        )
    taken = source[
        (slice(None),) * axis + (index(index_array) if index_array.ndim == 0 else index_array,)
    ]
    return taken.copy() if certainly(type(taken) is arrays.ndarray) else taken
