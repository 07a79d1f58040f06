"""The test stage of a similarity analysis: p-values, adjusted over the whole matrix."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from kernelsweep.analyses.stages.design import WITHHELD, Design, excuses, looks_serial, shuffles_of
from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting, for_draws
from kernelsweep.analyses.stages.parts import Tested
from kernelsweep.analyses.stages.sum_kernels import grid_of
from kernelsweep.common.arrays import Floats
from kernelsweep.dependence.inference.screening import benjamini_hochberg, matrix_pvalues
from kernelsweep.dependence.route import Grid


def run(
    draws: Draws, cells: list[Setting], design: Design, cached: bool = True
) -> Iterable[Tested]:
    def of_draw(view: DrawView) -> Tested:
        raw, adjusted, reasons, notes = [], [], [], []
        for cell in cells:
            grid = grid_of(view.operands(cell), view, cell)
            pvalues, why = _test(grid, view, design, cached)
            raw.append(pvalues)
            adjusted.append(benjamini_hochberg(pvalues, symmetric=not grid.ys))
            reasons += [why.get(at, "") for at in np.ndindex(pvalues.shape)]
            counts = sorted(Counter(why.values()).items())[:5]
            notes += [f"{count:,} of {pvalues.size:,} pairs: {text}" for text, count in counts]
            notes += _too_coarse(pvalues, adjusted[-1], design["permutations"])
        return Tested(np.array(raw), reasons, notes, np.array(adjusted))

    return for_draws(draws, of_draw)


def _test(
    grid: Grid, view: DrawView, design: Design, cached: bool
) -> tuple[Floats, dict[tuple[int, ...], str]]:
    try:
        pvalues, found = matrix_pvalues(grid, shuffles_of(design, view))
    except excuses(cached) as error:
        pvalues = np.full((len(grid.xs), len(grid.across)), np.nan)
        return pvalues, dict.fromkeys(np.ndindex(pvalues.shape), f"no p-value: {error}")
    reasons: dict[tuple[int, ...], str] = {at: f"no p-value: {why}" for at, why in found.items()}
    down, across = (
        [looks_serial(design, view, o) for o in side] for side in (grid.xs, grid.across)
    )
    for i, j in np.argwhere(np.outer(down, across) & ~np.isnan(pvalues)).tolist():
        pvalues[i, j], reasons[i, j] = np.nan, WITHHELD
    return pvalues, reasons


def _too_coarse(pvalues: Floats, adjusted: Floats, permutations: int) -> list[str]:
    if not np.any((pvalues <= 1 / (1 + permutations)) & (adjusted > 0.05)):
        return []
    return [
        f"some pairs beat all {permutations:,} permutations, yet fail once adjusted; "
        "set `permutations` (--permutations) to 20 for each pair to give them the chance"
    ]
