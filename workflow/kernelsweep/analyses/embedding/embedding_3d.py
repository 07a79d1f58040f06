"""The first three components of each embedding."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from kernelsweep.analyses.embedding.component_axes import component_name, coordinates, label_classes
from kernelsweep.analyses.embedding.facing import facing_alike
from kernelsweep.plotting import scales
from kernelsweep.plotting.facets import facet
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.points import scatter


@drawing
def draw(
    table: pd.DataFrame,
    *,
    columns: Sequence[str],
    color_by: str | None = None,
    title: str | None = None,
) -> Page:
    points, classes = coordinates(table, 3), label_classes(table, color_by)
    sheet, panels = facet(table, (), columns, (3.6, 3.6) if columns else (4.6, 4.6), "3d")
    points, sheet.figure.is_rigid = facing_alike(table, points, panels), True
    for panel in panels:
        axes: Any = panel.axes  # matplotlib's 3-D axes have no types
        own = panel.rows
        for index, side in enumerate("xyz"):
            name = component_name(table, index + 1, own[0])
            scales.linear(points[own, index]).apply(axes, side, name)
            axis = getattr(axes, f"{side}axis")
            axis.set_pane_color("white")
            axis.set_rotate_label(True)
            # A 3-D label keeps its distance whatever the ticks say, so long ticks must push it out.
            longest = max(len(tick.get_text()) for tick in axis.get_ticklabels())
            axis.labelpad = 3.5 * max(longest - 3, 1)
            axis.set_tick_params(pad=2 * max(longest - 3, 0))
        axes.view_init(elev=22, azim=-55)
        axes.set_box_aspect((1, 1, 0.9), zoom=0.97)
        scatter(axes, points[own], classes.codes[own], classes.looks)
    classes.explain(sheet, indent=0.7)
    return sheet.finish(title)
