"""The orders of Y's rows that a test compares with the observed one, which is number 0."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from kernelsweep.backends.host import shuffle
from kernelsweep.backends.protocol import Orders
from kernelsweep.common.arrays import Floats
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.threads import for_each
from kernelsweep.dependence.grouping import Grouping

_ROUND = 1024  # Orders held at a time.
# Statistics closer than this are equal: far above their rounding, and far below their spread.
TIED = 1e-11
# Keeps the shuffles apart from whatever else, the data included, was drawn with the same seed.
_STREAM = 0x5AFF1E


class Reordering(Protocol):
    def orders(self, draws: range) -> Orders: ...


def seed_of(seed: int, *purpose: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=(_STREAM, *purpose))


def uniforms(seed: np.random.SeedSequence, draws: range, width: int) -> Floats:
    """A line for each draw, which is fixed by its number."""
    stream = np.random.PCG64(seed).advance(draws.start * width)
    return np.random.Generator(stream).random((len(draws), width))


def rounds(reordering: Reordering, draws: range) -> Iterator[Orders]:
    return (reordering.orders(draws[k : k + _ROUND]) for k in range(0, len(draws), _ROUND))


class Shuffles:
    """Random orders, which keep each row within its group."""

    def __init__(self, groups: Grouping, seed: np.random.SeedSequence) -> None:
        self._seed, self._members = seed, groups.order.astype(np.uint32)
        self._starts = np.repeat(groups.starts, groups.sizes).astype(np.uint32)

    def orders(self, draws: range) -> Orders:
        orders = np.empty((len(draws), len(self._members)), dtype=np.uint32)

        def fill(some: slice) -> None:
            drawn = uniforms(self._seed, draws[some], orders.shape[1])
            shuffle(drawn, self._members, self._starts, orders[some])

        pieces = row_blocks(len(draws), 1 + (1 << 17) // orders.shape[1])
        for_each(fill, pieces, seconds=5e-9 * orders.size)
        if draws.start == 0:
            orders[0] = np.arange(orders.shape[1])
        return orders


class Rotations:
    """Circular shifts. Drawing one twice would feign a finer p-value, so there are few."""

    def __init__(self, rows: int, wanted: int, seed: np.random.SeedSequence, step: int = 1) -> None:
        """They are multiples of `step`. Any rows beyond the last whole step stay in place."""
        self.step, self.steps, self._rows = step, rows // step, rows
        drawn = np.random.default_rng(seed).choice(
            self.steps - 1, min(wanted, self.steps - 1), False
        )
        self.shifts = np.append(0, 1 + np.sort(drawn))

    def orders(self, draws: range) -> Orders:
        rows, moved = np.arange(self._rows), self.step * self.steps
        shifted = (rows + self.step * self.shifts[draws, None]) % moved
        return np.where(rows < moved, shifted, rows).astype(np.uint32)
