"""The counts and neighbours behind a bandwidth, from distances that stream past."""

from collections.abc import Callable, Sequence

import numpy as np

from kernelsweep.backends.cpu.loops import ranks, runs
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.sums import Tile
from kernelsweep.backends.cpu.placement import Tiled
from kernelsweep.backends.cpu.tiles import light_side, tiles_of, upper_pieces
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats, Indices, Rows
from kernelsweep.common.blocks import row_blocks, spaced
from kernelsweep.common.threads import in_order


def census(placed: Tiled, low: float, high: float) -> tuple[list[int], list[Floats]]:
    size, layout = placed.tile_size, placed.layout

    def count(piece: Tile) -> tuple[Indices, list[Floats]]:
        counts, kept = np.zeros(3, dtype=np.int64), []
        if layout is not None:
            return counts, [runs.count_piece(layout, piece, low, high, counts)]
        distances, inside = buffer(1, size, size)[0], np.empty(size * size)
        for tile in tiles_of(piece, size):
            placed.fill(placed.points[tile[0] : tile[1]], tile[2], tile[3], distances)
            found = ranks.count_tile(distances, tile, low, high, counts, inside)
            kept.append(inside[:found].copy())
        return counts, kept

    least = 0 if layout is None else light_side(placed.rows)
    seconds = costs.walk_seconds(placed.rows, placed.columns, 0.2)
    parts = in_order(count, upper_pieces(placed.rows, size, least), "median", seconds)
    counts, kept = zip(*parts, strict=True)
    return np.sum(counts, axis=0).tolist(), [part for own in kept for part in own]


def pair_distances(placed: Tiled, pairs: Indices) -> Floats:
    distances = np.empty(len(pairs))
    placed.pair_distances(pairs, distances)
    return distances


def neighbours(placed: Tiled, ks: Sequence[int], rows: Indices | None = None) -> Floats:
    def select(band: Floats) -> Floats:
        distances = band[:, : placed.rows]
        if len(ks) == 1:
            distances.partition(ks[0])
        else:
            distances.sort()  # NumPy's vectorised sort beats its selection of several ranks.
        return distances[:, ks]

    return _by_row(placed, select, placed.points if rows is None else placed.points[rows])


def rough_neighbours(placed: Tiled, ks: Sequence[int]) -> Rows:
    """Counting into bins is several times quicker than sorting. A few rows show where they go."""
    some = neighbours(placed, ks, spaced(np.arange(placed.rows), 15))
    low, high = some.min(where=some > 0, initial=some.max()), some.max()
    order = np.argsort(ks)
    wanted, bins = np.asarray(ks)[order], min(placed.rows // 4, 4096)

    def select(band: Floats) -> Rows:
        return ranks.ranked_bins(band, placed.rows, wanted, low, high, bins)

    return _by_row(placed, select, placed.points)[:, order.argsort()]


def nearest_distinct(placed: Tiled) -> Floats:
    def nearest(band: Floats) -> Floats:
        distances = band[:, : placed.rows]
        return np.asarray(distances.min(1, where=distances > 0, initial=np.inf))

    return _by_row(placed, nearest, placed.points)


def _by_row(placed: Tiled, reduce: Callable[[Floats], Rows], points: Floats) -> Rows:
    """`reduce` of the distances from each of the points to every row, in a `buffer` layer."""
    height = min(256 if placed.uses_blas else max((1 << 18) // placed.rows, 24), len(points))

    def band(rows: slice) -> list[Rows]:
        distances, results = buffer(1, height, placed.rows)[0], []
        for start in range(rows.start, rows.stop, height):
            some = points[start : min(start + height, rows.stop)]
            placed.fill(some, 0, placed.rows, distances)
            results.append(reduce(distances[: len(some)]))
        return results

    seconds = costs.walk_seconds(1, placed.columns, 2) * 2 * len(points) * placed.rows
    pieces = row_blocks(len(points), height * max(len(points) // height // 100, 1))
    bands = in_order(band, pieces, "neighbours", seconds)
    return np.concatenate([part for parts in bands for part in parts])
