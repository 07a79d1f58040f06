"""The score stage of a similarity analysis."""

from itertools import product

import numpy as np

from kernelsweep.dependence.measures import score_or_reason
from kernelsweep.stages.task import Members, Task


def run(task: Task) -> Members:
    [kernels] = task.inputs
    for grid in kernels["grids"]:
        pairs = product(*(map(repr, names) for names in grid["sigmas"]))
        products = kernels[f"{grid['at']}/products"].reshape(-1, 3, 3).tolist()
        found = [
            score_or_reason(measure, of_pair, grid["rows"], (x, y))
            for (x, y), of_pair in zip(pairs, products, strict=True)
            for measure in task.settings["measures"]
        ]
        yield f"{grid['at']}/scores", np.array([value for value, _ in found])
        yield f"{grid['at']}/score_notes", [reason for _, reason in found]
    yield "grids", kernels["grids"]
    yield "notes", kernels["notes"]
