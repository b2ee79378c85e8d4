"""Conversions between tensors and Python or numpy values."""

from forewarn_model import certainly, concrete, invalidate, known, suggest, unknown

from torch._model import casts, dtypes
from torch._model.ambient import is_grad_enabled
from torch._model.cast_fixes import classify_elements, get_float_fix
from torch._model.constructors import create_leaf, empty, get_number_dtype, resolve_dtype
from torch._model.devices import cpu
from torch._model.dtypes import BOOL, BY_NAME, FLOATING, INTEGER, bfloat16
from torch._model.facts import (
    create_opaque_tensor,
    get_tail,
    get_type_name,
    is_array,
    is_number,
    is_tensor,
)
from torch._model.sizes import multiply_sizes

_MAX_ITEMS = 64


def _infer_shape(data, dim, leaves):
    """Return the shape of the nested lists `data`, and append their elements to `leaves`."""
    if not certainly(isinstance(data, (list, tuple, range))):
        leaves.append(data)
        return (
            ()
            if is_number(data) or (is_tensor(data) and certainly(data._sizes == ()))
            else unknown(of=tuple)
        )
    if not known(len(data)) or not 0 < len(data) <= _MAX_ITEMS - len(leaves):
        return _infer_shape_from_first(data, leaves)
    shapes = [_infer_shape(item, dim + 1, leaves) for item in data]
    first = shapes[0]
    for shape in shapes:
        if known(shape, first) and shape and first and certainly(shape[0] != first[0]):
            raise ValueError(  # site: torch-ragged-data
                f"expected sequence of length {first[0]} at dim {dim + 1} (got {shape[0]})"
            )
    return (len(data), *first) if known(first) else first


def _infer_shape_from_first(data, leaves):
    """Return the shape of a long list from its first item; the element types stay unknown."""
    leaves.append(unknown())
    inner = _infer_shape(data[0], 0, []) if certainly(len(data) > 0) else unknown()
    return (len(data), *inner) if known(inner) else unknown(of=tuple)


def _is_string(value):
    return certainly(isinstance(value, str))


def _from_python(data, dtype, device, requires_grad):
    leaves = []
    sizes = _infer_shape(data, 0, leaves)
    first = leaves[0]
    if _is_string(data):
        raise TypeError("new(): invalid data type 'str'")
    if _is_string(first) and certainly(len(first) > 0):
        raise ValueError("too many dimensions 'str'")  # site: torch-text-data
    if certainly(dtype is None) and certainly(type(first) in (type(None), dict, set)):
        raise RuntimeError(f"Could not infer dtype of {type(first).__name__}")
    if is_tensor(first) and _has_multiple_elements(first):
        raise ValueError(  # site: torch-list-of-tensors
            "only one element tensors can be converted to Python scalars"
        )
    kinds = [type(leaf) for leaf in leaves]
    natural = unknown()
    if all([certainly(kind in (bool, int, float)) for kind in kinds]):
        natural = get_number_dtype(0.0 if float in kinds else 0 if int in kinds else False)
    made = create_leaf(sizes, resolve_dtype(dtype, natural, "tensor"), device, requires_grad)
    if certainly(natural is dtypes.int64) and concrete(leaves):
        made._live[1] = (min(leaves), max(leaves)) if certainly(made.dtype is natural) else None
    if certainly(made.dtype._kind == FLOATING) and concrete(leaves) and known(natural):
        made._live[1] = classify_elements(leaves)
    return made


def _has_multiple_elements(tensor):
    return any([certainly(size > 1) for size in get_tail(tensor)])


def _from_array(array, dtype, device, requires_grad):
    name = array.dtype.name
    if certainly(name == "object") or certainly(name.startswith("str")):
        raise TypeError(  # site: torch-numpy-dtype
            f"can't convert np.ndarray of type numpy.{name.rstrip('0123456789')}_. The only "
            "supported types are: float64, float32, float16, complex64, complex128, int64, int32, "
            "int16, int8, uint64, uint32, uint16, uint8, and bool."
        )
    inferred_dtype = BY_NAME[name] if certainly(name in BY_NAME) else unknown()
    dtype = resolve_dtype(dtype, inferred_dtype, "tensor")
    return create_leaf(array.shape, dtype, device, requires_grad, unknown())


def tensor(data, *, dtype=None, device=None, requires_grad=False, pin_memory=False):
    if is_array(data):
        return _from_array(data, dtype, device, requires_grad)
    if is_tensor(data):
        device = unknown() if certainly(device is None) else device
        dtype = resolve_dtype(dtype, data.dtype, "tensor")
        return create_leaf(data._sizes, dtype, device, requires_grad, unknown())
    result = _from_python(data, dtype, device, requires_grad)
    if not known(data) and not is_number(data) and certainly(device is None):
        result.device = unknown()
    return result


