"""The compiled base of `torch.Tensor`. Its methods are the functions of the other modules."""

from forewarn_model import Compiled, unknown

import torch
from torch._model import (
    ambient,
    casts,
    constructors,
    conversions,
    dtypes,
    facts,
    gradients,
    indexing,
    overwriting,
    pointwise,
    queries,
    reshaping,
    selecting,
    strides,
)


class TensorBase(Compiled):
    _immutable_fields = ("_sizes", "_tail", "_strides", "dtype", "device")
    _mutating_members = (
        *("data", "resize_", "resize_as_", "set_", "as_strided_", "squeeze_", "unsqueeze_"),
        *("t_", "transpose_", "swapaxes_", "swapdims_"),
    )
    _absent_members = ("_name_", "__call__", "keys")
    _leaf = False
    _describe_value = facts.describe_tensor

    def __new__(cls, *given, device=None):
        # A subclass can redefine every operation, so its instances are never known.
        if cls is not torch.Tensor:
            return unknown()
        return conversions.from_sizes_or_data(given, ambient.get_default_dtype(), device)

    def __init__(self, *given, device=None):
        pass

    @property
    def requires_grad(self):
        return self._live[0]

    @requires_grad.setter
    def requires_grad(self, flag):
        gradients.requires_grad_(self, flag)

    shape = property(queries.shape)
    ndim = property(queries.dim)
    data = property(casts.detach, overwriting.set_data)
    T = property(reshaping.reverse_dims)
    mT = property(lambda self: reshaping.transpose(self, -2, -1))
    is_leaf = property(gradients.is_leaf)
    grad_fn = property(gradients.grad_fn)
    is_cpu = queries.create_device_property("cpu")
    is_cuda = queries.create_device_property("cuda")
    is_meta = queries.create_device_property("meta")
    is_sparse = is_nested = is_quantized = property(queries.has_special_layout)
    layout = property(queries.layout)
    size = queries.size
    dim = ndimension = queries.dim
    nelement = queries.numel
    is_contiguous = strides.is_contiguous

    to = casts.to
    type = casts.type_
    type_as = casts.type_as
    cpu = casts.cpu
    cuda = casts.cuda
    pin_memory = casts.pin_memory
    contiguous = casts.contiguous
    half = casts.create_cast_method(dtypes.float16)
    bfloat16 = casts.create_cast_method(dtypes.bfloat16)
    float = casts.create_cast_method(dtypes.float32)
    double = casts.create_cast_method(dtypes.float64)
    bool = casts.create_cast_method(dtypes.boolean)
    byte = casts.create_cast_method(dtypes.uint8)
    char = casts.create_cast_method(dtypes.int8)
    short = casts.create_cast_method(dtypes.int16)
    int = casts.create_cast_method(dtypes.int32)
    long = casts.create_cast_method(dtypes.int64)

    numpy = conversions.numpy
    item = conversions.item
    tolist = conversions.tolist
    new_tensor = conversions.new_tensor
    new_empty = new_zeros = new_ones = constructors.new_empty
    new_full = constructors.new_full
    __bool__ = conversions.to_bool
    __index__ = conversions.to_index
    __int__ = conversions.as_int
    __float__ = conversions.as_float

    view = reshaping.view
    view_as = reshaping.view_as
    reshape_as = reshaping.reshape_as
    expand = reshaping.expand
    expand_as = reshaping.expand_as
    repeat = reshaping.repeat
    unfold = indexing.unfold
    where = selecting.select_where
    __getitem__ = indexing.getitem
    __setitem__ = indexing.setitem

    # Methods that `torch` also exports as functions.
    abs = torch.abs
    relu = torch.relu
    floor = torch.floor
    ceil = torch.ceil
    round = torch.round
    trunc = torch.trunc
    frac = torch.frac
    sign = torch.sign
    nan_to_num = torch.nan_to_num
    exp = torch.exp
    expm1 = torch.expm1
    exp2 = torch.exp2
    log = torch.log
    log1p = torch.log1p
    log2 = torch.log2
    log10 = torch.log10
    sqrt = torch.sqrt
    rsqrt = torch.rsqrt
    reciprocal = torch.reciprocal
    sigmoid = torch.sigmoid
    tanh = torch.tanh
    sin = torch.sin
    cos = torch.cos
    tan = torch.tan
    asin = torch.asin
    acos = torch.acos
    atan = torch.atan
    sinh = torch.sinh
    cosh = torch.cosh
    erf = torch.erf
    isnan = torch.isnan
    isinf = torch.isinf
    isfinite = torch.isfinite
    logical_not = torch.logical_not
    maximum = torch.maximum
    minimum = torch.minimum
    bitwise_and = torch.bitwise_and
    bitwise_or = torch.bitwise_or
    bitwise_xor = torch.bitwise_xor
    tril = torch.tril
    triu = torch.triu
    argmax = torch.argmax
    argmin = torch.argmin
    max = torch.max
    min = torch.min
    median = torch.median
    softmax = torch.softmax
    log_softmax = torch.log_softmax
    addmm = torch.addmm
    baddbmm = torch.baddbmm
    lerp = torch.lerp
    isclose = torch.isclose
    allclose = torch.allclose
    add = torch.add
    sub = torch.sub
    subtract = torch.subtract
    mul = torch.mul
    multiply = torch.multiply
    div = torch.div
    divide = torch.divide
    true_divide = torch.true_divide
    pow = torch.pow
    square = torch.square
    remainder = torch.remainder
    fmod = torch.fmod
    floor_divide = torch.floor_divide
    atan2 = torch.atan2
    neg = torch.neg
    clamp = torch.clamp
    clip = torch.clip
    clamp_min = torch.clamp_min
    clamp_max = torch.clamp_max
    eq = torch.eq
    ne = torch.ne
    lt = torch.lt
    le = torch.le
    gt = torch.gt
    ge = torch.ge
    logical_and = torch.logical_and
    logical_or = torch.logical_or
    logical_xor = torch.logical_xor
    detach = torch.detach
    clone = torch.clone
    tile = torch.tile
    broadcast_to = torch.broadcast_to
    reshape = torch.reshape
    flatten = torch.flatten
    ravel = torch.ravel
    unflatten = torch.unflatten
    squeeze = torch.squeeze
    unsqueeze = torch.unsqueeze
    transpose = torch.transpose
    swapaxes = torch.swapaxes
    t = torch.t
    permute = torch.permute
    movedim = torch.movedim
    moveaxis = torch.moveaxis
    chunk = torch.chunk
    unbind = torch.unbind
    split_with_sizes = torch.split_with_sizes
    narrow = torch.narrow
    select = torch.select
    diagonal = torch.diagonal
    masked_fill = torch.masked_fill
    gather = torch.gather
    scatter = torch.scatter
    scatter_add = torch.scatter_add
    index_select = torch.index_select
    masked_select = torch.masked_select
    nonzero = torch.nonzero
    diag = torch.diag
    flip = torch.flip
    roll = torch.roll
    repeat_interleave = torch.repeat_interleave
    multinomial = torch.multinomial
    sum = torch.sum
    prod = torch.prod
    mean = torch.mean
    std = torch.std
    var = torch.var
    logsumexp = torch.logsumexp
    any = torch.any
    all = torch.all
    count_nonzero = torch.count_nonzero
    amax = torch.amax
    amin = torch.amin
    cumsum = torch.cumsum
    cumprod = torch.cumprod
    sort = torch.sort
    argsort = torch.argsort
    topk = torch.topk
    quantile = torch.quantile
    bincount = torch.bincount
    matmul = torch.matmul
    mm = torch.mm
    mv = torch.mv
    dot = torch.dot
    bmm = torch.bmm
    outer = torch.outer
    numel = torch.numel
    is_floating_point = torch.is_floating_point
    is_complex = torch.is_complex

    __add__ = __radd__ = pointwise.create_operator(pointwise.add, "+")
    __sub__ = pointwise.create_operator(pointwise.sub, "-")
    __mul__ = __rmul__ = pointwise.create_operator(pointwise.mul, "*")
    __truediv__ = pointwise.create_operator(pointwise.div, "/")
    __mod__ = pointwise.create_operator(pointwise.remainder)
    __matmul__ = pointwise.create_tensor_operator(torch.matmul)
    __and__ = __rand__ = pointwise.create_operator(torch.bitwise_and)
    __or__ = __ror__ = pointwise.create_operator(torch.bitwise_or)
    __xor__ = __rxor__ = pointwise.create_operator(torch.bitwise_xor)
    __lt__ = __le__ = __gt__ = __ge__ = pointwise.create_operator(pointwise.compare_elements)
    __eq__ = pointwise.create_equality_operator(False)
    __ne__ = pointwise.create_equality_operator(True)
    __invert__ = pointwise.invert

    __iadd__ = overwriting.create_augmented_op(pointwise.add)
    __isub__ = overwriting.create_augmented_op(pointwise.sub)
    __imul__ = overwriting.create_augmented_op(pointwise.mul)
    __idiv__ = overwriting.create_augmented_op(pointwise.div)
    __imod__ = __ifloordiv__ = overwriting.create_augmented_op(pointwise.remainder)
    __iand__ = overwriting.create_augmented_op(torch.bitwise_and)
    __ior__ = overwriting.create_augmented_op(torch.bitwise_or)
    add_ = overwriting.create_in_place_op(pointwise.add)
    sub_ = overwriting.create_in_place_op(pointwise.sub)
    mul_ = overwriting.create_in_place_op(pointwise.mul)
    div_ = overwriting.create_in_place_op(pointwise.div)
    pow_ = overwriting.create_in_place_op(pointwise.power)
    clamp_ = clip_ = overwriting.create_in_place_op(pointwise.clamp)
    masked_fill_ = overwriting.create_in_place_op(selecting.masked_fill)
    scatter_ = scatter_add_ = overwriting.create_in_place_op(selecting.scatter)
    copy_ = overwriting.copy_
    zero_ = fill_ = uniform_ = normal_ = random_ = bernoulli_ = overwriting.overwrite_values
    relu_ = sigmoid_ = tanh_ = exp_ = log_ = sqrt_ = abs_ = neg_ = tril_ = triu_ = (
        overwriting.overwrite_values
    )
    requires_grad_ = gradients.requires_grad_
    detach_ = gradients.detach_

    # Every method that changes one of `_immutable_fields` must be listed here.
    squeeze_ = overwriting.create_in_place_reshape(reshaping.squeeze)
    unsqueeze_ = overwriting.create_in_place_reshape(reshaping.unsqueeze)
    transpose_ = swapaxes_ = swapdims_ = overwriting.create_in_place_reshape(reshaping.transpose)
    t_ = overwriting.create_in_place_reshape(reshaping.t)
    resize_ = resize_as_ = set_ = as_strided_ = overwriting.invalidate_shape
