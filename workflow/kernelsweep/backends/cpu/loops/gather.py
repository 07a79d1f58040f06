"""Shuffles, and sums of one kernel's entries times another's under them."""

import numpy as np

from kernelsweep.backends.cpu.loops.lanes import load, store, zeros
from kernelsweep.backends.protocol import Orders
from kernelsweep.common.arrays import Floats, Rows
from kernelsweep.common.jit import inline, loop

TRIANGLES = 4  # How many share each load in `gather_lanes`.
_CACHED_INDICES = 1 << 16


@loop
def shuffle(uniforms: Floats, members: Orders, starts: Orders, out: Orders) -> None:
    """Fisher and Yates's shuffle of each group, into each row of `out`.

    `members` lists the rows group by group, and the group of `members[k]` begins at `starts[k]`.
    """
    for p in range(len(out)):
        for k in range(len(members)):
            other = members[starts[k] + int(uniforms[p, k] * (k + 1 - starts[k]))]
            out[p, members[k]] = out[p, other]
            out[p, other] = members[k]


@loop
def invert(orders: Orders, out: Orders) -> None:
    for p in range(len(orders)):
        for k in range(orders.shape[1]):
            out[p, orders[p, k]] = k


@loop
def sum_chosen(table: Rows, orders: Orders, part: Rows, out: Rows) -> None:
    """For each order π, Σₐ table[a, πa], in float32 and into a `buffer` layer.

    `part` is scratch for one `Lanes` of every entry of the table, which then stays in cache.
    """
    count, lanes = orders.shape[1], part.shape[2]
    for at in range(0, table.shape[2], lanes):
        width = min(lanes, table.shape[2] - at)
        for b in range(count):
            for a in range(count):
                if width == lanes:
                    store(part, (b, a, 0), load(table, (b, a, at)))
                else:
                    for k in range(lanes):
                        part[b, a, k] = table[b, a, at + k] if k < width else 0.0
        for p in range(len(orders)):
            sums = load(part, (0, orders[p, 0], 0))
            for a in range(1, count):
                sums = sums + load(part, (a, orders[p, a], 0))
            store(out, (p, at), sums)


@inline
def _row_start(i: np.int64, n: int) -> np.int64:
    """Where row i begins in a packed triangle, which leaves out the diagonal."""
    return i * (2 * n - i - 1) // 2


@loop
def gather(
    triangle: Floats, band: Floats, top: int, orders: Orders, inverses: Orders, out: Floats
) -> None:
    """For each order π, Σ K[i, j]·L[πi, πj] over the i < j whose row πi is in `band`.

    K is a packed triangle, and `band` holds rows of L from `top` on. The scattered reads stay
    within one of those rows, which serves many orders while it is in the L1 cache.
    """
    n = orders.shape[1]
    step = max(_CACHED_INDICES // n, 8)
    for first in range(0, len(orders), step):
        for b in range(len(band)):
            row = band[b]
            for p in range(first, min(first + step, len(orders))):
                i = np.int64(inverses[p, top + b])
                fixed, moved = triangle[_row_start(i, n) :], orders[p, i + 1 :]
                s0 = s1 = s2 = s3 = 0.0
                for quad in range(len(moved) // 4):
                    j = 4 * quad
                    s0 += fixed[j] * row[moved[j]]
                    s1 += fixed[j + 1] * row[moved[j + 1]]
                    s2 += fixed[j + 2] * row[moved[j + 2]]
                    s3 += fixed[j + 3] * row[moved[j + 3]]
                for j in range(len(moved) // 4 * 4, len(moved)):
                    s0 += fixed[j] * row[moved[j]]
                out[p] += (s0 + s1) + (s2 + s3)


@loop
def gather_lanes(
    triangles: Floats, band: Floats, top: int, orders: Orders, inverses: Orders, out: Floats
) -> None:
    """`gather` for TRIANGLES kernels K at once, against a kernel L in each lane of `band`."""
    n = orders.shape[1]
    for b in range(len(band)):
        for p in range(len(orders)):
            i = np.int64(inverses[p, top + b])
            fixed, moved = triangles[_row_start(i, n) :], orders[p, i + 1 :]
            s0 = s1 = s2 = s3 = zeros()
            for j in range(len(moved)):
                values = load(band, (b, moved[j], 0))
                s0, s1 = s0 + values * fixed[j, 0], s1 + values * fixed[j, 1]
                s2, s3 = s2 + values * fixed[j, 2], s3 + values * fixed[j, 3]
            store(out, (p, 0, 0), load(out, (p, 0, 0)) + s0)
            store(out, (p, 1, 0), load(out, (p, 1, 0)) + s1)
            store(out, (p, 2, 0), load(out, (p, 2, 0)) + s2)
            store(out, (p, 3, 0), load(out, (p, 3, 0)) + s3)
