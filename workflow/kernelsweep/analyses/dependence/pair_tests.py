"""The test stage of a dependence analysis: a p-value for each cell."""

from collections.abc import Iterable

import numpy as np

from kernelsweep.analyses.stages.design import WITHHELD, Design, excuses, looks_serial, shuffles_of
from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting, for_draws
from kernelsweep.analyses.stages.parts import Tested
from kernelsweep.common.arrays import Floats
from kernelsweep.dependence.inference.independence import permutation_test


def run(
    draws: Draws, cells: list[Setting], design: Design, cached: bool = True
) -> Iterable[Tested]:
    def of_cell(view: DrawView, cell: Setting) -> tuple[float, Floats | None, str]:
        [x], [y] = view.operands(cell)
        if looks_serial(design, view, x) and looks_serial(design, view, y):
            return np.nan, None, WITHHELD
        try:
            result = permutation_test(x, y, shuffles_of(design, view), view.approximation(cell))
        except excuses(cached) as error:
            return np.nan, None, f"no p-value: {error}"
        return result.pvalue, np.append(result.statistic, result.null), ""

    def of_draw(view: DrawView) -> Tested:
        pvalues, statistics, reasons = zip(*(of_cell(view, cell) for cell in cells), strict=True)
        notes = list(filter(None, reasons))
        return Tested(np.reshape(pvalues, (-1, 1, 1)), list(reasons), notes, statistics=statistics)

    return for_draws(draws, of_draw)
