"""Tiles of squared distances and of inner products."""

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops.lanes import (
    WIDTH,
    absolute,
    at_most,
    count_ones,
    load,
    root,
    store,
    total,
    zeros,
)
from kernelsweep.backends.cpu.loops.padding import buffer, lanes_between
from kernelsweep.backends.formulas import CANCELLED
from kernelsweep.common.arrays import Floats
from kernelsweep.common.jit import inline, loop

PRODUCTS, SQUARED_GAPS, GAPS = range(3)  # What `fill_directly` sums over the columns.


@loop
def packed(points: Floats) -> Floats:
    """Transpose each run of WIDTH rows into a panel, so that a column of it is one `Lanes`."""
    panels = buffer(-(-len(points) // WIDTH), points.shape[1], WIDTH)
    for row in range(len(panels) * WIDTH):
        source = min(row, len(points) - 1)
        for column in range(points.shape[1]):
            panels[row // WIDTH, column, row % WIDTH] = points[source, column]
    return panels


@loop
def fill_directly(
    left: Floats, panels: Floats, start: int, stop: int, terms: int, out: Floats, beyond: int
) -> None:
    """The bases of `left` with packed rows start..stop, at least where j − i > `beyond`."""
    for at in range(0, stop - start, WIDTH):
        panel = (start + at) // WIDTH
        height = min(len(left), at + WIDTH - beyond)
        for a in range(0, height, 3):  # Three rows share each load.
            b, c = min(a + 1, len(left) - 1), min(a + 2, len(left) - 1)
            sum_a = sum_b = sum_c = zeros()
            if terms == SQUARED_GAPS:
                for k in range(left.shape[1]):
                    right = load(panels, (panel, k, 0))
                    sum_a = sum_a + (right - left[a, k]) * (right - left[a, k])
                    sum_b = sum_b + (right - left[b, k]) * (right - left[b, k])
                    sum_c = sum_c + (right - left[c, k]) * (right - left[c, k])
            elif terms == GAPS:
                for k in range(left.shape[1]):
                    right = load(panels, (panel, k, 0))
                    sum_a = sum_a + absolute(right - left[a, k])
                    sum_b = sum_b + absolute(right - left[b, k])
                    sum_c = sum_c + absolute(right - left[c, k])
            else:
                for k in range(left.shape[1]):
                    right = load(panels, (panel, k, 0))
                    sum_a = sum_a + right * left[a, k]
                    sum_b = sum_b + right * left[b, k]
                    sum_c = sum_c + right * left[c, k]
            store(out, (a, at), sum_a)
            store(out, (b, at), sum_b)
            store(out, (c, at), sum_c)


@loop
def take_roots(tile: Floats, columns: int) -> None:
    for i in range(len(tile)):
        for at in range(0, columns, WIDTH):
            store(tile, (i, at), root(load(tile, (i, at))))


@inline
def _squared_distance(left: Floats, i: int, right: Floats, j: int) -> float:
    columns = left.shape[1]
    whole = columns - columns % WIDTH
    squares = zeros()
    for k in range(0, whole, WIDTH):
        gap = load(left, (i, k)) - load(right, (j, k))
        squares = squares + gap * gap
    result: float = total(squares)
    for k in range(whole, columns):
        result += (left[i, k] - right[j, k]) * (left[i, k] - right[j, k])
    return result


@loop
def products_to_distances(left: Floats, right: Floats, norms: Floats, out: Floats) -> None:
    """Turn inner products into squared distances, recomputing those that cancel.

    `norms` are the squared lengths of the rows of `right`, padded to whole lanes.
    """
    origin = np.zeros((1, left.shape[1]))
    for i in range(len(left)):
        norm = _squared_distance(left, i, origin, 0)
        for at in range(0, len(right), WIDTH):
            both = load(norms, (at,)) + norm
            distance = both - load(out, (i, at)) * 2.0
            store(out, (i, at), distance)
            doubtful = at_most(distance, both * CANCELLED) & lanes_between(0, len(right) - at)
            while doubtful:
                j = at + count_ones((doubtful & -doubtful) - 1)
                out[i, j] = _squared_distance(left, i, right, j)
                doubtful &= doubtful - 1


@loop
def distances_of_pairs(points: Floats, pairs: NDArray[np.int64], out: Floats) -> None:
    for k in range(len(pairs)):
        out[k] = _squared_distance(points, pairs[k, 0], points, pairs[k, 1])
