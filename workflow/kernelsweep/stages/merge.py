"""Adds up the shards of a score, into the artifact that one kernel job would have made."""

from functools import reduce

import numpy as np

from kernelsweep.dependence.exact import walk_over
from kernelsweep.stages.products import Found, store_products
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Members, Task


def run(task: Task) -> Members:
    shards = task.inputs[-task.settings["shards"] :]

    def merged(point: int, resolver: Resolver) -> Found:
        products = []
        for index, cell in enumerate(task.settings["cells"]):
            row_sums, totals = (
                reduce(np.add, (shard[f"{point}/{index}/{name}"] for shard in shards))
                for name in ("row_sums", "totals")
            )
            products.append(
                walk_over([resolver.pair(cell)], [(0, 1)])[0].products((row_sums, totals))[0]
            )
        return np.array(products), {}

    return store_products(task, merged)
