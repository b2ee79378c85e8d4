"""The compiled functions behind `torch.linalg`."""

from torch._model import matrices, reductions

linalg_vector_norm = reductions.vector_norm
linalg_norm = reductions.norm
linalg_inv = matrices.create_square_matrix_op("inv", 2)
linalg_cholesky = matrices.create_square_matrix_op("cholesky", 2)
linalg_det = matrices.create_square_matrix_op("det", 0)
