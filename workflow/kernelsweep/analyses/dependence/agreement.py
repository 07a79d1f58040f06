"""The score against the mutual information, mapped to the range of a squared correlation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from kernelsweep.analyses.dependence.score_clouds import is_normalised, score_clouds
from kernelsweep.plotting import scales
from kernelsweep.plotting.facets import by_measure, numbers, pooled
from kernelsweep.plotting.lettering import fixed
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.statistics import pearson, spearman
from kernelsweep.plotting.style import style

_HEADROOM = 0.1  # above the points, for the correlations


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
    target = -np.expm1(-2 * information)
    sheet, panels = score_clouds(table, target, hue, rows, columns)
    for name, alike in by_measure(table, panels).items():
        up = scales.linear(np.append(pooled(scores, alike), [0, 1] if is_normalised(name) else 0))
        diagonal = [0, min(up.high, 1)]
        up = replace(up, high=up.high + _HEADROOM * (up.high - up.low))
        for panel in alike:
            axes, own = panel.axes, panel.rows
            scales.Scale(0, 1).apply(axes, "x", "1 − exp(−2 MI)")
            up.apply(axes, "y", name)
            axes.plot(diagonal, diagonal, color="#444444", linestyle="--", linewidth=0.8, zorder=3)
            # Rank by MI itself: beyond 19 nats the target rounds to 1, which would invent ties.
            r, rho = pearson(target[own], scores[own]), spearman(information[own], scores[own])
            note = f"Pearson {fixed(r)}, Spearman {fixed(rho)}"
            axes.text(0.03, 0.99, note, transform=axes.transAxes, va="top", size=7.5 * style().zoom)
    return sheet.finish(title)
