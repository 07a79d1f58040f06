"""The data stage, for made-up data."""

from kernelsweep.data import generators
from kernelsweep.stages.records import Record, Side, store
from kernelsweep.stages.task import Cell, Members, Task


def run(task: Task) -> Members:
    return store(map(_draw, task.settings["points"]))


def _draw(point: Cell) -> Record:
    parameters = dict(point)
    draw = getattr(generators, parameters.pop("generator"))(**parameters)
    return Record(
        Side.numbered(draw.X, "x"),
        None if draw.Y is None else Side.numbered(draw.Y, "y"),
        {} if draw.labels is None else {"labels": draw.labels.astype(str)},
        draw.mutual_information,
    )
