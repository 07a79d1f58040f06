"""The score stage: measures from the kernels' inner products."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from kernelsweep.analyses.stages.parts import Scored, Summed
from kernelsweep.dependence.measures import collapse, error_estimate, score_or_reason


def run(summed: Sequence[Summed], measures: list[str], quoted: bool) -> Iterator[Scored]:
    """`quoted` is for variables that have the user's names."""
    return (_scored(draw, measures, quoted) for draw in summed)


def _scored(draw: Summed, measures: list[str], quoted: bool) -> Scored:
    about, rows, (_, height, width) = draw.about, draw.about.rows, draw.products.shape[:3]
    names = [repr(name) if quoted else name for side in about.names for name in side]
    pairs = list(product(range(height), range(len(names) - width, len(names))))
    scores, errors, reasons = [], [], []
    for products, corrected, decays in zip(
        draw.products, draw.corrected, about.decays, strict=True
    ):
        for pair, nine in zip(pairs, products.reshape(-1, 3, 3).tolist(), strict=True):
            limits = {
                names[k]: decays[k] and collapse(nine, rows, side) for side, k in enumerate(pair)
            }
            warning = "; ".join(
                f"{n}'s kernel has collapsed to {to}" for n, to in limits.items() if to
            )
            for measure in measures:
                value, reason = score_or_reason(measure, nine, rows, [names[k] for k in pair])
                scores.append(value)
                reasons.append(reason or warning)
                errors.append(
                    np.nan
                    if corrected is None
                    else error_estimate(measure, nine, corrected.tolist(), rows)
                )
    shape = -1, height, width, len(measures)
    return Scored(about, np.reshape(scores, shape), np.reshape(errors, shape), reasons)
