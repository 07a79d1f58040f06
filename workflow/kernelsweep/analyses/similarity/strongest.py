"""The pairs with the highest scores, ranked: what a screen of many features is read from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from kernelsweep.plotting import scales
from kernelsweep.plotting.facets import facet, require, score_name
from kernelsweep.plotting.lettering import shorten
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.style import color

_MOST, _LEVEL, _LINE_INCHES = 25, 0.05, 0.15
_MARKS = {
    True: (f"adjusted p < {_LEVEL}", {"color": color(0)}),
    False: ("not significant", {"color": "0.45", "markerfacecolor": "white"}),
}


@drawing
def draw(table: pd.DataFrame, *, panels: Sequence[str] = (), title: str | None = None) -> Page:
    require(table, "x", "y")
    ends = np.sort(table[["x", "y"]].to_numpy(str), axis=1)
    pairs = table[list(panels)].assign(first=ends[:, 0], second=ends[:, 1])
    is_square = set(table["x"]) == set(table["y"]) and table["x"].nunique() > 1
    table = table[~(is_square & (pairs.duplicated() | (ends[:, 0] == ends[:, 1])))]
    lines = min(len(table[["x", "y"]].drop_duplicates()), _MOST)
    sheet, parts = facet(table, (), panels, (3.2, _LINE_INCHES * (lines + 1)))
    sheet.figure.is_list = True
    for axes, rows in parts:
        _rank(axes, table.iloc[rows], lines, score_name(table, rows))
    if "adjusted_pvalue" in table:
        handles = [Line2D([], [], **_dots(style)) for _, style in _MARKS.values()]
        sheet.legend(handles, [name for name, _ in _MARKS.values()])
    return sheet.finish(title)


def _rank(axes: Axes, pairs: pd.DataFrame, lines: int, measure: str) -> None:
    """Discoveries get their places first, since a narrow relation may have a low score."""
    tested = "adjusted_pvalue" in pairs
    pairs = pairs.assign(found=pairs["adjusted_pvalue"] < _LEVEL if tested else True)
    top = pairs.dropna(subset="score").sort_values(["found", "score"], ascending=False).head(_MOST)
    top, places = top.sort_values("score", ascending=False), np.arange(len(top))
    spans = top[["low", "high"]] if "low" in top else top[["score"]].assign(zero=0.0)
    axes.hlines(places, *spans.to_numpy().T, color="0.7", linewidth=1)
    axes.axvline(0, color="0.3", linewidth=0.6)
    for found, (_, style) in _MARKS.items():
        own = (top["found"] == found).to_numpy()
        axes.plot(top["score"][own], places[own], **_dots(style))
    lone = pairs["y"].nunique() == 1
    names = [
        shorten(x) + ("" if lone else f" and {shorten(y)}")
        for x, y in zip(top["x"], top["y"], strict=True)
    ]
    axes.set_yticks(places, names)
    axes.set_ylim(lines - 0.3, -0.7)
    label = f"{measure} with {shorten(pairs['y'].iloc[0])}" if lone else measure
    part = f" (top {len(top)} of {len(pairs):,})" if len(top) < len(pairs) else ""
    scales.linear(np.append(spans, 0)).apply(axes, "x", label + part)


def _dots(style: dict[str, str]) -> dict[str, Any]:
    return {"linestyle": "none", "marker": "o", "markersize": 4.5} | style
