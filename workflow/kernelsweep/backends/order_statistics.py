"""Exact order statistics of the squared distances between rows, in O(n) memory."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops import ranks as loops
from kernelsweep.backends.cpu.loops.bases import pair_distances
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.tiles import Distances, Tile, tiles_of, upper_runs
from kernelsweep.common.arrays import Floats, binary_unit
from kernelsweep.common.threads import in_order

_KEEP_ALL_PAIRS = 20_000


class _Ranked(ABC):
    """Squared distances, in multiples of `unit`². Zeros give way where they would decide."""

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
        return loops.ranked_gaps(self._ordered, *ranks)

    def _ties(self) -> int:
        copies = np.unique_counts(self._ordered).counts
        return int((copies * (copies - 1) // 2).sum())

    def _neighbours(self, ks: Sequence[int]) -> Floats:
        gaps = np.empty((len(ks), self.rows))
        for k, out in zip(ks, gaps, strict=True):
            loops.neighbour_gaps(self._ordered, k, out)
        return gaps

    def _nearest_distinct(self) -> Floats:
        values, copies = np.unique(self._ordered, return_counts=True)
        steps = np.diff(values, prepend=-np.inf, append=np.inf)
        return np.repeat(np.square(np.minimum(steps[:-1], steps[1:])), copies)


class RowDistances(_Ranked):
    """Between rows of several columns, which stream past in tiles or bands."""

    def __init__(self, X: Floats) -> None:
        self._geometry = Distances(X)
        self.rows, self.unit = len(X), self._geometry.unit

    def _at_ranks(self, ranks: tuple[int, int]) -> tuple[float, float]:
        return _at_ranks(self._geometry, ranks)

    def _ties(self) -> int:
        return _census(self._geometry, 0.0, 0.0)[0][1]

    def _neighbours(self, ks: Sequence[int]) -> Floats:
        return np.ascontiguousarray(_by_row(self._geometry, partial(_select, ks=ks)).T)

    def _nearest_distinct(self) -> Floats:
        return _by_row(self._geometry, lambda band: band.min(1, where=band > 0, initial=np.inf))

    def _medians(self, ks: Sequence[int]) -> Floats:
        """Rows sort faster in float32, and rounding keeps their order.

        So rounded distances show which few rows can hold a median, and only those are redone.
        """

        @np.errstate(over="ignore")
        def rounded(distances: Floats) -> Any:
            return _select(distances.astype(np.float32), ks)

        if len(ks) == 1:
            return super()._medians(ks)
        rough, middle = _by_row(self._geometry, rounded), list(_middle_ranks(0, self.rows))
        low, high = np.sort(rough, axis=0)[middle]
        doubtful, below = (rough >= low) & (rough <= high), (rough < low).sum(axis=0)
        rows = np.flatnonzero(doubtful.any(axis=1))
        exact = _by_row(self._geometry, partial(_select, ks=ks), self._geometry.points[rows])
        candidates = (np.sort(exact[doubtful[rows, k], k]) for k in range(len(ks)))
        return np.array([own[middle - below[k]].mean() for k, own in enumerate(candidates)])


def _select(distances: NDArray[Any], ks: Sequence[int]) -> NDArray[Any]:
    if len(ks) == 1:
        distances.partition(ks[0])
    else:
        distances.sort()  # NumPy's vectorised sort beats its selection of several ranks.
    return distances[:, ks]


def _middle_ranks(skipped: int, pairs: int) -> tuple[int, int]:
    return (skipped + pairs - 1) // 2, (skipped + pairs) // 2


def _at_ranks(geometry: Distances, ranks: tuple[int, int]) -> tuple[float, float]:
    """Bracket the ranks from a sample, count what lies below, and select among what is inside."""
    pairs = math.comb(geometry.rows, 2)
    sample = _sampled_distances(geometry, pairs) if pairs > _KEEP_ALL_PAIRS else np.empty(0)
    centre, margin = ranks[0] / pairs * len(sample), 2 * math.sqrt(len(sample)) + 1
    while True:
        low = sample[int(centre - margin)] if centre >= margin else 0.0
        high = sample[int(centre + margin)] if centre + margin < len(sample) else math.inf
        (under_low, up_to_low, up_to_high), inside = _census(geometry, low, high)
        if under_low <= ranks[0] and ranks[1] < up_to_high:
            break
        margin *= 8

    # With the ends of the bracket around it, every rank has a place in `inside`.
    inside = np.concatenate([[low], inside, [high]])
    first, second = (min(max(rank - up_to_low + 1, 0), len(inside) - 1) for rank in ranks)
    inside.partition(second)
    return float(inside[second] if first == second else inside[:second].max()), float(
        inside[second]
    )


def _sampled_distances(geometry: Distances, pairs: int) -> Floats:
    """The sample only steers the search, so its seed cannot change the answer."""
    size = int(pairs ** (2 / 3) / math.sqrt(4 + geometry.columns / 8))
    chosen = np.random.default_rng(0).integers(geometry.rows, size=(size, 2))
    chosen = chosen[chosen[:, 0] != chosen[:, 1]]
    sample = np.empty(len(chosen))
    pair_distances(geometry.points, chosen, sample)
    sample.sort()
    return sample


def _census(geometry: Distances, low: float, high: float) -> tuple[list[int], Floats]:
    size = min(geometry.tile_size, geometry.rows)

    def count(run: Tile) -> tuple[NDArray[np.int64], list[Floats]]:
        distances, inside = buffer(1, size, size)[0], np.empty(size * size)
        counts, kept = np.zeros(3, dtype=np.int64), []
        for tile in tiles_of(run, size):
            geometry.fill(geometry.points[tile[0] : tile[1]], tile[2], tile[3], distances)
            kept.append(inside[: loops.census(distances, tile, low, high, counts, inside)].copy())
        return counts, kept

    counts, kept = zip(*in_order(count, upper_runs(geometry.rows, size), "median"), strict=True)
    return np.sum(counts, axis=0).tolist(), np.concatenate(
        [part for parts in kept for part in parts]
    )


def _by_row(
    geometry: Distances, reduce: Callable[[Floats], Floats], chosen: Floats | None = None
) -> Floats:
    """`reduce` of the distances from each of the `chosen` points, or of all, to every row."""
    own = geometry.points if chosen is None else chosen
    height = 256 if geometry.uses_blas else 32

    def band(top: int) -> list[Floats]:
        distances, results = buffer(1, height, geometry.rows)[0], []
        for start in range(top, min(top + 256, len(own)), height):
            points = own[start : start + height]
            geometry.fill(points, 0, geometry.rows, distances)
            results.append(reduce(distances[: len(points), : geometry.rows]))
        return results

    bands = in_order(band, range(0, len(own), 256), "neighbours")
    return np.concatenate([part for parts in bands for part in parts])
