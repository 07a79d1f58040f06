"""The fused loop behind every score: the profile, the residual and the sums in one pass."""

from kernelsweep.backends.cpu.loops.lanes import WIDTH, keep, load, store, total, zeros
from kernelsweep.backends.cpu.loops.padding import (
    ALL_LANES,
    buffer,
    first_lanes_above,
    lanes_between,
)
from kernelsweep.backends.cpu.loops.profiles import evaluate, read
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.jit import loop

STRIP = 4  # Rows evaluated before their products are taken, so that they are still in L1.


@loop
def absorb(
    bases: Floats,
    tile: tuple[int, int, int, int],
    sources: Indices,
    profiles: Floats,
    offsets: Floats,
    pairs: Indices,
    by_row: Floats,
    by_column: Floats,
    first_column: int,
    totals: Floats,
) -> None:
    """Add one tile's entries above the diagonal to the sums of all kernels and pairs.

    Kernel k reads `bases[sources[k]]`. `pairs` is sorted by its later member. `totals` takes
    each kernel's sum of squares, then each pair's sum of products. `by_row` and `by_column` take
    each kernel's sums, then each pair's if they have room.
    """
    top, bottom, left, right = tile
    height, width = bottom - top, right - left
    widest = 0
    for pair in range(len(pairs)):
        widest = max(widest, abs(pairs[pair, 0] - pairs[pair, 1]))
    strips = buffer(widest + 1, STRIP, width)  # A ring of the latest kernels' residuals.
    for strip in range(0, height, STRIP):
        depth = min(STRIP, height - strip)
        begin = first_lanes_above(top + strip - left)
        pair = 0
        for k in range(len(sources)):
            source, profile, slot = sources[k], read(profiles, k), k % len(strips)
            squares = zeros()
            for i in range(strip, strip + depth):
                offset, row_sum = offsets[k, top + i], zeros()
                for at in range(begin, width, WIDTH):
                    value = evaluate(load(bases, (source, i, at)), profile)
                    residual = value - (load(offsets, (k, left + at)) + offset)
                    wanted = lanes_between(top + i + 1 - left - at, width - at)
                    if wanted != ALL_LANES:
                        residual = keep(residual, wanted, 0.0)
                    store(strips, (slot, i - strip, at), residual)
                    column = (k, left - first_column + at)
                    store(by_column, column, load(by_column, column) + residual)
                    row_sum = row_sum + residual
                    squares = squares + residual * residual
                by_row[k, i] += total(row_sum)
            totals[k] += total(squares)

            while pair < len(pairs) and max(pairs[pair, 0], pairs[pair, 1]) == k:
                other, products = min(pairs[pair, 0], pairs[pair, 1]) % len(strips), zeros()
                own = len(sources) + pair
                for i in range(depth):
                    row_sum = zeros()
                    for at in range(begin, width, WIDTH):
                        mine, theirs = load(strips, (slot, i, at)), load(strips, (other, i, at))
                        if own < len(by_row):
                            column = (own, left - first_column + at)
                            store(by_column, column, load(by_column, column) + mine * theirs)
                            row_sum = row_sum + mine * theirs
                        else:
                            products = products + mine * theirs
                    if own < len(by_row):
                        by_row[own, strip + i] += total(row_sum)
                        products = products + row_sum
                totals[own] += total(products)
                pair += 1
