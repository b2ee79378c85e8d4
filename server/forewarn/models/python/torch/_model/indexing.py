"""Tensor indexing."""

from forewarn_model import certainly, concrete, known, suggest, unknown

from torch._model.cast_fixes import (
    BINARY,
    get_cast_fix,
    get_element_class,
    get_index_fix,
    get_mask_fix,
)
from torch._model.checks import find_out_of_range
from torch._model.conversions import tensor
from torch._model.dtypes import are_different, boolean, int32, int64, uint8
from torch._model.facts import (
    create_partial_view,
    create_tensor,
    create_unranked,
    get_sizes_for_dims,
    get_tail,
    get_type_name,
    infer_requires_grad,
    is_array,
    is_tensor,
    require_tensor,
    share_storage,
)
from torch._model.overwriting import record_write
from torch._model.sizes import (
    check_expandable,
    create_unknown_sizes,
    format_shape,
    normalize_dim,
    replace_dim,
)
from torch._model.strides import get_strides


def _is_mask(item):
    return certainly(item.dtype in (boolean, uint8))


def _normalize_index(item):
    """Return `item` as an int, slice, None, `...` or tensor of known rank and dtype, or unknown."""
    if certainly(type(item) in (int, slice, type(None), type(...))):
        return item
    if certainly(type(item) is float):
        suggest("Convert the index with int()", item, "int({})", safe=True)
        raise IndexError(
            "only integers, slices (`:`), ellipsis (`...`), None and long or byte Variables "
            "are valid indices (got float)"
        )
    if certainly(type(item) is list) and concrete(item) and item and type(item[0]) is int:
        item = tensor(item, device="cpu")
    if not is_tensor(item) or not known(item.dtype._kind):
        return unknown()
    if item.dtype.is_floating_point:
        suggest(*get_index_fix(item, accepts_mask=True))
        if get_element_class(item) == BINARY:
            suggest(*get_mask_fix(item, is_ambiguous=True))
        raise IndexError(  # site: torch-index-dtype
            "tensors used as indices must be long, int, byte or bool tensors"
        )
    if not certainly(item.dtype in (int64, int32, boolean, uint8)):
        return unknown()
    if certainly(item._sizes == ()):
        return unknown() if _is_mask(item) else unknown(of=int)
    return item if known(item._sizes) else unknown()


def _count_indexed_dims(item):
    """Return how many dimensions the index `item` consumes."""
    if is_tensor(item):
        return len(item._sizes) if _is_mask(item) else 1
    return 1 if certainly(type(item) in (int, slice)) else 0


def _resolve_slice(size, item):
    """Return the length and step of the slice `item` over a dimension of `size`."""
    start, stop, step = item.start, item.stop, 1 if certainly(item.step is None) else item.step
    if certainly(step <= 0):
        raise ValueError("step must be greater than zero")  # site: torch-negative-step
    if _is_full_slice(item):
        return size, 1
    if concrete(size, start, stop, step):
        return len(range(size)[start:stop:step]), step
    return unknown(of=int), step if certainly(type(step) is int) else unknown(of=int)


def _check_bounds(index, size, dim):
    if certainly(index >= size) or certainly(index < -size):
        raise IndexError(  # site: torch-index-out-of-bounds
            f"index {index} is out of bounds for dimension {dim} with size {size}"
        )


def _get_selection_shape(item, sizes, dim):
    """Return the shape that the tensor index `item` selects at `dim`."""
    if not _is_mask(item):
        value = find_out_of_range(item, -sizes[dim], sizes[dim])
        if value is not None and certainly(0 not in sizes):
            _check_bounds(value, sizes[dim], dim)
        return item._sizes
    for at, size in enumerate(item._sizes):
        if size != sizes[dim + at]:
            raise IndexError(  # site: torch-mask-shape
                f"The shape of the mask {format_shape(item._sizes)} at index {at} does "
                f"not match the "
                f"shape of the indexed tensor {format_shape(sizes)} at index {dim + at}"
            )
    return create_unknown_sizes(1)


