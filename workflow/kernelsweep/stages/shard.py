"""The kernel stage, for one shard of a score that is too large for one job."""

from kernelsweep.backends.walk import pair_walk
from kernelsweep.stages.records import load
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Members, Task


def run(task: Task) -> Members:
    data, settings = task.inputs[0], task.settings
    for point in range(len(data["shapes"])):
        resolver = Resolver(task, point, load(data, point))
        for index, cell in enumerate(settings["cells"]):
            walk = pair_walk(*resolver.pair(cell))
            row_sums, totals = walk.sums(settings["shard"], settings["shards"])
            yield f"{point}/{index}/row_sums", row_sums
            yield f"{point}/{index}/totals", totals
