"""The steps before and after a walk, which keep its sums from cancelling.

A walk sums residuals R[i, j] = K[i, j] − shift − offset[i] − offset[j]. Centring removes any such
terms, so the centred measures are unchanged; but sums of well-chosen residuals do not cancel.
"""

import numpy as np

from kernelsweep.backends.cpu.loops.lanes import WIDTH, load, store, total, zeros
from kernelsweep.backends.cpu.loops.profiles import evaluate, read
from kernelsweep.backends.formulas import DAMPED, EXPONENTIAL
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.jit import inline, loop

# Layers of the per-row table, of shape (4, kernels, padded rows): the offsets; R[i, i];
# what K has beyond R, as K[i, j] = R[i, j] + level[i] + level[j]; and Σⱼ R[i, j] over j ≠ i.
OFFSETS, DIAGONALS, LEVELS, ROW_SUMS = range(4)

_ROUNDING = (8 * 2.0**-52) ** 2
_SMALLEST_NORM = 2.0**-940


@inline
def _median(values: Floats, count: int) -> float:
    for k in range(count):
        smaller = equal = 0
        for other in range(count):
            smaller += values[other] < values[k]
            equal += values[other] == values[k]
        if smaller <= count // 2 < smaller + equal:
            break
    middle: float = values[k]
    return middle


@loop
def calibrate(
    pilot: Floats,
    step: int,
    rows: int,
    profiles: Floats,
    sources: Indices,
    geometry: int,
    table: Floats,
) -> None:
    """Choose the shift and the offsets of each kernel whose source is `geometry`.

    `pilot` holds the bases of every `step`-th row (the anchors) against all rows, then the
    diagonal's bases, then each row's lift. If K[i, j] were o[i] + o[j], any rows a and b would give

        o[0] = (K[0, a] + K[0, b] − K[a, b]) / 2,    o[i] = K[0, i] − o[0].

    The offsets are these, with the median of o[0] over neighbouring anchors a and b. A decaying
    kernel keeps its shift of 1 only if its values between most anchors are above one half.
    """
    anchors = len(pilot) - 2
    values = np.empty((1, WIDTH))
    for k in range(len(sources)):
        if sources[k] != geometry:
            continue
        kind, rate, constant, limit, shift = read(profiles, k)
        if kind in (EXPONENTIAL, DAMPED):
            near_one = 0
            for a in range(1, anchors):
                near_one += pilot[a - 1, a * step] * rate > -1.0
            shift = profiles[k, -1] = 1.0 if 2 * near_one >= anchors else 0.0
        profile = kind, rate, constant, limit, shift
        for at in range(0, rows, WIDTH):
            for layer, source in ((OFFSETS, 0), (DIAGONALS, anchors)):
                store(table, (layer, k, at), evaluate(load(pilot, (source, at)), profile))

        own = table[OFFSETS, k, 1] / 2
        if anchors > 2:
            for a in range(WIDTH):
                values[0, a] = pilot[a + 1, (a + 2) * step] if a < anchors - 2 else 0.0
            store(values, (0, 0), evaluate(load(values, (0, 0)), profile))
            for a in range(anchors - 2):
                to_ends = table[OFFSETS, k, (a + 1) * step] + table[OFFSETS, k, (a + 2) * step]
                values[0, a] = (to_ends - values[0, a]) / 2
            own = _median(values[0], anchors - 2)

        for i in range(table.shape[2]):
            offset = diagonal = level = 0.0
            if i < rows:
                offset = table[OFFSETS, k, i] - own if i else own
                diagonal = table[DIAGONALS, k, i] - 2 * offset
                level = offset + shift / 2 + pilot[anchors + 1, i]
            table[OFFSETS, k, i], table[DIAGONALS, k, i] = offset, diagonal
            table[LEVELS, k, i], table[ROW_SUMS, k, i] = level, 0.0


@inline
def _inner_products(
    table: Floats, a: int, b: int, triangle: float, n: int
) -> tuple[float, float, float]:
    """⟨K, L⟩ of kernels a and b: raw, double-centred and U-centred."""
    diagonals = off_rows = rows = with_levels = levels = zeros()
    off_a = off_b = all_a = all_b = level_a = level_b = zeros()
    for at in range(0, table.shape[2], WIDTH):
        diagonal_a, diagonal_b = load(table, (DIAGONALS, a, at)), load(table, (DIAGONALS, b, at))
        sum_a, sum_b = load(table, (ROW_SUMS, a, at)), load(table, (ROW_SUMS, b, at))
        lift_a, lift_b = load(table, (LEVELS, a, at)), load(table, (LEVELS, b, at))
        row_a, row_b = sum_a + diagonal_a, sum_b + diagonal_b
        diagonals = diagonals + diagonal_a * diagonal_b
        off_rows, rows = off_rows + sum_a * sum_b, rows + row_a * row_b
        with_levels = with_levels + row_a * lift_b + row_b * lift_a
        levels = levels + lift_a * lift_b
        off_a, off_b, all_a, all_b = off_a + sum_a, off_b + sum_b, all_a + row_a, all_b + row_b
        level_a, level_b = level_a + lift_a, level_b + lift_b

    whole = 2 * triangle + total(diagonals)
    raw = whole + 2 * (total(with_levels) + n * total(levels) + total(level_a) * total(level_b))
    centred = whole - 2 * total(rows) / n + (total(all_a) / n) * (total(all_b) / n)
    grand = (total(off_a) / (n - 1)) * (total(off_b) / (n - 2))
    return raw, centred, 2 * triangle - 2 * total(off_rows) / (n - 2) + grand


@loop
def finish(table: Floats, totals: Floats, pairs: Indices, n: int) -> Floats:
    """For each pair, (KK, KL, LL) × (raw, double-centred, U-centred) inner products.

    A centred kernel that is nothing but rounding error is given as exactly zero.
    """
    kernels = table.shape[1]
    own = np.empty((kernels, 3))
    for k in range(kernels):
        own[k, 0], own[k, 1], own[k, 2] = _inner_products(table, k, k, totals[k], n)
        removed = zeros()
        for at in range(0, table.shape[2], WIDTH):
            removed = removed + load(table, (OFFSETS, k, at)) * load(table, (OFFSETS, k, at))
        noise = _ROUNDING * n * total(removed) + 1e-13 * totals[k] + _SMALLEST_NORM
        for form in (1, 2):
            if own[k, form] <= noise < np.inf:
                own[k, form] = 0.0

    out = np.empty((len(pairs), 3, 3))
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        cross = _inner_products(table, a, b, totals[kernels + pair], n)
        for form in range(3):
            out[pair, 0, form], out[pair, 2, form] = own[a, form], own[b, form]
            out[pair, 1, form] = cross[form] if own[a, form] and own[b, form] else 0.0
    return out
