"""Layers stay in their files, and each job that needs them opens them there."""

from pathlib import Path
from typing import TypedDict

from kernelsweep.common.arrays import Rows
from kernelsweep.common.wording import suggest
from kernelsweep.data.readers.layers import load_layers


class LayerFiles(TypedDict):
    files: dict[str, Path]
    x: list[str]
    y: list[str]


def open_layers(layers: LayerFiles) -> list[dict[str, Rows]]:
    """For each side."""
    files = layers["files"]
    sides = [_chosen(files["file"], layers["x"])]
    if "y_file" in files or layers["y"]:
        sides.append(_chosen(files.get("y_file", files["file"]), layers["y"]))
    return sides


def _chosen(path: Path, names: list[str]) -> dict[str, Rows]:
    layers = load_layers(path)
    for name in names:
        if name not in layers:
            raise ValueError(f"{path} has no layer {name!r}; {suggest(name, layers)}")
    return {name: layers[name] for name in names or layers}
