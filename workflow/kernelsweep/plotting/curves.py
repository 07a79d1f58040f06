"""The score along one swept setting."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kernelsweep.plotting import scales
from kernelsweep.plotting.facets import by_measure, facet, group, numbers
from kernelsweep.plotting.labels import heading
from kernelsweep.plotting.lettering import shorten
from kernelsweep.plotting.scales import Floats
from kernelsweep.plotting.statistics import cell_means
from kernelsweep.plotting.style import color, marker, styled

_MARKERS_PER_CURVE = 6


@styled()
def draw(
    table: pd.DataFrame,
    *,
    x: str,
    hue: Sequence[str],
    rows: Sequence[str],
    columns: Sequence[str],
    title: str | None = None,
) -> Figure:
    scores, hues = numbers(table, "score"), group(table, hue)
    sheet, panels = facet(table, rows, columns, (2.4, 1.7) if rows or columns else (4.0, 2.8))
    positions = _x_axis(table, x, [panel.axes for panel in panels])
    for name, alike in by_measure(table, panels).items():
        drawn = []
        for panel in alike:
            own = panel.rows[np.isfinite(positions[panel.rows])]
            for code in np.unique(hues.codes[own]):
                mine = own[hues.codes[own] == code]
                levels, places = np.unique(positions[mine], return_inverse=True)
                (means,) = cell_means(scores[mine], np.zeros_like(places), places, (1, len(levels)))
                panel.axes.add_line(_curve(code, len(hues), levels, means))
                drawn.extend(means)
        for panel in alike:
            scales.linear(drawn).apply(panel.axes, "y", name)
    if any(hues.phrases):
        handles = [_curve(code, len(hues), np.empty(0), np.empty(0)) for code in range(len(hues))]
        sheet.legend(handles, hues.names(), heading(*hue))
    return sheet.finish(title)


def _x_axis(table: pd.DataFrame, x: str, panels: Sequence[Axes]) -> Floats:
    """Set up the x axes and return each row's place on them. Words are evenly spaced."""
    steps = group(table, [x])
    if table[x].infer_objects().dtype.kind in "iuf":
        positions = numbers(table, x)
        scale = scales.spanning(positions)
        for axes in panels:
            scale.apply(axes, "x", heading(x))
        return positions
    for axes in panels:
        axes.set_xticks(range(len(steps)), [shorten(name) for name in steps.names()])
        axes.set(xlim=(-0.5, len(steps) - 0.5), xlabel=heading(x))
    return steps.codes.astype(float)


def _curve(code: int, count: int, x: Floats, y: Floats) -> Line2D:
    """Markers are staggered between curves, so that curves which coincide all show."""
    stride = len(x) // _MARKERS_PER_CURVE if len(x) > 2 * _MARKERS_PER_CURVE else 1
    if np.isnan(y).any():
        stride = 1  # a point between two gaps has no line to show it
    return Line2D(
        x,
        y,
        color=color(code),
        marker=marker(code),
        markersize=4.5,
        markeredgewidth=0,
        markevery=(code * stride // count, stride),
    )
