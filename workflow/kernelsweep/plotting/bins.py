"""Histogram bins that suit ties, heavy tails and any number of values."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import StepPatch
from numpy.typing import ArrayLike, NDArray

from kernelsweep.plotting import scales
from kernelsweep.plotting.scales import Floats, Scale
from kernelsweep.plotting.style import color

_MOST_BINS = 60


@dataclass(frozen=True)
class Bins:
    """Counts between edges that are evenly spaced on `scale`, which just holds them."""

    counts: NDArray[np.intp]
    edges: Floats
    scale: Scale

    def draw(self, axes: Axes) -> StepPatch:
        """Draw the bars and the axis of counts."""
        Scale(0, max(self.counts.max(), 3) * 1.05).apply(axes, "y", "Count", margin=0)
        return axes.stairs(self.counts, self.edges, fill=True, color=color(0), linewidth=0)


def bin_values(values: ArrayLike) -> Bins:
    shown = scales.finite(values)
    scale = scales.tailed(shown)
    levels = np.unique(shown)
    step = np.diff(levels).min() if len(levels) > 1 else np.inf
    span = scale.high - scale.low
    if scale.kind == "linear" and span <= _MOST_BINS * step:
        # Values on a lattice get a bar each: other bins would hold unequal numbers of levels.
        step = min(step, span / 8) if len(levels) < 3 else step
        edges = scale.low + step * (np.arange(round(span / step) + 2) - 0.5)
    else:
        count = int(np.clip(2.5 * len(shown) ** (1 / 3), 5, _MOST_BINS))
        start, end = scale.forward([scale.low, scale.high])
        edges = scale.inverse(np.linspace(start, end, count + 1))
        edges[[0, -1]] = scale.low, scale.high  # rounding must not lose the extremes
    return Bins(np.histogram(shown, edges)[0], edges, replace(scale, low=edges[0], high=edges[-1]))
