"""Which settings give scores that follow the mutual information best."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kernelsweep.plotting import scales
from kernelsweep.plotting.cells import CellGrid
from kernelsweep.plotting.facets import group, numbers
from kernelsweep.plotting.labels import heading
from kernelsweep.plotting.lettering import fixed
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.shading import color_scale, colorbar
from kernelsweep.plotting.sheet import Sheet
from kernelsweep.plotting.statistics import spearman


@drawing
def draw(
    table: pd.DataFrame,
    *,
    rows: Sequence[str],
    columns: Sequence[str],
    panels: Sequence[str],
    title: str | None = None,
) -> Page:
    """Rows keep one order in every panel: by their mean in their best panel."""
    scores, information = numbers(table, "score"), numbers(table, "mutual_information")
    parts, down, across = (group(table, names) for names in (panels, rows, columns))
    correlations = np.full((len(parts), len(down), len(across)), np.nan)
    places = np.ravel_multi_index((parts.codes, down.codes, across.codes), correlations.shape)
    for own in table.groupby(places).indices.values():
        correlations.flat[places[own[0]]] = spearman(scores[own], information[own])
    means = np.ma.masked_invalid(correlations).mean(axis=2).max(axis=0).filled(-np.inf)
    order = np.argsort(-means, kind="stable")

    names = down.names()
    cells = CellGrid(
        [names[row] for row in order],
        across.names("\n"),
        f"{heading(*rows)}, best first" if rows else "",
        heading(*columns),
    )
    sheet = Sheet([", ".join(phrases) for phrases in parts.phrases], cells.size)
    sheet.figure.is_list = True
    scale = color_scale(correlations, scales.linear(correlations))
    for axes, values in zip(sheet.panels, correlations[:, order], strict=True):
        cells.draw(axes, values, scale, fixed)
    colorbar(sheet.corner, scale, "Spearman correlation with mutual information")
    return sheet.finish(title)
