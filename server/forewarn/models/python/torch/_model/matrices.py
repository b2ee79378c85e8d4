"""Linear algebra on square matrices."""

from forewarn_model import suggest, unknown

from torch._model.cast_fixes import get_float_fix
from torch._model.dtypes import FLOATING
from torch._model.facts import (
    get_rank,
    get_tail,
    infer_requires_grad,
    replace_last_sizes,
    require_tensor,
)


def create_square_matrix_op(name, kept):
    """Return the function `name`, whose result has `kept` of the two matrix dimensions."""

    def apply_op(A):
        A = require_tensor(A, f"linalg_{name}", "A")
        if get_rank(A) < 2:
            raise RuntimeError(
                f"linalg.{name}: The input tensor A must have at least 2 dimensions."
            )
        rows, columns = get_tail(A)[-2:]
        if rows != columns:
            raise RuntimeError(
                f"linalg.{name}: A must be batches of square matrices, but they are {rows} by "
                f"{columns} matrices"
            )
        if A.dtype._kind < FLOATING:
            suggest(*get_float_fix(A))
            raise RuntimeError(
                f"linalg.{name}: Expected a floating point or complex tensor as input. Got "
                f"{A.dtype._label}"
            )
        return replace_last_sizes(A, 2, (rows,) * kept, A.dtype, infer_requires_grad(A), unknown())

    return apply_op
