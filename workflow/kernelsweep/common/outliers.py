"""The few values of a column that lie so far out that they would decide its scale."""

import numpy as np

from kernelsweep.common.arrays import Floats, column_moments
from kernelsweep.common.sparse import SparseRows

_MOST = 0.1  # Of the rows.
_FAR = 12  # Deviations of the rest.
# A long tail has far values too. They count only if they double the deviation, or lie beyond a gap.
_INFLATION, _GAP = 2, 4
_FEWEST_ROWS = 8


def ordinary_range(column: Floats) -> tuple[float, float] | None:
    """The least and the greatest value that is no outlier; None where there are no outliers."""
    centre = np.partition(column, len(column) // 2)[len(column) // 2]
    reach = np.abs(column - centre)
    # Rows at the centre are left out, so that the rare values of a sparse column are no outliers.
    ordered = np.sort(reach[reach > 0])
    if len(ordered) < _FEWEST_ROWS:
        return None
    kept = np.arange(
        len(ordered) - max(min(int(_MOST * len(column)), len(ordered) // 4), 1), len(ordered)
    )
    unit = ordered[kept[0] - 1]
    if ordered[-1] <= _FAR * ordered[len(ordered) // 2] / 2:
        return None
    with np.errstate(over="ignore"):
        squares = np.cumsum(np.square(ordered / unit))
    far = ordered[kept] / unit > _FAR * np.sqrt(squares[kept - 1] / kept)
    inflated = squares[-1] / len(ordered) > _INFLATION**2 * squares[kept - 1] / kept
    apart = ordered[kept] > _GAP * ordered[kept - 1]
    if not len(cuts := kept[far & (inflated | apart)]):
        return None
    ordinary = column[reach < ordered[cuts[0]]]
    return float(ordinary.min()), float(ordinary.max())


def resistant_moments(X: Floats) -> tuple[Floats, Floats]:
    """As `column_moments`, and the same to the bit in each column that has no outlier."""
    mean, deviation = column_moments(X)
    for k, column in enumerate(X.dense_columns() if isinstance(X, SparseRows) else X.T):
        if ends := ordinary_range(column):
            ordinary = column[(ends[0] <= column) & (column <= ends[1])]
            (mean[k],), (deviation[k],) = column_moments(ordinary[:, None])
    return mean, deviation


def tamed(X: Floats) -> Floats:
    """A copy, with each outlier moved to the nearest ordinary value of its column."""
    return np.column_stack([c.clip(*ends) if (ends := ordinary_range(c)) else c for c in X.T])
