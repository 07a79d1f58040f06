"""The fused loop behind every score: the profile, the residual and the sums in one pass."""

import numpy as np

from kernelsweep.backends.cpu.loops.lanes import WIDTH, keep, load, store, total, zeros
from kernelsweep.backends.cpu.loops.padding import (
    ALL_LANES,
    buffer,
    first_lanes_above,
    lanes_between,
)
from kernelsweep.backends.cpu.loops.profiles import evaluate, read
from kernelsweep.backends.formulas import EXPONENTIAL
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.jit import inline, loop

STRIP = 4  # Rows evaluated before their products are taken, so that they are still in L1.


Tile = tuple[int, int, int, int]  # top, bottom, left, right


@inline
def _add_residuals(
    rows: tuple[int, int, int, int, int],
    tile: Tile,
    piece: Tile,
    profile: tuple[float, float, float, float, float],
    is_whole: bool,
    arrays: tuple[Floats, Floats, Floats, Floats, Floats],
) -> float:
    """One kernel over one strip: keeps its residuals, sums them, and returns their squares."""
    source, k, slot, strip, depth = rows
    bases, offsets, strips, by_row, by_column = arrays
    top, _, left, right = tile
    width, across, squares = right - left, left - piece[2], zeros()
    for i in range(strip, strip + depth):
        offset, row_sum = offsets[k, np.uintp(top + i)], zeros()
        for at in range(first_lanes_above(top + strip - left), width, WIDTH):
            value = evaluate(load(bases, (source, i, at)), profile)
            residual = value - (load(offsets, (k, left + at)) + offset)
            if not is_whole:
                wanted = lanes_between(top + i + 1 - left - at, width - at)
                if wanted != ALL_LANES:
                    residual = keep(residual, wanted, 0.0)
            store(strips, (slot, i - strip, at), residual)
            column = (k, across + at)
            store(by_column, column, load(by_column, column) + residual)
            row_sum = row_sum + residual
            squares = squares + residual * residual
        by_row[k, np.uintp(top - piece[0] + i)] += total(row_sum)
    return total(squares)  # type: ignore[no-any-return]


@loop
def absorb(
    bases: Floats,
    tile: Tile,
    piece: Tile,
    sources: Indices,
    profiles: Floats,
    offsets: Floats,
    pairs: Indices,
    by_row: Floats,
    by_column: Floats,
    totals: Floats,
) -> None:
    """Add one tile's entries above the diagonal to the sums of all kernels and pairs.

    Kernel k reads `bases[sources[k]]`. `pairs` is sorted by its later member. `totals` takes
    each kernel's sum of squares, then each pair's sum of products. `by_row` and `by_column` take
    each kernel's sums, then each pair's if they have room, over the whole `piece`.
    """
    top, bottom, left, right = tile
    height, width = bottom - top, right - left
    down, across, widest = top - piece[0], left - piece[2], 0
    for pair in range(len(pairs)):
        widest = max(widest, abs(pairs[pair, 0] - pairs[pair, 1]))
    strips = buffer(widest + 1, STRIP, width)  # A ring of the latest kernels' residuals.
    for strip in range(0, height, STRIP):
        depth = min(STRIP, height - strip)
        begin = first_lanes_above(top + strip - left)
        pair, is_whole = 0, top + strip + depth <= left and width % WIDTH == 0
        for k in range(len(sources)):
            profile, slot = read(profiles, k), k % len(strips)
            rows = sources[k], k, slot, strip, depth
            arrays = bases, offsets, strips, by_row, by_column
            # The usual case gets a copy of the loop with no branch in it.
            if profile[0] == EXPONENTIAL and is_whole:
                usual = EXPONENTIAL, profile[1], 0.0, profile[3], profile[4]
                totals[k] += _add_residuals(rows, tile, piece, usual, True, arrays)
            else:
                totals[k] += _add_residuals(rows, tile, piece, profile, False, arrays)

            while pair < len(pairs) and max(pairs[pair, 0], pairs[pair, 1]) == k:
                other, products = min(pairs[pair, 0], pairs[pair, 1]) % len(strips), zeros()
                own = len(sources) + pair
                for i in range(depth):
                    if own >= len(by_row):
                        for at in range(begin, width, WIDTH):
                            mine, theirs = load(strips, (slot, i, at)), load(strips, (other, i, at))
                            products = products + mine * theirs
                        continue
                    row_sum = zeros()
                    for at in range(begin, width, WIDTH):
                        both = load(strips, (slot, i, at)) * load(strips, (other, i, at))
                        column = (own, across + at)
                        store(by_column, column, load(by_column, column) + both)
                        row_sum = row_sum + both
                    by_row[own, down + strip + i] += total(row_sum)
                    products = products + row_sum
                totals[own] += total(products)
                pair += 1
