"""A statistic against its distribution under independence."""

from dataclasses import replace

from numpy.typing import ArrayLike

from kernelsweep.plotting import scales
from kernelsweep.plotting.bins import bin_values
from kernelsweep.plotting.lettering import number
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.sheet import Sheet
from kernelsweep.plotting.style import color


@drawing
def draw(
    null: ArrayLike,
    observed: float,
    *,
    pvalue: float,
    statistic_name: str,
    title: str | None = None,
) -> Page:
    sheet = Sheet([""], (4.0, 2.4))
    (axes,) = sheet.panels
    bins = bin_values(null)
    bars = bins.draw(axes)
    bars.set_linewidth(0.6)  # keeps the null in sight when the observed value is far away
    line = axes.axvline(observed, color=color(1), linewidth=1.6)
    extent = scales.linear([bins.scale.low, bins.scale.high, observed])
    replace(bins.scale, low=extent.low, high=extent.high).apply(axes, "x", statistic_name)
    names = [
        f"Under independence\n({bins.counts.sum():,} resamples)",
        f"Observed: {number(observed, 3)}\np = {number(pvalue, 3)}",
    ]
    sheet.legend([bars, line], names)
    return sheet.finish(title)
