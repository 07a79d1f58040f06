"""Sums of one kernel's entries times another's, under many orders of the second's rows.

Each band of the one meets each band of the other, so that neither matrix is ever held whole.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kernelsweep.backends.gpu.panes import most_values
from kernelsweep.backends.gpu.residents import put
from kernelsweep.backends.gpu.walking import kernels_of
from kernelsweep.backends.protocol import Orders, Rounds, UnitKernel
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.blocks import row_blocks, wanted_blocks
from kernelsweep.common.tensors import to_numpy
from kernelsweep.common.threads import watched

_KERNELS_AT_A_TIME = 16  # Of each side.


def reordered_sums(
    steps: Any,
    xs: Sequence[UnitKernel],
    ys: Sequence[UnitKernel],
    wanted: NDArray[np.bool_],
    rounds: Rounds,
) -> Iterator[tuple[Indices, Indices, Floats]]:
    """As `Backend.permuted_sums`."""
    blocks = list(wanted_blocks(wanted, _KERNELS_AT_A_TIME, _KERNELS_AT_A_TIME))
    for down, across in watched(blocks, len(blocks), label="pairs"):
        sides = [xs[i] for i in down], [ys[j] for j in across]
        yield down, across, np.concatenate([_of_round(steps, *sides, each) for each in rounds()])


def _of_round(
    steps: Any, xs: Sequence[UnitKernel], ys: Sequence[UnitKernel], drawn: Orders
) -> Floats:
    n, device = drawn.shape[1], xs[0].residuals.placed[0].device
    orders = torch.from_numpy(drawn.astype(np.int32)).to(device)
    sums = torch.zeros(len(orders), len(xs), len(ys), dtype=torch.float64, device=device)
    room = most_values(device)
    bands = row_blocks(n, max(room // (n * (len(xs) + len(ys))), 1))
    for rows, others in product(bands, bands):
        if others.start == 0:
            fixed = _band(steps, xs, rows).triu_(rows.start + 1)
        moved = _band(steps, ys, others)
        for some in row_blocks(
            len(orders), max(room // (fixed.shape[1] * (8 + sums[0].numel())), 1)
        ):
            places = orders[some, rows] - others.start
            p, a = ((places >= 0) & (places < moved.shape[1])).nonzero().unbind(1)
            items = torch.stack([p, a, places[p, a].long()], 1)
            # Each part has a place of its own, so that they are always added in one order.
            parts = sums.new_zeros(*places.shape, *sums.shape[1:])
            parts[p, a] = steps.gathered_sums(fixed, moved, rows.start, orders[some], items)
            sums[some] += parts.sum(1)
    return to_numpy(sums)


def _band(steps: Any, kernels: Sequence[UnitKernel], rows: slice) -> Tensor:
    """Some rows of each kernel. Their entries on the diagonal mean nothing."""
    bands = []
    for kernel in kernels:
        [(placed, profile, offsets)] = kernels_of(kernel.residuals)
        band = steps.values(placed, profile, placed.points[rows], slice(0, placed.rows))
        for terms in offsets, put(kernel.means, placed.device):  # The first may dwarf the second.
            band -= terms[rows, None] + terms
        bands.append(band.mul_(kernel.scale))
    return torch.stack(bands)
