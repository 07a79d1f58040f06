"""Each sigma as a function of the tensors that it came from.

With sigma held still, training would chase gains that the rule takes away at the next step, such
as from shrinking all rows. Every rule's sigma is a power of one statistic of the squared distances,
so its gradient needs only the pairs of rows that make that statistic.
"""

import math
from collections.abc import Sequence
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
    """None for a sigma that does not move. `given` holds rules, tensors or plain numbers."""
    is_shared = options.shared and all(operand.sigma is not None for operand in pair)
    sigmas = [
        None
        if operand.sigma is None
        else _sigma(X, own, options, None if is_shared else operand.sigma)
        for X, operand, own in zip(rows, pair, given, strict=True)
    ]
    if is_shared:
        sigmas = [torch.cat([each.ravel() for each in sigmas if each is not None]).nanmean()] * 2
    return [
        each.where(each.isfinite(), 1.0) if each is not None and each.requires_grad else None
        for each in sigmas
    ]


def _sigma(X: Tensor, given: Any, options: RuleOptions, chosen: Any) -> Tensor:
    """NaN where the data or a column is constant. `chosen` is the rule's own, if that is known."""
    if not isinstance(given, str | None):
        return given if isinstance(given, Tensor) else put(np.asarray(given, float), X.device)
    rule = Rule(given or "median", *options[:3])
    if chosen is None:
        [chosen] = estimate_sigmas(_as_rows(X), [rule], options.seed)
    if not X.requires_grad or (rule.convention == "notebook" and rule.name not in DISTANCE_RULES):
        return X.new_tensor(chosen)
    if not rule.per_dimension:
        return _moving(X, chosen, rule, options.seed)
    columns = zip(X.split(1, dim=1), chosen.tolist(), strict=True)
    return torch.stack([_moving(*column, rule, options.seed) for column in columns])


def _moving(X: Tensor, sigma: float, rule: Rule, seed: int) -> Tensor:
    if math.isnan(sigma):
        return X.new_tensor(sigma)
    power = 1 if rule.convention == "notebook" else 0.5
    length = sigma ** (0.5 / power) * (math.sqrt(2) if rule.convention == "half" else 1)
    rows = rows_for_rules(_as_rows(X), seed) if rule.needs_pairs else slice(None)
    X = (X[rows] - X[0].detach()) / length  # In these units, the statistic of the pairs is 1.
    if rule.needs_pairs:
        first, second = _deciding_pairs(X.detach(), rule).unbind(1)
        statistic = (X[first] - X[second]).square().sum()
    else:
        statistic = X.var(0).sum()
    return sigma * (statistic / statistic.detach()) ** power


def _as_rows(X: Tensor) -> Any:
    return TensorRows(X.detach())


def _deciding_pairs(X: Tensor, rule: Rule) -> Tensor:
    """Those whose squared distances the rule averages."""
    placed, n = place(_as_rows(X), Geometry(Base.SQUARED_DISTANCE), True, X.device), len(X)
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
