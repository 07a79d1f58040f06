"""The permutation test of independence."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.common.arrays import Floats
from kernelsweep.common.errors import UndefinedError
from kernelsweep.dependence.inference.nulls import (
    PermutedFeatures,
    permuted_statistics,
    require_feasible,
    unit_kernel,
)
from kernelsweep.dependence.inference.shuffles import Shuffles, nothing_to_permute, pvalues
from kernelsweep.dependence.measures import error_estimate, score, score_or_reason
from kernelsweep.features.approximation import Approximation, approximation_of
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.resolver import KernelLike, Operand, RuleOptions, SigmaLike, resolve_pair


@dataclass(frozen=True, eq=False)
class IndependenceResult:
    """What `independence_test` returns.

    Attributes
    ----------
    statistic : float
        Unbiased CKA.
    pvalue : float
        The share of the permuted statistics, and the observed one, that reach it.
    null : array
        The statistic under each permutation.
    error_estimate : float
        With `approximation`, about how far `statistic` is from the exact one; else 0.
    note : str
        Why no order of the rows could matter, where that made the p-value 1.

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

    def __post_init__(self) -> None:
        self.null.flags.writeable = False


@public
def independence_test(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    kernel: KernelLike = "rbf",
    kernel_y: KernelLike | None = None,
    sigma_x: SigmaLike = "median",
    sigma_y: SigmaLike = "median",
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    shared: bool = False,
    permutations: int = 999,
    groups: ArrayLike | None = None,
    shift: bool = False,
    approximation: str | None = None,
    n_features: int = 1000,
    seed: int = 0,
    **parameters: float | None,
) -> IndependenceResult:
    """Test whether X and Y are independent, by unbiased CKA under permutations of Y's rows.

    The level is exact if the rows are exchangeable, with or without an approximation.

    Parameters
    ----------
    ...
    permutations : int
        How many orders to try. No p-value is below 1 / (1 + permutations).
    groups : array-like
        For repeated measures, each row's subject. Rows move only within their group.
    shift : bool
        For stationary time series: rotate Y instead. n rows have only n − 1 shifts.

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
    x, y = resolve_pair(X, Y, (kernel, kernel_y), (sigma_x, sigma_y), parameters, rule)
    shuffles = Shuffles(len(x.data), permutations, groups, shift, seed)
    return permutation_test(x, y, shuffles, approximation_of(approximation, n_features, seed))


def permutation_test(
    x: Operand, y: Operand, shuffles: Shuffles, approximation: Approximation | None
) -> IndependenceResult:
    rows = shuffles.rows
    if approximation is None:
        require_feasible(shuffles)
        (on_x, own_x), (on_y, own_y) = unit_kernel(x), unit_kernel(y)
        products = np.array([own_x, np.zeros(3), own_y]).tolist()
    else:
        features = PermutedFeatures(x, y, approximation)
        products = features.products.tolist()
    score("hsic_unbiased", products, rows)  # Refuses a kernel that overflows.
    value, reason = score_or_reason("cka_unbiased", products, rows)
    if math.isnan(value):  # One U-centred kernel is zero, and so is HSIC in every order.
        return IndependenceResult(0.0, 1.0, np.zeros(shuffles.count - 1), note=reason)
    if not (shuffles.varying_groups(x.data) & shuffles.varying_groups(y.data)).any():
        raise UndefinedError(nothing_to_permute("X", "Y"))
    if approximation is None:
        statistics, rounding, error = permuted_statistics(on_x, on_y, shuffles), 0.0, 0.0
    else:
        statistics, rounding = features.statistics(shuffles)
        error = error_estimate("cka_unbiased", products, features.corrected.tolist(), rows)
    statistics = np.clip(statistics, -1.0, 1.0)
    pvalue = float(pvalues(statistics, rounding))
    return IndependenceResult(float(statistics[0]), pvalue, statistics[1:], error)
