"""The rows of a table of scores, for any kind of analysis that has them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from kernelsweep.analyses.stages.parts import Scored, Tested


class ScoreBlock(TypedDict):
    points: list[int]
    cells: list[int]
    scores: Sequence[Scored]
    tests: Sequence[Tested] | None


class ScoredDraw(NamedTuple):
    point: int
    cells: list[int]
    scored: Scored
    tested: Tested | None


def scored_draws(blocks: list[ScoreBlock]) -> list[ScoredDraw]:
    return [
        ScoredDraw(point, block["cells"], block["scores"][k], block["tests"] and block["tests"][k])  # type: ignore[arg-type]
        for block in blocks
        for k, point in enumerate(block["points"])
    ]


def score_rows(draws: list[ScoredDraw], measures: list[str]) -> pd.DataFrame:
    """A row for each point, cell, pair and measure, in the order of `draws`."""
    parts = list(map(_columns, draws))
    names = ["point", "cell", "score", "error_estimate", "pvalue", "adjusted_pvalue"]
    table = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in names})
    in_turn = pd.Categorical(measures * (len(table) // len(measures)), measures)
    table.insert(2, "measure", pd.Series(in_turn))
    table["note"] = pd.array(list(chain.from_iterable(map(_reasons, draws))), "str")
    is_tested = any(draw.tested for draw in draws)
    return table if is_tested else table.drop(columns=["pvalue", "adjusted_pvalue"])


def notes_on(draws: list[ScoredDraw], table: pd.DataFrame) -> Iterator[str]:
    for draw in draws:
        yield from draw.scored.about.notes
        yield from draw.tested.notes if draw.tested else ()
    if len(reasons := table.loc[table["score"].isna(), "note"]):
        yield (
            f"{len(reasons):,} of {len(table):,} scores are empty, and the `note` column says why. "
            f"The first: {reasons.iloc[0].partition('; ')[0]}"
        )


def _columns(draw: ScoredDraw) -> dict[str, Any]:
    scores, tested = draw.scored.scores, draw.tested

    def by_pair(values: Any) -> Any:
        return (
            np.full(scores.size, np.nan) if values is None else np.repeat(values, scores.shape[-1])
        )

    return {
        "point": np.full(scores.size, draw.point),
        "cell": np.repeat(draw.cells, scores[0].size),
        "score": scores.ravel(),
        "error_estimate": draw.scored.errors.ravel(),
        "pvalue": by_pair(tested and tested.pvalues),
        "adjusted_pvalue": by_pair(tested and tested.adjusted),
    }


def _reasons(draw: ScoredDraw) -> list[str]:
    """One test serves all of a pair's measures."""
    if not draw.tested:
        return draw.scored.reasons
    each, by_test = draw.scored.scores.shape[-1], draw.tested.reasons
    return [
        "; ".join(filter(None, (note, by_test[k // each])))
        for k, note in enumerate(draw.scored.reasons)
    ]
