"""The permutation test of independence."""

import math
from dataclasses import dataclass, field
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.cpu.permuted import UnitKernel, permuted_statistics, require_feasible
from kernelsweep.common.arrays import Floats
from kernelsweep.dependence.approximate import PermutedFeatures
from kernelsweep.dependence.inference.shuffles import Shuffles, nothing_to_permute, pvalues
from kernelsweep.dependence.measures import (
    UndefinedScoreError,
    error_estimate,
    score,
    score_or_reason,
)
from kernelsweep.kernels.resolver import Bandwidth, Pair, PairOptions, resolve_pair


@dataclass(frozen=True, eq=False)
class IndependenceResult:
    statistic: float  # Unbiased CKA.
    pvalue: float
    null: Floats = field(repr=False)  # The statistic under each permutation.
    error_estimate: float = 0.0  # Of an approximate statistic, against the exact one.
    note: str = ""  # Why no order of the rows could matter, where that made the p-value 1.

    def __post_init__(self) -> None:
        self.null.flags.writeable = False


def independence_test(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    permutations: int = 999,
    groups: ArrayLike | None = None,
    shift: bool = False,
    seed: int = 0,
    kernel: str = "rbf",
    sigma_x: Bandwidth = "median",
    sigma_y: Bandwidth = "median",
    approximation: str | None = None,
    n_features: int = 1000,
    **options: Unpack[PairOptions],
) -> IndependenceResult:
    """Test whether X and Y are independent, by unbiased CKA under permutations of Y's rows.

    The level is exact if the rows are exchangeable. For repeated measures, `groups` has a label
    per row, and rows move only within their group. For stationary time series, `shift` rotates Y
    instead; n rows have n − 1 shifts, so the p-value is then at least 1/n.

    `approximation`, "nystrom" or "fourier", takes time linear in the rows and keeps the level.
    """
    return permutation_test(
        resolve_pair(X, Y, kernel, sigma_x, sigma_y, seed, **options),
        permutations=permutations,
        groups=groups,
        shift=shift,
        seed=seed,
        approximation=approximation,
        n_features=n_features,
    )


def permutation_test(
    pair: Pair,
    *,
    permutations: int = 999,
    groups: ArrayLike | None = None,
    shift: bool = False,
    seed: int = 0,
    approximation: str | None = None,
    n_features: int = 1000,
) -> IndependenceResult:
    rows = len(pair.X)
    shuffles = Shuffles(rows, permutations, groups, shift, seed)
    if approximation is None:
        require_feasible(shuffles)
        x = UnitKernel(pair.on_x.geometry(pair.X), pair.on_x)
        y = UnitKernel(pair.on_y.geometry(pair.Y), pair.on_y)
        products = np.array([x.own, np.zeros(3), y.own]).tolist()
    else:
        features = PermutedFeatures(pair, approximation, n_features, seed)
        products = features.observed.products.tolist()

    score("hsic_unbiased", products, rows)  # Refuses a kernel that overflows.
    value, reason = score_or_reason("cka_unbiased", products, rows)
    if math.isnan(value):  # One U-centred kernel is zero, and so is HSIC in every order.
        return IndependenceResult(0.0, 1.0, np.zeros(shuffles.count - 1), note=reason)
    if not (shuffles.varying_groups(pair.X) & shuffles.varying_groups(pair.Y)).any():
        raise UndefinedScoreError(nothing_to_permute("X", "Y"))

    if approximation is None:
        statistics, rounding, error = permuted_statistics(x, y, shuffles), 0.0, 0.0
    else:
        statistics, rounding = features.statistics(shuffles)
        error = error_estimate("cka_unbiased", products, features.observed.corrected.tolist(), rows)
    statistics = np.clip(statistics, -1.0, 1.0)
    pvalue = float(pvalues(statistics, rounding))
    return IndependenceResult(float(statistics[0]), pvalue, statistics[1:], error)
