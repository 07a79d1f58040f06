"""The counts and neighbours behind a bandwidth, from distances that stream past."""

from collections.abc import Callable, Sequence

import numpy as np

from kernelsweep.backends.cpu.loops import ranks
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.placement import Tiled
from kernelsweep.backends.cpu.tiles import Tile, tiles_of, upper_runs
from kernelsweep.common.arrays import Floats, Indices, Rows
from kernelsweep.common.threads import in_order


def census(placed: Tiled, low: float, high: float) -> tuple[list[int], Floats]:
    size = min(placed.tile_size, placed.rows)

    def count(run: Tile) -> tuple[Indices, list[Floats]]:
        distances, inside = buffer(1, size, size)[0], np.empty(size * size)
        counts, kept = np.zeros(3, dtype=np.int64), []
        for tile in tiles_of(run, size):
            placed.fill(
                placed.points[tile[0] : tile[1]], tile[2], tile[3], distances, tile[0] == tile[2]
            )
            kept.append(
                inside[: ranks.count_tile(distances, tile, low, high, counts, inside)].copy()
            )
        return counts, kept

    counts, kept = zip(*in_order(count, upper_runs(placed.rows, size), label="median"), strict=True)
    inside = np.concatenate([part for parts in kept for part in parts])
    return np.sum(counts, axis=0).tolist(), inside


def pair_distances(placed: Tiled, pairs: Indices) -> Floats:
    distances = np.empty(len(pairs))
    placed.pair_distances(pairs, distances)
    return distances


def neighbours(
    placed: Tiled, ks: Sequence[int], rows: Indices | None = None, rough: bool = False
) -> Rows:
    @np.errstate(over="ignore")
    def select(band: Rows) -> Rows:
        distances = band.astype(np.float32) if rough else band
        if len(ks) == 1:
            distances.partition(ks[0])
        else:
            distances.sort()  # NumPy's vectorised sort beats its selection of several ranks.
        return distances[:, ks]

    return _by_row(placed, select, placed.points if rows is None else placed.points[rows])


def nearest_distinct(placed: Tiled) -> Floats:
    return _by_row(placed, lambda band: band.min(1, where=band > 0, initial=np.inf), placed.points)


def _by_row(placed: Tiled, reduce: Callable[[Floats], Rows], points: Floats) -> Rows:
    """`reduce` of the distances from each of the points to every row."""
    height = 256 if placed.uses_blas else 32

    def band(top: int) -> list[Rows]:
        distances, results = buffer(1, height, placed.rows)[0], []
        for start in range(top, min(top + 256, len(points)), height):
            some = points[start : start + height]
            placed.fill(some, 0, placed.rows, distances)
            results.append(reduce(distances[: len(some), : placed.rows]))
        return results

    bands = in_order(band, range(0, len(points), 256), label="neighbours")
    return np.concatenate([part for parts in bands for part in parts])
