"""Arithmetic on shapes whose sizes may be unknown."""

from forewarn_model import certainly, concrete, is_same_unknown, known, suggest, unknown


class Size(tuple):
    def __getitem__(self, key):
        found = tuple(self)[key]
        return Size(found) if certainly(isinstance(key, slice)) and known(found) else found

    def __add__(self, other):
        return Size((*self, *other)) if certainly(isinstance(other, tuple)) else tuple(self) + other

    def __repr__(self):
        return f"torch.Size({format_shape(self)})"

    def numel(self):
        return multiply_sizes(self)


def format_shape(sizes):
    return f"[{', '.join([f'{size}' for size in sizes])}]"


def multiply_sizes(sizes):
    if not known(sizes):
        return unknown(of=int)
    total = 1
    for size in sizes:
        total *= size
    return total


def normalize_dim(dim, rank):
    """Return `dim` as a non-negative index. A `rank` of 0 accepts 0 and -1."""
    if not certainly(type(dim) is int):
        return unknown(of=int)
    count = rank or 1
    if not -count <= dim < count:
        raise IndexError(  # site: torch-dimension-out-of-range
            "Dimension out of range (expected to be in range of "
            f"[{-count}, {count - 1}], but got {dim})"
        )
    return dim % count


def create_unknown_sizes(count):
    return tuple([unknown(of=int) for _ in range(count)])


def replace_dim(sizes, dim, *new):
    return (*sizes[:dim], *new, *sizes[dim + 1 :])


def parse_sizes(arguments, function, name="size"):
    """Return the sizes in the arguments of `f(2, 3)` or `f((2, 3))`."""
    if not known(arguments):
        return unknown(of=tuple)
    if len(arguments) == 1 and not certainly(isinstance(arguments[0], (int, float))):
        if not certainly(isinstance(arguments[0], (tuple, list))):
            return unknown(of=tuple)
        arguments = tuple(arguments[0])
        if not known(arguments):
            return unknown(of=tuple)
    if certainly(list(map(type, arguments)) == [int] * len(arguments)):
        return arguments
    return tuple([_parse_size(size, function, name, index) for index, size in enumerate(arguments)])


def _parse_size(size, function, name, at):
    if certainly(type(size) is int):
        return size
    if certainly(type(size) is float):
        suggest("Convert the size with int()", size, "int({})", safe=True)
        raise TypeError(  # site: torch-size-not-an-integer
            f"{function}(): argument '{name}' failed to unpack the object at pos {at + 1} with "
            'error "type must be tuple of ints,but got float"'
            if at
            else f"{function}(): argument '{name}' (position 1) must be tuple of ints, "
            "but found element of type float at pos 0"
        )
    return unknown(of=int) if known(size) else size


def normalize_dims(dims, rank):
    """Return one or more `dims` as non-negative indices; unknown unless all are known."""
    dims = (dims,) if certainly(type(dims) is int) else dims
    if not certainly(isinstance(dims, (tuple, list))) or not concrete(dims):
        return unknown()
    return [normalize_dim(dim, rank) for dim in dims]


def expand_per_dim(setting, count):
    """Return `count` values of a setting such as a stride, passed once or per dimension."""
    if certainly(type(setting) is int):
        return (setting,) * count
    if certainly(isinstance(setting, (tuple, list))) and certainly(len(setting) in (1, count)):
        return tuple(setting) * (count // len(setting))
    return create_unknown_sizes(count)


def check_expandable(sizes, target, dtype):
    if len(sizes) > len(target):
        raise RuntimeError(
            f"expand(torch.{dtype._label}Tensor{{{format_shape(sizes)}}}, "
            f"size={format_shape(target)}): the "
            f"number of sizes provided ({len(target)}) must be greater or equal to the number of "
            f"dimensions in the tensor ({len(sizes)})"
        )
    for dim in range(len(target) - 1, len(target) - len(sizes) - 1, -1):
        size, wanted = sizes[dim - len(target)], target[dim]
        if certainly(size != wanted) and size != 1:
            raise RuntimeError(  # site: torch-expand-size
                f"The expanded size of the tensor ({wanted}) must match the existing size ({size}) "
                f"at non-singleton dimension {dim}.  Target sizes: {format_shape(target)}.  "
                f"Tensor sizes: {format_shape(sizes)}"
            )


def broadcast_shapes(first, second):
    if certainly(first == second) or not second:
        return first
    extra = len(first) - len(second)
    sizes = []
    for dim in range(max(len(first), len(second)) - 1, -1, -1):
        left, right = dim + min(extra, 0), dim - max(extra, 0)
        if left < 0 or right < 0:
            sizes.append(second[right] if left < 0 else first[left])
        else:
            sizes.append(_broadcast_size(first[left], second[right], dim))
    return tuple(sizes[::-1])


def _broadcast_size(size_a, size_b, dim):
    if not known(size_a, size_b):
        sure, unknown_size = (size_a, size_b) if known(size_a) else (size_b, size_a)
        if known(sure):
            return unknown_size if sure == 1 else sure
        return size_a if is_same_unknown(size_a, size_b) else unknown(of=int)
    if size_a != size_b and size_a != 1 and size_b != 1:
        raise RuntimeError(  # site: torch-broadcast
            f"The size of tensor a ({size_a}) must match the size of tensor b ({size_b}) "
            f"at non-singleton dimension {dim}"
        )
    return size_b if size_a == 1 else size_a
