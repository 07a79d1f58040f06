"""How a row moves a score through the bandwidth that a rule chose.

Without this part, the deviation of a strong relation's score comes out up to a fifth too small.
It need only be rough, so it comes from samples, and takes every rule to move as the median does.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from kernelsweep.common.arrays import Floats, as_floats
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import row_blocks, sampled
from kernelsweep.common.lazy import lazy
from kernelsweep.common.threads import in_order
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.kernels.catalogue import Distance
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Radial
from kernelsweep.kernels.resolver import Operand, on_rows

_SAMPLE, _STEP = 1000, 1.05
_TIED = 1e-9  # Rounded data has many distances that differ only in their last bits.
_REFERENCES, _TALL = (256, 48), 20_000  # Fewer reference rows serve a tall table.


class BandwidthEffect:
    def __init__(self, grid: Grid) -> None:
        self._sides = sides = grid.xs, grid.across
        self._on_sigma = cache(lambda side, k: _on_log_sigma(sides[side][k]))

    def of_leaving_out(self, i: int, j: int) -> Floats:
        """For each row, what the score of this cell would gain without it."""
        parts = (
            -self._slopes[side, i, j] * self._on_sigma(side, k)
            for side, k in enumerate((i, j))
            if self._sides[side][k].is_estimated
        )
        return np.asarray(sum(parts, np.zeros(len(self._sides[0][0].data))))

    @lazy
    @np.errstate(all="ignore")
    def _slopes(self) -> Floats:
        """Of each score, against the log of X's sigma and of Y's."""
        rows = sampled(len(self._sides[0][0].data), _SAMPLE, 0)
        xs, ys = ([on_rows(operand, rows) for operand in side] for side in self._sides)
        grids = Grid(xs, ys), Grid(list(map(_wider, xs)), ys), Grid(xs, list(map(_wider, ys)))
        sums = np.array([found.values[..., U_CENTRED] for found in inner_products(grids)])
        scores = sums[..., 1] / np.sqrt(sums[..., 0]) / np.sqrt(sums[..., 2])
        return np.asarray(np.nan_to_num(scores[1:] - scores[0]) / math.log(_STEP))


def _wider(operand: Operand) -> Operand:
    if not operand.is_estimated or not isinstance(kernel := operand.kernel, Radial):
        return operand
    return operand._replace(kernel=replace(kernel, sigma=kernel.sigma * _STEP))


def _on_log_sigma(operand: Operand) -> Floats:
    """Each row's part in the log of the median distance. A row with few neighbours raises it."""
    X, n = operand.data, len(operand.data)
    references = as_floats(X[sampled(n, _REFERENCES[n > _TALL], 0)])
    with serial_blas:
        gram = Gram(references, Distance())
        low, median, high = np.quantile(-gram.matrix(), [0.4, 0.5, 0.6])
    if not 0 < low < high * (1 - _TIED):  # Ties hold the median in place.
        return np.zeros(n)

    def near(rows: slice) -> Floats:
        is_nearer = -gram.block(X[rows]) < median * (1 - _TIED)
        return np.asarray(np.count_nonzero(is_nearer, axis=1) / len(references))

    shares = np.concatenate(list(in_order(near, row_blocks(n, 4096))))
    return np.asarray(2 * (shares.mean() - shares) / n * math.log(high / low) / 0.2)
