"""The compiled functions that torch's Python code calls through `_VF`."""

from forewarn_model import unknown

import torch._model as _model

einsum = _model.einsum.einsum
broadcast_tensors = _model.joining.broadcast_tensors
split = _model.joining.split
split_with_sizes = _model.joining.split_with_sizes
meshgrid = _model.joining.meshgrid
cdist = _model.products.cdist
rsub = _model.pointwise.sub
dropout = feature_dropout = alpha_dropout = feature_alpha_dropout = _model.pointwise.dropout
dropout_ = feature_dropout_ = _model.pointwise.dropout
lstm = _model.recurrent.lstm
gru = rnn_tanh = rnn_relu = _model.recurrent.rnn
lstm_cell = _model.recurrent.lstm_cell
gru_cell = rnn_tanh_cell = rnn_relu_cell = _model.recurrent.rnn_cell


def __getattr__(name):
    return unknown()
