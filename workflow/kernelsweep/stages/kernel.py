"""The kernel stage, for scores: the tiles stream past, and only their sums are kept."""

import numpy as np

from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.stages.products import Found, store_products
from kernelsweep.stages.represent import features_of
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Members, Task


def run(task: Task) -> Members:
    def summed(point: int, resolver: Resolver) -> Found:
        pairs = [(cell, resolver.pair(cell)) for cell in task.settings["cells"]]
        found = inner_products([Grid([x], [y], features_of(cell)) for cell, (x, y) in pairs])
        corrected = {
            k: each.corrected for k, each in enumerate(found) if each.corrected is not None
        }
        return np.array([each.values[0, 0] for each in found]), corrected

    return store_products(task, summed)
