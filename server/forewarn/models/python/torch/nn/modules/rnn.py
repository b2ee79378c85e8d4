"""Recurrent layers are read from their source, without the weak references and cuDNN's packing."""

from forewarn_model import assume_instance, certainly, known
from torch import Tensor
from torch._model.facts import create_like, create_unranked, get_tail, is_tensor, narrow_rank
from torch.nn.modules.rnn import GRU, LSTM, RNN
from torch.nn.modules.rnn import RNNBase as _RNNBase


class RNNBase(_RNNBase):
    def __call__(self, input, *given, **options):
        if not known(input) and known((assumed := assume_instance(input, Tensor))._sizes):
            input = assumed
        is_built_in = certainly(type(self) in (LSTM, GRU, RNN))
        if not is_built_in or not is_tensor(input) or known(input._sizes) or options:
            return super().__call__(input, *given, **options)
        # Batched and unbatched inputs have the same feature check and output size.
        batched = create_like(input, input.dtype, input.requires_grad)
        batched._tail = get_tail(input)[-1:]
        narrow_rank(batched, 3)
        if given and _is_batched_state(given[0]):
            return super().__call__(batched, *given)
        if given:
            return super().__call__(input, *given)
        return _erase_rank(super().__call__(batched))

    def _init_flat_weights(self):
        self._flat_weights = [getattr(self, name, None) for name in self._flat_weights_names]

    _update_flat_weights = _init_flat_weights

    def flatten_parameters(self):
        pass


def _is_batched_state(state):
    first = state[0] if certainly(isinstance(state, tuple)) else state
    return is_tensor(first) and certainly(len(first._sizes) == 3)


def _erase_rank(result):
    if is_tensor(result):
        return create_unranked(
            get_tail(result)[-1:], result.dtype, result.device, result.requires_grad
        )
    return tuple([_erase_rank(part) for part in result]) if known(result) else result
