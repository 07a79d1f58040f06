"""Two columns of raw data, by class."""

from dataclasses import replace

from numpy.typing import ArrayLike

from kernelsweep.plotting import scales
from kernelsweep.plotting.classes import by_either
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.points import paired, scatter
from kernelsweep.plotting.sheet import Sheet

_COMPARABLE = 3  # the largest ratio of ranges that is drawn to one scale


@drawing
def draw(
    x: ArrayLike,
    y: ArrayLike,
    *,
    x_name: str,
    y_name: str,
    labels: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    groups_name: str = "",
    color_by: str | None = None,
    title: str | None = None,
) -> Page:
    points = paired(x, y)
    classes = by_either(labels, groups, len(points), color_by, groups_name)
    sheet = Sheet([""], (3.2, 3.2))
    (axes,) = sheet.panels
    across, up = scales.tailed(x), scales.tailed(y)
    shorter, longer = sorted(scale.high - scale.low for scale in (across, up))
    if across.kind == up.kind == "linear" and longer <= _COMPARABLE * shorter:
        sheet.figure.is_rigid = True
        across, up = _widened(across, longer), _widened(up, longer)
    across.apply(axes, "x", x_name)
    up.apply(axes, "y", y_name)
    scatter(axes, points, classes.codes, classes.looks)
    classes.explain(sheet)
    return sheet.finish(title)


def _widened(scale: scales.Scale, length: float) -> scales.Scale:
    middle = (scale.low + scale.high) / 2
    return replace(scale, low=middle - length / 2, high=middle + length / 2)
