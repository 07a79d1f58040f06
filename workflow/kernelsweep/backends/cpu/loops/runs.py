"""A thread's whole piece of work in one call, so that it never waits for the GIL between tiles.

These serve rows whose bases are summed directly. A `Layout` holds addresses, so that one compiled
version takes any number of geometries; the caller keeps their arrays alive.
"""

import numpy as np
from numba import carray
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops.bases import fill_directly, take_roots
from kernelsweep.backends.cpu.loops.lanes import WIDTH, pointer
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.products import multiply_both_ways
from kernelsweep.backends.cpu.loops.profiles import apply_profile
from kernelsweep.backends.cpu.loops.ranks import count_tile
from kernelsweep.backends.cpu.loops.sums import Tile, absorb
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.jit import inline, loop

# The addresses of the points and of their panels, then the columns, the terms, and 1 for roots.
Layout = NDArray[np.int64]
NO_LAYOUT: Layout = np.empty(0, np.int64)

_HEIGHT, _WIDTH = 96, 256  # Of the tiles within a piece. A few of them fit in the L2 cache.
PADDING = 32  # Of a stored tile's rows: whole lanes on every processor, so that it can travel.


@loop
def layout_of(points: Floats, panels: Floats, terms: int, rooted: bool) -> Layout:
    layout = np.empty(5, np.int64)
    layout[0], layout[1] = points.ctypes.data, panels.ctypes.data
    layout[2], layout[3], layout[4] = points.shape[1], terms, rooted
    return layout


@inline
def _fill(layout: Layout, tile: Tile, upper: bool, out: Floats) -> None:
    top, bottom, left, right = tile
    points = carray(pointer(layout[0]), (bottom, layout[2]))
    panels = carray(pointer(layout[1]), (-(-right // WIDTH), layout[2], WIDTH))
    fill_directly(
        points[top:], panels, left, right, layout[3], out, top - left if upper else -bottom
    )
    if layout[4]:
        take_roots(out[: bottom - top], right - left)


@loop
def walk_piece(
    layouts: Layout,
    piece: Tile,
    sources: Indices,
    profiles: Floats,
    offsets: Floats,
    pairs: Indices,
    by_row: Floats,
    by_column: Floats,
    totals: Floats,
) -> None:
    """`absorb` each tile of the piece."""
    top, bottom, start, stop = piece
    bases = buffer(len(layouts), min(_HEIGHT, bottom - top), min(_WIDTH, stop - start))
    for left in range(start, stop, _WIDTH):
        right = min(left + _WIDTH, stop)
        for first in range(top, min(bottom, right), _HEIGHT):
            tile = first, min(first + _HEIGHT, bottom), left, right
            for source in range(len(layouts)):
                _fill(layouts[source], tile, True, bases[source])
            absorb(bases, tile, piece, sources, profiles, offsets, pairs, by_row, by_column, totals)


@loop
def count_piece(layout: Layout, piece: Tile, low: float, high: float, counts: Indices) -> Floats:
    """`count_tile` for each tile of the piece. Returns the values that lie between."""
    top, bottom, start, stop = piece
    bases, kept = buffer(1, _HEIGHT, _WIDTH)[0], 0
    inside = np.empty(2 * bases.size)
    for left in range(start, stop, _WIDTH):
        right = min(left + _WIDTH, stop)
        for first in range(top, min(bottom, right), _HEIGHT):
            tile = first, min(first + _HEIGHT, bottom), left, right
            _fill(layout, tile, True, bases)
            if kept + bases.size > len(inside):
                inside = _enlarged(inside)
            kept += count_tile(bases, tile, low, high, counts, inside[kept:])
    return inside[:kept]


@inline
def _enlarged(values: Floats) -> Floats:
    larger = np.empty(2 * len(values))
    for k in range(len(values)):
        larger[k] = values[k]
    return larger


@loop
def slot(memory: Floats, rows: int, size: int, tile: Tile) -> Floats:
    """Where a tile lies in a triangle that is stored band by band. With no `rows`, at the start."""
    top, bottom, left, right = tile
    width, across, bands = -(-(right - left) // PADDING) * PADDING, -(-rows // PADDING), top // size
    start = top * (across * PADDING) - size * size * (bands * (bands - 1) // 2)
    start = start + (bottom - top) * (left - top) if rows else 0
    return memory[start : start + (bottom - top) * width].reshape(bottom - top, width)


@loop
def multiply_piece(
    layout: Layout,
    profile: tuple[float, float, float, float, float],
    piece: Tile,
    memory: Floats,
    rows: int,
    size: int,
    vectors: Floats,
    by_row: Floats,
    by_column: Floats,
) -> None:
    """Given a layout, compute each tile into its `slot`. Given vectors, multiply by it."""
    top, bottom, start, stop = piece
    for first in range(top, bottom, size):
        for left in range(max(start, first), stop, size):
            tile = first, min(first + size, bottom), left, min(left + size, stop)
            values, width = slot(memory, rows, size, tile), tile[3] - left
            if len(layout):
                _fill(layout, tile, False, values)
                apply_profile(values, width, profile)
                for i in range(len(values)):
                    for j in range(width, values.shape[1]):
                        values[i, j] = 0.0
            if len(vectors):
                multiply_both_ways(vectors, values, tile, piece, by_row, by_column)
