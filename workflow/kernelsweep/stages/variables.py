"""The rows and columns of a similarity matrix: a table's columns, or layers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import as_matrix, standardize
from kernelsweep.kernels.catalogue import PARAMETERS
from kernelsweep.kernels.resolver import Operand, Request, RuleOptions, kernel_input, resolve
from kernelsweep.stages.layers import open_layers
from kernelsweep.stages.records import Side, load
from kernelsweep.stages.task import Cell, Task

MOST_PAIRS = 4_000_000

# Each array, and whether it holds the codes of a category.
_Arrays = dict[str, tuple[NDArray[Any], bool]]


class Grid(NamedTuple):
    at: str  # "point/cell", within this job.
    xs: list[Operand]
    ys: list[Operand] | None
    groups: Any


def grids(task: Task) -> Iterator[Grid]:
    for point in range(len(task.inputs[0]["shapes"])):
        if task.files:
            sides = [{k: (v, False) for k, v in side.items()} for side in open_layers(task) if side]
            groups = None
        else:
            record = load(task.inputs[0], point)
            sides, groups = list(map(_columns, record.sides.values())), record.texts.get("groups")
        if (pairs := len(sides[0]) * len(sides[-1])) > MOST_PAIRS:
            raise ValueError(f"{pairs:,} pairs exceed the limit of {MOST_PAIRS:,}; choose columns")
        for index, cell in enumerate(task.settings["cells"]):
            xs, *ys = (_resolved(side, cell, task.settings["seed"]) for side in sides)
            yield Grid(f"{point}/{index}", xs, ys[0] if ys else None, groups)


def _columns(side: Side) -> _Arrays:
    ends = np.cumsum([len(levels or [""]) for levels in side.layout.values()])
    blocks = np.hsplit(side.matrix(False), ends[:-1])
    return {
        name: (block.argmax(axis=1), True) if levels else (block, False)
        for (name, levels), block in zip(side.layout.items(), blocks, strict=True)
    }


def _resolved(arrays: _Arrays, cell: Cell, seed: int) -> list[Operand]:
    values = {
        name: standardize(as_matrix(array, repr(name)))
        if cell["standardize"] and not coded
        else array
        for name, (array, coded) in arrays.items()
    }
    kernels = {name: "delta" if coded else cell["kernel"] for name, (_, coded) in arrays.items()}
    by_rule = cell.get("bandwidth", "given") != "given"
    sigma = cell["bandwidth"] if by_rule and cell["kernel"] == "rbf" else cell.get("sigma_x")
    requests = [
        Request(k, kernel_input(v, kernels[k], repr(k)), kernels[k], sigma)
        for k, v in values.items()
    ]
    rule = cell.get("percent"), cell.get("per_dimension", False), cell.get("convention", "distance")
    return resolve(
        requests, {name: cell.get(name) for name in PARAMETERS}, RuleOptions(*rule, seed=seed)
    )
