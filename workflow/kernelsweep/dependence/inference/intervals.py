"""Intervals for unbiased CKA, by the jackknife. The bootstrap repeats rows, which biases it."""

import math
from collections.abc import Iterator

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.errors import UndefinedError
from kernelsweep.dependence.centring import BY_ROW, U_CENTRED
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.bandwidth_effect import BandwidthEffect
from kernelsweep.dependence.inference.design import Designer
from kernelsweep.dependence.route import Grid, InnerProducts, are_strata, inner_products

LEVEL = 0.95
FEWEST_ROWS = 5
_MOST_VALUES = 1 << 24


def with_intervals(grid: Grid, designer: Designer, level: float) -> tuple[InnerProducts, Floats]:
    """The grid's inner products, and each cell's two ends: NaN where it has no interval."""
    height, width, rows = len(grid.xs), len(grid.across), grid.common_rows()
    tables, ends = np.empty((height, width, 3, 3)), np.full((height, width, 2), np.nan)
    aside = grid.aside if isinstance(grid.aside, Grouping) and not are_strata(grid.aside) else None
    corrected, effect = None, BandwidthEffect(grid)
    for down, across, (found, corrected) in _pieces(grid):  # noqa: B007
        tables[down, across] = found[..., :3]
        for i, j in np.ndindex(found.shape[:2]) if rows >= FEWEST_ROWS else ():
            a, b = down.start + i, across.start + j
            try:
                units = designer.design(a, b + height * bool(grid.ys)).units
            except UndefinedError:
                continue
            ends[a, b] = jackknife(found[i, j], effect.of_leaving_out(a, b), aside or units, level)
    return InnerProducts(tables, corrected), ends


def jackknife(
    table: Floats, by_sigma: Floats, units: Grouping | None, level: float
) -> tuple[float, float]:
    """Leaves out each unit, or each row, in turn.

    Without row i, a U-centred inner product loses 2·(n − 2)/(n − 3) times that row's part in it.
    And the score gains `by_sigma[i]`, since a rule would choose another bandwidth.
    """
    from scipy.special import stdtrit

    whole, parts = table[:, U_CENTRED], table[:, BY_ROW]
    if not (np.isfinite(table).all() and whole[0] > 0 and whole[2] > 0):
        return math.nan, math.nan
    if units:
        sums: Floats = np.array([np.bincount(units.codes, line) for line in (*parts, by_sigma)])
        parts, by_sigma = sums[:3], sums[3]
    count, score = parts.shape[1], whole[1] / math.sqrt(whole[0]) / math.sqrt(whole[2])
    left = whole[:, None] - (2 if units else 2 * (count - 2) / (count - 3)) * parts
    if count < 3 or left[::2].min() <= 1e-9 * whole[::2].min():  # One unit makes the whole score.
        return -1.0, 1.0
    scores = left[1] / np.sqrt(left[0]) / np.sqrt(left[2]) + by_sigma
    deviation, score = math.sqrt((count - 1) * scores.var()), min(score, 1.0)
    reach = stdtrit(count - 1, (1 + level) / 2) * deviation

    def away_from(gap: float) -> float:
        """Near 0 or 1 the variance grows with the gap to it, so the far end needs a larger one."""
        gap = max(gap, 0.0)
        skew = max(1 - 2 * gap, 0) * reach**2 / (2 * gap + 5 * deviation) if deviation else 0.0
        return float(skew + math.hypot(reach, skew))

    return max(score - away_from(1 - score), -1.0), min(score + away_from(score), 1.0)


def _pieces(grid: Grid) -> Iterator[tuple[slice, slice, InnerProducts]]:
    """As few as keep the tables, which grow with the rows, within a fixed size."""
    pairs = max(_MOST_VALUES // (3 * grid.common_rows()), 1)
    if len(grid.xs) * len(grid.across) <= pairs:
        yield slice(0, None), slice(0, None), inner_products([grid], by_row=True)[0]
        return
    width = min(len(grid.across), max(math.isqrt(pairs), pairs // len(grid.xs)))
    for down in row_blocks(len(grid.xs), pairs // width):
        for across in row_blocks(len(grid.across), width):
            piece = grid._replace(xs=grid.xs[down], ys=grid.across[across])
            yield down, across, inner_products([piece], by_row=True)[0]
