"""The table stage of a similarity analysis: a row for each pair and measure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from kernelsweep.analyses.frames import SweepLayout, as_csv, as_frame, unswept, with_axes
from kernelsweep.analyses.score_rows import (
    ScoreBlock,
    ScoredDraw,
    notes_on,
    score_rows,
    scored_draws,
)
from kernelsweep.runner.output import Output


def run(sweep: SweepLayout, blocks: list[ScoreBlock]) -> list[Output]:
    draws = scored_draws(blocks)
    scores = score_rows(draws, sweep["measures"]).drop(columns="error_estimate")
    scores.insert(2, "y", np.concatenate([_names(draw, -1, (-1, 1)) for draw in draws]))
    scores.insert(2, "x", np.concatenate([_names(draw, 0, (-1, 1, 1)) for draw in draws]))
    table = with_axes(sweep, [scores.astype({"x": "str", "y": "str"})])
    sigmas = pd.DataFrame(
        (row for draw in draws for row in _sigmas(draw)),
        columns=["point", "cell", "side", "variable", "sigma"],
    )
    return [
        as_frame(table, notes_on(draws, table)),
        as_csv("scores", table, without=unswept(sweep)),
        as_csv("sigmas", with_axes(sweep, [sigmas])),
    ]


def _names(draw: ScoredDraw, side: int, shape: tuple[int, ...]) -> Any:
    names = np.array(draw.scored.about.names[side], dtype=object).reshape(shape)
    return np.broadcast_to(names, draw.scored.scores.shape).ravel()


def _sigmas(draw: ScoredDraw) -> Iterator[tuple[Any, ...]]:
    xs, ys = draw.scored.about.names[0], draw.scored.about.names[-1]
    for cell, sigmas in zip(draw.cells, draw.scored.about.sigmas, strict=True):
        for side, names, own in ("x", xs, sigmas[: len(xs)]), ("y", ys, sigmas[-len(ys) :]):
            yield from ((draw.point, cell, side, *each) for each in zip(names, own, strict=True))
