"""Mirror the panels of a grid to face the same way, since an eigenvector's sign is arbitrary."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kernelsweep.plotting.facets import Panel
from kernelsweep.plotting.scales import Floats


def facing_alike(table: pd.DataFrame, points: Floats, panels: Sequence[Panel]) -> Floats:
    """Each component takes the sign that agrees with the panels before it.

    They agree where the same rows lie on the same side; and where the same classes do, which is
    all that two different samples share.
    """
    keys = [
        table[name].factorize(use_na_sentinel=False)[0]
        for name in ("id", "label", "group")
        if name in table
    ]
    totals = [np.zeros((codes.max() + 1, points.shape[1])) for codes in keys]
    turned = points.copy()
    for _, rows in panels:
        centred = np.nan_to_num(points[rows] - points[rows].mean(axis=0))
        centred /= np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
        parts = [
            _by_key(centred, codes[rows], len(t)) for codes, t in zip(keys, totals, strict=True)
        ]
        agreement = sum(
            (part * total).sum(axis=0) for part, total in zip(parts, totals, strict=True)
        )
        turned[rows] *= (signs := np.where(agreement < 0, -1, 1))
        totals = [total + signs * part for part, total in zip(parts, totals, strict=True)]
    return turned


def _by_key(values: Floats, codes: np.ndarray, count: int) -> Floats:
    """Scaled so that the products of two such tables sum to a correlation."""
    sums = np.column_stack([np.bincount(codes, column, count) for column in values.T])
    return np.asarray(sums / np.sqrt(np.maximum(np.bincount(codes, minlength=count), 1))[:, None])
