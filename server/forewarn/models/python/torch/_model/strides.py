"""A tensor's memory layout, which determines whether `view` succeeds."""

from forewarn_model import certainly, known, unknown


def get_strides(tensor):
    """Return a stride for each dimension in the known tail of `tensor`."""
    if not certainly(tensor._strides is None):
        return tensor._strides if known(tensor._strides) else _create_unknown_strides(tensor._tail)
    strides, step = [], 1
    for size in tensor._tail[::-1]:
        strides.append(step)
        step = step * size
    return tuple(strides[::-1])


def _create_unknown_strides(sizes):
    return tuple([unknown(of=int) for _ in sizes]) if known(sizes) else unknown()


def is_contiguous(self, memory_format=None):
    if not certainly(memory_format is None):
        return unknown(of=bool)
    if certainly(self._strides is None):
        return True
    if not known(self._sizes, self._strides) or not known(*self._sizes, *self._strides):
        return unknown(of=bool)
    step = 1
    for size, stride in zip(self._sizes[::-1], self._strides[::-1]):
        if size != 1 and stride != step:
            return 0 in self._sizes
        step *= size
    return True


def compute_view_strides(sizes, strides, target):
    """Return the strides that view the same memory with the shape `target`, or None."""
    runs = []
    for size, stride in zip(sizes[::-1], strides[::-1]):
        if runs and (size == 1 or stride == runs[-1][0] * runs[-1][1]):
            runs[-1] = (runs[-1][0] * size, runs[-1][1])
        elif size != 1:
            runs.append((size, stride))
    result, left, step = [], 1, 1
    for size in target[::-1]:
        if left == 1 and runs and size != 1:
            left, step = runs.pop(0)
        if left % size:
            return None
        result.append(step)
        left, step = left // size, step * size
    return tuple(result[::-1])
