"""The sigma stage: each rule's bandwidth for each side of each draw."""

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.kernels.bandwidth import estimate_sigmas
from kernelsweep.kernels.rules import Rule
from kernelsweep.stages.points import for_points
from kernelsweep.stages.records import Record, Side
from kernelsweep.stages.task import Cell, Members, Task


def run(task: Task) -> Members:
    cells = task.settings["rules"]

    def of_side(side: Side) -> Floats:
        """A row per rule, in which one sigma for all columns is repeated. NaN where constant."""
        sigmas = np.empty((len(cells), side.values.shape[1]))
        for standardized in {cell["standardize"] for cell in cells}:
            chosen = [k for k, cell in enumerate(cells) if cell["standardize"] == standardized]
            rules = [rule_of(cells[k]) for k in chosen]
            found = estimate_sigmas(side.matrix(standardized), rules, task.settings["seed"])
            for k, sigma in zip(chosen, found, strict=True):
                sigmas[k] = sigma
        return sigmas

    def of_point(point: int, record: Record) -> dict[str, Floats]:
        return {f"{point}/{name}": of_side(side) for name, side in record.sides.items()}

    for members in for_points(task, of_point):
        yield from members.items()


def rule_of(cell: Cell) -> Rule:
    return Rule(cell["bandwidth"], cell.get("percent"), cell["per_dimension"], cell["convention"])
