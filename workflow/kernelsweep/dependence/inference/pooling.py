"""One statistic from many kernel pairs: each on the scale of its null, pooled by log-sum-exp."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.dependence.inference.banks import Bank, View
from kernelsweep.dependence.inference.nulls import Null

TIED = 1e-4  # Of the pooled value, which comes from float32.


class Evidence(NamedTuple):
    """The pair of bandwidths that stood out most from its null.

    Attributes
    ----------
    on : str
        "values", or "ranks" for the sum of a kernel on each column's ranks.
    scale_x, scale_y : float
        Each bandwidth, as a multiple of the median distance.
    z : float
        How many of the null's deviations it lay above the null's mean.
    alignment : float
        About the unbiased CKA there. It is the best of many, so it errs on the high side.
    """

    on: str
    scale_x: float
    scale_y: float
    z: float
    alignment: float

    def turned(self, wanted: bool) -> "Evidence":
        """With X and Y exchanged."""
        return self._replace(scale_x=self.scale_y, scale_y=self.scale_x) if wanted else self

    def __str__(self) -> str:
        x, y = ("1" if scale == 1 else f"1/{1 / scale:.0f}" for scale in self[1:3])
        return f"{self.on}, at {x} of X's median distance and {y} of Y's"


class KernelPairs(NamedTuple):
    """Some pairs of kernels. `statistics` gives each draw's, as a null does."""

    view: View
    scales: tuple[tuple[float, ...], tuple[float, ...]]
    statistics: Callable[[range], Floats]
    centres: Floats
    deviations: Floats
    units: Floats  # What turns a z into an alignment.


def sweep_of(view: View, x: Bank, y: Bank, null: Null, narrowest: float) -> KernelPairs:
    statistics = null.statistics(x, y)
    centres, deviations = null.scale(statistics, x, y)
    versions = centres.shape[1] // len(x.scales), 1
    lengths = np.tile(x.lengths[..., None] * y.lengths, versions)
    usable = np.tile(np.minimum.outer(x.scales, y.scales) >= narrowest, versions)
    usable = usable & np.isfinite(lengths) & (deviations > 1e-5 * np.abs(centres))
    units = np.where(usable, deviations, 0.0) / lengths
    deviations = np.where(usable, deviations, np.inf)
    return KernelPairs(view, (x.scales, y.scales), statistics, centres, deviations, units)


def pooled(sweeps: Iterable[KernelPairs], draws: range) -> tuple[Floats, list[Floats]]:
    """Each draw's and variable's pooled value, in which all sweeps weigh alike; and each z."""
    scores = [(each.statistics(draws) - each.centres) / each.deviations for each in sweeps]
    flat = [z.reshape(*z.shape[:2], -1) for z in scores]
    top = np.max([z.max(axis=2) for z in flat], axis=0)
    mean = sum(np.exp(z - top[..., None]).mean(axis=2) for z in flat) / len(flat)
    return top + np.log(mean), scores


def strongest(sweeps: Iterable[KernelPairs], scores: Iterable[Floats], variable: int) -> Evidence:
    """In the first draw."""

    def within(sweep: KernelPairs, z: Floats) -> Evidence:
        i, j = divmod(int(z[0, variable].argmax()), z.shape[3])
        best, (on_x, on_y) = float(z[0, variable, i, j]), sweep.scales
        alignment = min(best * float(sweep.units[variable, i, j]), 1.0)
        return Evidence(sweep.view, on_x[i % len(on_x)], on_y[j], best, alignment)

    return max(map(within, sweeps, scores), key=lambda evidence: evidence.z)
