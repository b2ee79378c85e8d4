"""The batch that `default_collate` builds from a representative sample."""

from forewarn_model import certainly, known, unknown

from torch._model.conversions import from_numpy
from torch._model.devices import cpu
from torch._model.dtypes import boolean, float64, int64
from torch._model.facts import create_tensor, create_unranked, get_tail, is_array, is_tensor

_NUMBER_DTYPES = {bool: boolean, int: int64, float: float64}


def collate_sample(sample, size=None):
    """Return a batch of samples like `sample`.

    The last batch may be smaller, so `size` is unknown, but all its tensors share it.
    """
    size = unknown(of=int) if certainly(size is None) else size
    if is_array(sample):
        sample = from_numpy(sample)
    if is_tensor(sample):
        grad = False if certainly(sample.requires_grad is False) else unknown(of=bool)
        if not known(sample._sizes):
            return create_unranked(get_tail(sample), sample.dtype, sample.device, grad)
        return create_tensor((size, *sample._sizes), sample.dtype, sample.device, grad, unknown())
    kind = type(sample)
    if certainly(kind in _NUMBER_DTYPES):
        return create_tensor((size,), _NUMBER_DTYPES[kind], cpu)
    if certainly(kind in (tuple, list)) and known(len(sample)):
        return [collate_sample(part, size) for part in sample]
    if certainly(kind is dict) and known(len(sample)):
        return {key: collate_sample(part, size) for key, part in sample.items()}
    return unknown()
