"""The steps on a pane as Triton programs, which read and write its entries once or not at all."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from triton import cdiv

from kernelsweep.backends.formulas import Base, Profile
from kernelsweep.backends.gpu import eager, programs
from kernelsweep.backends.gpu.eager import PaneSums, Residual
from kernelsweep.backends.gpu.panes import Pane
from kernelsweep.backends.gpu.residents import Resident, ResidentDistances, ResidentProducts

# A pane for `pair_sums`: its partial sums take about 300 MB.
PAIR_PANE = 1 << 14, 1 << 16

_BLOCK = 32, 64
_PAIR_COLUMNS = 512
_HELD_VALUES = 64  # Of the rows, in each thread. More would spill from its registers.
_DIRECT_COLUMNS = 16  # Up to here, summing over the columns costs less than a pass over memory.
_NO_DIAGONAL = -(1 << 30)


def values(placed: Resident, profile: Profile, points: Any, columns: slice) -> Tensor:
    if not _has_formula(placed):
        return eager.values(placed, profile, points, columns)
    out = points.new_empty(len(points), columns.stop - columns.start)
    _fill(out, placed, profile, points.contiguous(), columns, _NO_DIAGONAL)
    return out


def pane_sums(kernels: Sequence[Residual], pane: Pane) -> PaneSums:
    if not all(_has_formula(kernel.placed) for kernel in kernels):
        return eager.pane_sums(kernels, pane)
    (rows, columns), (height, width) = pane, (side.stop - side.start for side in pane)
    down, across = cdiv(height, _BLOCK[0]), cdiv(width, _BLOCK[1])
    shapes = (height, width), (across, height), (down, width), (down * across,)
    entries, *sums = (kernels[0].offsets.new_empty(len(kernels), *shape) for shape in shapes)
    for (placed, profile, offsets), out, *own in zip(kernels, entries, *sums, strict=True):
        summing = offsets[rows], offsets[columns], *own
        diagonal = rows.start - columns.start
        _fill(out, placed, profile, placed.points[rows], columns, diagonal, summing)
    return PaneSums(entries, *(parts.sum(1) for parts in sums))


def suits_pair(x: Resident, y: Resident) -> bool:
    return _has_formula(x) and _has_formula(y) and x.columns + y.columns <= _HELD_VALUES


def pair_sums(x: Residual, y: Residual, pane: Pane) -> tuple[Tensor, Tensor, Tensor]:
    """Both residuals' sums by row and by column, and the totals of xx, xy and yy."""
    (rows, columns), (height, width) = pane, (side.stop - side.start for side in pane)
    # Each of the warp's 32 threads takes two rows, if it can hold them.
    block = 64 if 2 * (x.placed.columns + y.placed.columns) <= _HELD_VALUES else 32
    down, across = cdiv(height, block), cdiv(width, _PAIR_COLUMNS)
    shapes = (across, 2, height), (down, 2, width), (down * across, 3)
    sums = [x.offsets.new_zeros(shape) for shape in shapes]
    with torch.cuda.device_of(x.offsets):
        programs.walk_pair[down, across](
            *(side.placed.points for side in (x, y)),
            *(_number(side.profile.rate, side.placed.device) for side in (x, y)),
            *(x.offsets, y.offsets, *sums, rows.start, rows.stop, columns.start, columns.stop),
            *(x.placed.columns, _terms(x.placed), *_form(x.placed, x.profile)),
            *(y.placed.columns, _terms(y.placed), *_form(y.placed, y.profile)),
            *(block, _PAIR_COLUMNS),
            num_warps=1,
        )
    return sums[0].sum(0), sums[1].sum(0), sums[2].sum(0)


def gathered_sums(fixed: Tensor, moved: Tensor, top: int, orders: Tensor, items: Tensor) -> Tensor:
    if len(fixed) * len(moved) > 1 or not len(items):  # Many pairs share a matrix product.
        return eager.gathered_sums(fixed, moved, top, orders, items)
    sums = fixed.new_empty(len(items), 1, 1)
    arrays = (each.contiguous() for each in (fixed, moved, orders, items))
    with torch.cuda.device_of(sums):
        programs.gather_item[len(items),](*arrays, sums, top, orders.shape[1], 512)
    return sums


def _fill(
    out: Tensor,
    placed: Resident,
    profile: Profile,
    points: Tensor,
    columns: slice,
    diagonal: int,
    summing: Sequence[Tensor] = (),
) -> None:
    own, terms, norms = placed.points[columns], _terms(placed), (out, out)
    if placed.columns > _DIRECT_COLUMNS and placed.base is not Base.MANHATTAN:
        if isinstance(placed, ResidentDistances):
            left, right, left_norms = placed.product_form(points)
            torch.matmul(left, right[columns].T, out=out)
            terms, norms = programs.FROM_HELD.value, (left_norms, placed.norms[columns])
        else:
            torch.matmul(points, own.T, out=out)
            terms = programs.HELD.value
    with torch.cuda.device_of(out):
        programs.fill_pane[cdiv(len(own), _BLOCK[1]), cdiv(len(points), _BLOCK[0])](
            *(out, points, own, *norms, _number(profile.rate, out.device)),
            *(summing or [out] * 5),  # Without sums, these are not touched.
            *(len(points), len(own), placed.columns, diagonal),
            *(terms, *_form(placed, profile), bool(summing), *_BLOCK),
            num_warps=8,
        )


def _has_formula(placed: Resident) -> bool:
    return isinstance(placed, ResidentDistances | ResidentProducts)


def _terms(placed: Resident) -> int:
    if isinstance(placed, ResidentProducts):
        return int(programs.PRODUCTS.value)
    return int((programs.GAPS if placed.base is Base.MANHATTAN else programs.SQUARED_GAPS).value)


def _form(placed: Resident, profile: Profile) -> tuple[bool, tuple[Any, ...]]:
    """Whether the base is a root, and the profile without its rate."""
    kind, _, constant, limit, shift = map(float, profile)
    return placed.base is Base.DISTANCE, (kind, constant, limit, shift)


@lru_cache(1024)
def _number(value: float, device: torch.device) -> Tensor:
    return torch.full((1,), value, dtype=torch.float64, device=device)
