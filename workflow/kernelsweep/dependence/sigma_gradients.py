"""Each sigma as a function of the tensors that it came from.

With sigma held still, training would chase gains that the rule takes away at the next step, such
as from shrinking all rows. Every rule's sigma is a power of one statistic of the squared distances,
so its gradient needs only the pairs of rows that make that statistic.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kernelsweep.backends.formulas import Base, Geometry
from kernelsweep.backends.gpu.panes import bands
from kernelsweep.backends.gpu.residents import place, put
from kernelsweep.common.tensors import TensorRows
from kernelsweep.kernels.bandwidth import estimate_sigmas, neighbour_rank, rows_for_rules
from kernelsweep.kernels.resolver import Operand, RuleOptions
from kernelsweep.kernels.rules import DISTANCE_RULES, Rule

_ROUNDING = 1e-10


def moving_sigmas(
    rows: Sequence[Tensor], pair: Sequence[Operand], given: Sequence[Any], options: RuleOptions
) -> list[Tensor | None]:
    """None for a kernel that has no sigma. `given` holds rules, tensors or plain numbers."""
    sigmas = [
        None if operand.sigma is None else _sigma(X, own, options)
        for X, operand, own in zip(rows, pair, given, strict=True)
    ]
    if options.shared and sigmas[0] is not None and sigmas[1] is not None:
        sigmas = [torch.cat([sigmas[0].ravel(), sigmas[1].ravel()]).nanmean()] * 2
    return [None if each is None else each.where(each.isfinite(), 1.0) for each in sigmas]


def _sigma(X: Tensor, given: Any, options: RuleOptions) -> Tensor:
    """NaN where the data or a column is constant."""
    if not isinstance(given, str | None):
        return given if isinstance(given, Tensor) else put(np.asarray(given, float), X.device)
    rule = Rule(given or "median", *options[:3])
    if not rule.per_dimension:
        return _by_rule(X, rule, options.seed)
    alone = replace(rule, per_dimension=False)
    return torch.stack([_by_rule(column[:, None], alone, options.seed) for column in X.T])


def _by_rule(X: Tensor, rule: Rule, seed: int) -> Tensor:
    rows: Any = TensorRows(X.detach())
    sigma, length = estimate_sigmas(rows, [rule, replace(rule, convention="distance")], seed)
    is_squared = rule.convention == "notebook"
    if not X.requires_grad or np.isnan(sigma) or (is_squared and rule.name not in DISTANCE_RULES):
        return X.new_tensor(sigma)
    X = (X - X[0].detach()) / length  # Here the statistic of the pairs is 1.
    if rule.needs_pairs:
        X = X[rows_for_rules(rows, seed)]
        first, second = _deciding_pairs(X.detach(), rule).unbind(1)
        statistic = (X[first] - X[second]).square().sum()
    else:
        statistic = X.var(0).sum()
    return sigma * (statistic / statistic.detach()) ** (1 if is_squared else 0.5)


def _deciding_pairs(X: Tensor, rule: Rule) -> Tensor:
    """Those whose squared distances the rule averages."""
    rows: Any = TensorRows(X)
    placed, n = place(rows, Geometry(Base.SQUARED_DISTANCE), True, X.device), len(X)
    found = []
    for band in bands(n, n, X.device):
        squares = placed.bases(placed.points[band], slice(0, n)) * placed.unit**2
        if rule.percent is None:
            places = _around_one(squares.ravel())
            found.append(torch.stack([band.start + places // n, places % n], 1))
            continue
        others = squares.kthvalue(neighbour_rank(rule.percent, n) + 1).indices
        nearest = squares.where(squares > 0, torch.inf).argmin(1)
        own = torch.arange(band.start, band.stop, device=X.device)
        found.append(torch.stack([own, others, nearest], 1))
    pairs = torch.cat(found)
    squares = placed.pair_distances(pairs[:, :2]) * placed.unit**2
    if rule.percent is not None:
        typical = squares.mean() if rule.name == "mean" else squares.quantile(0.5)
        if not typical:  # As in the rule, a row among its copies then reaches to the nearest other.
            pairs[:, 1] = pairs[:, 1].where(squares > 0, pairs[:, 2])
            squares = placed.pair_distances(pairs[:, :2]) * placed.unit**2
    return pairs[:, :2] if rule.name == "mean" else pairs[_around_one(squares), :2]


def _around_one(squares: Tensor) -> Tensor:
    """The places of the nearest value on each side of 1, or twice that of one that is 1."""
    below = squares.where(squares <= 1 + _ROUNDING, -1.0).argmax()
    return torch.stack([below, squares.where(squares >= 1 - _ROUNDING, torch.inf).argmin()])
