"""Applying the bandwidth rules."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.choice import Device, using
from kernelsweep.backends.order_statistics import ColumnDistances, RowDistances
from kernelsweep.common.arrays import (
    Floats,
    Indices,
    Rows,
    as_finite_rows,
    as_floats,
    column_moments,
    taken,
)
from kernelsweep.common.blocks import row_blocks, sampled
from kernelsweep.common.tensors import TensorRows
from kernelsweep.common.threads import in_order
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.rules import EXACT_ROWS, Rule

Sigma = float | Floats


@public
def estimate_sigma(
    X: ArrayLike,
    rule: str = "median",
    *,
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    seed: int = 0,
    device: Device = None,
) -> Sigma:
    """The bandwidth that a rule chooses for X.

    Parameters
    ----------
    ...
    rule : str
        "median", "mean", "scott" or "silverman".

    Returns
    -------
    float, or an array with `per_dimension`
        A constant column gets 1, which adds nothing to the kernel.

    Examples
    --------
    >>> ks.estimate_sigma([0, 1, 3])
    2.0
    """
    chosen = Rule(rule, percent, per_dimension, convention)
    with using(device, X):
        [sigma] = estimate_sigmas(as_finite_rows(X), [chosen], seed)
    if np.isnan(sigma).all():
        raise ValueError("X is constant, so it has no bandwidth")
    return usable(sigma)


def estimate_sigmas(X: Rows, rules: Sequence[Rule], seed: int = 0) -> list[Sigma]:
    """Each rule's sigma, NaN where the data or a column is constant. Rules share their work."""
    found: dict[Rule, Sigma] = {}
    if whole := [rule for rule in rules if not rule.per_dimension]:
        found.update(zip(whole, _sigmas(X, whole, seed), strict=True))
    if each := [rule for rule in rules if rule.per_dimension]:
        width = -(-200_000 // len(X))  # Enough columns to be worth a thread.

        def of_columns(start: int) -> list[list[float]]:
            columns = X[:, start : start + width].T.astype(np.float64, order="C")
            return [_sigmas(column[:, None], each, seed) for column in columns]

        parts = in_order(of_columns, range(0, X.shape[1], width), label="columns")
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


def _sigmas(X: Rows, rules: Sequence[Rule], seed: int) -> list[float]:
    rows, columns = X.shape
    if (X[0] == X[-1]).all() and _first_other(X) is None:
        return [math.nan] * len(rules)
    pairwise = [rule for rule in rules if rule.needs_pairs]
    statistics, unit = _pairwise_statistics(X, pairwise, seed) if pairwise else ({}, 1.0)
    plain = [rule for rule in rules if not rule.needs_pairs]
    if any(rule.name == "mean" or rule.convention != "notebook" for rule in plain):
        spread = math.hypot(
            *column_moments(X if isinstance(X, TensorRows) else as_floats(X))[1]
        ) * math.sqrt(rows / (rows - 1))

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
    X: Rows, rules: Sequence[Rule], seed: int
) -> tuple[dict[tuple[str, float | None], float], float]:
    """Each (rule, percent)'s statistic of the squared distances, and the unit of length."""
    X = X if isinstance(rows := rows_for_rules(X, seed), slice) else taken(X, rows)
    distances = ColumnDistances(as_floats(X)) if X.shape[1] == 1 else RowDistances(X)
    wanted = dict.fromkeys((rule.name, rule.percent) for rule in rules)
    statistics = {key: distances.median() for key in wanted if key[1] is None}
    for name in {name for name, percent in wanted if percent}:
        ks = {
            percent: neighbour_rank(percent, len(X))
            for own, percent in wanted
            if own == name and percent
        }
        found = distances.typical_neighbours(name, list(ks.values()))
        statistics.update(zip(((name, percent) for percent in ks), found, strict=True))
    return statistics, distances.unit


def rows_for_rules(X: Rows, seed: int) -> slice | Indices:
    """Those whose pairs a rule looks at."""
    if len(X) <= EXACT_ROWS or X.shape[1] == 1:
        return slice(None)
    rows = sampled(len(X), EXACT_ROWS, seed)
    if (X[rows[0]] != X[rows[-1]]).any() or _first_other(X[rows]) is not None:
        return rows
    # The few rows that differ were all missed.
    rows[-1] = (_first_other(X) or 0) if (X[0] == X[rows[0]]).all() else 0
    return rows


def _first_other(X: Rows) -> int | None:
    """The first row that differs from the top one."""
    for rows in row_blocks(len(X), 1 + 100_000 // X.shape[1]):
        if (differ := (X[0] != np.asarray(X[rows])).any(axis=1)).any():
            return int(rows.start + differ.argmax())
    return None


def neighbour_rank(percent: float, rows: int) -> int:
    # Through its decimal text: in floating point, 29% of 100 rounds down to 28.
    exact = int(percent) if percent == int(percent) else Fraction(str(percent))
    return min(max(int(exact * rows // 100), 1), rows - 1)
