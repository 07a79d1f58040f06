"""The steps on a pane in plain PyTorch, which runs anywhere and gives gradients.

`fused` has the same functions in Triton, and a test holds the two together.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from kernelsweep.backends.evaluation import compiled_by
from kernelsweep.backends.formulas import Profile
from kernelsweep.backends.gpu.panes import Pane, bands
from kernelsweep.backends.gpu.residents import Resident


class Residual(NamedTuple):
    """One kernel of `Residuals`."""

    placed: Resident
    profile: Profile
    offsets: Tensor


class PaneSums(NamedTuple):
    """Of some residuals above the diagonal. Each has the kernels along its first axis."""

    entries: Tensor
    by_row: Tensor
    by_column: Tensor
    squares: Tensor


def _exp2_minus(exponent: Tensor, shift: float) -> Tensor:
    if shift:
        return (exponent * math.log(2)).expm1()
    return torch.threshold(exponent.exp2(), 2.0**-1023, 0.0)


value_of = compiled_by(
    lambda formula: formula,
    maximum=torch.clamp_min,
    minimum=torch.clamp_max,
    where_below=lambda values, bound, then, otherwise: then.where(values < bound, otherwise),
    exp2_minus=_exp2_minus,
)["value_of"]


def values(placed: Resident, profile: Profile, points: Any, columns: slice) -> Tensor:
    return value_of(placed.bases(points, columns), *profile)


def pane_sums(kernels: Sequence[Residual], pane: Pane) -> PaneSums:
    rows, columns = pane
    entries = kernels[0].offsets.new_empty(len(kernels), *(s.stop - s.start for s in pane))
    found: dict[Resident, Tensor] = {}
    for (placed, profile, offsets), out in zip(kernels, entries, strict=True):
        if placed not in found:
            found[placed] = placed.bases(placed.points[rows], columns)
        torch.sub(
            value_of(found[placed], *profile), offsets[rows, None] + offsets[columns], out=out
        )
    if columns.start < rows.stop:
        entries.triu_(rows.start - columns.start + 1)
    flat = entries.flatten(1)
    return PaneSums(entries, entries.sum(2), entries.sum(1), torch.linalg.vecdot(flat, flat))


def suits_pair(x: Resident, y: Resident) -> bool:
    """Whether `pair_sums` can walk these two without storing a pane, as only Triton can."""
    return False


def gathered_sums(fixed: Tensor, moved: Tensor, top: int, orders: Tensor, items: Tensor) -> Tensor:
    """For each item (p, a, b), Σⱼ fixed[x, a, j]·moved[y, b, orders[p, j]] over j > top + a.

    The result has shape (items, xs, ys). `fixed` is zero where j is not.
    """
    sums = fixed.new_empty(len(items), len(fixed), len(moved))
    for part in bands(len(items), orders.shape[1] * (len(fixed) + len(moved)), fixed.device):
        p, a, b = items[part].unbind(1)
        sums[part] = fixed[:, a].transpose(0, 1) @ moved[:, b[:, None], orders[p]].permute(1, 2, 0)
    return sums
