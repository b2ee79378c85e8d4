"""The compiled functions behind `torch.nn.functional`."""

from torch._model import (
    casts,
    convolutions,
    joining,
    layers,
    losses,
    overwriting,
    pointwise,
    products,
    resampling,
)

linear = products.linear
scaled_dot_product_attention = products.scaled_dot_product_attention
one_hot = layers.one_hot
glu = layers.glu
pad_sequence = joining.pad_sequence
im2col = convolutions.im2col

gelu = pointwise.gelu
elu = pointwise.create_activation("elu", "elu_cpu")
leaky_relu = pointwise.create_activation("leaky_relu", "leaky_relu_cpu")
silu = pointwise.create_activation("silu", "silu_cpu")
mish = pointwise.create_activation("mish", "mish_cpu")
softplus = pointwise.create_activation("softplus", "softplus_cpu")
log_sigmoid = pointwise.create_activation("log_sigmoid", "log_sigmoid_cpu")
hardsigmoid = pointwise.create_activation("hardsigmoid", "hardsigmoid_cpu")
hardswish = pointwise.create_activation("hardswish", "hardswish_cpu")
hardtanh = pointwise.create_same_dtype_op("hardtanh")
relu6 = pointwise.create_same_dtype_op("relu6")
elu_ = leaky_relu_ = silu_ = mish_ = overwriting.overwrite_values
hardsigmoid_ = hardswish_ = hardtanh_ = relu6_ = overwriting.overwrite_values

pad = resampling.pad
avg_pool2d = resampling.create_avg_pool(2)
avg_pool3d = resampling.create_avg_pool(3)
adaptive_avg_pool2d = resampling.create_adaptive_pool(2)
adaptive_avg_pool3d = resampling.create_adaptive_pool(3)
adaptive_max_pool2d = resampling.create_adaptive_max_pool(2)
adaptive_max_pool3d = resampling.create_adaptive_max_pool(3)
upsample_nearest1d = upsample_linear1d = resampling.create_upsample(1)
upsample_nearest2d = upsample_bilinear2d = upsample_bicubic2d = resampling.create_upsample(2)
_upsample_nearest_exact2d = _upsample_bilinear2d_aa = _upsample_bicubic2d_aa = upsample_nearest2d
upsample_nearest3d = upsample_trilinear3d = resampling.create_upsample(3)

cross_entropy_loss = losses.cross_entropy_loss
nll_loss_nd = losses.nll_loss_nd
binary_cross_entropy = losses.binary_cross_entropy
mse_loss = losses.create_distance_loss("mse_loss")
l1_loss = losses.create_distance_loss("l1_loss")
smooth_l1_loss = losses.create_distance_loss("smooth_l1_loss")
huber_loss = losses.create_distance_loss("huber_loss")


def _parse_to(*given, **options):
    return *casts.parse_to_arguments(*given, **options), False, options.get("memory_format")
