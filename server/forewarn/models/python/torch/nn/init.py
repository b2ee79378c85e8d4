"""Weight initialisation changes only values, so the common calls have a fast path."""

from forewarn_model import certainly
from torch._model.facts import is_tensor
from torch.nn.init import kaiming_normal_ as _kaiming_normal_
from torch.nn.init import kaiming_uniform_ as _kaiming_uniform_


def _fill_tensor(tensor, *given, **options):
    if is_tensor(tensor):
        tensor._live[1] = None
    return tensor


uniform_ = normal_ = trunc_normal_ = constant_ = ones_ = zeros_ = _fill_tensor


def _wrap_kaiming(real):
    def fill_tensor(tensor, a=0, mode="fan_in", nonlinearity="leaky_relu", generator=None):
        is_common_case = certainly(mode in ("fan_in", "fan_out")) and certainly(
            nonlinearity in ("relu", "leaky_relu")
        )
        if is_common_case and not certainly(len(tensor._sizes) < 2):
            return tensor
        return real(tensor, a, mode, nonlinearity, generator)

    return fill_tensor


kaiming_uniform_ = _wrap_kaiming(_kaiming_uniform_)
kaiming_normal_ = _wrap_kaiming(_kaiming_normal_)
