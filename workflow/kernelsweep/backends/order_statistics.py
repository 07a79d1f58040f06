"""Exact order statistics of the squared distances between rows, in O(n) memory."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from kernelsweep.backends import host
from kernelsweep.backends.choice import active
from kernelsweep.backends.formulas import Base, Geometry
from kernelsweep.backends.protocol import Census
from kernelsweep.common.arrays import Floats, Indices, Rows, binary_unit
from kernelsweep.common.threads import in_order

_KEEP_ALL, _PARTITIONED = 20_000, 200_000
_FEWEST_ROUGH_ROWS = 400


class _Ranked(ABC):
    """Squared distances, in multiples of `unit`².

    Where ties would make a statistic zero, it is taken over the distances above zero instead.
    """

    rows: int
    unit: float

    def median(self) -> float:
        """Over all pairs of rows."""
        pairs = math.comb(self.rows, 2)
        if median := sum(self._at_ranks(_middle_ranks(0, pairs))) / 2:
            return median
        ties = self._ties()
        return sum(self._at_ranks(_middle_ranks(ties, pairs))) / 2 if ties < pairs else 0.0

    def typical_neighbours(self, average: str, ks: Sequence[int]) -> list[float]:
        """For each k, the "median" or "mean" distance to a row's k-th neighbour."""
        found = self._medians(ks) if average == "median" else self._neighbours(ks).mean(axis=1)
        if zeros := np.flatnonzero(found == 0).tolist():
            tied = self._neighbours([ks[zero] for zero in zeros])
            untied = np.where(tied > 0, tied, self._nearest_distinct())
            found[zeros] = getattr(np, average)(untied, axis=1)
        return list(map(float, found))

    def _medians(self, ks: Sequence[int]) -> Floats:
        """A fraction of the cost of `np.median`, which is felt over thousands of columns."""
        distances, half = self._neighbours(ks), self.rows // 2
        distances.partition(half)
        lower = distances[:, half] if self.rows % 2 else distances[:, :half].max(axis=1)
        medians: Floats = (lower + distances[:, half]) / 2
        return medians

    @abstractmethod
    def _at_ranks(self, ranks: tuple[int, int]) -> tuple[float, float]: ...

    @abstractmethod
    def _ties(self) -> int: ...

    @abstractmethod
    def _neighbours(self, ks: Sequence[int]) -> Floats:
        """A row for each k."""

    @abstractmethod
    def _nearest_distinct(self) -> Floats: ...


