"""Layers stay in their files, and each job that needs them opens them there."""

from pathlib import Path
from typing import Any, TypedDict

from kernelsweep.data.readers.layers import ReadLayers, read_layers
from kernelsweep.data.readers.source import source_of


class LayerFiles(TypedDict):
    files: dict[str, Path]
    options: dict[str, Any]
    sample: tuple[int, int] | None


def open_layers(layers: LayerFiles) -> ReadLayers:
    return read_layers(source_of(layers["files"] | layers["options"]), layers["sample"])
