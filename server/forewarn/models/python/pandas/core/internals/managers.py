"""Keeping a frame's columns where the real code would branch on its rows, or on an `id`."""

import numpy as np
from forewarn_model import certainly, known, unknown
from numpy._model import arrays as numpy_arrays
from numpy._model import contents
from pandas.core.internals.managers import BaseBlockManager as _BaseBlockManager
from pandas.core.internals.managers import BlockManager, BlockPlacement, new_block_2d
from pandas.core.internals.managers import create_block_manager_from_column_arrays as real_create


class BaseBlockManager(_BaseBlockManager):
    def take(self, indexer, axis=1, verify=True):
        is_array = certainly(type(indexer) is np.ndarray)
        if certainly(axis == 1 and self.ndim == 2) and not (
            is_array and _has_known_values(indexer)
        ):
            if is_array and certainly(indexer.ndim == 1):
                return self._copy_with_unknown_rows(len(indexer))
            if not known(indexer):
                return self._copy_with_unknown_rows(unknown(of=int))
        return _BaseBlockManager.take(self, indexer, axis, verify)

    def _copy_with_unknown_rows(self, count):
        blocks = [_create_block_with_length(block, count) for block in self.blocks]
        return type(self)(tuple(blocks), [self.axes[0].view(), unknown()], verify_integrity=False)


def _has_known_values(indexer):
    return contents.get_values(indexer) is not None


def _create_block_with_length(block, count):
    old = block.values
    if certainly(type(old) is np.ndarray):
        values = numpy_arrays.create_array((old.shape[0], count), old.dtype)
    else:
        values = unknown()
    return type(block)(values, block._mgr_locs, 2)


def _stack_columns(columns):
    rows = [contents.get_values(column) for column in columns]
    shape = (len(columns), len(columns[0]))
    values = sum(rows, ()) if None not in rows and contents.is_small(shape) else None
    return numpy_arrays.create_array(shape, columns[0].dtype, values)


def create_block_manager_from_column_arrays(arrays, axes, consolidate, refs):
    if not certainly(consolidate and len(arrays) > 0):
        return real_create(arrays, axes, consolidate, refs)
    groups, blocks = {}, []
    for position, column in enumerate(arrays):
        if certainly(
            type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "biufcO"
        ):
            if not known(column.dtype.name):
                return real_create(arrays, axes, consolidate, refs)
            groups.setdefault(column.dtype.name, []).append(position)
        elif certainly(not isinstance(column, np.ndarray) and not column.dtype._supports_2d):
            blocks.append(new_block_2d(column, BlockPlacement(position)))
        else:
            return real_create(arrays, axes, consolidate, refs)
    for positions in groups.values():
        stacked = _stack_columns([arrays[item] for item in positions])
        blocks.append(new_block_2d(stacked, BlockPlacement(positions)))
    manager = BlockManager(blocks, axes, verify_integrity=False)
    manager._is_consolidated = manager._known_consolidated = True
    return manager
