"""The score, or the share of tests rejected, along one swept setting."""

import re
from collections.abc import Sequence
from os.path import commonprefix

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from kernelsweep.common.replicates import Spread, rejections, spread_of
from kernelsweep.plotting import scales
from kernelsweep.plotting.facets import by_measure, facet, group, numbers
from kernelsweep.plotting.labels import heading
from kernelsweep.plotting.lettering import shorten
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.scales import Floats
from kernelsweep.plotting.style import color, marker

_MARKERS_PER_CURVE = 6
_LEVEL, _BAND_OPACITY = 0.95, 0.18
_BAND_NAMES = {"deviation": "± 1 standard deviation", "interval": f"{_LEVEL:.0%} interval"}


@drawing
def draw(
    table: pd.DataFrame,
    *,
    x: str,
    hue: Sequence[str],
    rows: Sequence[str],
    columns: Sequence[str],
    y: str | None = None,
    band: str | None = None,
    alpha: float = 0.05,
    title: str | None = None,
) -> Page:
    """Rows that fall on one point are averaged, and their spread is drawn as a band."""
    is_power, hues = y == "rejected", group(table, hue)
    values = rejections(numbers(table, "pvalue"), alpha) if is_power else numbers(table, "score")
    band, banded = band or ("interval" if is_power else "deviation"), False
    sheet, panels = facet(table, rows, columns, (2.4, 1.7) if rows or columns else (4.0, 2.8))
    positions = _x_axis(table, x, [panel.axes for panel in panels])
    for name, alike in by_measure(table, panels).items():
        drawn = [0.0, 1.0] if is_power else []
        for panel in alike:
            own = panel.rows[np.isfinite(positions[panel.rows])]
            for code in np.unique(hues.codes[own]):
                mine = own[hues.codes[own] == code]
                levels, places = np.unique(positions[mine], return_inverse=True)
                spread = spread_of(values[mine], places, len(levels))
                panel.axes.add_line(_curve(code, len(hues), levels, spread.mean))
                drawn.extend(spread.mean)
                if band != "none" and spread.number.max() > 1:
                    low, high = _edges(spread, band, is_power)
                    _band(panel.axes, levels, low, high, color(code))
                    drawn, banded = [*drawn, *low, *high], True
        for panel in alike:
            scales.linear(drawn).apply(
                panel.axes, "y", f"Share rejected at {alpha:g}" if is_power else name
            )
            if is_power:
                panel.axes.axhline(alpha, color="#777777", linewidth=0.6, linestyle="--", zorder=1)
    names = hues.names() if any(hues.phrases) else []
    handles: list[Line2D | Patch] = [
        _curve(k, len(hues), np.empty(0), np.empty(0)) for k in range(len(names))
    ]
    if banded:
        handles.append(
            Patch(color="#555555" if names else color(0), alpha=_BAND_OPACITY, linewidth=0)
        )
        names.append(_BAND_NAMES[band])
    if names:
        sheet.legend(handles, names, heading(*hue))
    return sheet.finish(title)


def _edges(spread: Spread, band: str, is_share: bool) -> tuple[Floats, Floats]:
    if band == "deviation":
        return spread.mean - spread.deviation, spread.mean + spread.deviation
    return (spread.share_interval if is_share else spread.interval)(_LEVEL)


def _band(axes: Axes, x: Floats, low: Floats, high: Floats, shade: str) -> None:
    if len(x) > 1:
        axes.fill_between(x, low, high, color=shade, alpha=_BAND_OPACITY, linewidth=0)
    else:
        axes.vlines(x, low, high, shade, alpha=_BAND_OPACITY, linewidth=8)


def _x_axis(table: pd.DataFrame, x: str, panels: Sequence[Axes]) -> Floats:
    """Set up the x axes and return each row's place on them. Words are evenly spaced."""
    steps = group(table, [x])
    if table[x].infer_objects().dtype.kind in "iuf":
        positions, name = numbers(table, x), heading(x)
    elif x in ("file", "y_file") and (numbered := _numbers_in(steps.names())):
        positions, name = numbered[0][steps.codes], numbered[1]
    else:
        for axes in panels:
            axes.set_xticks(range(len(steps)), [shorten(name) for name in steps.names()])
            axes.set(xlim=(-0.5, len(steps) - 0.5), xlabel=heading(x))
        return steps.codes.astype(float)
    for axes in panels:
        scales.spanning(positions).apply(axes, "x", name)
    return positions


def _numbers_in(names: Sequence[str]) -> tuple[Floats, str] | None:
    """Where names differ only in a number, as those of checkpoints do: those, and their pattern."""
    start = commonprefix(list(names)).rstrip("0123456789")  # noqa: RUF071
    found = [re.fullmatch(r"(\d+)(.*)", name.removeprefix(start)) for name in names]
    parts = [match.groups() for match in found if match]
    steps, ends = {float(number) for number, _ in parts}, {end for _, end in parts}
    if len(steps) < max(len(names), 2) or len(ends) > 1:
        return None
    return np.array([float(number) for number, _ in parts]), f"N in {start}N{parts[0][1]}"


def _curve(code: int, count: int, x: Floats, y: Floats) -> Line2D:
    """Markers are staggered between curves, so that curves which coincide all show."""
    stride = len(x) // _MARKERS_PER_CURVE if len(x) > 2 * _MARKERS_PER_CURVE else 1
    if np.isnan(y).any():
        stride = 1  # A point between two gaps has no line to show it.
    look = {"color": color(code), "marker": marker(code), "markersize": 4.5, "markeredgewidth": 0}
    return Line2D(x, y, markevery=(code * stride // count, stride), **look)  # type: ignore[arg-type]