class ColumnDistances(_Ranked):
    """In one column, a single sort answers everything."""

    def __init__(self, X: Floats) -> None:
        self.rows, self.unit = len(X), binary_unit(X)
        self._ordered = np.sort(X[:, 0] / self.unit)

    def _at_ranks(self, ranks: tuple[int, int]) -> tuple[float, float]:
        return host.ranked_gaps(self._ordered, *ranks)

    def _ties(self) -> int:
        copies = np.unique_counts(self._ordered).counts
        return int((copies * (copies - 1) // 2).sum())

    def _neighbours(self, ks: Sequence[int]) -> Floats:
        gaps = np.empty((len(ks), self.rows))
        host.neighbour_gaps(self._ordered, np.array(ks), gaps)
        return gaps

    def _nearest_distinct(self) -> Floats:
        values, copies = np.unique(self._ordered, return_counts=True)
        steps = np.diff(values, prepend=-np.inf, append=np.inf)
        return np.repeat(np.square(np.minimum(steps[:-1], steps[1:])), copies)


class RowDistances(_Ranked):
    """Between rows of several columns, which the back end counts without keeping."""

    def __init__(self, X: Rows) -> None:
        self._backend = active.get()
        self._placed = self._backend.place(X, Geometry(Base.SQUARED_DISTANCE), centred=True)
        self.rows, self.unit, self._values = len(X), self._placed.unit, X.size // len(X)

    def _at_ranks(self, ranks: tuple[int, int]) -> tuple[float, float]:
        pairs = math.comb(self.rows, 2)
        sample = self._sample(pairs) if pairs > _KEEP_ALL else np.empty(0)
        return _selected(ranks, pairs, sample, partial(self._backend.census, self._placed))

    def _sample(self, pairs: int) -> Floats:
        """The sample only steers the search, so neither its seed nor a row that is paired with
        itself can change the answer."""
        size = int(pairs ** (2 / 3) / math.sqrt(4 + self._values / 8))
        seconds = size * (2e-8 + 1e-9 * self._values) / self._backend.pace
        pieces = range(min(math.ceil(seconds / 5e-4), 32))

        def distances(seed: int) -> Floats:
            chosen = np.random.default_rng(seed).integers(self.rows, size=(size // len(pieces), 2))
            return self._backend.pair_distances(self._placed, chosen)

        return np.concatenate(list(in_order(distances, pieces, seconds=seconds)))

    def _ties(self) -> int:
        return self._backend.census(self._placed, 0.0, 0.0)[0][1]

    def _neighbours(self, ks: Sequence[int]) -> Floats:
        return np.ascontiguousarray(self._backend.neighbours(self._placed, ks).T)

    def _nearest_distinct(self) -> Floats:
        return self._backend.nearest_distinct(self._placed)

    def _medians(self, ks: Sequence[int]) -> Floats:
        """Rough distances show which few rows can hold a median, and only those are redone."""
        if self.rows < _FEWEST_ROUGH_ROWS:
            return super()._medians(ks)
        rough = self._backend.rough_neighbours(self._placed, ks)
        middle = list(_middle_ranks(0, self.rows))
        low, high = np.sort(rough, axis=0)[middle]
        doubtful, below = (rough >= low) & (rough <= high), (rough < low).sum(axis=0)
        rows = np.flatnonzero(doubtful.any(axis=1))
        exact = self._backend.neighbours(self._placed, ks, rows)
        candidates = (np.sort(exact[doubtful[rows, k], k]) for k in range(len(ks)))
        return np.array([own[middle - below[k]].mean() for k, own in enumerate(candidates)])


def _selected(
    ranks: Sequence[int], count: int, sample: Floats, census: Callable[[float, float], Census]
) -> tuple[float, float]:
    """Bracket the ranks from a sample, count what lies below, and select among the rest."""
    sample.sort()
    centre, margin = ranks[0] / count * len(sample), 2 * math.sqrt(len(sample)) + 1
    while True:
        low = sample[int(centre - margin)] if centre >= margin else 0.0
        high = sample[int(centre + margin)] if centre + margin < len(sample) else math.inf
        (under_low, to_low, to_high), parts = census(low, high)
        if under_low <= ranks[0] and ranks[1] < to_high:
            break
        margin *= 8
    # With the ends of the bracket around them, every rank has a place among the parts.
    parts.append(np.array([low, high]))
    kept = sum(map(len, parts))
    first, second = (min(max(rank - to_low + 1, 0), kept - 1) for rank in ranks)
    if _PARTITIONED < kept < count / 2:
        sample = np.concatenate([part[:: kept // _KEEP_ALL] for part in parts])
        return _selected((first, second), kept, sample, partial(_census_of, parts))
    (inside := np.concatenate(parts)).partition(second)
    lower = inside[second] if first == second else inside[:second].max()
    return float(lower), float(inside[second])


def _census_of(parts: list[Floats], low: float, high: float) -> Census:
    def count(first: int) -> tuple[Indices, list[Floats]]:
        counts = np.zeros(3, np.int64)
        return counts, [host.count_values(own, low, high, counts) for own in parts[first::16]]

    found = in_order(count, range(16), seconds=2e-9 * sum(map(len, parts)))
    counts, kept = zip(*found, strict=True)
    return np.sum(counts, axis=0).tolist(), [part for own in kept for part in own]


def _middle_ranks(skipped: int, pairs: int) -> tuple[int, int]:
    return (skipped + pairs - 1) // 2, (skipped + pairs) // 2