def as_tensor(data, dtype=None, device=None):
    if is_tensor(data):
        return casts.to(
            data, dtype=dtype, device=unknown() if certainly(device is None) else device
        )
    result = tensor(data, dtype=dtype, device=device)
    if not known(data) and not is_number(data):
        result._live[0] = result._leaf = unknown(of=bool)
    elif is_array(data):
        invalidate(data)
    return result


def from_numpy(ndarray):
    if is_tensor(ndarray) or certainly(type(ndarray) in (list, tuple, int, float)):
        raise TypeError(f"expected np.ndarray (got {get_type_name(ndarray)})")
    if not is_array(ndarray):
        return create_leaf(unknown(of=tuple), unknown(), cpu, False, unknown())
    result = _from_array(ndarray, None, cpu, False)
    invalidate(ndarray)
    return result


def new_tensor(self, data, *, dtype=None, device=None, requires_grad=False):
    dtype = self.dtype if certainly(dtype is None) else dtype
    device = self.device if certainly(device is None) else device
    return tensor(data, dtype=dtype, device=device, requires_grad=requires_grad)


def from_sizes_or_data(given, dtype, device):
    """Return the result of `torch.Tensor(...)` or `torch.LongTensor(...)`."""
    if (given and all([certainly(type(argument) is int) for argument in given])) or len(given) > 1:
        return empty(given, dtype=dtype, device=device)
    if given and certainly(type(given[0]) in (list, tuple)):
        return _from_python(given[0], dtype, device, False)
    if given and is_array(given[0]):
        return _from_array(given[0], dtype, device, False)
    return create_opaque_tensor()


class _TensorType(type):
    def __instancecheck__(cls, instance):
        return unknown(of=bool)


def create_tensor_type(element):
    class TypedTensor(metaclass=_TensorType):
        dtype = element

        def __new__(cls, *given):
            return from_sizes_or_data(given, element, cpu)

    return TypedTensor


def numpy(self, *, force=False):
    from numpy import empty

    if certainly(force is False):
        if certainly(self.device.type == "cuda"):
            suggest("Copy it with .cpu()", self, "{}.cpu()", safe=True)
            suggest("Use .detach().cpu()", self, "{}.detach().cpu()", safe=True)
            raise TypeError(  # site: torch-numpy-on-cuda
                f"can't convert {self.device} device type tensor to numpy. "
                "Use Tensor.cpu() to copy the tensor to host memory first."
            )
        if self.requires_grad and is_grad_enabled():
            suggest("Detach it with .detach()", self, "{}.detach()", safe=True)
            raise RuntimeError(  # site: torch-numpy-requires-grad
                "Can't call numpy() on Tensor that requires grad. "
                "Use tensor.detach().numpy() instead."
            )
    if self.dtype is bfloat16:
        suggest(*get_float_fix(self))
        raise TypeError("Got unsupported ScalarType BFloat16")  # site: torch-numpy-bfloat16
    self._live[1] = None
    return empty(self._sizes, self.dtype._name)


def _to_python_number(tensor):
    for kind, cls in ((FLOATING, float), (INTEGER, int), (BOOL, bool)):
        if certainly(tensor.dtype._kind == kind):
            return unknown(tensor, of=cls)
    return unknown(tensor)


def item(self):
    if _has_multiple_elements(self):
        raise RuntimeError(  # site: torch-item-of-many
            f"a Tensor with {multiply_sizes(self._sizes)} elements cannot be converted to Scalar"
        )
    return _to_python_number(self)


def tolist(self):
    if certainly(self._sizes == ()):
        return _to_python_number(self)
    if certainly(len(self._sizes) == 1) and certainly(self._sizes[0] <= _MAX_ITEMS):
        return [_to_python_number(self) for _ in range(self._sizes[0])]
    return unknown(self)


def _create_number_converter(cls):
    def to_number(self):
        if _has_multiple_elements(self):
            raise ValueError("only one element tensors can be converted to Python scalars")
        return unknown(self, of=cls)

    return to_number


as_int, as_float = _create_number_converter(int), _create_number_converter(float)


def to_index(self):
    if _has_multiple_elements(self) or certainly(self.dtype._kind > INTEGER):
        raise TypeError("only integer tensors of a single element can be converted to an index")
    return unknown(self, of=int)


def to_bool(self):
    if _has_multiple_elements(self):
        raise RuntimeError(  # site: torch-ambiguous-truth
            "Boolean value of Tensor with more than one value is ambiguous"
        )
    return unknown(self, of=bool)
