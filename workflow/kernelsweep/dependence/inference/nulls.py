"""The ways in which a test breaks any relation between two banks of kernels.

With X's features A and Y's B, each kernel pair's statistic is a weighted sum of the squares of BᵀA.
So a null only has to give that product under each of its draws. Number 0 is the observed one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from kernelsweep.backends import host
from kernelsweep.backends.protocol import Orders
from kernelsweep.common.arrays import Floats, Indices, Rows, taken
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.threads import for_each, in_order
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.banks import Bank
from kernelsweep.dependence.inference.shuffles import Rotations, Shuffles, seed_of, uniforms

Crosses = Callable[[range], Rows]  # For some draws, each one's BᵀA.
Statistics = Callable[[range], Floats]  # In shape (draws, X's variables, their kernels, Y's).

_PIECE_VALUES = 1 << 19
_TABLE_DRAWS = 256  # At a time, so that each reading of a table serves many.
_FEWEST_ROWS_IN_BLOCKS, _BLOCK_COUNTS = 160, range(28, 41)
_MOST_UNITS, _FEW_STRATA = 256, 12
_PILOT = range(1 << 40, (1 << 40) + 256)


class Null(ABC):
    @abstractmethod
    def statistics(self, x: Bank, y: Bank) -> Statistics: ...

    def scale(self, statistics: Statistics, x: Bank, y: Bank) -> tuple[Floats, Floats]:
        """Each statistic's mean and deviation under this null.

        They come from draws of their own, so that they favour no draw of the test.
        """
        pilot = statistics(_PILOT)
        return pilot.mean(axis=0), pilot.std(axis=0)


class Permutations(Null):
    """Of the rows; or, where they are many, of some 32 random blocks of them.

    Those permutations form a group too, so the level stays exact. And once each block of X has met
    each block of Y, a permutation costs the same however many rows there are.
    """

    def __init__(self, rows: int, seed: int, stream: int = 0) -> None:
        count, dealt = rows, np.arange(rows)
        if rows >= _FEWEST_ROWS_IN_BLOCKS:
            count = min(_BLOCK_COUNTS, key=lambda k: (rows % k * 100 // rows, abs(k - 32)))
            dealt = np.random.default_rng(seed_of(seed, 1, stream)).permutation(rows)
        self._blocks, self._left_over = (
            dealt[rows % count :].reshape(count, -1),
            dealt[: rows % count],
        )
        shuffles = Shuffles(Grouping.stretches(count, 1), seed_of(seed, 2, stream))
        self._of_blocks = lru_cache(256)(shuffles.orders)

    def orders(self, draws: range) -> Orders:
        orders = np.empty((len(draws), self._blocks.size + len(self._left_over)), np.uint32)
        orders[:, self._blocks] = self._blocks[self._of_blocks(draws)]
        orders[:, self._left_over] = self._left_over
        return orders

    def statistics(self, x: Bank, y: Bank) -> Statistics:
        crosses = self.crosses(x, y)
        step = (
            max(4 * _step(x, y), _TABLE_DRAWS) if self._has_table(x) else _step(x, y, y.values.size)
        )
        return _weighed(
            lambda draws: np.square(found := crosses(draws), out=found)[:, None], x, y, step
        )

    def scale(self, statistics: Statistics, x: Bank, y: Bank) -> tuple[Floats, Floats]:
        n = len(x.values)
        deviations = x.lengths[..., None] * y.lengths * (2 / (n * (n - 3))) ** 0.5
        return x.traces[..., None] * y.traces / (n - 1), deviations

    def crosses(self, x: Bank, y: Bank, rows: Indices | slice = slice(None)) -> Crosses:
        A, B = x.values[rows], y.values[rows]
        if self._has_table(x):
            return self._tabled(A, B)
        return lambda draws: _reordered(A, B, self.orders(draws))

    def _has_table(self, x: Bank) -> bool:
        """Many variables come together only for a few draws, which would not repay one."""
        return self._blocks.shape[1] > 1 and len(x.weights) == 1

    def _tabled(self, A: Rows, B: Rows) -> Crosses:
        (count, height), shape = self._blocks.shape, (B.shape[1], A.shape[1])
        table = np.zeros((count, count, shape[0] * shape[1]), np.float32)  # X's block, then Y's.
        table[0] = (B[self._left_over].T @ A[self._left_over]).ravel()

        def add(blocks: Indices, of_y: Rows, some: slice) -> None:
            table[some] += (of_y @ A[blocks[some]]).reshape(table[some].shape)

        pieces = row_blocks(count, 1 if table.size * height > 1 << 28 else count)
        for part in row_blocks(height, 2048):
            blocks = self._blocks[:, part]
            for_each(
                partial(add, blocks, taken(B, blocks.T.ravel()).reshape(blocks.shape[1], -1).T),
                pieces,
            )

        def of_draws(draws: range) -> Rows:
            part = host.buffer(count, count, 1).view(np.float32)
            sums = host.buffer(1, len(draws), -(-table.shape[2] // 2))[0].view(np.float32)
            host.sum_chosen(table, self._of_blocks(draws), part, sums)
            return np.asarray(sums[:, : table.shape[2]].reshape(len(draws), *shape))

        return of_draws


class Strata(Null):
    """Permutations within groups.

    Where those are few, each kernel pair has a second statistic, which adds up the groups' own.
    That one finds a relation whose direction differs between them.
    """

    def __init__(self, groups: Grouping, seed: int) -> None:
        self._shuffles = Shuffles(groups, seed_of(seed, 3))
        members = [rows for rows in groups.members() if len(rows) > 1]
        few = members if len(members) <= _FEW_STRATA else []
        self._strata = [(rows, Permutations(len(rows), seed, k)) for k, rows in enumerate(few)]

    def statistics(self, x: Bank, y: Bank) -> Statistics:
        A, B = x.values, y.values
        each = [(len(rows), null.crosses(x, y, rows)) for rows, null in self._strata]

        def together(draws: range) -> Rows:
            return np.square(_reordered(A, B, self._shuffles.orders(draws)))[:, None]

        def both(draws: range) -> Rows:
            sums = np.zeros((len(draws), 2, B.shape[1], A.shape[1]), np.float32)
            for size, crosses in each:
                sums[:, 0] += (own := crosses(draws))
                sums[:, 1] += np.square(own) * (len(A) / size)
            np.square(sums[:, 0], out=sums[:, 0])
            return sums

        if each:
            return _weighed(both, x, y, _step(x, y, _FEWEST_ROWS_IN_BLOCKS * B.shape[1]))
        return _weighed(together, x, y, _step(x, y, B.size))


class Flips(Null):
    """A random sign on each unit's part in BᵀA. Only the units need be independent.

    Stretches of a series are not, where they meet, so the products of neighbours are left out.
    """

    def __init__(self, units: Grouping, seed: int, are_stretches: bool) -> None:
        if (
            len(units) > _MOST_UNITS and not are_stretches
        ):  # Those that share a sign are a unit too.
            dealt = np.random.default_rng(seed_of(seed, 4)).permutation(len(units)) % _MOST_UNITS
            units = Grouping(dealt[units.codes])
        self._batches, self._count = list(units.batches(1 << 15)), len(units)
        self._signs = lru_cache(256)(partial(_signs, seed_of(seed, 5), len(units)))
        self._are_stretches = are_stretches

    def statistics(self, x: Bank, y: Bank) -> Statistics:
        shape = y.values.shape[1], x.values.shape[1]
        parts = np.empty((self._count, shape[0] * shape[1]), np.float32)

        def fill(batch: tuple[Indices, Indices]) -> None:
            units, rows = batch
            parts[units] = (y.values[rows].mT @ x.values[rows]).reshape(len(units), -1)

        for_each(fill, self._batches)

        def squares(draws: range) -> Rows:
            found = np.square((signs := self._signs(draws)) @ parts)
            if self._are_stretches:
                found -= 2 * (signs[:, 1:] * signs[:, :-1]) @ (parts[1:] * parts[:-1])
            return np.asarray(found.reshape(-1, 1, *shape))

        return _weighed(squares, x, y, _step(x, y))


class Shifts(Null):
    """Circular shifts of Y, evenly spaced, which all come from one Fourier transform."""

    def __init__(self, rows: int, wanted: int, seed: int) -> None:
        self._rotations = Rotations(
            rows, wanted, seed_of(seed), max(rows // max(wanted + 1, 256), 1)
        )
        self.draws, self.orders = range(len(self._rotations.shifts)), self._rotations.orders

    def statistics(self, x: Bank, y: Bank) -> Statistics:
        steps, step = self._rotations.steps, self._rotations.step
        A, B = (bank.values[: steps * step].reshape(steps, step, -1) for bank in (x, y))
        spectra = np.fft.rfft(B, axis=0)

        def of_features(some: slice) -> Floats:
            products = np.fft.rfft(A[..., some], axis=0).conj().mT @ spectra
            crosses = np.fft.irfft(products, steps, axis=0)
            return np.asarray(
                x.weights[..., some] @ (np.square(crosses) @ y.weights[0].T)[:, None], float
            )

        width = max((1 << 21) // (steps * max(B.shape[1:])), 1)
        every = np.asarray(sum(in_order(of_features, row_blocks(A.shape[2], width))))
        return lambda draws: every[self._rotations.shifts[draws]]

    def scale(self, statistics: Statistics, x: Bank, y: Bank) -> tuple[Floats, Floats]:
        """Its draws are few and all used, so they may scale themselves: none is favoured."""
        every = statistics(self.draws)
        return every.mean(axis=0), every.std(axis=0)


def _signs(seed: np.random.SeedSequence, units: int, draws: range) -> Rows:
    signs = np.where(uniforms(seed, draws, units) < 0.5, -1, 1).astype(np.float32)
    if draws.start == 0:
        signs[0] = 1
    return signs


def _reordered(A: Rows, B: Rows, orders: Orders) -> Rows:
    """BᵀA under each order of B's rows, as one matrix product."""
    crosses: Rows = B.take(orders.T, axis=0).reshape(len(B), -1).T @ A
    return crosses.reshape(len(orders), B.shape[1], A.shape[1])


