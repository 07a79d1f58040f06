"""Panels of scores against a measure of the true dependence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kernelsweep.dependence.measures import MEASURES
from kernelsweep.plotting.classes import by_columns
from kernelsweep.plotting.facets import Panel, facet, numbers
from kernelsweep.plotting.points import scatter
from kernelsweep.plotting.scales import Floats
from kernelsweep.plotting.sheet import Sheet


def score_clouds(
    table: pd.DataFrame, x: Floats, hue: Sequence[str], rows: Sequence[str], columns: Sequence[str]
) -> tuple[Sheet, list[Panel]]:
    """Draw the points and the legend, and leave the axes to the caller."""
    points, classes = np.column_stack([x, numbers(table, "score")]), by_columns(table, hue)
    sheet, panels = facet(table, rows, columns, (2.3, 1.7) if rows or columns else (3.6, 3.2))
    for panel in panels:
        scatter(panel.axes, points[panel.rows], classes.codes[panel.rows], classes.looks)
    classes.explain(sheet)
    return sheet, panels


def is_normalised(score_name: str) -> bool:
    """Whether the measure of this name is bounded by 1."""
    return any(each.normalised and each.label == score_name for each in MEASURES.values())
