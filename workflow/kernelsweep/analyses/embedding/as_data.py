"""The data stage, for the embeddings of another analysis."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kernelsweep.analyses.embedding.fitted import Fit
from kernelsweep.common.wording import suggest
from kernelsweep.data.draws import Draw, Side


def run(
    fits: Sequence[Fit], data: Sequence[Draw], places: list[list[int]], x: list[str], y: list[str]
) -> Iterator[Draw]:
    """Each place is that of a fit, and of the draw that it embeds."""
    for of_fit, of_draw in places:
        fit, draw = fits[of_fit], data[of_draw]
        components = fit.fitted.components()
        columns = (draw.y.as_columns() if draw.y else {}) | components
        columns |= {} if draw.labels is None else {"label": draw.labels}
        for name in (*x, *y):
            if name not in columns:
                raise ValueError(f"the embedding has no column {name!r}; {suggest(name, columns)}")
        names = x or [name for name in components if name not in y], y
        sides = [Side.of_columns({name: columns[name] for name in own}) for own in names if own]
        yield replace(draw, x=sides[0], y=sides[1] if y else None, mutual_information=math.nan)