def _broadcast_indices(shapes):
    """Return the shape that the `shapes` of several tensor indices broadcast to."""
    rank = max([len(shape) for shape in shapes])
    sizes = []
    for dim in range(-rank, 0):
        found = [shape[dim] for shape in shapes if len(shape) >= -dim]
        wide = [size for size in found if not certainly(size == 1)]
        sure = [size for size in wide if known(size)]
        if len(set(sure)) > 1:
            raise IndexError(
                "shape mismatch: indexing tensors could not be broadcast together with shapes "
                + ", ".join([format_shape(shape) for shape in shapes])
            )
        sizes.append(
            sure[0] if sure else 1 if not wide else wide[0] if len(wide) == 1 else unknown(of=int)
        )
    return sizes


def _expand_ellipsis(items, rank):
    """Return (position, index) pairs, with the explicit or implied ellipsis as full slices."""
    used = sum([_count_indexed_dims(item) for item in items])
    if used > rank:
        if rank == 0 and certainly(type(items[0]) is int) and len(items) == 1:
            raise IndexError(  # site: torch-index-of-scalar
                "invalid index of a 0-dim tensor. Use `tensor.item()` in Python or "
                "`tensor.item<T>()` in C++ to convert a 0-dim tensor to a number"
            )
        raise IndexError(  # site: torch-too-many-indices
            f"too many indices for tensor of dimension {rank}"
        )
    gaps = [index for index, item in enumerate(items) if certainly(item is ...)]
    (gap,) = gaps or [len(items)]
    numbered = list(enumerate(items))
    return [*numbered[:gap], *[(gap, slice(None))] * (rank - used), *numbered[gap + 1 :]]


def _apply_indices(self, items):
    """Return the result of indexing with `items`, and whether it is a copy."""
    sizes = get_tail(self)
    strides = get_strides(self) if known(self._sizes) else create_unknown_sizes(len(sizes))
    kept, steps, selections, insert_positions, dim = [], [], [], [], 0
    for position, item in _expand_ellipsis(items, len(sizes)):
        if is_tensor(item):
            selections.append(_get_selection_shape(item, sizes, dim))
            insert_positions.append(len(kept))
        elif certainly(item is None):
            kept.append(1)
            steps.append(1)
        elif certainly(type(item) is slice):
            length, step = _resolve_slice(sizes[dim], item)
            kept.append(length)
            steps.append(strides[dim] * step)
        else:
            _check_bounds(item, sizes[dim], position)
        dim += _count_indexed_dims(item)
    if not selections:
        is_plain = certainly(self._strides is None) and _is_contiguous_selection(items)
        return create_partial_view(self, tuple(kept), None if is_plain else tuple(steps)), False
    index = insert_positions[0] if insert_positions[0] == insert_positions[-1] else 0
    shape = (*kept[:index], *_broadcast_indices(selections), *kept[index:])
    return create_tensor(shape, self.dtype, self.device, infer_requires_grad(self), unknown()), True


def _is_contiguous_selection(items):
    """Return whether `items` are all ints, except for an optional last slice without a step."""
    last = items[-1] if items else 0
    is_range = certainly(type(last) is slice) and certainly(last.step is None)
    return all([certainly(type(item) is int) for item in (items[:-1] if is_range else items)])


def _index_tensor(self, key):
    raw_items = key if certainly(type(key) is tuple) else (key,)
    items = [_normalize_index(item) for item in raw_items] if known(raw_items) else [unknown()]
    if all([known(item) or certainly(type(item) is int) for item in items]):
        if known(self._sizes):
            return _apply_indices(self, items)
        width = sum([_count_indexed_dims(item) for item in items])
        is_from_the_end = items and certainly(items[0] is ...) and width <= len(get_tail(self))
        if is_from_the_end and not any([is_tensor(item) for item in items]):
            return _apply_indices(self, items)
    self._live[1] = None
    # For any rank, basic indices that end in `:` preserve the last dimension.
    is_plain = all([certainly(type(item) in (int, slice)) for item in items])
    keeps_last = (
        is_plain and items and certainly(type(items[-1]) is slice) and _is_full_slice(items[-1])
    )
    tail = get_tail(self)[-1:] if keeps_last else ()
    return share_storage(create_unranked(tail, self.dtype, self.device), self), False


