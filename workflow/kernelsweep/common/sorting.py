"""Whether a table may have been sorted by a column."""

import numpy as np

from kernelsweep.common.arrays import Indices, Rows

FEW_CLASSES = 12  # More would as likely be subjects, whose rows are not independent.
_FEWEST_IN_A_CLASS = 4


def is_in_classes(column: Rows, most: float = FEW_CLASSES) -> bool:
    """Whether each value has one run of rows, and the runs are few and long."""
    firsts = column[np.append(True, column[1:] != column[:-1])]
    few = 1 < len(firsts) <= min(most, len(column) / _FEWEST_IN_A_CLASS)
    return few and len(np.unique(firsts)) == len(firsts)


def is_sorted(column: Rows, *, tested: bool) -> bool:
    """Whether it is a measurement in order, overall or within a few classes.

    The gaps of a sorted sample are erratic, where those of a growing quantity are steady. A grid
    counts only if it is `tested` itself: beside two other columns it may be their clock.
    """
    first = np.diff(column[:256].astype(np.float64))
    if min(np.count_nonzero(first > 0), np.count_nonzero(first < 0)) >= FEW_CLASSES:
        return False  # This clears nearly every column.
    steps = np.diff(column.astype(np.float64))
    rises, falls = steps[steps > 0], -steps[steps < 0]
    gaps, restarts = (rises, falls) if len(rises) > len(falls) else (falls, rises)
    if len(gaps) < 3 or len(restarts) >= min(FEW_CLASSES, len(gaps) / 5):
        return False
    usual, change = np.median(gaps), np.median(np.abs(np.diff(gaps)))
    if len(restarts) and restarts.min() < 3 * usual:
        return False
    is_grid = np.median(np.abs(np.diff(np.log(gaps), 2))) < 1e-6
    is_rounded = len(gaps) < 0.8 * len(steps)
    erratic = change > (0.7 - tested * 1.6 / len(gaps) ** 0.5) * usual
    return bool(erratic or (tested and (is_grid or is_rounded)))


def cycles(column: Rows) -> Indices | None:
    """Each row's cycle, if the column keeps rising from one value, as visits or months do."""
    steps = np.diff(column.astype(np.float64), prepend=column[0])
    restarts = column[steps < 0]
    if len(restarts) < 2 or np.count_nonzero(steps > 0) < 1.5 * len(restarts):
        return None
    return np.cumsum(steps < 0) if np.mean(restarts == column.min()) >= 0.8 else None
