"""Every array against every other, with each kernel built once."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.dependence.centring import FEWEST_UNBIASED_ROWS
from kernelsweep.dependence.measures import score_or_reason
from kernelsweep.dependence.route import matrix_products
from kernelsweep.dependence.variables import common_rows, resolve_variables
from kernelsweep.kernels.resolver import Bandwidth
from kernelsweep.names import Measure

if TYPE_CHECKING:
    import pandas as pd


def cka_matrix(
    xs: Mapping[str, ArrayLike],
    ys: Mapping[str, ArrayLike] | None = None,
    *,
    kernel: str | Mapping[str, str] = "linear",
    unbiased: bool = True,
    sigma: Bandwidth = None,
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1,
    seed: int = 0,
) -> "pd.DataFrame":
    """The CKA of each array in `xs` (the rows) with each in `ys`, which are `xs` by default.

    Arrays have a row per sample and any further shape. The linear kernel reads memory-mapped
    ones a piece at a time. `kernel` is one name, or a name for each key. An undefined score is
    NaN, and `.attrs["undefined"]` maps its (row, column) to the reason.
    """
    import pandas as pd

    settings = kernel, sigma, gamma, degree, coef0
    left = resolve_variables(xs, *settings, seed=seed)
    right = left if ys is None else resolve_variables(ys, *settings, seed=seed)
    rows = common_rows(left + right)
    if unbiased and rows < FEWEST_UNBIASED_ROWS:
        raise ValueError(f"unbiased measures need at least 4 rows, and there are {rows}")
    products = matrix_products(left, None if ys is None else right).tolist()

    measure: Measure = "cka_unbiased" if unbiased else "cka"
    scores, undefined = np.empty((len(left), len(right))), {}
    for i, j in np.ndindex(scores.shape):
        x, y = left[i].name, right[j].name
        scores[i, j], reason = score_or_reason(measure, products[i][j], rows, (repr(x), repr(y)))
        if reason:
            undefined[x, y] = reason
    table = pd.DataFrame(scores, [x.name for x in left], [y.name for y in right])
    table.attrs["undefined"] = undefined
    return table
