"""Sums of one kernel's entries times another's, under many orders of the second's rows.

One side is kept as a triangle; the other passes by in bands of rows.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops import gather as loops
from kernelsweep.backends.cpu.loops.lanes import WIDTH
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.values import tile_values
from kernelsweep.backends.formulas import Profile
from kernelsweep.backends.protocol import Orders, Rounds, UnitKernel
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.blocks import row_blocks, wanted_blocks
from kernelsweep.common.threads import for_each, in_order, watched

_PAIRS_WORTH_LANES = 8


def memory_to_permute(rows: int, pairs: int) -> float:
    return 8 * math.comb(rows, 2) * (loops.TRIANGLES if pairs >= _PAIRS_WORTH_LANES else 1)


def permuted_sums(
    xs: Sequence[UnitKernel], ys: Sequence[UnitKernel], wanted: NDArray[np.bool_], rounds: Rounds
) -> Iterator[tuple[Indices, Indices, Floats]]:
    swapped = len(xs) > len(ys)  # The longer side fills more lanes.
    if swapped:
        xs, ys, wanted = ys, xs, wanted.T
    height, width = (loops.TRIANGLES, WIDTH) if wanted.sum() >= _PAIRS_WORTH_LANES else (1, 1)
    blocks = list(wanted_blocks(wanted, height, width))
    for rows, columns in watched(blocks, len(blocks), label="pairs"):
        sums = _block([xs[i] for i in rows], [ys[j] for j in columns], rounds, swapped)
        yield (columns, rows, sums.transpose(0, 2, 1)) if swapped else (rows, columns, sums)


def _block(
    xs: Sequence[UnitKernel], ys: Sequence[UnitKernel], rounds: Rounds, swapped: bool
) -> Floats:
    """Shape (orders, xs, ys). The orders apply to the ys, or to the xs if `swapped`."""
    n, lone = len(xs[0].means), len(xs) == len(ys) == 1
    triangles = _triangles(xs, 1 if lone else loops.TRIANGLES)

    def of_band(orders: Orders, inverses: Orders, rows: slice) -> Floats:
        top = rows.start
        if lone:
            sums = np.zeros((len(orders), 1, 1))
            loops.gather(triangles.ravel(), _band(ys[0], rows), top, orders, inverses, sums.ravel())
            return sums
        band = buffer(rows.stop - top, n, WIDTH)
        band[..., len(ys) :] = 0.0
        band[..., : len(ys)] = np.array([_band(y, rows) for y in ys]).transpose(1, 2, 0)
        sums = np.zeros((len(orders), loops.TRIANGLES, WIDTH))
        loops.gather_lanes(triangles, band, top, orders, inverses, sums)
        return sums[:, : len(xs), : len(ys)]

    def of_round(orders: Orders) -> Floats:
        inverses = np.empty_like(orders)
        pieces, seconds = row_blocks(len(orders), 64), 2e-9 * orders.size
        for_each(lambda some: loops.invert(orders[some], inverses[some]), pieces, seconds=seconds)
        work = partial(of_band, inverses, orders) if swapped else partial(of_band, orders, inverses)
        return np.asarray(sum(in_order(work, _bands(n), label="permutations")))

    return np.concatenate([of_round(orders) for orders in rounds()])


def _band(kernel: UnitKernel, rows: slice) -> Floats:
    """Some of the kernel's rows. Their entries on the diagonal mean nothing."""
    [placed], _, [profile], [offsets] = kernel.residuals
    means, n = kernel.means, len(kernel.means)
    out = buffer(1, len(means[rows]), n)[0]
    values = tile_values(placed, Profile(*profile), placed.points[rows], 0, n, out)
    # In two steps, as the walk did: the offsets may dwarf what they leave.
    band: Floats = values - (offsets[rows, None] + offsets[:n])
    band -= means[rows, None] + means
    band *= kernel.scale
    return band


def _bands(rows: int) -> list[slice]:
    return row_blocks(rows, 32 if rows > 128 else rows)  # Fewer are not worth starting threads.


def _triangles(kernels: Sequence[UnitKernel], width: int) -> Floats:
    """The entries above the diagonal, row after row, with a column for each kernel."""
    n = len(kernels[0].means)
    triangles = np.zeros((math.comb(n, 2), width))

    def fill(rows: slice) -> None:
        above = np.arange(n)[rows, None] < np.arange(n)
        start = len(triangles) - math.comb(n - rows.start, 2)
        for k, kernel in enumerate(kernels):
            entries = _band(kernel, rows)[above]
            triangles[start : start + len(entries), k] = entries

    for_each(fill, _bands(n))
    return triangles
