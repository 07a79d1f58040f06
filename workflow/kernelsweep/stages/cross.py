"""The kernel stage of a similarity analysis: every pair's inner products, from one walk."""

from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.stages.resolve import spelled
from kernelsweep.stages.task import Members, Task
from kernelsweep.stages.variables import grids


def run(task: Task) -> Members:
    listed = []
    for at, xs, ys, _ in grids(task):
        yield f"{at}/products", inner_products([Grid(xs, ys or ())])[0].values
        sigmas = [{v.name: spelled(v.sigma) for v in side} for side in (xs, ys or xs)]
        listed.append({"at": at, "rows": len(xs[0].data), "sigmas": sigmas})
    yield "grids", listed
    yield "notes", task.inputs[0]["notes"]