def _is_full_slice(item):
    return certainly((item.start, item.stop, item.step) == (None, None, None))


def getitem(self, key):
    return _index_tensor(self, key)[0]


def setitem(self, key, value):
    is_sequence = certainly(type(value) in (list, tuple, str)) or is_array(value)
    if is_sequence and certainly(self.device.type == "cpu"):
        suggest("Convert with torch.tensor()", value, "torch.tensor({})")
        raise TypeError(
            f"can't assign a {get_type_name(value)} to a torch.{self.dtype._label}Tensor"
        )
    target, is_copy = _index_tensor(self, key)
    record_write(self, value, through_view=not is_copy)
    if not is_tensor(value) or not known(target._sizes, value._sizes):
        return
    sizes = value._sizes
    while sizes and len(sizes) > len(target._sizes) and certainly(sizes[0] == 1):
        sizes = sizes[1:]
    if not is_copy and (len(sizes) <= len(target._sizes) or known(sizes[0])):
        check_expandable(sizes, target._sizes, value.dtype)
    is_many = any([certainly(size > 1) for size in sizes])
    if is_copy and is_many and are_different(self.dtype, value.dtype):
        suggest(*get_cast_fix(value, self.dtype))
        raise RuntimeError(  # site: torch-index-put-dtype
            "Index put requires the source and destination dtypes match, got "
            f"{self.dtype._label} for the destination and {value.dtype._label} for the source."
        )


def narrow(input, dim, start, length):
    input = require_tensor(input, "narrow")
    sizes = get_sizes_for_dims(input, dim)
    if not known(sizes) or not sizes:
        return create_partial_view(input, unknown(), unknown())
    dim = normalize_dim(dim, len(sizes))
    if certainly(0 <= start <= sizes[dim]) and start + length > sizes[dim]:
        raise RuntimeError(
            f"start ({start}) + length ({length}) exceeds dimension size ({sizes[dim]})."
        )
    length = length if certainly(type(length) is int) else unknown(of=int)
    return create_partial_view(input, replace_dim(sizes, dim, length), get_strides(input))


def select(input, dim, index):
    input = require_tensor(input, "select")
    sizes = get_sizes_for_dims(input, dim)
    if not known(sizes) or not sizes:
        return create_partial_view(input, unknown(), unknown())
    dim = normalize_dim(dim, len(sizes))
    if not -sizes[dim] <= index < sizes[dim]:
        raise IndexError(
            f"select(): index {index} out of range for tensor of "
            f"size {format_shape(sizes)} at dimension "
            f"{dim}"
        )
    return create_partial_view(input, replace_dim(sizes, dim), replace_dim(get_strides(input), dim))


def unfold(self, dimension, size, step):
    if not known(self._sizes, get_sizes_for_dims(self, dimension)) or not self._sizes:
        return create_partial_view(self, unknown(), unknown())
    dim = normalize_dim(dimension, len(self._sizes))
    length = self._sizes[dim]
    if size > length:
        raise RuntimeError(
            f"maximum size for tensor at dimension {dim} is {length} but size is {size}"
        )
    count = (length - size) // step + 1
    return create_partial_view(self, (*replace_dim(self._sizes, dim, count), size), unknown())


def diagonal(input, offset=0, dim1=0, dim2=1):
    input = require_tensor(input, "diagonal")
    if not known(input._sizes, get_sizes_for_dims(input, dim1, dim2)) or not certainly(offset == 0):
        return create_partial_view(input, unknown(), unknown())
    sizes = input._sizes
    dims = normalize_dim(dim1, len(sizes)), normalize_dim(dim2, len(sizes))
    pair = [sizes[dim] for dim in dims]
    others = [size for dim, size in enumerate(sizes) if dim not in dims]
    return create_partial_view(
        input, (*others, min(pair) if known(*pair) else unknown(of=int)), unknown()
    )
