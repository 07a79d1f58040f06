"""Exact unbiased CKA under many orders of one side's rows.

Centring commutes with reordering, so each kernel is centred and scaled once, and a statistic is
one sum of products. One side is kept as a triangle; the other passes by in bands of rows.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops import gather as loops
from kernelsweep.backends.cpu.loops.lanes import WIDTH
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.profiles import apply_profile
from kernelsweep.backends.cpu.loops.sums import OFFSETS, ROW_SUMS
from kernelsweep.backends.cpu.tiles import Geometry
from kernelsweep.backends.walk import Walk
from kernelsweep.common import costs as cost
from kernelsweep.common.arrays import Floats
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.memory import require_memory, warn_if_slow
from kernelsweep.common.threads import for_each, in_order, watcher
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.dependence.inference.shuffles import Shuffles, pvalues
from kernelsweep.kernels.catalogue import Kernel

_ROUND = 1024  # Orders held at a time.
_PAIRS_WORTH_LANES = 8
_SECONDS_PER_GATHER = cost.SECONDS_PER_KERNEL_ENTRY / 2


class UnitKernel(Walk):
    """A U-centred kernel, scaled so that the entries above its diagonal have a length of 1."""

    def __init__(self, geometry: Geometry, kernel: Kernel) -> None:
        super().__init__([(geometry, kernel.profile(geometry, shifted=True))], [(0, 0)])
        self.own: Floats = self.products()[0, 0]

    def band(self, rows: slice) -> Floats:
        """Some of the rows. Their entries on the diagonal mean nothing."""
        n, geometry = self.rows, self.geometries[0]
        offsets, sums = self._table[OFFSETS, 0, :n], self._table[ROW_SUMS, 0, :n]
        means = (sums - sums.sum() / (2 * n - 2)) / (n - 2)
        padded = buffer(1, len(means[rows]), n)[0]
        geometry.fill(geometry.points[rows], 0, n, padded)
        apply_profile(padded, n, tuple(self._profiles[0]))
        # In two steps, as the walk did: the offsets may dwarf what they leave.
        values: Floats = padded[:, :n] - (offsets[rows, None] + offsets)
        values -= means[rows, None] + means
        values *= math.sqrt(2 / self.own[U_CENTRED])
        return values


def require_feasible(shuffles: Shuffles, pairs: int = 1) -> None:
    """Refuse or warn before any kernel is touched."""
    rows, in_lanes = shuffles.rows, pairs >= _PAIRS_WORTH_LANES
    entries, what = math.comb(rows, 2), f"an exact permutation test of {rows:,} rows"
    require_memory(
        8 * entries * (loops.TRIANGLES if in_lanes else 1),
        what,
        "approximation 'nystrom' tests a pair in little memory, and keeps the exact level",
    )
    gathers = max(pairs / 16, _PAIRS_WORTH_LANES) if in_lanes else pairs
    warn_if_slow(entries * shuffles.count * gathers * _SECONDS_PER_GATHER, what)


def permuted_statistics(x: UnitKernel, y: UnitKernel, shuffles: Shuffles) -> Floats:
    return _block([x], [y], shuffles, label="permutations")[:, 0, 0]


def permuted_pvalues(
    xs: Sequence[UnitKernel], ys: Sequence[UnitKernel], wanted: NDArray[np.bool_], order: Shuffles
) -> Floats:
    """The p-value of each wanted pair, and NaN for the others."""
    swapped = len(xs) > len(ys)  # The longer side fills more lanes.
    if swapped:
        xs, ys, wanted = ys, xs, wanted.T
    height, width = (loops.TRIANGLES, WIDTH) if wanted.sum() >= _PAIRS_WORTH_LANES else (1, 1)
    blocks = list(_blocks(wanted, height, width))
    result = np.full(wanted.shape, np.nan)
    watch = watcher.get()
    for rows, columns in watch(blocks, len(blocks), "permutations") if watch else blocks:
        statistics = _block([xs[i] for i in rows], [ys[j] for j in columns], order, swapped)
        result[np.ix_(rows, columns)] = pvalues(statistics)
    result[~wanted] = np.nan
    return result.T if swapped else result


def _blocks(
    wanted: NDArray[np.bool_], height: int, width: int
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    rows = np.flatnonzero(wanted.any(axis=1))
    for top in range(0, len(rows), height):
        columns = np.flatnonzero(wanted[rows[top : top + height]].any(axis=0))
        for left in range(0, len(columns), width):
            yield rows[top : top + height], columns[left : left + width]


def _block(
    xs: Sequence[UnitKernel],
    ys: Sequence[UnitKernel],
    shuffles: Shuffles,
    swapped: bool = False,
    label: str = "",
) -> Floats:
    """Shape (orders, xs, ys). The orders apply to the ys, or to the xs if `swapped`."""
    n, lone = shuffles.rows, len(xs) == len(ys) == 1
    triangles = _triangles(xs, 1 if lone else loops.TRIANGLES)

    def of_band(orders: loops.Orders, inverses: loops.Orders, rows: slice) -> Floats:
        top = rows.start
        if lone:
            sums = np.zeros((len(orders), 1, 1))
            loops.gather(triangles.ravel(), ys[0].band(rows), top, orders, inverses, sums.ravel())
            return sums
        band = buffer(rows.stop - top, n, WIDTH)
        band[..., len(ys) :] = 0.0
        band[..., : len(ys)] = np.array([y.band(rows) for y in ys]).transpose(1, 2, 0)
        sums = np.zeros((len(orders), loops.TRIANGLES, WIDTH))
        loops.gather_lanes(triangles, band, top, orders, inverses, sums)
        return sums[:, : len(xs), : len(ys)]

    statistics = np.zeros((shuffles.count, len(xs), len(ys)))
    for start in range(0, shuffles.count, _ROUND):
        orders = shuffles.take(start, start + _ROUND)
        inverses = np.empty_like(orders)
        np.put_along_axis(inverses, orders, np.arange(n, dtype=np.uint32), axis=1)
        work = partial(of_band, inverses, orders) if swapped else partial(of_band, orders, inverses)
        for sums in in_order(work, _bands(n), label):
            statistics[start : start + _ROUND] += sums
    return statistics


def _bands(rows: int) -> list[slice]:
    return row_blocks(rows, 32 if rows > 128 else rows)  # Fewer are not worth starting threads.


def _triangles(kernels: Sequence[UnitKernel], width: int) -> Floats:
    """The entries above the diagonal, row after row, with a column for each kernel."""
    n = kernels[0].rows
    triangles = np.zeros((math.comb(n, 2), width))

    def fill(rows: slice) -> None:
        above = np.arange(n)[rows, None] < np.arange(n)
        start = len(triangles) - math.comb(n - rows.start, 2)
        for k, kernel in enumerate(kernels):
            entries = kernel.band(rows)[above]
            triangles[start : start + len(entries), k] = entries

    for_each(fill, _bands(n))
    return triangles
