"""Einstein summation."""

from forewarn_model import certainly, known, unknown

from torch._model.ambient import get_autocast_dtype
from torch._model.dtypes import FLOATING
from torch._model.facts import (
    create_opaque_tensor,
    create_tensor,
    infer_requires_grad,
    require_tensor,
)
from torch._model.sizes import create_unknown_sizes


def _get_subscript_sizes(terms, operands):
    seen = {}
    for number, (term, tensor) in enumerate(zip(terms, operands)):
        if known(tensor._sizes) and len(term) != len(tensor._sizes):
            raise RuntimeError(
                f"einsum(): the number of subscripts in the equation ({len(term)}) does not match "
                f"the number of dimensions ({len(tensor._sizes)}) for operand {number} and no "
                "ellipsis was given"
            )
        sizes = tensor._sizes if known(tensor._sizes) else create_unknown_sizes(len(term))
        for letter, size in zip(term, sizes):
            before = seen.get(letter, 1)
            if certainly(size != before) and size != 1 and before != 1:
                raise RuntimeError(  # site: torch-einsum-size
                    f"einsum(): subscript {letter} has size {size} for operand {number} which "
                    f"does not broadcast with previously seen size {before}"
                )
            if certainly(before == 1) or certainly(size > 1):
                seen[letter] = size
            elif not certainly(before > 1) and not certainly(size == 1):
                seen[letter] = unknown(of=int)
    return seen


def einsum(equation, operands, path=None):
    if not known(equation, len(operands)):
        return create_opaque_tensor()
    operands = [require_tensor(tensor, "einsum") for tensor in operands]
    first, grad = operands[0], infer_requires_grad(*operands)
    is_uniform = all([certainly(tensor.dtype is first.dtype) for tensor in operands])
    dtype = (
        get_autocast_dtype(first.dtype)
        if is_uniform and certainly(first.dtype._kind == FLOATING)
        else unknown()
    )
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(operands):
        amount = "fewer" if len(operands) < len(terms) else "more"
        raise RuntimeError(
            f"einsum(): {amount} operands were provided than specified in the equation"
        )
    if "." in equation or not arrow or len(operands) == 1:
        return create_opaque_tensor()
    seen = _get_subscript_sizes(terms, operands)
    for letter in output:
        if letter not in seen:
            raise RuntimeError(
                f"einsum(): output subscript {letter} does not appear in the equation for any "
                "input operand"
            )
    return create_tensor(
        tuple([seen[letter] for letter in output]), dtype, first.device, grad, unknown()
    )
