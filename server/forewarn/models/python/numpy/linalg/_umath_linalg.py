"""The result shapes of the LAPACK routines. `numpy.linalg` checks their arguments itself."""

from forewarn_model import certainly, known, unknown
from numpy._model import arrays, dtypes, products


def _create_results(array, signature, *cores, batch=None):
    """Return one result per shape in `cores`, with the output dtypes of `signature`."""
    if not certainly(type(array) is arrays.ndarray) or not known(array.shape):
        return unknown(array)
    batch = array.shape[:-2] if batch is None else batch
    codes = signature.partition("->")[2] if known(signature) else [unknown()] * len(cores)
    result = [
        arrays.create_result(batch + core, dtypes.to_dtype(code))
        for core, code in zip(cores, codes)
    ]
    return result[0] if len(result) == 1 else tuple(result)


def inv(a, signature):
    return _create_results(a, signature, a.shape[-2:])


cholesky_lo = cholesky_up = inv


def det(a, signature):
    return _create_results(a, signature, ())


def slogdet(a, signature):
    return _create_results(a, signature, (), ())


def eigvalsh_lo(a, signature):
    return _create_results(a, signature, a.shape[-1:])


def eigh_lo(a, signature):
    return _create_results(a, signature, a.shape[-1:], a.shape[-2:])


eigvalsh_up = eigvalsh_lo
eigh_up = eigh_lo


def svd(a, signature):
    return _create_results(a, signature, (min(a.shape[-2:]),))


def svd_s(a, signature):
    rows, columns = a.shape[-2:]
    rank = min(rows, columns)
    return _create_results(a, signature, (rows, rank), (rank,), (rank, columns))


def svd_f(a, signature):
    rows, columns = a.shape[-2:]
    return _create_results(a, signature, (rows, rows), (min(rows, columns),), (columns, columns))


def solve1(a, b, signature):
    if b.shape[-1] != a.shape[-1]:
        raise ValueError(  # site: numpy.solve.vector
            "solve1: Input operand 1 has a mismatch in its core dimension 0, with gufunc "
            f"signature (m,m),(m)->(m) (size {b.shape[-1]} is different from {a.shape[-1]})"
        )
    return _create_results(a, signature, a.shape[-1:])


def solve(a, b, signature):
    if not certainly(type(b) is arrays.ndarray and b.ndim > 1):
        return unknown(a, b)
    if b.shape[-2] != a.shape[-1]:
        raise ValueError(  # site: numpy.solve.matrix
            "solve: Input operand 1 has a mismatch in its core dimension 0, with gufunc "
            f"signature (m,m),(m,n)->(m,n) (size {b.shape[-2]} is different from {a.shape[-1]})"
        )
    return _create_results(
        a, signature, b.shape[-2:], batch=products.broadcast_batch(a.shape[:-2], b.shape[:-2])
    )
