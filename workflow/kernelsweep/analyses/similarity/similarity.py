"""The score of each of a user's variables, or layers, against each other one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kernelsweep.plotting import scales
from kernelsweep.plotting.cells import CellGrid
from kernelsweep.plotting.facets import by_measure, facet, numbers, require
from kernelsweep.plotting.lettering import brief, fixed
from kernelsweep.plotting.shading import colorbar
from kernelsweep.plotting.statistics import cell_means
from kernelsweep.plotting.style import styled

_LEVEL = 0.05
_DOT_POINTS = 4.0


@styled()
def draw(table: pd.DataFrame, *, panels: Sequence[str] = (), title: str | None = None) -> Figure:
    """`x` runs down and `y` across. Panels of one measure share a scale, so that they compare."""
    require(table, "x", "y")
    scores = numbers(table, "score")
    (down, xs), (across, ys) = (table[name].factorize(use_na_sentinel=False) for name in "xy")
    cells = CellGrid([str(name) for name in xs], [str(name) for name in ys])
    if "measure" in table and "measure" not in panels and table["measure"].nunique() > 1:
        panels = [*panels, "measure"]
    sheet, parts = facet(table, (), panels, cells.size)
    averaged = table.duplicated([*panels, "x", "y"]).any()  # Then no p-value is a cell's own.
    tested = not averaged and "adjusted_pvalue" in table and table["adjusted_pvalue"].notna().any()
    for name, alike in by_measure(table, parts).items():
        means = [
            cell_means(scores[p.rows], down[p.rows], across[p.rows], cells.shape) for p in alike
        ]
        scale = scales.linear(np.append(means, 0))
        for (axes, own), values in zip(alike, means, strict=True):
            cells.draw(axes, values, scale, fixed if 0.1 <= scale.high < 10 else brief)
            if "measure" in panels or axes is sheet.corner:
                colorbar(axes, scale, name)
            if tested:
                marked = own[numbers(table, "adjusted_pvalue")[own] < _LEVEL]
                _mark(axes, cells, np.array([across[marked], down[marked]], dtype=float))
    if tested:
        sheet.legend([_dots(np.empty((2, 0)), _DOT_POINTS)], [f"adjusted p < {_LEVEL}"])
    return sheet.finish(title)


def _mark(axes: Axes, cells: CellGrid, places: scales.Floats) -> None:
    if cells.annotated:
        places[0] += 0.4  # beside the number
    cell_points = 72 * min(np.divide(cells.size, cells.shape[::-1]))
    dots = _dots(places, min(_DOT_POINTS, 0.5 * cell_points))
    dots.set_rasterized(not cells.annotated)
    axes.add_artist(dots)


def _dots(places: scales.Floats, size: float) -> Line2D:
    """White with a dark rim, to show on every colour."""
    return Line2D(
        places[0],
        places[1],
        linestyle="none",
        marker="o",
        markersize=size,
        markerfacecolor="white",
        markeredgecolor="black",
        markeredgewidth=size / 7,
    )
