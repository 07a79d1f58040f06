"""The artifact that the kernel stage leaves for scoring: inner products, and no matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.stages.points import for_points
from kernelsweep.stages.records import Record
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Members, Task

# For each cell its (3, 3) products; and, by cell, what gives an approximation's error.
Found = tuple[Floats, dict[int, Floats]]


def store_products(task: Task, compute: Callable[[int, Resolver], Found]) -> Members:
    cells = task.settings["cells"]

    def of_point(point: int, record: Record) -> tuple[Found, dict[str, Any]]:
        if record.rows < 2:
            raise ValueError("a score needs at least 2 rows")
        resolver = Resolver(task, point, record)
        about = {"rows": record.rows, "mutual_information": record.mutual_information}
        sigmas = [resolver.describe(cell, "xy") for cell in cells]
        return compute(point, resolver), about | {"sigmas": sigmas}

    found, about = zip(*for_points(task, of_point), strict=True)
    yield "products", np.array([products for products, _ in found])
    for point, (_, corrected) in enumerate(found):
        yield from ((f"corrected/{point}/{cell}", values) for cell, values in corrected.items())
    yield "points", list(about)
    yield "cells", cells
    yield "notes", task.inputs[0]["notes"]
