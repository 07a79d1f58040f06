"""Scores by setting, as annotated cells."""

from collections.abc import Sequence

import pandas as pd

from kernelsweep.plotting import scales
from kernelsweep.plotting.cells import CellGrid
from kernelsweep.plotting.facets import facet, group, is_bounded, numbers, score_name
from kernelsweep.plotting.labels import heading
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.shading import color_scale, colorbar
from kernelsweep.plotting.statistics import cell_means


@drawing
def draw(
    table: pd.DataFrame,
    *,
    rows: Sequence[str],
    columns: Sequence[str],
    panels: Sequence[str],
    title: str | None = None,
) -> Page:
    scores = numbers(table, "score")
    down, across = group(table, rows), group(table, columns)
    cells = CellGrid(down.names(), across.names("\n"), heading(*rows), heading(*columns))
    sheet, parts = facet(table, (), panels, cells.size)
    sheet.figure.is_list = True
    for panel in parts:
        own = panel.rows
        means = cell_means(scores[own], down.codes[own], across.codes[own], cells.shape)
        usual = scales.linear if any(is_bounded(table, own)) else scales.spanning
        scale = color_scale(means, usual(means))
        cells.draw(panel.axes, means, scale)
        colorbar(panel.axes, scale, score_name(table, own))
    return sheet.finish(title)
