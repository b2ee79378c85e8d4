"""Operators give the same result with and without numexpr, which a global flag enables."""

import numpy as np


def evaluate(op, left_op, right_op, use_numexpr=True):
    return op(left_op, right_op)


def where(cond, left_op, right_op, use_numexpr=True):
    return np.where(cond, left_op, right_op)
