"""`ndarray`. An instance has exactly that class; a possible subclass instance is unknown."""

from forewarn_model import (
    Compiled,
    certainly,
    concrete,
    create_opaque_instance,
    invalidate,
    known,
    unknown,
)

from numpy._model import (
    contents,
    conversion,
    dtypes,
    indexing,
    products,
    reshaping,
    scalars,
    searching,
    shapes,
    ufuncs,
)


def _create_in_place_op(name):
    return lambda self, other: getattr(ufuncs, name)(self, other, out=self)


class flagsobj(Compiled): ...


class ndarray(scalars.Shaped):
    _immutable_fields = ("shape", "dtype", "ndim")
    _mutating_members = ("shape", "dtype", "resize")
    _absent_members = ("__call__", "__next__", "_typ")
    __hash__ = None
    __array_priority__ = 0.0

    def __new__(cls, *arguments, **options):
        return conversion.create_opaque_result(*arguments, *options.values())

    def __setattr__(self, name, value):
        if name == "shape":
            shape = reshaping.reshape(self, value).shape
            self.__dict__.update(shape=shape, ndim=len(shape))
        elif name == "dtype":
            self.__dict__.update(shape=shapes.create_unknown_shape(), dtype=unknown())
        else:
            self.__dict__[name] = value if type(self) is not ndarray else unknown()
        invalidate(self, value)

    def resize(self, *shape, refcheck=True):
        self.__dict__.update(
            shape=shapes.create_unknown_shape(*shape), ndim=shapes.create_unknown_size()
        )
        invalidate(self)

    def __setstate__(self, state):
        self.resize()
        self.dtype = unknown()

    def __len__(self):
        if self.ndim == 0:
            raise TypeError("len() of unsized object")  # site: numpy.len
        return self.shape[0] if known(self.shape) else shapes.create_unknown_size(self)

    def __iter__(self):
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")  # site: numpy.iteration
        if not certainly(self.shape[0] <= contents.MAX_VALUES):
            return conversion.create_opaque_result(self)
        return (self[position] for position in range(self.shape[0]))

    def __contains__(self, value):
        if not (concrete(value) and type(value) in (int, float, str)):
            return unknown(self, value, of=bool)
        values = contents.get_values(self)
        if values is None or (type(value) is float and not certainly(self.itemsize == 8)):
            return unknown(self, value, of=bool)
        return value == value and value in values

    def __index__(self):
        if certainly(self.ndim > 0 or self.dtype.kind not in "iu"):
            raise TypeError(  # site: numpy.index.scalar
                "only integer scalar arrays can be converted to a scalar index"
            )
        return int(self)

    def __matmul__(self, other):
        return products.matmul(self, other)

    def __rmatmul__(self, other):
        return products.matmul(other, self)

    def view(self, dtype=None, type=None):
        if certainly(type is None or type is ndarray):
            if certainly(dtype is None or dtype is ndarray):
                return create_view(self, self.shape, contents.get_values(self))
            other = dtypes.to_dtype(dtype)
            if known(other) and certainly(other.itemsize == self.itemsize):
                invalidate(self)
                return create_array(self.shape, other)
        return conversion.create_opaque_result(self)

    def fill(self, value):
        self[...] = value

    def sort(self, axis=-1, kind=None, order=None, *, stable=None):
        shapes.normalize_axis_index(axis, self.ndim)
        values = searching.get_sortable_values(self)
        contents.store_values(self, values and range(len(values)), values and sorted(values))

    def partition(self, kth, axis=-1, kind="introselect", order=None):
        searching.check_partition(self, kth, axis)
        invalidate(self)

    @property
    def flags(self):
        result = create_opaque_instance(flagsobj)
        if certainly(self.ndim < 2):
            result.__dict__["fnc"] = False
        return result

    def setflags(self, write=None, align=None, uic=None):
        pass

    @property
    def mT(self):
        return reshaping.swapaxes(self, -1, -2) if certainly(self.ndim > 1) else self.flat

    __getitem__ = indexing.get_item
    __setitem__ = indexing.set_item
    dot = products.dot
    diagonal = reshaping.diagonal
    nonzero = searching.nonzero
    argsort = searching.argsort
    argpartition = searching.argpartition
    searchsorted = searching.searchsorted
    __iadd__ = _create_in_place_op("add")
    __isub__ = _create_in_place_op("subtract")
    __imul__ = _create_in_place_op("multiply")
    __itruediv__ = _create_in_place_op("divide")
    __ifloordiv__ = _create_in_place_op("floor_divide")
    __imod__ = _create_in_place_op("remainder")
    __ipow__ = _create_in_place_op("power")
    __iand__ = _create_in_place_op("bitwise_and")
    __ior__ = _create_in_place_op("bitwise_or")
    __ixor__ = _create_in_place_op("bitwise_xor")


def create_array(shape, dtype, values=None):
    """Return a new array that owns its memory."""
    result, memory = object.__new__(ndarray), [contents.UNSHARED]
    result.__dict__.update(
        shape=shape, dtype=dtype, ndim=len(shape), _values=values, _memory=memory
    )
    return result


def create_view(base, shape, values):
    result = create_array(shape, base.dtype, values)
    if type(base) is ndarray:
        memory = result.__dict__["_memory"] = base._memory
        if certainly(memory):
            memory[0] = contents.SHARED
    return result


def create_result(shape, dtype, values=None):
    """Return the result of a computation: an array, or a scalar if `shape` is empty."""
    if not known(shape):
        return unknown(shape)
    return create_array(shape, dtype, values) if shape else scalars.create_scalar(dtype, values)


def create_like(original, shape, dtype, values=None):
    """Return an array if `original` is an array, and a scalar if it is a scalar."""
    return (
        create_array(shape, dtype, values)
        if type(original) is ndarray
        else create_result(shape, dtype, values)
    )


def create_possible_alias(array):
    """Return an equivalent of `array` that may be identical to an existing object."""
    result = create_opaque_instance(ndarray)
    result.__dict__.update(
        shape=array.shape,
        dtype=array.dtype,
        ndim=array.ndim,
        _values=array._values,
        _memory=array._memory,
    )
    return result
