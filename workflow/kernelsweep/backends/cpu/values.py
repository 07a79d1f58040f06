"""A kernel's values themselves."""

import numpy as np

from kernelsweep.backends.cpu.loops.lanes import WIDTH
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.profiles import apply_profile
from kernelsweep.backends.cpu.loops.sums import Tile
from kernelsweep.backends.cpu.placement import Tiled
from kernelsweep.backends.cpu.tiles import DIRECT_TILE
from kernelsweep.backends.formulas import IDENTITY, Profile
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats, Rows
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.threads import for_each


def tile_values(
    placed: Tiled, profile: Profile, points: Floats, left: int, right: int, out: Floats
) -> Floats:
    """The values of `points` against rows left..right, as a view of the `buffer` layer `out`."""
    placed.fill(points, left, right, out)
    if profile.kind != IDENTITY:
        apply_profile(out[: len(points)], right - left, profile[:])
    return out[: len(points), : right - left]


def between(placed: Tiled, profile: Profile, points: Floats, columns: slice) -> Floats:
    """The values of `points` against any run of the placed rows."""
    left, right = columns.start - columns.start % WIDTH, columns.stop
    out = buffer(1, len(points), right - left)[0]
    return tile_values(placed, profile, points, left, right, out)[:, columns.start - left :]


def block(placed: Tiled, profile: Profile, rows: Rows) -> Floats:
    return between(placed, profile, placed.points_of(rows), slice(0, placed.rows))


def block_times(placed: Tiled, profile: Profile, rows: Rows, weights: Floats) -> Floats:
    points = placed.points_of(rows)
    scratch = buffer(1, len(rows), min(placed.tile_size, placed.rows))[0]
    result = np.zeros((len(rows), weights.shape[1]))
    for tile in row_blocks(placed.rows, placed.tile_size):
        result += (
            tile_values(placed, profile, points, tile.start, tile.stop, scratch) @ weights[tile]
        )
    return result


def matrix(placed: Tiled, profile: Profile, rows: Rows | None) -> Floats:
    symmetric, size, width = rows is None, max(placed.tile_size, DIRECT_TILE // 2), placed.rows
    points = placed.points if rows is None else placed.points_of(rows)
    result = np.empty((len(points), width))

    def fill(piece: Tile) -> None:
        top, bottom, start, stop = piece
        scratch = buffer(1, bottom - top, min(size, width))[0]
        for left in range(start, stop, size):
            right = min(left + size, stop)
            tile = tile_values(placed, profile, points[top:bottom], left, right, scratch)
            result[top:bottom, left:right] = tile
            if symmetric and left > top:
                result[left:right, top:bottom] = tile.T

    length = size if placed.uses_blas else 8 * size
    pieces = [
        (top, min(top + size, len(points)), left, min(left + length, width))
        for top in range(0, len(points), size)
        for left in range(top * symmetric, width, length)
    ]
    for_each(fill, pieces, seconds=costs.walk_seconds(1, placed.columns, 4) * result.size)
    return result


def diagonal(placed: Tiled, profile: Profile) -> Floats:
    values: Floats = buffer(1, 1, placed.rows)[0]
    values[0, : placed.rows] = placed.diagonal()
    apply_profile(values, placed.rows, profile[:])
    return values[0, : placed.rows]
