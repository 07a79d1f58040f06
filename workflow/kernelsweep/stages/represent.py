"""The kernel stage, for embeddings: the matrix where it is small, or else the feature map."""

from kernelsweep.features.approximation import Approximation
from kernelsweep.kpca.embedding import represent
from kernelsweep.stages.records import load
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Cell, Members, Task


def run(task: Task) -> Members:
    data = task.inputs[0]
    for point in range(len(data["shapes"])):
        resolver = Resolver(task, point, load(data, point))
        for index, cell in enumerate(task.settings["cells"]):
            rows, kernel = resolver.record.x.rows(cell["standardize"]), resolver.kernel(cell)
            arrays = represent(rows, kernel, features_of(cell))
            yield from ((f"{point}/{index}/{name}", array) for name, array in arrays.items())


def features_of(cell: Cell) -> Approximation | None:
    if "approximation" not in cell:
        return None
    return Approximation(cell["approximation"], cell["features"], cell["seed"])
