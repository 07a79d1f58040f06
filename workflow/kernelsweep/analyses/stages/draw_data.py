"""The figure stage, for plots of the data itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernelsweep.analyses.stages.rendering import Drawing, rendered
from kernelsweep.common.arrays import Floats
from kernelsweep.common.wording import suggest
from kernelsweep.data.draws import Draw
from kernelsweep.runner.output import Output

MOST_HISTOGRAMS = 12  # For each side.


def run(
    data: Sequence[Draw], name: str, plot: Drawing, options: dict[str, Any], style: dict[str, Any]
) -> list[Output]:
    [draw], title = data, options["title"]
    sides = [
        dict(zip(side.columns, np.asarray(side.matrix(options["standardize"])).T, strict=True))
        for side in draw.sides
    ]
    if name == "histograms":
        firsts = (column for side in sides for column in list(side.items())[:MOST_HISTOGRAMS])
        return rendered(style, plot, dict(firsts), title=title)
    x_name = options["x"] or next(iter(sides[0]))
    others = [column for column in sides[-1] if len(sides) > 1 or column != x_name]
    y_name = options["y"] or (others or [x_name])[0]
    values = _column(x_name, sides), _column(y_name, sides[::-1])
    classes: dict[str, Any] = {
        "groups": draw.groups,
        "groups_name": (draw.names or {}).get("groups", ""),
    }
    if name == "scatter":
        classes |= {"labels": draw.labels, "color_by": options["color_by"]}
    return rendered(style, plot, *values, x_name=x_name, y_name=y_name, title=title, **classes)


def _column(name: str, sides: list[dict[str, Floats]]) -> Floats:
    for side in sides:
        if name in side:
            return side[name]
    hint = suggest(name, [column for side in sides for column in side])
    raise ValueError(f"the data has no column {name!r} to plot; {hint}")
