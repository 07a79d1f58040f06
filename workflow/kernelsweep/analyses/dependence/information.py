"""The score against the mutual information."""

from collections.abc import Sequence

import pandas as pd

from kernelsweep.analyses.dependence.score_clouds import is_normalised, score_clouds
from kernelsweep.plotting import scales
from kernelsweep.plotting.facets import by_measure, numbers, pooled
from kernelsweep.plotting.labels import heading
from kernelsweep.plotting.page import Page, drawing


@drawing
def draw(
    table: pd.DataFrame,
    *,
    hue: Sequence[str],
    rows: Sequence[str],
    columns: Sequence[str],
    title: str | None = None,
) -> Page:
    scores, information = numbers(table, "score"), numbers(table, "mutual_information")
    sheet, panels = score_clouds(table, information, hue, rows, columns)
    across = scales.spanning(information)
    for name, alike in by_measure(table, panels).items():
        up = (scales.linear if is_normalised(name) else scales.spanning)(pooled(scores, alike))
        for panel in alike:
            across.apply(panel.axes, "x", heading("mutual_information"))
            up.apply(panel.axes, "y", name)
    return sheet.finish(title)
