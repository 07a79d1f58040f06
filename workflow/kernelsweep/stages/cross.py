"""The kernel stage of a similarity analysis: every pair's inner products, from one walk."""

from kernelsweep.dependence.route import matrix_products
from kernelsweep.stages.resolve import spelled
from kernelsweep.stages.task import Members, Task
from kernelsweep.stages.variables import grids


def run(task: Task) -> Members:
    listed = []
    for at, xs, ys, _ in grids(task):
        yield f"{at}/products", matrix_products(xs, ys)
        sigmas = [{v.name: spelled(v.kernel.sigma) for v in side} for side in (xs, ys or xs)]
        listed.append({"at": at, "rows": len(xs[0].data), "sigmas": sigmas})
    yield "grids", listed
    yield "notes", task.inputs[0]["notes"]
