"""After its rank check, a batch norm records the rank, which locates the channel dimension."""

from torch._model.facts import narrow_rank
from torch.nn.modules.batchnorm import BatchNorm2d as _BatchNorm2d
from torch.nn.modules.batchnorm import BatchNorm3d as _BatchNorm3d


class BatchNorm2d(_BatchNorm2d):
    def _check_input_dim(self, input):
        super()._check_input_dim(input)
        narrow_rank(input, 4)


class BatchNorm3d(_BatchNorm3d):
    def _check_input_dim(self, input):
        super()._check_input_dim(input)
        narrow_rank(input, 5)
