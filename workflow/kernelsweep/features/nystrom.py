"""The Cholesky factor of a matrix that may be singular, and its inverse."""

import math

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import Floats

_PANEL = 128


def pivoted_cholesky(matrix: Floats, negligible: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The rows that span the rest, and the upper factor of the matrix among them.

    A row is spanned once what is left of its diagonal entry is at most its `negligible`.
    """
    factor = np.zeros_like(matrix)
    pivots: list[int] = []
    waiting = np.arange(len(matrix))
    while len(waiting):
        left, floor = matrix.diagonal().copy(), negligible[waiting]
        panel = np.zeros((min(_PANEL, len(waiting)), len(waiting)))
        for step, row in enumerate(panel):
            left[left <= floor] = 0.0
            if not left[pivot := left.argmax()]:
                break
            row[:] = (matrix[pivot] - panel[:step, pivot] @ panel[:step]) / math.sqrt(left[pivot])
            factor[len(pivots), waiting] = row
            pivots.append(waiting[pivot])
            left -= row * row
            left[pivot] = 0.0
        rest = np.flatnonzero(left > floor)
        waiting, panel = waiting[rest], panel.take(rest, axis=1)
        matrix = matrix[rest].take(rest, axis=1)
        matrix -= panel.T @ panel
    return np.array(pivots, dtype=np.intp), np.triu(factor[: len(pivots)].take(pivots, axis=1))


def upper_inverse(factor: Floats) -> Floats:
    """By halves, at a fifth of the cost of a general inverse."""
    if len(factor) <= 64:
        return np.linalg.inv(factor).astype(np.float64, copy=False)
    half, inverse = len(factor) // 2, np.zeros_like(factor)
    inverse[:half, :half] = first = upper_inverse(factor[:half, :half])
    inverse[half:, half:] = second = upper_inverse(factor[half:, half:])
    inverse[:half, half:] = -(first @ factor[:half, half:]) @ second
    return inverse
