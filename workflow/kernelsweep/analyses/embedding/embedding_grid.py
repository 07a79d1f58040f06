"""The first two components of each embedding."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kernelsweep.analyses.embedding.component_axes import component_name, label_classes
from kernelsweep.analyses.embedding.facing import facing_alike
from kernelsweep.plotting import scales
from kernelsweep.plotting.facets import facet, numbers
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.points import paired, scatter


@drawing
def draw(
    table: pd.DataFrame,
    *,
    rows: Sequence[str],
    columns: Sequence[str],
    color_by: str | None = None,
    title: str | None = None,
) -> Page:
    """An embedding with one component is drawn against its row numbers."""
    first = numbers(table, "pc1")
    second = numbers(table, "pc2") if "pc2" in table else np.full(len(table), np.nan)
    classes = label_classes(table, color_by)
    sheet, panels = facet(table, rows, columns, (1.9, 1.9) if rows or columns else (4.0, 4.0))
    first, second = facing_alike(table, paired(first, second), panels).T
    for panel in panels:
        axes, own = panel.axes, panel.rows
        x, y, y_name = first[own], second[own], component_name(table, 2, own[0])
        if np.isnan(y).all():
            y, y_name = np.arange(1.0, len(own) + 1), "Row"
        scales.linear(x).apply(axes, "x", component_name(table, 1, own[0]))
        scales.linear(y).apply(axes, "y", y_name)
        scatter(axes, paired(x, y), classes.codes[own], classes.looks)
    classes.explain(sheet)
    return sheet.finish(title)
