"""The score of each of a user's variables, or layers, against each other one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from kernelsweep.plotting import scales
from kernelsweep.plotting.cells import CellGrid
from kernelsweep.plotting.facets import (
    Indices,
    Panel,
    by_measure,
    facet,
    is_bounded,
    numbers,
    only_value,
    require,
)
from kernelsweep.plotting.labels import describe
from kernelsweep.plotting.lettering import brief, fixed
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.shading import color_scale, colorbar
from kernelsweep.plotting.statistics import cell_means
from kernelsweep.plotting.style import DPI

_LEVEL = 0.05
_DOT_POINTS = 4.0
_LONGEST_STRIP = 60  # Of square cells. A longer one would be too thin to see.


@drawing
def draw(table: pd.DataFrame, *, panels: Sequence[str] = (), title: str | None = None) -> Page:
    """`x` runs down and `y` across. Panels of one measure share a scale, so that they compare."""
    require(table, "x", "y")
    scores = numbers(table, "score")
    (down, xs), (across, ys) = (table[name].factorize(use_na_sentinel=False) for name in "xy")
    is_square = max(len(xs), len(ys)) <= max(_LONGEST_STRIP, 10 * min(len(xs), len(ys)))
    bounded = _is_from_0_to_1(table, np.arange(len(table)))
    side = 0.38 if bounded else 0.62  # Inches, for two decimals or for any number.
    cells = CellGrid(list(map(str, xs)), list(map(str, ys)), square=side if is_square else 0)
    if "measure" in table and "measure" not in panels and table["measure"].nunique() > 1:
        panels = [*panels, "measure"]
    sheet, parts = facet(table, (), panels, cells.size)
    sheet.figure.is_rigid = is_square
    averaged = table.duplicated([*panels, "x", "y"]).any()  # Then no p-value is a cell's own.
    tested = not averaged and "adjusted_pvalue" in table and table["adjusted_pvalue"].notna().any()
    for name, alike in by_measure(table, parts).items():
        means = [
            cell_means(scores[p.rows], down[p.rows], across[p.rows], cells.shape) for p in alike
        ]
        is_fixed = _is_from_0_to_1(table, alike[0].rows)
        scale = color_scale(
            means, scales.Scale(0, 1) if is_fixed else scales.linear(np.append(means, 0))
        )
        for (axes, own), values in zip(alike, means, strict=True):
            size = np.abs(scales.finite(values)).max(initial=0)
            annotated = cells.draw(
                axes, values, scale, fixed if is_fixed or 0.1 <= size < 10 else brief
            )
            axes.set_ylabel(only_value(table, "x_network", own))
            axes.set_xlabel(only_value(table, "y_network", own))
            if "measure" in panels or axes is sheet.corner:
                colorbar(axes, scale, ", ".join([name, *_kernel(table, alike)]))
            if tested:
                marked = own[numbers(table, "adjusted_pvalue")[own] < _LEVEL]
                _mark(axes, cells, np.array([across[marked], down[marked]], dtype=float), annotated)
    if tested:
        sheet.legend([_dots(np.empty((2, 0)), _DOT_POINTS)], [f"adjusted p < {_LEVEL}"])
    return sheet.finish(title)


def _is_from_0_to_1(table: pd.DataFrame, rows: Indices) -> bool:
    return "measure" in table and all(is_bounded(table, rows))


def _kernel(table: pd.DataFrame, panels: list[Panel]) -> list[str]:
    name = only_value(table, "kernel", np.concatenate([panel.rows for panel in panels]))
    return [f"{phrase} kernel" for phrase in describe(["kernel"], [name or None])]


def _mark(axes: Axes, cells: CellGrid, places: scales.Floats, annotated: bool) -> None:
    if annotated:
        places += [[0.33], [-0.33]]  # In the corner, clear of the number.
    cell_points = 72 * min(np.divide(axes.bbox.size, cells.shape[::-1])) / DPI
    dots = _dots(places, min(_DOT_POINTS, (0.2 if annotated else 0.5) * cell_points))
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
