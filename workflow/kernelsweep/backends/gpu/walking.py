"""The sums of a walk over the upper triangle, a pane at a time."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from kernelsweep.backends.formulas import Profile
from kernelsweep.backends.gpu.eager import Residual
from kernelsweep.backends.gpu.panes import fitting_panes, shard_rows, upper_panes
from kernelsweep.backends.gpu.residents import put
from kernelsweep.backends.protocol import Residuals

Pairs = Sequence[Sequence[int]]

_PAIRS_PER_KERNEL = 3  # With more, all kernels' products are taken at once.


def kernels_of(residuals: Residuals) -> list[Residual]:
    placed, sources, profiles, offsets = residuals
    own = put(offsets, placed[0].device)[:, : placed[0].rows]
    return [
        Residual(placed[source], Profile(*profile), line)
        for source, profile, line in zip(sources.tolist(), profiles.tolist(), own, strict=True)
    ]


def walk_sums(
    steps: Any, kernels: list[Residual], pairs: Pairs, shard: int, shards: int, pairs_by_row: bool
) -> tuple[Tensor, Tensor]:
    """As `Backend.sums`. `steps` is the module `eager` or `fused`."""
    count, offsets = len(kernels), kernels[0].offsets
    rows = shard_rows(len(offsets), shard, shards)
    are_few = len(pairs) <= _PAIRS_PER_KERNEL * count
    if are_few and not pairs_by_row and _are_narrow(steps, kernels, pairs):
        return _pair_by_pair(steps, kernels, pairs, rows)
    row_sums = offsets.new_zeros(count + len(pairs) * pairs_by_row, len(offsets))
    totals, places = (
        offsets.new_zeros(count + len(pairs)),
        torch.tensor(pairs, device=offsets.device),
    )
    for down, across in fitting_panes(rows, len(offsets), count + 2, offsets.device):
        entries, by_row, by_column, squares = steps.pane_sums(kernels, (down, across))
        row_sums[:count, down] += by_row
        row_sums[:count, across] += by_column
        totals[:count] += squares
        if are_few or pairs_by_row:
            for k, (a, b) in enumerate(pairs, count):
                totals[k] += entries[a].ravel() @ entries[b].ravel()
                if pairs_by_row:
                    products = entries[a] * entries[b]
                    row_sums[k, down] += products.sum(1)
                    row_sums[k, across] += products.sum(0)
        else:
            lines = entries.transpose(0, 1)  # A small product for each row keeps all cores at work.
            totals[count:] += (lines @ lines.mT).sum(0)[places.unbind(1)]
        del entries  # Before the next pane is made.
    return row_sums, totals


def _are_narrow(steps: Any, kernels: list[Residual], pairs: Pairs) -> bool:
    placed = [kernel.placed for kernel in kernels]
    return all(steps.suits_pair(placed[a], placed[b]) for a, b in pairs)


def _pair_by_pair(
    steps: Any, kernels: list[Residual], pairs: Pairs, rows: range
) -> tuple[Tensor, Tensor]:
    count, offsets = len(kernels), kernels[0].offsets
    row_sums, totals = offsets.new_zeros(count, len(offsets)), offsets.new_zeros(count + len(pairs))
    for k, (a, b) in enumerate(pairs, count):
        both, own = offsets.new_zeros(2, len(offsets)), offsets.new_zeros(3)
        for down, across in upper_panes(rows, len(offsets), *steps.PAIR_PANE):
            by_row, by_column, sums = steps.pair_sums(kernels[a], kernels[b], (down, across))
            both[:, down] += by_row
            both[:, across] += by_column
            own += sums
        row_sums[a], row_sums[b] = both
        totals[a], totals[k], totals[b] = own
    return row_sums, totals
