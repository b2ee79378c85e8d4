"""The compiled bases of blocks and their managers, which hold a frame's columns."""

import numpy as np
from forewarn_model import Compiled, certainly, concrete, known, unknown
from numpy._model import arrays, contents, dtypes


def _to_positions(given):
    """Return a placement argument as a range, a tuple, or unknown."""
    if certainly(type(given) is int):
        return range(given, given + 1) if known(given) else unknown(given)
    if certainly(type(given) is slice):
        start, stop, step = given.start or 0, given.stop, given.step or 1
        is_plain = concrete(start, stop, step) and stop is not None and min(start, stop, step) >= 0
        return range(start, stop, step) if is_plain else unknown(stop)
    if certainly(type(given) is list) and concrete(given) and set(map(type, given)) == {int}:
        return tuple(given)
    values = contents.get_values(np.asarray(given, dtype=np.intp))
    return unknown(given) if values is None else values


class BlockPlacement(Compiled):
    _immutable_fields = ("_positions",)

    def __init__(self, val):
        self._positions = _to_positions(val)

    def __len__(self):
        return len(self._positions)

    def __iter__(self):
        return iter(self._positions)

    @property
    def as_array(self):
        if not concrete(self._positions):
            return np.empty(unknown(of=int), np.intp)
        return np.array(self._positions, np.intp)

    @property
    def is_slice_like(self):
        if not concrete(self._positions):
            return unknown(of=bool)
        positions = self._positions
        if type(positions) is range:
            return True
        is_run = positions and positions == tuple(range(positions[0], positions[-1] + 1))
        return True if is_run else unknown(of=bool)

    @property
    def as_slice(self):
        positions = self._positions
        if not certainly(self.is_slice_like and len(positions) > 0):
            return unknown()
        if type(positions) is range:
            return slice(positions.start, positions.stop, positions.step)
        return slice(positions[0], positions[-1] + 1, 1)

    @property
    def indexer(self):
        """The positions as a slice or an equivalent array."""
        return self.as_slice if certainly(self.is_slice_like) else self.as_array

    def add(self, other):
        if not concrete(self._positions, other) or type(other) is not int or other < 0:
            return BlockPlacement(unknown())
        return BlockPlacement([position + other for position in self._positions])

    def increment_above(self, loc):
        if not concrete(self._positions, loc):
            return BlockPlacement(unknown())
        return BlockPlacement([position + (position >= loc) for position in self._positions])


class BlockValuesRefs(Compiled):
    """Whether a block's values are shared depends on object lifetimes, so it is unknown."""

    _immutable_fields = ()

    def __init__(self, blk=None):
        pass

    def __bool__(self):
        return True

    def add_reference(self, blk):
        pass

    add_index_reference = add_reference

    def has_reference(self):
        return unknown(of=bool)


_REFERENCES = BlockValuesRefs()


class Block:
    def __new__(cls, values, placement, ndim, refs=None):
        result = object.__new__(cls)
        result.__dict__.update(values=values, _mgr_locs=placement, ndim=ndim, refs=_REFERENCES)
        return result

    def __init__(self, values, placement, ndim, refs=None):
        pass

    def slice_block_rows(self, slicer):
        return type(self)(self.values[..., slicer], self._mgr_locs, self.ndim)


class BlockManager:
    def __new__(cls, blocks=None, axes=None, verify_integrity=True):
        result = object.__new__(cls)
        result.__dict__.update(
            blocks=tuple(blocks),
            axes=list(axes),
            _known_consolidated=False,
            _is_consolidated=False,
            _blknos=None,
            _blklocs=None,
            _interleaved_dtype=None,
            _dtypes_cache=None,
        )
        return result

    def _rebuild_blknos_and_blklocs(self):
        count = len(self.axes[0])
        placements = [block._mgr_locs._positions for block in self.blocks]
        numbers = indices = None
        if concrete(count, placements) and count <= contents.MAX_VALUES:
            owners = {
                column: (number, index)
                for number, positions in enumerate(placements)
                for index, column in enumerate(positions)
            }
            numbers, indices = [tuple([owners[n][part] for n in range(count)]) for part in (0, 1)]
        self._blknos = arrays.create_array((count,), dtypes.INT64, numbers)
        self._blklocs = arrays.create_array((count,), dtypes.INT64, indices)

    def get_slice(self, slobj, axis=0, new_index=None):
        if axis == 0:
            blocks = self._slice_take_blocks_ax0(slobj)
        else:
            blocks = [block.slice_block_rows(slobj) for block in self.blocks]
        axes = [labels.view() for labels in self.axes]
        axes[axis] = self.axes[axis]._getitem_slice(slobj) if new_index is None else new_index
        return type(self)(tuple(blocks), axes, verify_integrity=False)


def update_blklocs_and_blknos(blklocs, blknos, loc, nblocks):
    def insert_value(array, value):
        values = contents.get_values(array) if concrete(loc, value) else None
        values = None if values is None else (*values[:loc], value, *values[loc:])
        return arrays.create_array(
            (len(array) + 1,), dtypes.INT64, contents.cast_values(values, dtypes.INT64)
        )

    return insert_value(blklocs, 0), insert_value(blknos, nblocks)


def slice_len(slc, objlen=2**62):
    is_known = concrete(slc.start, slc.stop, slc.step, objlen)
    return len(range(objlen)[slc]) if is_known else unknown(objlen, of=int)


def get_blkno_placements(blknos, group=True):
    numbers = contents.get_values(blknos) if certainly(type(blknos) is np.ndarray) else None
    if numbers is None or not known(group):
        return unknown(blknos)
    runs = {}
    for position, number in enumerate(numbers):
        if group or position == 0 or numbers[position - 1] != number:
            run = runs.setdefault(number if group else position, (number, []))
        run[1].append(position)
    return iter([(number, BlockPlacement(positions)) for number, positions in runs.values()])