def _step(x: Bank, y: Bank, gathered: int = 0) -> int:
    """How many draws fit in cache, if each also gathers so many values."""
    return max(_PIECE_VALUES // max(x.values.shape[1] * y.values.shape[1], gathered), 1)


def _weighed(squares: Crosses, x: Bank, y: Bank, step: int) -> Statistics:
    """`squares` has shape (draws, versions, Y's features, X's). Versions join X's kernels."""
    on_x, on_y = x.weights, y.weights[0]

    def of_piece(draws: range) -> Floats:
        down = on_y @ squares(draws)
        both = down.reshape(-1, len(on_x), on_x.shape[2]).swapaxes(0, 1) @ on_x.mT
        arranged = both.reshape(len(on_x), *down.shape[:3], -1).transpose(1, 0, 2, 4, 3)
        return np.asarray(arranged.reshape(len(draws), len(on_x), -1, len(on_y)), float)

    def of_draws(draws: range) -> Floats:
        pieces = [draws[k : k + step] for k in range(0, len(draws), step)]
        spread = (
            in_order(of_piece, pieces, "permutations")
            if len(draws) * on_x[:, 0].size * on_y.shape[1] > 1 << 22
            else map(of_piece, pieces)
        )
        return np.concatenate(list(spread))

    return of_draws
