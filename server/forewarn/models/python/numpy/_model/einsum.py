"""Einstein summation of several arrays, with an explicit output and no ellipsis."""

from forewarn_model import certainly, concrete, known

from numpy._model import arrays, conversion, dtypes, shapes


def _get_subscript_sizes(terms, operands):
    seen = {}
    for number, (term, array) in enumerate(zip(terms, operands)):
        if len(term) > array.ndim:
            raise ValueError(
                f"einstein sum subscripts string contains too many subscripts for operand {number}"
            )
        if len(term) < array.ndim:
            raise ValueError(
                "operand has more dimensions than subscripts given in einstein sum, but no '...' "
                "ellipsis provided to broadcast the extra dimensions."
            )
        for letter, size in zip(term, array.shape):
            together = shapes.broadcast_pair(seen.get(letter, (1,)), (size,))
            if together is None:
                raise ValueError(  # site: numpy.einsum.size
                    "operands could not be broadcast together with remapped shapes "
                    f"[original->remapped]: {shapes.format_shape(operands[0].shape)} "
                    f"{shapes.format_shape(array.shape)}"
                )
            seen[letter] = together
    return seen


def c_einsum(subscripts, *given):
    if not (concrete(subscripts) and type(subscripts) is str and certainly(len(given) > 1)):
        return conversion.create_opaque_result(subscripts, *given)
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms, operands = inputs.split(","), [conversion.to_operand(argument) for argument in given]
    is_plain = arrow and len(terms) == len(given) and "".join([*terms, output]).isalpha()
    if not is_plain or not all(
        operand is not None and known(operand.shape) for operand in operands
    ):
        return conversion.create_opaque_result(*given)
    seen = _get_subscript_sizes(terms, operands)
    shape = tuple([seen[letter][0] for letter in output])
    return arrays.create_result(shape, dtypes.result_type(*operands))
