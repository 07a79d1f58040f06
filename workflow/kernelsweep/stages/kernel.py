"""The kernel stage, for scores: the tiles stream past, and only their sums are kept."""

import numpy as np

from kernelsweep.backends.walk import sweep_products
from kernelsweep.dependence.approximate import approximate_products
from kernelsweep.dependence.route import pair_products
from kernelsweep.stages.products import Found, store_products
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Members, Task


def run(task: Task) -> Members:
    cells = task.settings["cells"]

    def summed(point: int, resolver: Resolver) -> Found:
        products, corrected = np.empty((len(cells), 3, 3)), {}
        pairs = [resolver.pair(cell) for cell in cells]
        together: dict[bool, list[int]] = {}
        for k, (cell, pair) in enumerate(zip(cells, pairs, strict=True)):
            if "approximation" in cell:
                features = cell["approximation"], cell["features"], cell["seed"]
                products[k], corrected[k] = approximate_products(pair, *features)
            elif cell["kernel"] == "linear":
                products[k] = pair_products(pair)
            else:
                together.setdefault(cell["standardize"], []).append(k)
        for chosen in together.values():
            X, Y, *_ = pairs[chosen[0]]
            products[chosen] = sweep_products(X, Y, [pairs[k][2:] for k in chosen])
        return products, corrected

    return store_products(task, summed)
