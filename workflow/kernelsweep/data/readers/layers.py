"""The activations of a network, an array per layer."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from kernelsweep.data.readers.array_files import list_arrays


def load_layers(path: Path) -> dict[str, NDArray[Any]]:
    """Every numeric array, in natural order and in its own dtype and shape, mapped if possible."""
    arrays = ((name, load()) for name, load in list_arrays(path).items())
    layers = {name: a for name, a in arrays if a.dtype.kind in "biuf" and a.size > 1}
    if not layers:
        raise ValueError(f"{path} holds no arrays of numbers.")
    return layers
