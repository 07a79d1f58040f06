"""Two columns of raw data, by class."""

from dataclasses import replace

from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from kernelsweep.plotting import scales
from kernelsweep.plotting.classes import by_label
from kernelsweep.plotting.points import paired, scatter
from kernelsweep.plotting.sheet import Sheet
from kernelsweep.plotting.style import styled

_COMPARABLE = 3  # the largest ratio of ranges that is drawn to one scale


@styled()
def draw(
    x: ArrayLike,
    y: ArrayLike,
    *,
    x_name: str,
    y_name: str,
    labels: ArrayLike | None = None,
    title: str | None = None,
) -> Figure:
    points = paired(x, y)
    classes = by_label(labels, len(points))
    sheet = Sheet([""], (3.2, 3.2))
    (axes,) = sheet.panels
    across, up = scales.tailed(x), scales.tailed(y)
    shorter, longer = sorted(scale.high - scale.low for scale in (across, up))
    if across.kind == up.kind == "linear" and longer <= _COMPARABLE * shorter:
        across, up = _widened(across, longer), _widened(up, longer)
    across.apply(axes, "x", x_name)
    up.apply(axes, "y", y_name)
    scatter(axes, points, classes.codes, classes.looks)
    classes.explain(sheet)
    return sheet.finish(title)


def _widened(scale: scales.Scale, length: float) -> scales.Scale:
    middle = (scale.low + scale.high) / 2
    return replace(scale, low=middle - length / 2, high=middle + length / 2)
