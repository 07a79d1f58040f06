"""The feature form: inner products of kernels K = ZZᵀ, from sums over the rows of Z."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from kernelsweep.backends import host
from kernelsweep.backends.choice import active
from kernelsweep.backends.protocol import ArrayLibrary
from kernelsweep.common.arrays import Floats, Indices, Rows, middle
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.lazy import lazy
from kernelsweep.common.threads import for_each, in_order, kept_threads, watched

Chosen = slice | Indices

_BLOCK_VALUES = 1 << 17
_PARTIAL_SUMS = 1 << 24  # Values, over all pieces of work.
_FEWEST_PARTIAL_SUMS, _ROUND_VALUES = 16, 1 << 23


@dataclass(frozen=True, eq=False)
class FeatureRows:
    """Rows of features, made or read on demand: `read(rows) + level`."""

    read: Callable[[Chosen], Rows]
    rows: int
    size: int
    level: Floats | float = 0.0

    @lazy
    def centre(self) -> Floats:
        """A middle value of each feature. Sums about it survive both offsets and outliers."""
        return middle(self.read(slice(None, None, -(-self.rows // 15))))


class Stack:
    """Several sets of features side by side, then each set's squared length, then a 1.

    The products of two stacks' columns, summed over the rows, are their moments. They hold all
    that the measures need.
    """

    def __init__(self, members: Sequence[FeatureRows]) -> None:
        self.members, self.rows = members, members[0].rows
        self.centre = np.concatenate([member.centre + member.level for member in members])
        self.starts = np.cumsum([0, *(member.size for member in members[:-1])])
        self.size = len(self.centre)
        self.width = self.size + len(members) + 1

    @np.errstate(over="ignore", invalid="ignore")
    def block(self, rows: Chosen, on: ArrayLibrary = host) -> Any:
        parts = [on.put(member.read(rows)) for member in self.members]
        block = on.empty((len(parts[0]), self.width))
        for k, (member, start) in enumerate(zip(self.members, self.starts.tolist(), strict=True)):
            centred = block[:, start : start + member.size]
            on.library.subtract(parts[k], on.put(member.centre), out=centred)
            block[:, self.size + k] = on.library.einsum("ij,ij->i", centred, centred)
        block[:, -1] = 1.0
        return block


def moments(left: Stack, right: Stack, label: str = "") -> Floats:
    height = min(max(_BLOCK_VALUES // max(left.width, right.width), 1024), 8192)
    blocks = row_blocks(left.rows, height)
    if (most := _PARTIAL_SUMS // (left.width * right.width)) < _FEWEST_PARTIAL_SUMS:
        return _wide_moments(left, right, label)
    pieces = min(most, 64, len(blocks))

    @np.errstate(over="ignore", invalid="ignore")
    def of_piece(piece: int) -> Floats:
        on, total = active.get(), 0
        for rows in blocks[piece::pieces]:
            block = left.block(rows, on)
            total += block.T @ (block if right is left else right.block(rows, on))
        return on.fetch(total)

    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(sum(in_order(of_piece, range(pieces), label=label)))


def _wide_moments(left: Stack, right: Stack, label: str) -> Floats:
    """Too large for each thread to have a copy. So they make a round of rows together, and then
    each adds its products to a part of the one result."""
    on, is_own = active.get(), right is left
    height = min(max(_ROUND_VALUES // max(left.width, right.width), 1024), left.rows)
    stacks, total = [left] if is_own else [left, right], on.empty((left.width, right.width))
    blocks = [on.empty((height, stack.width)) for stack in stacks]
    down, across = (row_blocks(side.width, -(-side.width // 8)) for side in (left, right))
    parts = [(a, b) for a in down for b in across if a.start <= b.start or not is_own]
    parts.sort(key=lambda part: part[0] == part[1])

    def fill(top: int, rows: slice) -> None:
        for stack, block in zip(stacks, blocks, strict=True):
            block[rows] = stack.block(slice(top + rows.start, top + rows.stop), on)

    @np.errstate(over="ignore", invalid="ignore")
    def add(count: int, part: tuple[slice, slice]) -> None:
        total[part] += blocks[0][:count, part[0]].T @ blocks[-1][:count, part[1]]

    total[:], rounds = 0.0, row_blocks(left.rows, height)
    with kept_threads():
        for rows in watched(rounds, len(rounds), label):
            for_each(partial(fill, rows.start), row_blocks(rows.stop - rows.start, 256))
            for_each(partial(add, rows.stop - rows.start), parts)
    sums = on.fetch(total)
    for a, b in parts if is_own else ():
        sums[b, a] = sums[a, b].T
    return sums


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def products_of_moments(sums: Floats, left: Stack, right: Stack) -> tuple[Floats, Floats]:
    """⟨K, L⟩ for each member of `left` and of `right`: (raw, double-centred, U-centred).

    With K = AAᵀ and L = BBᵀ, the column sums a and b, and C = AᵀB:

        ⟨K, L⟩ = ‖C‖², and centred, ‖C − abᵀ/n‖²;
        U-centred, ‖C‖² − Σ KᵢᵢLᵢᵢ − 2·Σ kᵢlᵢ/(n − 2) + (Σ kᵢ)(Σ lᵢ)/((n − 1)(n − 2)),

    where kᵢ = Aᵢ·a − Kᵢᵢ is row i's sum off the diagonal, and lᵢ likewise.

    Also gives the size of the terms in the U-centred form, by which to judge its cancellation.
    """
    n, a, b = sums[-1, -1], left.size, right.size
    cross, diagonals = sums[:a, :b], sums[a:-1, b:-1]
    sum_a, sum_b = sums[:a, -1:], sums[-1:, :b]

    def down(values: Floats) -> Floats:
        return np.add.reduceat(values, left.starts, axis=0)

    def across(values: Floats) -> Floats:
        return np.add.reduceat(values, right.starts, axis=1)

    whole = down(across(np.square(cross)))
    centred = cross - sum_a * (sum_b / n)
    raw = centred + (sum_a + n * left.centre[:, None]) * (sum_b / n + right.centre)
    off_rows = down(sum_a * (across(cross * sum_b) - sums[:a, b:-1]))
    off_rows += diagonals - across(sums[a:-1, :b] * sum_b)
    off_a, off_b = down(sum_a * sum_a) - sums[a:-1, -1:], across(sum_b * sum_b) - sums[-1:, b:-1]
    u_centred = whole - diagonals - 2 * off_rows / (n - 2) + (off_a / (n - 1)) * (off_b / (n - 2))
    forms = down(across(np.square(raw))), down(across(np.square(centred))), u_centred
    return np.stack(forms, axis=-1), whole


def pair_tables(products: Floats, pairs: Indices) -> Floats:
    """From the products of all kernels with all, the 3 × 3 table of each pair."""
    a, b = pairs.T
    return np.stack([products[a, a], products[a, b], products[b, b]], axis=1)


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def products_by_row(x: FeatureRows, y: FeatureRows) -> Floats:
    """Each row's part in the U-centred ⟨K, K⟩, ⟨K, L⟩ and ⟨L, L⟩: shape (3, rows).

    U-centring takes uᵢ + uⱼ from K[i, j], and uᵢ is linear in row i's block bᵢ. So the centred
    entry is bᵢ·Q·bⱼ, and row i's sum of products is bᵢ·Q·(Σⱼ bⱼbⱼᵀ)·Q'·bᵢ, less the term j = i.
    """
    stack, n, pairs = Stack([x, y]), x.rows, ((0, 0), (0, 1), (1, 1))
    sums = moments(stack, stack)
    # Each side's columns of the stack: its features, their squared length, and the 1.
    columns = np.r_[: x.size, -3, -1], np.r_[x.size : stack.size, -2, -1]
    means: list[Floats] = []
    forms: list[Floats] = []
    for own in columns:
        totals, length = sums[-1].take(own[:-2]), float(sums[-1].take(own[-2]))
        means.append(np.r_[totals, -1.0, (length - totals @ totals) / (2 * n - 2)] / (n - 2))
        forms.append(form := np.diag(np.r_[np.ones(len(totals)), 0.0, 0.0]))
        form[-1] -= means[-1]
        form[:, -1] -= means[-1]
    with serial_blas:
        middles = [forms[a] @ sums[np.ix_(columns[a], columns[b])] @ forms[b] for a, b in pairs]

    @np.errstate(over="ignore", invalid="ignore")
    def of_rows(rows: slice) -> list[Floats]:
        block = stack.block(rows)
        sides: list[Floats] = [block[:, own] for own in columns]
        diagonals = [
            side[:, -2] - 2 * np.dot(side, u) for side, u in zip(sides, means, strict=True)
        ]
        return [
            np.einsum("ij,ij->i", sides[a] @ middle, sides[b]) - diagonals[a] * diagonals[b]
            for (a, b), middle in zip(pairs, middles, strict=True)
        ]

    return np.concatenate(list(in_order(of_rows, row_blocks(n, 2048))), axis=1)
