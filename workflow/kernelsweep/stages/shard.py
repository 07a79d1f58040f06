"""The kernel stage, for one shard of a score that is too large for one job."""

from kernelsweep.dependence.exact import walk_over
from kernelsweep.stages.records import load
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Members, Task


def run(task: Task) -> Members:
    data, settings = task.inputs[0], task.settings
    for point in range(len(data["shapes"])):
        resolver = Resolver(task, point, load(data, point))
        for index, cell in enumerate(settings["cells"]):
            walk = walk_over([resolver.pair(cell)], [(0, 1)])[0]
            row_sums, totals = walk.sums(settings["shard"], settings["shards"])
            yield f"{point}/{index}/row_sums", row_sums
            yield f"{point}/{index}/totals", totals
