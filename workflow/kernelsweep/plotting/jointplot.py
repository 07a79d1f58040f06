"""Two variables against each other, with a histogram of each in the margin."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from kernelsweep.plotting.bins import bin_values
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.points import Look, paired, scatter
from kernelsweep.plotting.scales import Floats
from kernelsweep.plotting.sheet import Sheet
from kernelsweep.plotting.style import color

_MOST_LEVELS = 12
_LARGEST_AREA = 170  # square points
_MARGINS = {"x": (0, 1.03, 1, 0.2), "y": (1.03, 0, 0.2, 1)}


@drawing
def draw(
    x: ArrayLike,
    y: ArrayLike,
    *,
    x_name: str,
    y_name: str,
    groups: ArrayLike | None = None,
    groups_name: str = "",
    title: str | None = None,
) -> Page:
    points = paired(x, y)
    sheet = Sheet([""], (3.0, 3.0))
    (axes,) = sheet.panels
    for side, name, values in zip("xy", (x_name, y_name), points.T, strict=True):
        bins = bin_values(values)
        margin = axes.inset_axes(_MARGINS[side])
        lying = {"x": "vertical", "y": "horizontal"}[side]
        ink = color(0) if groups is None else "#777777"  # The first group has that colour.
        look: dict[str, Any] = {"orientation": lying, "edgecolor": ink, "linewidth": 0.7}
        margin.stairs(bins.counts, bins.edges, fill=True, facecolor=(ink, 0.45), **look)
        bins.scale.apply(axes, side, name)
        bins.scale.apply(margin, side, "")
        margin.set_axis_off()
    if groups is not None:
        from kernelsweep.plotting.classes import by_group

        classes = by_group(groups, len(points), groups_name)
        scatter(axes, points, classes.codes, classes.looks)
        classes.explain(sheet)
    elif all(len(np.unique(values)) <= _MOST_LEVELS for values in points.T):
        _bubbles(sheet, points)
    else:
        scatter(axes, points)
    return sheet.finish(title)


def _bubbles(sheet: Sheet, points: Floats) -> None:
    """Where both columns have few levels, dots would hide their twins: show counts as areas."""
    complete = points[np.isfinite(points).all(axis=1)]
    places, counts = np.unique(complete @ [1, 1j], return_counts=True)
    most = int(counts.max(initial=1))
    unit = min(_LARGEST_AREA / most, 16)
    sheet.panels[0].scatter(places.real, places.imag, unit * counts, color(0), linewidths=0.5)
    if most > 1:
        keys = sorted({most, max(most // 4, 1), int(counts.min())})
        dots = [Line2D([], [], **Look(color(0)).line(max(unit * key, 1) ** 0.5)) for key in keys]
        sheet.legend(dots, [f"{key:,}" for key in keys], "Rows")
