"""The distance kernel between single columns, in time n·log(n) (Huo and Székely, 2016)."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from kernelsweep.backends import host
from kernelsweep.backends.formulas import Base, power
from kernelsweep.common.arrays import Floats, Rows, as_floats
from kernelsweep.dependence.centring import RAW, U_CENTRED
from kernelsweep.kernels.resolver import Operand

_CANCELLED = 1e-4  # Below this share of its raw sum, a centred one has lost four digits.
_SAFE_SUMS = 1e-200, 1e200


def has_sorted_form(operand: Operand) -> bool:
    kernel = operand.kernel
    is_distance = kernel.base is Base.DISTANCE and kernel.profile(1.0, 1) == power(-1, 0, 1)
    return is_distance and operand.data.shape[1] == 1


class _SortedColumn:
    def __init__(self, rows: Rows) -> None:
        n, values = len(rows), as_floats(rows)[:, 0]
        self.order = np.argsort(values)
        self.values = values - values[self.order[n // 2]]
        self.ranks = np.empty(n, np.intp)
        self.ranks[self.order] = np.arange(n)
        ordered = self.values[self.order]
        # Each row's distances to all others, summed.
        sums = ordered * (2 * np.arange(1, n + 1) - n) + ordered.sum() - 2 * ordered.cumsum()
        self.sums = sums[self.ranks]

    def products(self, other: "_SortedColumn") -> list[float]:
        """In this column's order, Σ|xᵢ − xⱼ|·|yᵢ − yⱼ| = 2 Σⱼ xⱼ·(Σᵢ<ⱼ − Σᵢ>ⱼ)|yᵢ − yⱼ|."""
        n, order = len(self.values), self.order
        if other is self:
            raw = 2 * n * np.square(self.values).sum() - 2 * self.values.sum() ** 2
        else:
            earlier = host.distances_to_earlier(other.values[order], other.ranks[order])
            raw = 2 * (self.values[order] * (2 * earlier - other.sums[order])).sum()
        rows, totals = (self.sums * other.sums).sum(), self.sums.sum() * other.sums.sum()
        centred = raw - 2 * rows / n + totals / n**2
        return [raw, centred, raw - 2 * rows / (n - 2) + totals / ((n - 1) * (n - 2))]


@np.errstate(all="ignore")
def sorted_form(arrays: Sequence[Rows], pairs: Sequence[tuple[int, int]]) -> Floats:
    """Each pair's inner products, (pairs, 3, 3), with NaN where they would be imprecise."""

    @cache
    def prepared(k: int) -> tuple[_SortedColumn, list[float]]:
        own = (column := _SortedColumn(arrays[k])).products(column)
        precise = _SAFE_SUMS[0] < _CANCELLED * own[RAW] < own[U_CENTRED] < _SAFE_SUMS[1]
        return column, own if precise else [np.nan] * 3

    sides = ((prepared(a), prepared(b)) for a, b in pairs)
    return np.array([[xx, x.products(y), yy] for (x, xx), (y, yy) in sides])
