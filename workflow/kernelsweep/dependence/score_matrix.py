"""Every array against every other, with each kernel built once."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.common.errors import CollapsedKernelWarning
from kernelsweep.dependence.centring import FEWEST_UNBIASED_ROWS
from kernelsweep.dependence.inference.design import Designer
from kernelsweep.dependence.inference.intervals import LEVEL, with_intervals
from kernelsweep.dependence.measures import collapses, score_or_reason
from kernelsweep.dependence.question import Question, Structure
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.resolver import (
    KernelLike,
    Request,
    RuleOptions,
    SigmaLike,
    kernel_input,
    resolve,
)

if TYPE_CHECKING:
    import pandas as pd


@public
def cka_matrix(
    xs: Mapping[str, ArrayLike],
    ys: Mapping[str, ArrayLike] | None = None,
    *,
    kernel: KernelLike | Mapping[str, KernelLike] = "linear",
    unbiased: bool = True,
    interval: bool = False,
    exchangeable: bool = False,
    sigma: SigmaLike = None,
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    seed: int = 0,
    **parameters: float | None,
) -> "pd.DataFrame":
    """The CKA of each of some arrays, such as a network's layers, with each of some others.

    Parameters
    ----------
    xs : mapping of arrays
        Each has a row for each sample, and any further shape. The linear kernel reads
        memory-mapped ones a piece at a time.
    ys : mapping of arrays
        The others; by default, `xs`.
    kernel : str, function or mapping
        One kernel for all arrays, or one for each key, such as "delta" for labels.
    interval : bool
        Add each score's 95% interval, as nested lists in `.attrs["low"]` and `.attrs["high"]`.
    ...

    Returns
    -------
    DataFrame
        `xs` run down and `ys` across. An undefined score is NaN, and `.attrs["undefined"]` maps
        its (row, column) to the reason. `.attrs["collapsed"]` likewise has the scores of a kernel
        that is far too narrow or too wide.

    Examples
    --------
    >>> first = np.random.default_rng(0).normal(size=(200, 8))
    >>> ks.cka_matrix({"first": first, "relu": np.maximum(first, 0)}).round(2).values.tolist()
    [[1.0, 0.72], [0.72, 1.0]]
    """
    requests = []
    for arrays in [xs] if ys is None else [xs, ys]:
        if not hasattr(arrays, "items") or not len(arrays):
            raise ValueError("give a dict of at least one array, each with a row per sample")
        for key, array in arrays.items():
            own = kernel.get(key) if isinstance(kernel, Mapping) else kernel
            if own is None:
                raise ValueError(f"kernel is one name or has one for each array, but lacks {key!r}")
            requests.append(Request(repr(key), kernel_input(array, own, repr(key)), own, sigma))
    operands = resolve(
        requests, parameters, RuleOptions(percent, per_dimension, convention, seed=seed)
    )
    grid = Grid(operands[: len(xs.keys())], operands[len(xs.keys()) :])
    if (rows := grid.common_rows()) < FEWEST_UNBIASED_ROWS and unbiased:
        raise ValueError(f"unbiased measures need at least 4 rows, and there are {rows}")
    if interval and not unbiased:
        raise ValueError("only unbiased CKA has an interval")
    if interval:
        question = Question(grid, Structure(), [each.data for each in operands], [], [])
        found, ends = with_intervals(grid, Designer(question, False, exchangeable), LEVEL)
    else:
        [found] = inner_products([grid])
    products, measure = found.values.tolist(), "cka" + "_unbiased" * unbiased
    down, across = list(xs), list(xs if ys is None else ys)
    scores, undefined = np.empty((len(down), len(across))), {}
    collapsed, widths = {}, grid.widths
    for i, j in np.ndindex(scores.shape):
        names = grid.xs[i].name, grid.across[j].name
        scores[i, j], reason = score_or_reason(measure, products[i][j], rows, names)
        if reason:
            undefined[down[i], across[j]] = reason
        elif note := collapses(products[i][j], rows, names, (widths[i], widths[j - len(across)])):
            collapsed[down[i], across[j]] = note
    if collapsed:
        notes = dict.fromkeys(part for note in collapsed.values() for part in note.split("; "))
        warnings.warn("; ".join(list(notes)[:6]), CollapsedKernelWarning, stacklevel=3)

    import pandas as pd

    table = pd.DataFrame(scores, down, across)
    table.attrs = {"undefined": undefined, "collapsed": collapsed}
    if interval:
        table.attrs |= {"low": ends[..., 0].tolist(), "high": ends[..., 1].tolist()}
    return table
