"""The test of independence, and the interval of its statistic, as Python calls them."""

import math
import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.choice import Device, using
from kernelsweep.common.arrays import Floats
from kernelsweep.common.errors import (
    CollapsedKernelWarning,
    DoubtfulTestWarning,
    TrendError,
    UndefinedError,
)
from kernelsweep.common.keys import Key
from kernelsweep.dependence.inference.design import Designer
from kernelsweep.dependence.inference.intervals import FEWEST_ROWS, LEVEL, with_intervals
from kernelsweep.dependence.inference.pair_test import run_test
from kernelsweep.dependence.inference.pooling import Evidence
from kernelsweep.dependence.inference.posing import posed
from kernelsweep.dependence.inference.tester import PERMUTATIONS, TestOptions
from kernelsweep.dependence.measures import Nine, collapses, error_estimate, score, score_or_reason
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.features.approximation import approximation_of
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.resolver import KernelLike, RuleOptions, SigmaLike, requested_pair


@dataclass(frozen=True, eq=False)
class IndependenceResult:
    """What `independence_test` returns.

    Attributes
    ----------
    statistic : float
        Unbiased CKA: by the median rule unless a bandwidth is named, and of what is left once
        `groups` or `given` are set aside.
    pvalue : float
        The share of the draws, and the observed one, that reach it. NaN for two trends.
    null : array
        The statistic under each draw. It is rough where the test pools or sets aside.
    error_estimate : float
        With `approximation`, about how far `statistic` is from the exact one; else 0.
    note : str
        Why there is no p-value, why it is 1, or why it may not be trusted.
    method : str
        Which test this is, and why that one.
    evidence : Evidence or None
        Where the test pools bandwidths, those that stood out most: `on` the values or the ranks,
        `scale_x` and `scale_y` as multiples of the median distance, `z` and `alignment`.

    Examples
    --------
    >>> result = ks.independence_test(np.arange(9), np.ones(9))
    >>> result.pvalue, result.note
    (1.0, 'cka_unbiased is undefined: Y is constant, as far as its kernel can tell')
    """

    statistic: float
    pvalue: float
    null: Floats = field(repr=False)
    error_estimate: float = 0.0
    note: str = ""
    method: str = ""
    evidence: Evidence | None = None

    def __post_init__(self) -> None:
        self.null.flags.writeable = False


@public
def independence_test(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    given: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    difference: bool = False,
    shift: bool = False,
    exchangeable: bool = False,
    permutations: int = PERMUTATIONS,
    kernel: KernelLike = "rbf",
    kernel_y: KernelLike | None = None,
    sigma_x: SigmaLike = None,
    sigma_y: SigmaLike = None,
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    shared: bool = False,
    approximation: str | None = None,
    n_features: int = 1000,
    seed: int = 0,
    device: Device = None,
    **parameters: float | None,
) -> IndependenceResult:
    """Test whether X and Y are independent, in the way that is valid for their rows.

    Unless a bandwidth is named, the test pools many into one p-value. For independent rows the
    level is exact. Rows that look like a series are shifted and not shuffled.

    Parameters
    ----------
    ...
    sigma_x : str, float or array
        X's bandwidth, as for `cka`. Naming either one, even as "median", tests those alone.

    Returns
    -------
    IndependenceResult

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=100)
    >>> ks.independence_test(x, x**2).pvalue
    0.001
    """
    rule = RuleOptions(percent, per_dimension, convention, shared, seed)
    with using(device, X, Y):
        pair = requested_pair(
            X, Y, (kernel, kernel_y), (sigma_x, sigma_y), groups=groups, given=given
        )
        how = approximation_of(approximation, n_features, seed)
        question = posed(pair, parameters, rule, how, groups, given, difference)
        sweep = sigma_x is None and sigma_y is None and rule == RuleOptions(seed=seed)
        options = TestOptions(permutations, shift, exchangeable, sweep, seed)
        try:
            pvalue, _, method, doubt, drawn, _ = run_test(question, options)
            null, evidence = drawn.alignments[1:], drawn.evidence
        except TrendError as error:
            pvalue, method, null, evidence = math.nan, "no test", np.empty(0), None
            doubt = f"no p-value: {error}"
        [(values, corrected)], rows = inner_products([question.grid]), question.grid.common_rows()
    [[products]] = values.tolist()
    score("hsic_unbiased", products, rows)  # Refuses a kernel that overflows.
    statistic, reason = score_or_reason("cka_unbiased", products, rows)
    if math.isnan(statistic):  # One U-centred kernel is zero, and so is HSIC under every draw.
        return IndependenceResult(0.0, 1.0, np.zeros(len(null)), note=reason, method=method)
    if doubt:
        warnings.warn(doubt, DoubtfulTestWarning, stacklevel=3)
    error_ = (
        0.0
        if corrected is None
        else error_estimate("cka_unbiased", products, corrected.tolist(), rows)
    )
    note = "; ".join(filter(None, [doubt, _collapses(question.grid, products)]))
    return IndependenceResult(statistic, pvalue, null, error_, note, method, evidence)


@public
def cka_interval(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    level: float = LEVEL,
    given: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    difference: bool = False,
    shift: bool = False,
    exchangeable: bool = False,
    kernel: KernelLike = "rbf",
    kernel_y: KernelLike | None = None,
    sigma_x: SigmaLike = "median",
    sigma_y: SigmaLike = "median",
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    shared: bool = False,
    approximation: str | None = None,
    n_features: int = 1000,
    seed: int = 0,
    device: Device = None,
    **parameters: float | None,
) -> tuple[float, float]:
    """A confidence interval for unbiased CKA, by the jackknife.

    It leaves out a row at a time; or a subject, or a stretch of a series. Near independence it is
    wider than it need be, so ask `independence_test` whether there is any relation.

    Parameters
    ----------
    ...
    level : float
        How often such intervals should hold the true value.

    Returns
    -------
    (low, high)

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> np.round(ks.cka_interval(x, x + noise), 2).tolist()
    [0.27, 0.45]
    """
    Key(label="").check("level", level)
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")
    rule = RuleOptions(percent, per_dimension, convention, shared, seed)
    with using(device, X, Y):
        pair = requested_pair(
            X, Y, (kernel, kernel_y), (sigma_x, sigma_y), groups=groups, given=given
        )
        how = approximation_of(approximation, n_features, seed)
        question = posed(pair, parameters, rule, how, groups, given, difference)
        if (rows := question.grid.common_rows()) < FEWEST_ROWS:
            raise UndefinedError(
                f"an interval needs at least {FEWEST_ROWS} rows, and there are {rows}"
            )
        designer = Designer(question, shift, exchangeable)
        (values, _), [[(low, high)]] = with_intervals(question.grid, designer, level)
    score("cka_unbiased", products := values[0, 0].tolist(), rows)
    if math.isnan(low):
        designer.design(0, 1)  # Says why.
    _collapses(question.grid, products)
    return float(low), float(high)


def _collapses(grid: Grid, products: Nine) -> str:
    if note := collapses(products, grid.common_rows(), "XY", grid.widths):
        warnings.warn(note, CollapsedKernelWarning, stacklevel=4)
    return note
