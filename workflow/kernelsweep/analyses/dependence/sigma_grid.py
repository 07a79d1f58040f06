"""The score over a grid of bandwidths, with each rule's choice marked."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from kernelsweep.plotting import scales
from kernelsweep.plotting.facets import Indices, facet, group, numbers, require, score_name
from kernelsweep.plotting.labels import heading
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.scales import Floats, Scale
from kernelsweep.plotting.shading import color_scale, colorbar, colormap
from kernelsweep.plotting.statistics import cell_means
from kernelsweep.plotting.style import color

_SIGMAS = ("sigma_x", "sigma_y")
_RULE_SETTINGS = ("convention", "standardize", "shared", "per_dimension")
_NEAR = 0.05  # of the panel's side
_MARK_POINTS = 6.0
_OUTLINES = "os^Dvph"  # convex, so that one fits inside another


@drawing
def draw(table: pd.DataFrame, *, panels: Sequence[str], title: str | None = None) -> Page:
    require(table, "bandwidth")
    scores = numbers(table, "score")
    sigmas = np.column_stack([numbers(table, name) for name in _SIGMAS])
    placed = np.isfinite(sigmas).all(axis=1)
    given = table["bandwidth"].isin(["given"]).to_numpy() & placed
    if not given.any():
        raise ValueError("A sigma grid needs scores at given values of sigma_x and sigma_y")
    chosen = placed & ~given
    rules, names = _rules(table, chosen, panels)

    sheet, parts = facet(table, (), panels, (2.7, 2.7))
    sheet.figure.is_rigid = True
    for panel in parts:
        grid, marks = panel.rows[given[panel.rows]], panel.rows[chosen[panel.rows]]
        if not grid.size:
            raise ValueError(f"The panel {panel.axes.get_title()!r} has no grid of given sigmas")
        (across, x_edges), (up, y_edges) = (
            _axis(panel.axes, side, heading(name), sigmas[grid, index], sigmas[marks, index])
            for index, (side, name) in enumerate(zip("xy", _SIGMAS, strict=True))
        )
        means = cell_means(scores[grid], up, across, (len(y_edges) - 1, len(x_edges) - 1))
        scale = color_scale(means, scales.linear(means))
        panel.axes.pcolormesh(
            x_edges, y_edges, means, cmap=colormap(), norm=scale.norm(), rasterized=True
        )
        colorbar(panel.axes, scale, score_name(table, grid))
        _mark(panel.axes, np.unique(np.column_stack([rules[marks], sigmas[marks]]), axis=0))
    if names:
        handles = [_ring(rule, [], [], _MARK_POINTS) for rule in range(len(names))]
        sheet.legend(handles, names, heading("bandwidth"))
    return sheet.finish(title)


def _rules(
    table: pd.DataFrame, chosen: NDArray[np.bool_], panels: Sequence[str]
) -> tuple[Indices, list[str]]:
    """Each chosen row's rule, told apart by any setting that the panels don't separate."""
    codes = np.zeros(len(table), dtype=np.intp)
    if not chosen.any():
        return codes, []
    choices = table[chosen]
    free = [name for name in _RULE_SETTINGS if name in table and name not in panels]
    rules = group(choices, ["bandwidth", *(name for name in free if choices[name].nunique() > 1)])
    codes[chosen] = rules.codes
    return codes, rules.names()


def _axis(axes: Axes, side: str, label: str, grid: Floats, marks: Floats) -> tuple[Indices, Floats]:
    """Space an axis as its grid is spaced; return each row's cell, and the cells' edges."""
    levels, cells = np.unique(grid, return_inverse=True)
    steps, ratios = np.diff(levels), np.diff(np.log(levels))
    geometric = len(levels) < 3 or ratios.max() / ratios.min() < steps.max() / steps.min()
    scale = Scale(levels[0], levels[-1], "log" if geometric else "linear")
    edges = scale.inverse(scales.cell_edges(scale.forward(levels)))
    # A rule may choose a sigma at or beyond the grid's edge, and its mark must still show.
    room = _NEAR * np.ptp(scale.forward(np.append(edges, marks)))
    reach = scale.inverse(np.add.outer(scale.forward(marks), [-room, room]))
    shown = np.append(edges, reach)
    Scale(shown.min(), shown.max(), scale.kind).apply(axes, side, label, margin=0)
    return cells, edges


def _mark(axes: Axes, marks: Floats) -> None:
    """Draw rows of (rule, x, y). Marks that nearly coincide nest, each around the last."""
    places = (axes.transScale + axes.transLimits).transform(marks[:, 1:])
    depths = np.zeros(len(marks))
    for index, (rule, x, y) in enumerate(marks):
        near = np.linalg.norm(places[:index] - places[index], axis=1) < _NEAR / 2
        depths[index] = depths[:index][near].max(initial=-1) + 1
        ring = _ring(int(rule), [x], [y], _MARK_POINTS * (1 + depths[index]))
        ring.set(zorder=3 + 1 / (1 + depths[index]), clip_on=False)
        axes.add_artist(ring)


def _ring(rule: int, x: list[float], y: list[float], size: float) -> Line2D:
    return Line2D(
        x,
        y,
        linestyle="none",
        marker=_OUTLINES[rule % len(_OUTLINES)],
        markersize=size,
        markerfacecolor="none",
        markeredgecolor=color(rule),
        markeredgewidth=1.2,
        path_effects=[withStroke(linewidth=2.6, foreground="white")],
    )
