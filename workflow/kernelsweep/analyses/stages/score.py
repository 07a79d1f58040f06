"""The score stage: measures from the kernels' inner products."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from kernelsweep.analyses.stages.parts import Scored, Summed
from kernelsweep.dependence.measures import collapses, error_estimate, score_or_reason

_NO_ROWS = np.nan, "fewer than 2 rows have both values"


def run(summed: Sequence[Summed], measures: list[str], quoted: bool) -> Iterator[Scored]:
    """`quoted` is for variables that have the user's names."""
    return (_scored(draw, measures, quoted) for draw in summed)


def _scored(draw: Summed, measures: list[str], quoted: bool) -> Scored:
    about, (_, height, width) = draw.about, draw.products.shape[:3]
    names = [repr(name) if quoted else name for side in about.names for name in side]
    pairs = list(product(range(height), range(len(names) - width, len(names))))
    scores, errors, reasons, counts = [], [], [], draw.rows.ravel().tolist()
    for products, corrected, widths, exponents in zip(
        draw.products, draw.corrected, about.widths, about.exponents, strict=True
    ):
        for pair, nine, rows in zip(
            pairs, products.reshape(-1, 3, 3).tolist(), counts, strict=True
        ):
            own, exponent = [names[k] for k in pair], exponents[pair[0]] + exponents[pair[1]]
            warning = collapses(nine, rows, own, [widths[k] for k in pair])
            for measure in measures:
                value, reason = (
                    score_or_reason(measure, nine, rows, own, exponent) if rows else _NO_ROWS
                )
                scores.append(value)
                reasons.append(reason or warning)
                errors.append(
                    np.nan
                    if corrected is None
                    else error_estimate(measure, nine, corrected.tolist(), rows, exponent)
                )
    shape, intervals = (-1, height, width, len(measures)), None
    if draw.intervals is not None:
        has_one = np.equal(measures, "cka_unbiased")[:, None]
        intervals = np.where(has_one, draw.intervals[..., None, :], np.nan)
    return Scored(
        about, draw.rows, np.reshape(scores, shape), np.reshape(errors, shape), reasons, intervals
    )
