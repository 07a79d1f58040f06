"""Statistics of replicates, for summary tables and for the bands of curves. NaN is skipped."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, Indices


class Spread(NamedTuple):
    """For each group. What too few values leave undefined is NaN."""

    number: Indices
    mean: Floats
    deviation: Floats

    @np.errstate(invalid="ignore", divide="ignore")
    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Student's, for the mean."""
        from scipy.special import stdtrit

        reach = stdtrit(self.number - 1, (1 + level) / 2) * self.deviation / np.sqrt(self.number)
        return self.mean - reach, self.mean + reach

    @np.errstate(invalid="ignore", divide="ignore")
    def share_interval(self, level: float) -> tuple[Floats, Floats]:
        """Wilson's, where the values are 0 and 1. Unlike Student's, it is sound near either."""
        weight = NormalDist().inv_cdf((1 + level) / 2) ** 2 / self.number
        reach = np.sqrt(weight * (self.mean * (1 - self.mean) + weight / 4))
        low, high = ((self.mean + weight / 2 + side * reach) / (1 + weight) for side in (-1, 1))
        return np.where(self.mean == 0, 0.0, low), np.where(self.mean == 1, 1.0, high)


@np.errstate(invalid="ignore", divide="ignore")
def spread_of(values: Floats, groups: Indices, size: int) -> Spread:
    """`groups` numbers each value's group, from 0 up to `size`."""
    known = np.isfinite(values)
    values, groups = values[known], groups[known]
    number = np.bincount(groups, minlength=size)
    mean = np.bincount(groups, values, size) / number
    squares = np.bincount(groups, np.square(values - mean[groups]), size)
    return Spread(number, mean, np.sqrt(squares / np.where(number > 1, number - 1, np.nan)))


def rejections(pvalues: Floats, alpha: float) -> Floats:
    """1 or 0, or NaN where there is no p-value."""
    return np.where(np.isnan(pvalues), np.nan, pvalues <= alpha * (1 + 1e-12))
