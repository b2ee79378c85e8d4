"""Clipping changes only the values of gradients, so the common call has a fast path."""

from forewarn_model import certainly, known
from torch._model.facts import create_opaque_tensor
from torch.nn.utils.clip_grad import clip_grad_norm_ as real_clip_grad_norm_


def clip_grad_norm_(parameters, max_norm, norm_type=2.0, error_if_nonfinite=False, foreach=None):
    is_common_case = certainly(error_if_nonfinite is False and foreach is None)
    if is_common_case and known(parameters) and certainly(hasattr(parameters, "__next__")):
        list(parameters)
        return create_opaque_tensor()
    return real_clip_grad_norm_(parameters, max_norm, norm_type, error_if_nonfinite, foreach)
