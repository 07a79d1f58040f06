"""The rules that choose an RBF kernel's sigma from the data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.order_statistics import ColumnDistances, RowDistances
from kernelsweep.common.arrays import (
    Floats,
    as_matrix,
    column_moments,
    require_positive,
)
from kernelsweep.common.threads import in_order
from kernelsweep.names import CONVENTIONS, DISTANCE_RULES, RULES, require_choice

# Rules that look at all pairs of rows of several columns use a random sample beyond this.
EXACT_ROWS = 20_000

Sigma = float | Floats


@dataclass(frozen=True)
class Rule:
    name: str = "median"
    percent: float | None = None
    per_dimension: bool = False
    convention: str = "distance"

    def __post_init__(self) -> None:
        require_choice("bandwidth rule", self.name, RULES)
        require_choice("convention", self.convention, CONVENTIONS)
        if self.percent is None:
            return
        if self.name not in DISTANCE_RULES:
            raise ValueError(f"percent goes with the median and mean rules, not with {self.name}")
        require_positive("percent", self.percent)
        if self.percent > 100:
            raise ValueError(f"percent must be at most 100, not {self.percent}")

    @property
    def needs_pairs(self) -> bool:
        return self.name == "median" or self.percent is not None

    def rows_used(self, rows: int, columns: int) -> int:
        sampled = self.needs_pairs and columns > 1 and not self.per_dimension
        return min(rows, EXACT_ROWS) if sampled else rows


def estimate_sigma(
    X: ArrayLike,
    rule: str = "median",
    *,
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    seed: int = 0,
) -> Sigma:
    """The RBF bandwidth that `rule` chooses for X: a float, or one per column.

    `rule` is "median", "mean", "scott" or "silverman". With `percent`, the median or mean is
    taken over each row's distance to its neighbour that far through the data. A constant column
    gets 1, which adds nothing to the kernel. `seed` picks the sample beyond 20,000 rows.
    """
    chosen = Rule(rule, percent, per_dimension, convention)
    [sigma] = estimate_sigmas(as_matrix(X), [chosen], seed)
    if np.isnan(sigma).all():
        raise ValueError("X is constant, so it has no bandwidth")
    return usable(sigma)


def estimate_sigmas(X: Floats, rules: Sequence[Rule], seed: int = 0) -> list[Sigma]:
    """Each rule's sigma, NaN where the data or a column is constant. Rules share their work."""
    found: dict[Rule, Sigma] = {}
    if whole := [rule for rule in rules if not rule.per_dimension]:
        found.update(zip(whole, _sigmas(X, whole, seed), strict=True))
    if each := [rule for rule in rules if rule.per_dimension]:
        width = -(-200_000 // len(X))  # Enough columns to be worth a thread.

        def of_columns(start: int) -> list[list[float]]:
            columns = X[:, start : start + width].T.copy()
            return [_sigmas(column[:, None], each, seed) for column in columns]

        parts = in_order(of_columns, range(0, X.shape[1], width), "columns")
        by_column = np.array([sigmas for part in parts for sigmas in part])
        found.update(zip(each, by_column.T.copy(), strict=True))
    return [found[rule] for rule in rules]


def usable(sigma: Sigma) -> Sigma:
    """Every sigma gives the same kernel on constant data, so 1 may stand in for none."""
    if isinstance(sigma, np.ndarray):
        return np.where(np.isnan(sigma), 1.0, sigma)
    return 1.0 if math.isnan(sigma) else sigma


def shared_sigma(sigma_x: Sigma, sigma_y: Sigma) -> float:
    """One number for both sides: the mean of all the sigmas that they have."""
    sigmas = np.concatenate([np.ravel(sigma_x), np.ravel(sigma_y)])
    sigmas = sigmas[~np.isnan(sigmas)]
    # Taken about the first, so that the mean of equal sigmas is that sigma to the bit.
    return float(sigmas[0] + (sigmas - sigmas[0]).mean()) if len(sigmas) else math.nan


def _sigmas(X: Floats, rules: Sequence[Rule], seed: int) -> list[float]:
    rows, columns = X.shape
    if (X[0] == X[-1]).all() and (X[0] == X).all():
        return [math.nan] * len(rules)
    pairwise = [rule for rule in rules if rule.needs_pairs]
    statistics, unit = _pairwise_statistics(X, pairwise, seed) if pairwise else ({}, 1.0)
    plain = [rule for rule in rules if not rule.needs_pairs]
    if any(rule.name == "mean" or rule.convention != "notebook" for rule in plain):
        spread = math.hypot(*column_moments(X)[1]) * math.sqrt(rows / (rows - 1))

    def sigma(rule: Rule) -> float:
        if rule.needs_pairs:
            return _length(statistics[rule.name, rule.percent], unit, rule.convention)
        if rule.name == "mean":  # The mean squared distance is twice the total variance.
            return _length(2.0, spread, rule.convention)
        size = rows if rule.name == "scott" else rows * (columns + 2) / 4
        factor = math.pow(size, -1 / (columns + 4))
        return factor if rule.convention == "notebook" else factor * spread / math.sqrt(columns)

    return [sigma(rule) for rule in rules]


def _length(squared: float, unit: float, convention: str) -> float:
    """Sigma, from a squared distance in multiples of unit²."""
    length = math.sqrt(squared / 2 if convention == "half" else squared) * unit
    sigma = squared * unit * unit if convention == "notebook" else length
    if not 0 < sigma < math.inf:
        raise ValueError("the bandwidth is beyond the range of float64; rescale the data")
    return sigma


def _pairwise_statistics(
    X: Floats, rules: Sequence[Rule], seed: int
) -> tuple[dict[tuple[str, float | None], float], float]:
    """Each (rule, percent)'s statistic of the squared distances, and the unit of length."""
    X = X if X.shape[1] == 1 else _sample(X, seed)
    distances = ColumnDistances(X) if X.shape[1] == 1 else RowDistances(X)
    wanted = dict.fromkeys((rule.name, rule.percent) for rule in rules)
    statistics = {key: distances.median() for key in wanted if key[1] is None}
    for name in {name for name, percent in wanted if percent}:
        ks = {percent: _rank(percent, len(X)) for own, percent in wanted if own == name and percent}
        found = distances.typical_neighbours(name, list(ks.values()))
        statistics.update(zip(((name, percent) for percent in ks), found, strict=True))
    return statistics, distances.unit


def _sample(X: Floats, seed: int) -> Floats:
    if len(X) <= EXACT_ROWS:
        return X
    sample = X[np.sort(np.random.default_rng(seed).choice(len(X), EXACT_ROWS, replace=False))]
    if (sample == sample[0]).all():  # The few rows that differ were all missed.
        sample[-1] = X[(sample[0] != X).any(axis=1).argmax()]
    return sample


def _rank(percent: float, rows: int) -> int:
    # Through its decimal text: in floating point, 29% of 100 rounds down to 28.
    exact = int(percent) if percent == int(percent) else Fraction(str(percent))
    return min(max(int(exact * rows // 100), 1), rows - 1)
