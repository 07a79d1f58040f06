"""The rows of a table of scores, for any kind of analysis that has them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from kernelsweep.analyses.stages.parts import Scored, Tested

_MOST_NOTES = 6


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
    table = pd.DataFrame(
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    )
    in_turn = pd.Categorical(measures * (len(table) // len(measures)), measures)
    table.insert(2, "measure", pd.Series(in_turn))
    notes = pd.Series(list(chain.from_iterable(map(_reasons, draws))), dtype="str")
    table.insert(list(table).index("n"), "note", notes)
    absent = [] if any(draw.scored.intervals is not None for draw in draws) else ["low", "high"]
    absent += [] if any(draw.scored.about.has_gaps for draw in draws) else ["n"]
    if not any(draw.tested for draw in draws):
        return table.drop(columns=[*absent, "pvalue", "adjusted_pvalue", "method", "evidence"])
    return table.drop(columns=absent).astype({"method": "str", "evidence": "str"})


def notes_on(draws: list[ScoredDraw], table: pd.DataFrame) -> Iterator[str]:
    for draw in draws:
        yield from draw.scored.about.notes
        yield from draw.tested.notes if draw.tested else ()
    collapsed = Counter[str]()
    for note, count in table["note"].value_counts(sort=False).items():
        collapsed.update({part: count for part in str(note).split("; ") if "has collapsed" in part})
    for part, count in collapsed.most_common(_MOST_NOTES):
        yield part if count == len(table) else f"In {count:,} of {len(table):,} scores, {part}"
    if len(reasons := table.loc[table["score"].isna(), "note"]):
        yield (
            f"{len(reasons):,} of {len(table):,} scores are empty, and the `note` column says why. "
            f"The first: {reasons.iloc[0].partition('; ')[0]}"
        )


def _columns(draw: ScoredDraw) -> dict[str, Any]:
    scores, tested = draw.scored.scores, draw.tested

    ends = (
        np.full((*scores.shape, 2), np.nan)
        if draw.scored.intervals is None
        else draw.scored.intervals
    )

    def by_pair(values: Any, blank: Any = np.nan) -> Any:
        return (
            np.broadcast_to(blank, scores.size)
            if values is None
            else np.repeat(values, scores.shape[-1])
        )

    def texts(values: list[str] | None) -> Any:
        return by_pair(values and np.array(values, dtype=object), np.array("", dtype=object))

    return {
        "point": np.full(scores.size, draw.point),
        "cell": np.repeat(draw.cells, scores[0].size),
        "score": scores.ravel(),
        "error_estimate": draw.scored.errors.ravel(),
        "pvalue": by_pair(tested and tested.pvalues),
        "adjusted_pvalue": by_pair(tested and tested.adjusted),
        "n": np.broadcast_to(draw.scored.rows[..., None], scores.shape).ravel(),
        "low": ends[..., 0].ravel(),
        "high": ends[..., 1].ravel(),
        "method": texts(tested.methods if tested else None),
        "evidence": texts(tested.evidence if tested else None),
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
