"""The ways in which a test breaks any relation between two banks of kernels.

With features A and B, every kernel pair's statistic is a weighted sum of the squares of AᵀB. So a
null only has to give that product under each of its draws, of which number 0 is the observed one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from kernelsweep.backends import host
from kernelsweep.backends.protocol import Orders
from kernelsweep.common.arrays import Floats, Indices, Rows
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.threads import for_each, in_order
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.banks import Bank
from kernelsweep.dependence.inference.shuffles import Rotations, Shuffles, seed_of, uniforms

Crosses = Callable[[range], Rows]  # For some draws, each one's AᵀB.
Statistics = Callable[[range], Floats]  # Likewise, in shape (draws, X's kernels, Y's kernels).

_PIECE_VALUES = 1 << 19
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
        crosses = self.crosses(x.values, y.values)
        return _weighed(lambda draws: np.square(crosses(draws))[:, None], x, y)

    def scale(self, statistics: Statistics, x: Bank, y: Bank) -> tuple[Floats, Floats]:
        n = len(x.values)
        deviations = np.outer(x.lengths, y.lengths) * (2 / (n * (n - 3))) ** 0.5
        return np.outer(x.traces, y.traces) / (n - 1), deviations

    def crosses(self, A: Rows, B: Rows) -> Crosses:
        count, height = self._blocks.shape
        if height == 1:
            return lambda draws: A.T @ B.take(self._of_blocks(draws), axis=0)

        def of_rows(part: slice) -> Rows:
            blocks = self._blocks[:, part]
            return np.asarray(A[blocks.T].reshape(blocks.shape[1], -1).T @ B[blocks])

        parts = iter(in_order(of_rows, row_blocks(height, 1024)))
        table = next(parts).reshape(count, count, -1)  # By Y's block, and then by X's.
        for part in parts:
            table += part.reshape(table.shape)
        table[:, 0] += (A[self._left_over].T @ B[self._left_over]).ravel()

        def of_draws(draws: range) -> Rows:
            sums = np.empty((len(draws), table.shape[2]), np.float32)
            host.sum_chosen(table, self._of_blocks(draws), sums)
            return sums.reshape(len(draws), A.shape[1], B.shape[1])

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
        each = [(len(rows), null.crosses(A[rows], B[rows])) for rows, null in self._strata]

        def together(draws: range) -> Rows:
            return np.asarray(
                np.square(A.T @ B.take(self._shuffles.orders(draws), axis=0))[:, None]
            )

        def both(draws: range) -> Rows:
            sums = np.zeros((len(draws), 2, A.shape[1], B.shape[1]), np.float32)
            for size, crosses in each:
                sums[:, 0] += (own := crosses(draws))
                sums[:, 1] += np.square(own) * (len(A) / size)
            np.square(sums[:, 0], out=sums[:, 0])
            return sums

        return _weighed(both, x, y) if each else _weighed(together, x, y, B.size)


class Flips(Null):
    """A random sign on each unit's part in AᵀB. Only the units need be independent.

    Stretches of a series are not, where they meet, so the products of neighbours are left out.
    """

    def __init__(self, units: Grouping, seed: int, are_stretches: bool) -> None:
        if (
            len(units) > _MOST_UNITS and not are_stretches
        ):  # Those that share a sign are a unit too.
            dealt = np.random.default_rng(seed_of(seed, 4)).permutation(len(units)) % _MOST_UNITS
            units = Grouping(dealt[units.codes])
        self._batches, self._count = list(units.batches(1 << 15)), len(units)
        self._seed, self._are_stretches = seed_of(seed, 5), are_stretches
        self._signs = lru_cache(256)(self._drawn_signs)

    def statistics(self, x: Bank, y: Bank) -> Statistics:
        shape = x.values.shape[1], y.values.shape[1]
        parts = np.empty((self._count, shape[0] * shape[1]), np.float32)

        def fill(batch: tuple[Indices, Indices]) -> None:
            units, rows = batch
            parts[units] = (x.values[rows].mT @ y.values[rows]).reshape(len(units), -1)

        for_each(fill, self._batches)

        def squares(draws: range) -> Rows:
            found = np.square((signs := self._signs(draws)) @ parts)
            if self._are_stretches:
                found -= 2 * (signs[:, 1:] * signs[:, :-1]) @ (parts[1:] * parts[:-1])
            return np.asarray(found.reshape(-1, 1, *shape))

        return _weighed(squares, x, y)

    def _drawn_signs(self, draws: range) -> Rows:
        signs = np.where(uniforms(self._seed, draws, self._count) < 0.5, -1, 1).astype(np.float32)
        if draws.start == 0:
            signs[0] = 1
        return signs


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
            return np.asarray(x.weights[:, some] @ (np.square(crosses) @ y.weights.T), float)

        width = max((1 << 21) // (steps * max(B.shape[1:])), 1)
        every = np.asarray(sum(in_order(of_features, row_blocks(A.shape[2], width))))
        return lambda draws: every[self._rotations.shifts[draws]]

    def scale(self, statistics: Statistics, x: Bank, y: Bank) -> tuple[Floats, Floats]:
        """Its draws are few and all used, so they may scale themselves: none is favoured."""
        every = statistics(self.draws)
        return every.mean(axis=0), every.std(axis=0)


def _weighed(squares: Crosses, x: Bank, y: Bank, values_in_a_draw: int = 0) -> Statistics:
    """`squares` has shape (draws, versions, X's features, Y's). Versions join X's kernels."""
    rows = min(len(y.values), _FEWEST_ROWS_IN_BLOCKS)
    size = max(values_in_a_draw, y.values.shape[1] * max(x.values.shape[1], rows))
    step = max(_PIECE_VALUES // size, 1)

    def of_piece(draws: range) -> Floats:
        found = squares(draws)
        across = found.reshape(-1, found.shape[-1]) @ y.weights.T
        weighed = x.weights @ across.reshape(*found.shape[:-1], -1)
        return np.asarray(weighed.reshape(len(draws), -1, len(y.weights)), float)

    def of_draws(draws: range) -> Floats:
        pieces = [draws[k : k + step] for k in range(0, len(draws), step)]
        spread = (
            in_order(of_piece, pieces, "permutations")
            if len(pieces) > 12
            else map(of_piece, pieces)
        )
        return np.concatenate(list(spread))

    return of_draws
