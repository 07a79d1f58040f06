"""The figure stage, for plots of the data itself."""

from kernelsweep.common.arrays import Floats
from kernelsweep.names import suggest
from kernelsweep.stages.drawing import drawn
from kernelsweep.stages.records import load
from kernelsweep.stages.task import Members, Task

MOST_HISTOGRAMS = 12  # For each side.


def run(task: Task) -> Members:
    record, options = load(task.inputs[0]), task.settings["options"]
    sides = [
        dict(zip(side.columns, side.matrix(options["standardize"]).T, strict=True))
        for side in record.sides.values()
    ]
    if task.settings["plot"] == "histograms":
        firsts = (column for side in sides for column in list(side.items())[:MOST_HISTOGRAMS])
        return drawn(task, dict(firsts))

    x_name = options["x"] or next(iter(sides[0]))
    others = [name for name in sides[-1] if len(sides) > 1 or name != x_name]
    y_name = options["y"] or (others or [x_name])[0]
    values = _column(x_name, sides), _column(y_name, sides[::-1])
    classes = {"labels": record.texts.get("labels")} if task.settings["plot"] == "scatter" else {}
    return drawn(task, *values, x_name=x_name, y_name=y_name, **classes)


def _column(name: str, sides: list[dict[str, Floats]]) -> Floats:
    for side in sides:
        if name in side:
            return side[name]
    hint = suggest(name, [column for side in sides for column in side])
    raise ValueError(f"the data has no column {name!r} to plot; {hint}")
