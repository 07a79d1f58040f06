"""Matrix products that keep six `Lanes` of sums in registers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops.lanes import WIDTH, load, store, total, zeros
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.common.arrays import Floats
from kernelsweep.common.jit import inline, loop

ROWS = 6
PANEL_DEPTH = 1024
_STRIP = 32  # Rows of a tile that stay in cache between their two uses.

Matrix = NDArray[np.floating[Any]]


@inline
def _add_products(left: Matrix, top: int, right: Matrix, at: int, out: Matrix, to: int) -> None:
    """out[top:, to:] += left[top:] @ right[:, at:], for six rows and one `Lanes`."""
    last = len(left) - 1  # Rows beyond it repeat its work.
    a, b, c = top, min(top + 1, last), min(top + 2, last)
    d, e, f = min(top + 3, last), min(top + 4, last), min(top + 5, last)
    sum_a, sum_b, sum_c = load(out, (a, to)), load(out, (b, to)), load(out, (c, to))
    sum_d, sum_e, sum_f = load(out, (d, to)), load(out, (e, to)), load(out, (f, to))
    for k in range(left.shape[1]):
        lanes = load(right, (k, at))
        sum_a, sum_b = sum_a + lanes * left[a, k], sum_b + lanes * left[b, k]
        sum_c, sum_d = sum_c + lanes * left[c, k], sum_d + lanes * left[d, k]
        sum_e, sum_f = sum_e + lanes * left[e, k], sum_f + lanes * left[f, k]
    store(out, (a, to), sum_a)
    store(out, (b, to), sum_b)
    store(out, (c, to), sum_c)
    store(out, (d, to), sum_d)
    store(out, (e, to), sum_e)
    store(out, (f, to), sum_f)


@loop
def multiply(lefts: Matrix, rights: Matrix, panel: Matrix, out: Matrix) -> None:
    """lefts[0] @ rights[0] into the corner of `out`. `panel` is scratch, one `Lanes` wide."""
    _multiply(lefts[0], rights[0], False, panel, out)


@loop
def multiply_rows(left: Floats, right: Floats, out: Floats) -> None:
    """left @ right.T, with no Python to hold the GIL between one tile and the next."""
    symmetric = left.ctypes.data == right.ctypes.data and len(left) == len(right)
    _multiply(left, right.T, symmetric, buffer(1, min(left.shape[1], PANEL_DEPTH), WIDTH)[0], out)


@inline
def _multiply(left: Matrix, right: Matrix, symmetric: bool, panel: Matrix, out: Matrix) -> None:
    depth, lanes = panel.shape
    for at in range(0, right.shape[1], lanes):
        width = min(lanes, right.shape[1] - at)
        height = at + width if symmetric else len(left)
        for i in range(height):
            for j in range(lanes):
                out[i, np.uintp(at + j)] = 0.0
        for first in range(0, len(right), depth):
            part = right[first : first + depth, at : at + width]
            for k in range(len(part)):
                for j in range(width):
                    panel[k, j] = part[k, j]
                for j in range(width, lanes):
                    panel[k, j] = 0.0
            for top in range(0, height, ROWS):
                _add_products(left[:height, first : first + depth], top, panel, 0, out, at)
        if symmetric:
            for i in range(at):
                for j in range(at, at + width):
                    out[j, i] = out[i, j]


@inline
def _add_dots(vectors: Floats, left: int, strip: Floats, out: Floats, to: int) -> None:
    """out[:, to:] += vectors[:, left:] @ strip.T, three vectors by two rows at a time."""
    for a in range(0, len(vectors), 3):
        b, c = min(a + 1, len(vectors) - 1), min(a + 2, len(vectors) - 1)
        for i in range(0, len(strip), 2):
            j = min(i + 1, len(strip) - 1)
            ai = aj = bi = bj = ci = cj = zeros()
            for at in range(0, strip.shape[1], WIDTH):
                upper, lower = load(strip, (i, at)), load(strip, (j, at))
                lanes = load(vectors, (a, left + at))
                ai, aj = ai + lanes * upper, aj + lanes * lower
                lanes = load(vectors, (b, left + at))
                bi, bj = bi + lanes * upper, bj + lanes * lower
                lanes = load(vectors, (c, left + at))
                ci, cj = ci + lanes * upper, cj + lanes * lower
            # All are read before any is written, because the last may repeat a row or a vector.
            i, j = to + i, to + j
            uppers = out[a, i] + total(ai), out[b, i] + total(bi), out[c, i] + total(ci)
            lowers = out[a, j] + total(aj), out[b, j] + total(bj), out[c, j] + total(cj)
            out[a, i], out[b, i], out[c, i] = uppers
            out[a, j], out[b, j], out[c, j] = lowers


@loop
def multiply_both_ways(
    vectors: Floats,
    values: Floats,
    tile: tuple[int, int, int, int],
    piece: tuple[int, int, int, int],
    by_row: Floats,
    by_column: Floats,
) -> None:
    """Multiply by a tile of a symmetric matrix and, off the diagonal, by its mirror image.

    The sums cover the `piece`. The columns of `vectors` and of `values` are padded with zeros to
    whole lanes.
    """
    top, _, left, _ = tile
    for first in range(0, len(values), _STRIP):
        strip = values[first : first + _STRIP]
        _add_dots(vectors, left, strip, by_row, top - piece[0] + first)
        if left > top:
            above = vectors[:, top + first : top + first + len(strip)]
            for at in range(0, values.shape[1], WIDTH):
                for vector in range(0, len(vectors), ROWS):
                    _add_products(above, vector, strip, at, by_column, left - piece[2] + at)
