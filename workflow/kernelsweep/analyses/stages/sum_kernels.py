"""The kernel stage, for scores: the kernels' entries stream past, and only their sums are kept."""

from collections.abc import Iterable

import numpy as np

from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting, for_draws
from kernelsweep.analyses.stages.parts import Summed
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.kernels.resolver import Operand

MOST_PAIRS = 4_000_000


def run(draws: Draws, cells: list[Setting]) -> Iterable[Summed]:
    def of_draw(view: DrawView) -> Summed:
        operands = list(map(view.operands, cells))
        found = inner_products(
            [grid_of(sides, view, cell) for sides, cell in zip(operands, cells, strict=True)]
        )
        values, corrected = zip(*found, strict=True)
        return Summed(view.about(cells, operands), np.array(values), corrected)

    return for_draws(draws, of_draw)


def grid_of(sides: list[list[Operand]], view: DrawView, cell: Setting) -> Grid:
    if (pairs := len(sides[0]) * len(sides[-1])) > MOST_PAIRS:
        raise ValueError(f"{pairs:,} pairs exceed the limit of {MOST_PAIRS:,}; choose columns")
    grid = Grid(sides[0], sides[1] if len(sides) > 1 else (), view.approximation(cell))
    grid.common_rows()
    return grid
