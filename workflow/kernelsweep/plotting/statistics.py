"""The few statistics that figures show. Undefined values are skipped; undefined results are NaN."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsweep.common.replicates import spread_of
from kernelsweep.plotting.scales import Floats


def cell_means(
    values: Floats, down: NDArray[np.intp], across: NDArray[np.intp], shape: tuple[int, int]
) -> Floats:
    """A matrix of the mean of the values that fall in each cell."""
    return spread_of(values, down * shape[1] + across, shape[0] * shape[1]).mean.reshape(shape)


def pearson(x: Floats, y: Floats) -> float:
    x, y = _complete(x, y)
    if x.size < 2 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return np.nan
    return float(np.corrcoef(x, y)[0, 1])


def spearman(x: Floats, y: Floats) -> float:
    return pearson(*(np.asarray(pd.Series(values).rank(), float) for values in _complete(x, y)))


def _complete(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    known = np.isfinite(x) & np.isfinite(y)
    return x[known], y[known]
