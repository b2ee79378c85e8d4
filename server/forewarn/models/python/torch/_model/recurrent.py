"""Recurrent layers. `torch.nn` checks the sizes of non-cell layers before it calls these."""

from forewarn_model import certainly, unknown

from torch._model.ambient import get_autocast_dtype
from torch._model.facts import (
    create_opaque_tensor,
    create_tensor,
    get_rank,
    infer_requires_grad,
    replace_last_sizes,
    require_tensor,
)


def _create_state(state, dtype, grad):
    return create_tensor(state._sizes, dtype, state.device, grad, unknown())


def _apply_layers(name, input, states, weights, bidirectional):
    input, states = (
        require_tensor(input, name),
        [require_tensor(state, name, "hx", 2) for state in states],
    )
    width = states[0]._sizes[-1] * (2 if bidirectional else 1)
    dtype, grad = get_autocast_dtype(input.dtype), infer_requires_grad(input, *states, weights[0])
    grad = grad if certainly(grad) else unknown(of=bool)
    output = replace_last_sizes(input, 1, (width,), dtype, grad, unknown())
    return (output, *[_create_state(state, dtype, grad) for state in states])


def lstm(input, hx, weights, has_biases, num_layers, dropout, train, bidirectional, batch_first):
    # The overload for packed sequences has the same arity, but its second argument is a tensor.
    if not certainly(isinstance(hx, (tuple, list))):
        return create_opaque_tensor(), create_opaque_tensor(), create_opaque_tensor()
    return _apply_layers("lstm", input, hx, weights, bidirectional)


def rnn(input, hx, weights, has_biases, num_layers, dropout, train, bidirectional, batch_first):
    if not certainly(isinstance(weights, list)):
        return create_opaque_tensor(), create_opaque_tensor()
    return _apply_layers("rnn", input, [hx], weights, bidirectional)


def _apply_cell(input, states, w_ih, w_hh):
    input, states = (
        require_tensor(input, "cell"),
        [require_tensor(item, "cell", "hx", 2) for item in states],
    )
    if certainly(get_rank(input) == 2):
        (batch, features), input_size = input._sizes, w_ih._sizes[1]
        if features != input_size:
            raise RuntimeError(
                f"input has inconsistent input_size: got {features} expected {input_size}"
            )
        for number, state in enumerate(states):
            if certainly(get_rank(state) == 2) and batch != state._sizes[0]:
                raise RuntimeError(
                    f"Input batch size {batch} doesn't match hidden{number} batch size "
                    f"{state._sizes[0]}"
                )
    grad = infer_requires_grad(input, *states, w_ih, w_hh)
    grad = grad if certainly(grad) else unknown(of=bool)
    return tuple([_create_state(item, get_autocast_dtype(input.dtype), grad) for item in states])


def lstm_cell(input, hx, w_ih, w_hh, b_ih=None, b_hh=None):
    return _apply_cell(input, (hx[0], hx[1]), w_ih, w_hh)


def rnn_cell(input, hx, w_ih, w_hh, b_ih=None, b_hh=None):
    return _apply_cell(input, (hx,), w_ih, w_hh)[0]
