"""The test stage: a p-value for each cell."""

import numpy as np

from kernelsweep.dependence.inference.independence import IndependenceResult, permutation_test
from kernelsweep.dependence.inference.shuffles import Shuffles
from kernelsweep.stages.design import WITHHELD, looks_serial, options_of
from kernelsweep.stages.points import for_points
from kernelsweep.stages.records import Record
from kernelsweep.stages.represent import features_of
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Cell, Members, Task


def run(task: Task) -> Members:
    cells = task.settings["cells"]

    def of_point(point: int, record: Record) -> list[IndependenceResult | str]:
        resolver = Resolver(task, point, record)
        return [_test(resolver, cell, task.settings["test"]) for cell in cells]

    results = list(for_points(task, of_point))
    statistics, pvalues = np.full((2, len(results), len(cells)), np.nan)
    notes = []
    for p, c in np.ndindex(pvalues.shape):
        if isinstance(result := results[p][c], str):
            notes.append(result)
        else:
            statistics[p, c], pvalues[p, c] = result.statistic, result.pvalue
            notes.append("")
            yield f"null/{p}/{c}", result.null
    yield from {"statistics": statistics, "pvalues": pvalues, "test_notes": notes}.items()
    yield "notes", list(filter(None, notes))


def _test(resolver: Resolver, cell: Cell, test: Cell) -> IndependenceResult | str:
    """The result, or why there is none: the scores stand without it."""
    pair, groups = resolver.pair(cell), resolver.record.texts.get("groups")
    if all(looks_serial(test, groups, side.data, side.kernel.name) for side in pair):
        return WITHHELD
    try:
        shuffles = Shuffles(len(pair[0].data), **options_of(test, groups))
        return permutation_test(pair[0], pair[1], shuffles, features_of(cell))
    except ValueError as error:
        return f"no p-value: {error}"
