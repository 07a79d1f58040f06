"""The sums of a walk over the upper triangle, a piece to a thread."""

import math
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from kernelsweep.backends.cpu.loops import runs
from kernelsweep.backends.cpu.loops import sums as loops
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.sums import Tile
from kernelsweep.backends.cpu.placement import Tiled
from kernelsweep.backends.cpu.tiles import DIRECT_TILE, tiles_of, upper_pieces
from kernelsweep.backends.cpu.values import between
from kernelsweep.backends.formulas import Profile
from kernelsweep.backends.protocol import Residuals, Sums
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.threads import for_each, in_order, thread_count


def pilot(placed: Tiled, step: int, out: Floats) -> None:
    anchors, rows = len(out) - 2, placed.rows
    points = placed.points[: anchors * step : step].copy()
    if placed.uses_blas and rows > placed.tile_size:

        def fill(span: slice) -> None:
            out[:anchors, span] = between(placed, Profile(), points, span)

        for_each(fill, row_blocks(rows, placed.tile_size), seconds=1e-9 * rows * placed.columns)
    else:
        with serial_blas if placed.uses_blas else nullcontext():
            placed.fill(points, 0, rows, out)
    out[anchors, :rows], out[anchors + 1, :rows] = placed.diagonal(), placed.lift()


def sums(
    residuals: Residuals, pairs: Indices, shard: int, shards: int, pairs_by_row: bool = False
) -> Sums:
    placed = residuals.placed
    rows, kernels = placed[0].rows, len(residuals.sources)
    lines = kernels + len(pairs) * pairs_by_row
    layouts = [each.layout for each in placed]
    are_direct = all(layout is not None for layout in layouts)
    size = min(max(each.tile_size for each in placed), _largest_tile(len(placed), are_direct))
    add = (
        _compiled(np.array(layouts), residuals, pairs)
        if are_direct
        else partial(_tile_by_tile, residuals, pairs, size)
    )

    def of_piece(piece: Tile) -> tuple[Floats, Floats, Floats]:
        top, bottom, left, right = piece
        by_row, by_column = np.zeros((lines, bottom - top)), buffer(1, lines, right - left)[0]
        by_column.fill(0.0)
        add(piece, by_row, by_column, totals := np.zeros(kernels + len(pairs)))
        return by_row, by_column, totals

    if rows <= size and are_direct and not shard:  # Setting out would cost more than the sums.
        by_row, by_column, totals = of_piece((0, rows, 0, rows))
        return by_row + by_column[:, :rows], totals
    seconds = costs.walk_seconds(rows, sum(each.columns for each in placed), kernels) / shards
    costs.warn_if_slow(seconds, f"an exact score of {rows:,} rows")
    pieces = upper_pieces(rows, size, 2 * size if are_direct and len(placed) < 8 else 0)[
        shard::shards
    ]
    if not are_direct and len(pieces) < min(len(placed), thread_count()) and seconds > 0.004:
        add = partial(add, each=in_order)  # With few pieces, threads take a geometry each.
        with serial_blas:
            parts: Iterable[tuple[Floats, Floats, Floats]] = list(map(of_piece, pieces))
    else:
        parts = in_order(of_piece, pieces, label="kernels", seconds=seconds)
    row_sums, totals = np.zeros((lines, rows)), np.zeros(kernels + len(pairs))
    for (by_row, by_column, own), (top, bottom, left, right) in zip(parts, pieces, strict=True):
        row_sums[:, top:bottom] += by_row
        row_sums[:, left:right] += by_column[:, : right - left]
        totals += own
    return row_sums, totals


def _compiled(layouts: runs.Layout, residuals: Residuals, pairs: Indices) -> Callable[..., None]:
    return lambda piece, *sums: runs.walk_piece(layouts, piece, *residuals[1:], pairs, *sums)


def _tile_by_tile(
    residuals: Residuals,
    pairs: Indices,
    size: int,
    piece: Tile,
    *sums: Floats,
    each: Callable[..., Any] = map,
) -> None:
    placed = residuals.placed
    bases = buffer(len(placed), min(size, piece[1] - piece[0]), min(size, piece[3] - piece[2]))

    def fill(tile: Tile, source: int) -> None:
        own = placed[source]
        own.fill(own.points[tile[0] : tile[1]], tile[2], tile[3], bases[source])

    for tile in tiles_of(piece, size):
        list(each(partial(fill, tile), range(len(placed))))
        loops.absorb(bases, tile, piece, *residuals[1:], pairs, *sums)


def _largest_tile(geometries: int, are_direct: bool) -> int:
    """A thread holds a tile of each geometry, unless a compiled run cuts smaller ones itself."""
    return DIRECT_TILE if are_direct else max(math.isqrt((1 << 23) // geometries) // 32, 1) * 32
