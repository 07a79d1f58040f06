"""The test stage of a similarity analysis: p-values, adjusted over the whole matrix."""

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.dependence import route
from kernelsweep.dependence.inference.screening import benjamini_hochberg, matrix_pvalues
from kernelsweep.dependence.inference.shuffles import Shuffles
from kernelsweep.stages.design import WITHHELD, looks_serial, options_of
from kernelsweep.stages.task import Cell, Members, Task
from kernelsweep.stages.variables import Grid, grids


def run(task: Task) -> Members:
    notes = []
    for grid in grids(task):
        pvalues, reasons = _test(grid, task.settings["test"])
        yield f"{grid.at}/pvalues", pvalues
        adjusted = benjamini_hochberg(pvalues, symmetric=grid.ys is None)
        yield f"{grid.at}/adjusted", adjusted
        yield f"{grid.at}/test_notes", [reasons.get(at, "") for at in np.ndindex(pvalues.shape)]
        texts = list(reasons.values())
        notes += [
            f"{texts.count(text):,} of {pvalues.size:,} pairs: {text}"
            for text in sorted(set(texts))[:5]
        ]
        notes += _too_coarse(pvalues, adjusted, task.settings["test"]["permutations"])
    yield "notes", notes


def _too_coarse(pvalues: Floats, adjusted: Floats, permutations: int) -> list[str]:
    if not np.any((pvalues <= 1 / (1 + permutations)) & (adjusted > 0.05)):
        return []
    return [
        f"some pairs beat all {permutations:,} permutations, yet fail once adjusted; "
        "set `permutations` (--permutations) to 20 for each pair to give them the chance"
    ]


def _test(grid: Grid, test: Cell) -> tuple[Floats, dict[tuple[int, ...], str]]:
    sides = grid.xs, grid.ys or grid.xs
    try:
        shuffles = Shuffles(len(grid.xs[0].data), **options_of(test, grid.groups))
        pvalues, found = matrix_pvalues(route.Grid(grid.xs, grid.ys or ()), shuffles)
    except ValueError as error:  # The scores stand without it.
        pvalues = np.full((len(sides[0]), len(sides[1])), np.nan)
        return pvalues, dict.fromkeys(np.ndindex(pvalues.shape), f"no p-value: {error}")
    reasons: dict[tuple[int, ...], str] = {at: f"no p-value: {why}" for at, why in found.items()}
    down, across = (
        [looks_serial(test, grid.groups, v.data, v.kernel.name) for v in side] for side in sides
    )
    for i, j in np.argwhere(np.outer(down, across) & ~np.isnan(pvalues)).tolist():
        pvalues[i, j], reasons[i, j] = np.nan, WITHHELD
    return pvalues, reasons
