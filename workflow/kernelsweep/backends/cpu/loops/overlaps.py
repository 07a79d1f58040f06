"""Tiles of bases between sparse rows, from the columns in which both have a value."""

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops.bases import PRODUCTS, SQUARED_GAPS
from kernelsweep.backends.formulas import CANCELLED
from kernelsweep.common.arrays import Floats
from kernelsweep.common.jit import inline, loop

Compressed = tuple[Floats, NDArray[np.int64], NDArray[np.int64]]  # Values, places and starts.


@inline
def _distance(left: Compressed, i: int, right: Compressed, j: int, terms: int) -> float:
    a, a_end, b, b_end, total = left[2][i], left[2][i + 1], right[2][j], right[2][j + 1], 0.0
    while a < a_end or b < b_end:
        in_left = b == b_end or (a < a_end and left[1][a] <= right[1][b])
        in_right = a == a_end or (b < b_end and right[1][b] <= left[1][a])
        gap = (left[0][a] if in_left else 0.0) - (right[0][b] if in_right else 0.0)
        total += gap * gap if terms == SQUARED_GAPS else abs(gap)
        a, b = a + in_left, b + in_right
    return total


@loop
def fill_from_overlaps(
    left: Compressed,
    by_row: Compressed,
    by_column: Compressed,
    norms: Floats,
    start: int,
    stop: int,
    terms: int,
    out: Floats,
) -> None:
    """The bases of `left` with rows start..stop, whose distances from zero are `norms`."""
    values, rows, starts = by_column
    for i in range(len(left[2]) - 1):
        line, norm = out[i, : stop - start], 0.0
        line[:] = 0.0
        for at in range(left[2][i], left[2][i + 1]):
            a, first, end = left[0][at], starts[left[1][at]], starts[left[1][at] + 1]
            norm += a * a if terms == SQUARED_GAPS else abs(a)
            for k in range(first + np.searchsorted(rows[first:end], start), end):
                if rows[k] >= stop:
                    break
                b = values[k]
                if terms <= SQUARED_GAPS:
                    line[rows[k] - start] += a * b
                elif (a > 0) == (b > 0):  # |a − b| = |a| + |b| − 2·min(|a|, |b|)
                    line[rows[k] - start] += min(abs(a), abs(b))
        for j in range(stop - start if terms != PRODUCTS else 0):
            both = norm + norms[start + j]
            line[j] = both - 2 * line[j]
            if line[j] <= CANCELLED * both:
                line[j] = _distance(left, i, by_row, start + j, terms)


@loop
def distances_of_sparse_pairs(rows: Compressed, pairs: NDArray[np.int64], out: Floats) -> None:
    for k in range(len(pairs)):
        out[k] = _distance(rows, pairs[k, 0], rows, pairs[k, 1], SQUARED_GAPS)
