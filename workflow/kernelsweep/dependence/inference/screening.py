"""Testing many pairs at once, and holding down the share of false discoveries among them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.cpu.permuted import UnitKernel, permuted_pvalues, require_feasible
from kernelsweep.common.arrays import Floats
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.dependence.inference.shuffles import Shuffles, nothing_to_permute
from kernelsweep.dependence.variables import Variable, common_rows, geometries


def matrix_pvalues(
    xs: Sequence[Variable],
    ys: Sequence[Variable] | None = None,
    *,
    permutations: int = 999,
    groups: ArrayLike | None = None,
    shift: bool = False,
    seed: int = 0,
) -> tuple[Floats, dict[tuple[int, int], str]]:
    """Each pair's p-value as `independence_test` gives it, and why some pairs have NaN instead.

    Without `ys`, the pairs above the diagonal are tested and mirrored, and the diagonal is NaN.
    """
    variables = [*xs, *(ys or ())]
    shuffles = Shuffles(common_rows(variables), permutations, groups, shift, seed)
    left, right = slice(len(xs)), slice(-len(ys or xs), None)
    asked = np.ones((len(xs), len(ys or xs)), dtype=bool)
    if ys is None:
        asked = np.triu(asked, 1)
    require_feasible(shuffles, int(asked.sum()))

    kernels = list(map(UnitKernel, geometries(variables), (v.kernel for v in variables)))
    own = np.array([kernel.own[U_CENTRED] for kernel in kernels])
    finite = np.outer(np.isfinite(own[left]), np.isfinite(own[right]))
    flat = finite & ~np.outer(own[left] > 0, own[right] > 0)
    varying = np.array([shuffles.varying_groups(variable.data) for variable in variables])
    testable = asked & finite & ~flat & (varying[left] @ varying[right].T)
    result = permuted_pvalues(kernels[left], kernels[right], testable, shuffles)
    result[asked & flat] = 1.0

    reasons = {
        (i, j): nothing_to_permute(repr(xs[i].name), repr((ys or xs)[j].name))
        if finite[i, j]
        else "the kernel's values overflow float64; rescale the data"
        for i, j in np.argwhere(asked & np.isnan(result)).tolist()
    }
    if ys is None:
        return np.fmin(result, result.T), reasons | {(j, i): why for (i, j), why in reasons.items()}
    return result, reasons


def benjamini_hochberg(pvalues: ArrayLike, *, symmetric: bool = False) -> Floats:
    """Adjusted p-values in the same shape. NaN stays NaN and does not count as a test.

    In a `symmetric` matrix each unordered pair counts once, and the diagonal becomes NaN.
    """
    values = np.array(pvalues, dtype=np.float64, order="C")
    if symmetric:
        values[np.tril_indices(len(values))] = np.nan
    flat = values.reshape(-1)
    descending = np.argsort(-flat)[: np.count_nonzero(~np.isnan(flat))]
    ranks = np.arange(len(descending), 0, -1)
    flat[descending] = np.minimum.accumulate(flat[descending] * (len(ranks) / ranks))
    return np.fmin(values, values.T) if symmetric else values
