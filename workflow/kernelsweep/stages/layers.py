"""The data stage, for layers. They stay in their files, so it only lists them."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from kernelsweep.common.arrays import require_paired
from kernelsweep.data.readers.layers import load_layers
from kernelsweep.names import suggest
from kernelsweep.stages.task import Members, Task

Layers = dict[str, NDArray[Any]]


def run(task: Task) -> Members:
    sides = [side for side in open_layers(task) if side]
    (first, rows), *others = [(name, len(layer)) for side in sides for name, layer in side.items()]
    for name, own in others:
        require_paired(rows, own, (repr(first), repr(name)))
    widths = [sum(math.prod(layer.shape[1:]) for layer in side.values()) for side in sides]
    yield "shapes", [[rows, *widths]]
    yield "layers", [{name: layer.shape for name, layer in side.items()} for side in sides]
    yield "notes", []


def open_layers(task: Task) -> tuple[Layers, Layers | None]:
    options, files = task.settings["options"], task.files
    xs = _chosen(files["file"], options.get("x", ()))
    if "y_file" not in files and "y" not in options:
        return xs, None
    return xs, _chosen(files.get("y_file", files["file"]), options.get("y", ()))


def _chosen(path: Path, names: Sequence[str]) -> Layers:
    layers: Mapping[str, NDArray[Any]] = load_layers(path)
    for name in names:
        if name not in layers:
            raise ValueError(f"{path} has no layer {name!r}; {suggest(name, layers)}")
    return {name: layers[name] for name in names or layers}
