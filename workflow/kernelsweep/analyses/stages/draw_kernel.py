"""The figure stage, for pictures of kernel matrices."""

from collections.abc import Sequence
from typing import Any

from kernelsweep.analyses.frames import as_text
from kernelsweep.analyses.stages.parts import Picture
from kernelsweep.analyses.stages.rendering import Drawing, rendered
from kernelsweep.plotting.labels import describe
from kernelsweep.runner.output import Output


def run(
    pictures: list[Sequence[Picture]],
    cells: list[dict[str, Any]],
    plot: Drawing,
    options: dict[str, Any],
    style: dict[str, Any],
) -> list[Output]:
    axes = options["panels"]
    axes = [*axes, "percent", "sigma_x", "sigma_y"] if "bandwidth" in axes else axes
    matrices = {}
    for cell, sides in zip(cells, pictures, strict=True):
        setting = describe(axes, [as_text(cell.get(axis)) for axis in axes])
        for side in sides:
            title = f"Kernel of {side.name}" + f", one row in {side.step:,}" * (side.step > 1)
            matrices[", ".join([title, *setting])] = side.values
    return rendered(style, plot, matrices, title=options["title"])
