"""A histogram of each column."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from kernelsweep.plotting.bins import bin_values
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.sheet import Sheet


@drawing
def draw(columns: Mapping[str, ArrayLike], *, title: str | None = None) -> Page:
    sheet = Sheet([""] * len(columns), (2.4, 1.7))
    for axes, (name, values) in zip(sheet.panels, columns.items(), strict=True):
        bins = bin_values(values)
        bins.draw(axes)
        bins.scale.apply(axes, "x", name)
    return sheet.finish(title)
