"""A score as a tensor with a gradient, in memory linear in the rows.

The value comes from the usual engine. A measure is f(⟨K,K⟩, ⟨K,L⟩, ⟨L,L⟩), and centring is a
projection, so the gradient with respect to K is 2·f₁·Kc + f₂·Lc. The backward pass makes that a
band of rows at a time, and takes it through the kernel's own formula.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kernelsweep.backends.choice import using
from kernelsweep.backends.formulas import Base
from kernelsweep.backends.gpu import eager
from kernelsweep.backends.gpu.panes import bands
from kernelsweep.backends.gpu.residents import place, put
from kernelsweep.common.tensors import TensorRows
from kernelsweep.dependence.centring import CENTRED, RAW, U_CENTRED
from kernelsweep.dependence.measures import MEASURES, Nine
from kernelsweep.dependence.sigma_gradients import moving_sigmas
from kernelsweep.kernels.resolver import Operand, RuleOptions


def with_gradient(
    value: float,
    measure: str,
    products: Nine,
    pair: Sequence[Operand],
    given: Sequence[Any],
    rule: RuleOptions,
    device: Any,
) -> Tensor:
    """`given` is X, Y and their sigmas, as the user passed them. `device` is the back end's."""
    first = next(each for each in given if getattr(each, "requires_grad", False))
    device, centring = device or torch.device("cpu"), MEASURES[measure].centring
    sums = first.new_tensor([row[centring] for row in products], dtype=float, device="cpu")
    own_x, cross, own_y = sums.requires_grad_()
    score = MEASURES[measure].formula(own_x, cross, own_y, len(pair[0].data))
    [slopes] = torch.autograd.grad(score, sums)
    if not MEASURES[measure].normalised:
        slopes *= 2.0 ** (pair[0].exponent + pair[1].exponent)
    rows = [_rows(*side, device) for side in zip(given[:2], pair, strict=True)]
    sigmas = [each.to(device, float) if isinstance(each, Tensor) else each for each in given[2:]]
    backward = partial(_gradients, slopes.tolist(), centring, products, pair, rule)
    found = _Score.apply(value, backward, *rows, *sigmas)
    return found.to(first.device, torch.promote_types(first.dtype, torch.float32))


class _Score(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, value: float, backward: Any, *inputs: Any) -> Tensor:
        context.save_for_backward(*(each if torch.is_tensor(each) else None for each in inputs))
        context.finish, context.inputs = (
            backward,
            [None if torch.is_tensor(v) else v for v in inputs],
        )
        return inputs[0].new_tensor(value)

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError("a kernelsweep score has a first derivative, and no second")
        needs = context.needs_input_grad[2:]
        inputs = [
            other if tensor is None else tensor.detach().requires_grad_(is_needed)
            for tensor, other, is_needed in zip(
                context.saved_tensors, context.inputs, needs, strict=True
            )
        ]
        with torch.enable_grad():
            context.finish(inputs[:2], inputs[2:])
        found = (getattr(each, "grad", None) for each in inputs)
        return None, None, *(None if each is None else each * upstream for each in found)


def _rows(given: Any, operand: Operand, device: torch.device) -> Tensor:
    """The operand's rows, as a function of what was `given`."""
    if not getattr(given, "requires_grad", False) or operand.kernel.reads == "labels":
        return put(operand.data, device).clone()  # The user may yet write to an array.
    rows = given.to(device, torch.float64).reshape(len(given), -1)
    return (
        rows / 2.0 ** (operand.exponent / operand.kernel.homogeneity) if operand.exponent else rows
    )


def _gradients(
    slopes: list[float],
    centring: int,
    products: Nine,
    pair: Sequence[Operand],
    rule: RuleOptions,
    rows: list[Tensor],
    sigmas: list[Any],
) -> None:
    """Leaves each input's gradient in its `grad`."""
    with using(None, *rows):
        rows = list(map(_under_sigma, rows, moving_sigmas(rows, pair, sigmas, rule)))
    sides = [_Centred(rows[k], pair[k], products[2 * k][RAW], centring) for k in (0, 1)]
    found = [torch.zeros_like(each) for each in rows]
    for band in sides[0].bands:
        points = [each[band].detach().requires_grad_(each.requires_grad) for each in rows]
        values = [side.values(own, band) for side, own in zip(sides, points, strict=True)]
        centred = [
            side.centred(own.detach(), band) for side, own in zip(sides, values, strict=True)
        ]
        for k in (k for k, own in enumerate(points) if own.requires_grad):
            weights = torch.add(2 * slopes[2 * k] * centred[k], centred[1 - k], alpha=slopes[1])
            # A row is in a column of the matrix too, unless it is a row of the matrix itself.
            times = 1 if pair[k].kernel.base is Base.GIVEN else 2
            found[k][band] = times * torch.autograd.grad(values[k], points[k], weights)[0]
    moving = [k for k, each in enumerate(rows) if each.requires_grad]
    torch.autograd.backward([rows[k] for k in moving], [found[k] for k in moving])


def _under_sigma(rows: Tensor, sigma: Tensor | None) -> Tensor:
    """Rows with the same kernel, which carry the gradient of sigma: more sigma is less distance."""
    if sigma is None:
        return rows
    if sigma.ndim == 2:
        return rows * (sigma.detach() / sigma)
    return rows + (rows - rows.detach().mean(0)) * (sigma.detach() / sigma - 1)


class _Centred:
    """One side's kernel, a band of rows at a time. `squares` is the sum of its squared values."""

    def __init__(self, rows: Tensor, operand: Operand, squares: float, centring: int) -> None:
        n, geometry, self._centring = len(rows), operand.kernel.geometry(), centring
        data: Any = TensorRows(rows.detach())
        self._placed = placed = place(data, geometry, centring != RAW, rows.device)
        self._row_sigmas = (
            put(geometry.scales, rows.device) if np.ndim(geometry.scales) == 2 else None
        )
        self._means: Tensor | None = None
        self.bands, self._profile = (
            bands(n, n, rows.device),
            operand.kernel.profile(placed.unit, placed.columns),
        )
        # As in a walk, a decaying kernel is taken less 1 only where its values are near 1.
        if centring != RAW and (not self._profile.decays or squares > n * n / 2):
            self._profile = self._profile.shifted()

    def values(self, rows: Tensor, band: slice) -> Tensor:
        rows = rows if self._row_sigmas is None else rows / self._row_sigmas[band]
        everyone = slice(0, self._placed.rows)
        return eager.values(self._placed, self._profile, self._placed.as_points(rows), everyone)

    def centred(self, values: Tensor, band: slice) -> Tensor:
        if self._centring == RAW:
            return values
        if self._means is None:
            parts = map(self._of_own, self.bands) if len(self.bands) > 1 else [values.clone()]
            sums = torch.cat(
                [self._counted(*each).sum(1) for each in zip(parts, self.bands, strict=True)]
            )
            n = len(sums)
            count, others = (n, n) if self._centring == CENTRED else (n - 2, n - 1)
            self._means = (sums - sums.sum() / (2 * others)) / count
        return self._counted(values - (self._means[band, None] + self._means), band)

    def _of_own(self, band: slice) -> Tensor:
        placed = self._placed
        return eager.values(placed, self._profile, placed.points[band], slice(0, placed.rows))

    def _counted(self, values: Tensor, band: slice) -> Tensor:
        if self._centring == U_CENTRED:
            values.diagonal(band.start).zero_()
        return values
