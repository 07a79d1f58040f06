"""The sums of a walk over the upper triangle, a run of tiles to a thread."""

import math
from functools import cache, partial

import numpy as np

from kernelsweep.backends.cpu.loops import sums as loops
from kernelsweep.backends.cpu.loops.lanes import WIDTH
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.placement import Tiled
from kernelsweep.backends.cpu.tiles import BLAS_TILE, DIRECT_TILE, Tile, tiles_of, upper_runs
from kernelsweep.backends.protocol import Residuals, Sums
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.threads import for_each, in_order, serial_blas


def pilot(placed: Tiled, step: int, out: Floats) -> None:
    anchors, rows = len(out) - 2, placed.rows
    points = placed.points[: anchors * step : step].copy()
    if placed.uses_blas:
        with serial_blas:
            placed.fill(points, 0, rows, out)
    else:
        placed.fill(points, 0, rows, out)
    out[anchors, :rows], out[anchors + 1, :rows] = placed.diagonal(), placed.lift()


def sums(
    residuals: Residuals, pairs: Indices, shard: int, shards: int, pairs_by_row: bool = False
) -> Sums:
    placed, sources, profiles, offsets = residuals
    rows, kernels = placed[0].rows, len(sources)
    lines = kernels + len(pairs) * pairs_by_row
    uses_blas = True in [each.uses_blas for each in placed]
    size = _tile_size(len(placed), uses_blas)
    # With only one tile, threads take a geometry each.
    by_geometry = uses_blas and rows <= size and rows**2 * placed[0].columns > 2e7

    def of_run(run: Tile) -> tuple[Floats, Floats, Floats]:
        top, bottom, start, stop = run
        bases = buffer(len(placed), bottom - top, min(size, stop - start))
        by_row, by_column = np.zeros((lines, bottom - top)), buffer(1, lines, stop - start)[0]
        by_column.fill(0.0)
        totals = np.zeros(kernels + len(pairs))

        def fill(tile: Tile, source: int) -> None:
            points = placed[source].points[top:bottom]
            placed[source].fill(points, tile[2], tile[3], bases[source], tile[2] == top)

        for tile in tiles_of(run, size):
            if by_geometry:
                for_each(partial(fill, tile), range(len(placed)))
            else:
                for source in range(len(placed)):
                    fill(tile, source)
            loops.absorb(
                bases, tile, sources, profiles, offsets, pairs, by_row, by_column, start, totals
            )
        return by_row, by_column, totals

    if rows <= size and not uses_blas and not shard:  # Setting out would cost more than the sums.
        by_row, by_column, totals = of_run((0, rows, 0, rows))
        return by_row + by_column[:, :rows], totals
    costs.warn_if_slow(
        costs.walk_seconds(rows, sum(each.columns for each in placed), kernels) / shards,
        f"an exact score of {rows:,} rows",
    )
    runs = upper_runs(rows, size)[shard::shards]
    parts = in_order(of_run, runs, label="kernels")
    row_sums, totals = np.zeros((lines, offsets.shape[1])), np.zeros(kernels + len(pairs))
    for (by_row, by_column, run_totals), (top, bottom, left, _) in zip(parts, runs, strict=True):
        row_sums[:, top:bottom] += by_row
        row_sums[:, left : left + by_column.shape[1]] += by_column
        totals += run_totals
    return row_sums[:, :rows], totals


@cache
def _tile_size(geometries: int, uses_blas: bool) -> int:
    """A thread holds a tile of each geometry. BLAS gains more from large ones than caches lose."""
    largest, values = (BLAS_TILE, 1 << 23) if uses_blas else (DIRECT_TILE, 1 << 21)
    return min(largest, max(math.isqrt(values // geometries) // WIDTH, 1) * WIDTH)
