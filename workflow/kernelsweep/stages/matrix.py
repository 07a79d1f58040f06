"""The kernel stage, for a picture of the matrices."""

from dataclasses import replace

import numpy as np

from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Radial
from kernelsweep.stages.records import load
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Members, Task

MOST_ROWS = 1000  # More than a printed panel has pixels.


def run(task: Task) -> Members:
    [cell], record = task.settings["cells"], load(task.inputs[0])
    resolver = Resolver(task, 0, record)
    if task.settings["sides"] == 2:
        (_, X, on_x, _), (_, Y, on_y, _) = resolver.pair(cell)
        sides = {"X": (X, on_x), "Y": (Y, on_y)}
    else:
        sides = {"X": (record.x.matrix(cell["standardize"]), resolver.kernel(cell))}

    step = -(-record.rows // MOST_ROWS)
    for name, (data, kernel) in sides.items():
        if isinstance(kernel, Radial) and np.ndim(kernel.sigma) == 2:
            kernel = replace(kernel, sigma=kernel.sigma[::step])
        shown = data[::step, ::step] if kernel.name == "precomputed" else data[::step]
        title = f"Kernel of {name}" + (f", one row in {step:,}" if step > 1 else "")
        yield title, Gram(np.ascontiguousarray(shown), kernel).matrix()
