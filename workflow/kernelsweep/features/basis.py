"""Bases: the functions of a row that features and coordinates are linear combinations of."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.multiply import product
from kernelsweep.backends.cpu.tiles import unit_rows
from kernelsweep.common.arrays import Floats, as_matrix
from kernelsweep.common.blocks import Rows, row_blocks
from kernelsweep.kernels.catalogue import Gram, Kernel

Arrays = dict[str, NDArray[Any]]
Values = NDArray[np.floating[Any]]

# Rows this many sigmas from the centre have phases that float32 would round by 1e-4 or more.
_FAR = 2048.0


class Basis(ABC):
    @property
    @abstractmethod
    def width(self) -> int:
        """The number of functions."""

    @abstractmethod
    def values(self, rows: Rows) -> Values:
        """A new array with each function's value at each row."""

    def combine(self, rows: Rows, weights: Floats) -> Floats:
        """`values(rows) @ weights`."""
        combined: Floats = self.values(rows) @ weights
        return combined

    def to_arrays(self) -> Arrays:
        return {"basis": np.array(type(self).__name__), **plain_fields(self)}

    @staticmethod
    def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> "Basis":
        kind = {kind.__name__: kind for kind in (Waves, KernelValues, Columns)}[
            str(arrays["basis"])
        ]
        settings = read_fields(kind, arrays)
        if kind is KernelValues:
            settings["kernel"] = Kernel(**read_fields(Kernel, arrays))
        basis: Basis = kind(**settings)
        return basis


@dataclass(frozen=True, eq=False)
class Waves(Basis):
    """Random Fourier features, computed in the precision of `frequencies`."""

    centre: Floats
    sigmas: Floats
    frequencies: Values  # A row per column of the data, then a row of phases.

    @property
    def width(self) -> int:
        return int(self.frequencies.shape[1])

    def values(self, rows: Rows) -> Values:
        points = np.ones((len(rows), len(self.frequencies)))
        scaled = np.subtract(rows, self.centre, out=points[:, :-1])
        scaled /= self.sigmas
        far = np.flatnonzero(np.einsum("ij,ij->i", points, points) > _FAR**2)
        far_points, points[far] = points[far], 0.0
        waves = product(points.astype(self.frequencies.dtype, copy=False), self.frequencies)
        np.cos(waves, out=waves)
        if len(far):
            waves[far] = np.cos(far_points @ self.frequencies)
        waves *= math.sqrt(2 / self.width)
        return waves


@dataclass(frozen=True, eq=False)
class KernelValues(Basis):
    """A kernel's values against fixed rows, in the shifted form of a centred `Gram`."""

    landmarks: Rows
    kernel: Kernel

    @cached_property
    def gram(self) -> Gram:
        return Gram(as_matrix(self.landmarks), self.kernel, centred=True)

    @property
    def width(self) -> int:
        return len(self.landmarks)

    def values(self, rows: Rows) -> Values:
        points = self.gram.geometry.place(as_matrix(rows))
        return self.gram.fill(points, 0, self.width, buffer(1, len(rows), self.width)[0])

    def combine(self, rows: Rows, weights: Floats) -> Floats:
        points, size = self.gram.geometry.place(as_matrix(rows)), self.gram.geometry.tile_size
        scratch = buffer(1, len(rows), min(size, self.width))[0]
        combined = np.zeros((len(rows), weights.shape[1]))
        for tile in row_blocks(self.width, size):
            combined += self.gram.fill(points, tile.start, tile.stop, scratch) @ weights[tile]
        return combined

    def to_arrays(self) -> Arrays:
        return super().to_arrays() | plain_fields(self.kernel)


@dataclass(frozen=True, eq=False)
class Columns(Basis):
    """The rows' own values about `centre`: the features of the linear and cosine kernels."""

    centre: Floats
    normalised: bool = False

    @property
    def width(self) -> int:
        return len(self.centre)

    def values(self, rows: Rows) -> Values:
        return (unit_rows(as_matrix(rows)) if self.normalised else as_matrix(rows)) - self.centre


def plain_fields(record: Any) -> Arrays:
    """The fields of a dataclass that are arrays, numbers or text."""
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    plain = np.ndarray | np.generic | int | float | str
    return {name: np.asarray(value) for name, value in values.items() if isinstance(value, plain)}


def read_fields(kind: Any, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """What `plain_fields` gave, as keywords for the dataclass `kind`."""
    found = {field.name: arrays[field.name] for field in fields(kind) if field.name in arrays}
    return {name: value if value.ndim else value.item() for name, value in found.items()}
