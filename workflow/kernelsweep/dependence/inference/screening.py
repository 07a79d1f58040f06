"""Testing many pairs at once, and holding down the share of false discoveries among them."""

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.choice import active
from kernelsweep.common.arrays import Floats
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.dependence.exact import require_room
from kernelsweep.dependence.inference.nulls import require_feasible, unit_kernel
from kernelsweep.dependence.inference.shuffles import Shuffles, nothing_to_permute, pvalues
from kernelsweep.dependence.route import Grid


def matrix_pvalues(grid: Grid, shuffles: Shuffles) -> tuple[Floats, dict[tuple[int, int], str]]:
    """Each pair's p-value as `independence_test` gives it, and why some pairs have NaN instead.

    Without `ys`, the pairs above the diagonal are tested and mirrored, and the diagonal is NaN.
    """
    operands = [*grid.xs, *grid.ys]
    left, right = slice(len(grid.xs)), slice(-len(grid.across), None)
    asked = np.ones((len(grid.xs), len(grid.across)), dtype=bool)
    asked = asked if grid.ys else np.triu(asked, 1)
    require_feasible(shuffles, int(asked.sum()))
    require_room(operands)
    kernels, lengths = zip(*map(unit_kernel, operands), strict=True)
    own = np.array(lengths)[:, U_CENTRED]
    finite = np.outer(np.isfinite(own[left]), np.isfinite(own[right]))
    flat = finite & ~np.outer(own[left] > 0, own[right] > 0)
    varying = np.array([shuffles.varying_groups(operand.data) for operand in operands])
    testable = asked & finite & ~flat & (varying[left] @ varying[right].T)
    result = np.full(asked.shape, np.nan)
    blocks = active.get().permuted_sums(kernels[left], kernels[right], testable, shuffles.rounds)
    for rows, columns, statistics in blocks:
        result[np.ix_(rows, columns)] = pvalues(statistics)
    result[~testable] = np.nan
    result[asked & flat] = 1.0
    reasons = {
        (i, j): nothing_to_permute(grid.xs[i].name, grid.across[j].name)
        if finite[i, j]
        else "the kernel's values overflow float64; rescale the data"
        for i, j in np.argwhere(asked & np.isnan(result)).tolist()
    }
    if grid.ys:
        return result, reasons
    return np.fmin(result, result.T), reasons | {(j, i): why for (i, j), why in reasons.items()}


def benjamini_hochberg(raw: ArrayLike, *, symmetric: bool = False) -> Floats:
    """Adjusted p-values in the same shape. NaN stays NaN and does not count as a test.

    In a `symmetric` matrix each unordered pair counts once, and the diagonal becomes NaN.
    SciPy has this too, but importing its statistics takes longer than a small screen.
    """
    values = np.array(raw, dtype=np.float64, order="C")
    if symmetric:
        values[np.tril_indices(len(values))] = np.nan
    flat = values.reshape(-1)
    descending = np.argsort(-flat)[: np.count_nonzero(~np.isnan(flat))]
    ranks = np.arange(len(descending), 0, -1)
    flat[descending] = np.minimum.accumulate(flat[descending] * (len(ranks) / ranks))
    return np.fmin(values, values.T) if symmetric else values
