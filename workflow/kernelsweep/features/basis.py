"""A basis: the functions of a row that features and coordinates are linear combinations of."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends import host
from kernelsweep.backends.choice import active
from kernelsweep.common.arrays import Floats, Rows, as_floats, unit_rows
from kernelsweep.common.sparse import SparseRows
from kernelsweep.common.tensors import TensorRows, on_host
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kernels.resolver import kind_of

Arrays = dict[str, NDArray[Any]]
Values = NDArray[np.floating[Any]]

# Rows this many sigmas from the centre have phases that float32 would round by 1e-4 or more.
_FAR = 2048.0


class Basis(ABC):
    tag: ClassVar[str]  # Its name in saved models.

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of functions."""

    @abstractmethod
    def values(self, rows: Rows) -> Values:
        """A new array with each function's value at each row."""

    def combining(self, weights: Floats) -> Callable[[Rows], Floats]:
        """The function `values(rows) @ weights`, for any number of threads to call."""
        return lambda rows: self.values(rows) @ weights

    def to_arrays(self) -> Arrays:
        return {"basis": np.array(self.tag), **plain_fields(self)}

    @staticmethod
    def from_arrays(arrays: Mapping[str, NDArray[Any]], kernel: Kernel | None = None) -> "Basis":
        """Arrays can name a built-in kernel, but a function must be given."""
        kind = {kind.tag: kind for kind in Basis.__subclasses__()}[str(arrays["basis"])]
        settings = read_fields(kind, arrays)
        if kind is LandmarkBasis:
            settings["kernel"] = kernel or _stored_kernel(arrays)
        basis: Basis = kind(**settings)
        return basis


@dataclass(frozen=True, eq=False)
class FourierBasis(Basis):
    """Random Fourier features, computed in the precision of `frequencies`."""

    tag = "Waves"

    centre: Floats
    sigmas: Floats
    frequencies: Values  # A row per column of the data, then a row of phases.

    @property
    def width(self) -> int:
        return int(self.frequencies.shape[1])

    def values(self, rows: Rows) -> Values:
        waves = self._of_sparse(rows) if isinstance(rows, SparseRows) else self._of_dense(rows)
        waves *= math.sqrt(2 / self.width)
        return waves

    def _of_sparse(self, rows: SparseRows) -> Values:
        used, scaled = np.unique(rows.columns), (rows - self.centre) / self.sigmas
        phases = np.append(scaled.shift, 1.0).astype(self.frequencies.dtype) @ self.frequencies
        return np.asarray(np.cos(scaled.matrix[:, used] @ self.frequencies[used] + phases))

    def _of_dense(self, rows: Rows) -> Values:
        points = np.ones((len(rows), len(self.frequencies)))
        scaled = np.subtract(rows, self.centre, out=points[:, :-1])
        scaled /= self.sigmas
        far = np.flatnonzero(np.einsum("ij,ij->i", points, points) > _FAR**2)
        far_points, points[far] = points[far], 0.0
        waves = host.product(points.astype(self.frequencies.dtype, copy=False), self.frequencies)
        np.cos(waves, out=waves)
        if len(far):
            waves[far] = np.cos(far_points @ self.frequencies)
        return waves


@dataclass(frozen=True, eq=False)
class LandmarkBasis(Basis):
    """A kernel's values against fixed rows, in the shifted form of a centred `Gram`."""

    tag = "KernelValues"

    landmarks: Rows
    kernel: Kernel

    @property
    def gram(self) -> Gram:
        """Kept for as long as the back end stays the same."""
        backend, gram = vars(self).get("_placed", (None, None))
        if backend is not active.get():
            gram = Gram(self.landmarks, self.kernel, centred=True)
            vars(self)["_placed"] = active.get(), gram
        return cast(Gram, gram)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds nothing of a device, so that it opens on any machine."""
        return LandmarkBasis, (on_host(self.landmarks), self.kernel)

    @property
    def width(self) -> int:
        return len(self.landmarks)

    def values(self, rows: Rows) -> Values:
        return self.gram.block(rows)

    def combining(self, weights: Floats) -> Callable[[Rows], Floats]:
        return partial(self.gram.block_times, weights=weights)

    def to_arrays(self) -> Arrays:
        return (
            super().to_arrays() | plain_fields(self.kernel) | {"name": np.array(self.kernel.name)}
        )


@dataclass(frozen=True, eq=False)
class ColumnBasis(Basis):
    """The rows' own values about `centre`: the features of the linear and cosine kernels."""

    tag = "Columns"

    centre: Floats
    normalised: bool = False

    @property
    def width(self) -> int:
        return len(self.centre)

    def values(self, rows: Rows) -> Values:
        points = as_floats(np.asarray(rows))
        return (unit_rows(points) if self.normalised else points) - self.centre


def _stored_kernel(arrays: Mapping[str, NDArray[Any]]) -> Kernel:
    kind = kind_of(str(arrays["name"]))
    return kind(**read_fields(kind, arrays))


def plain_fields(record: Any) -> Arrays:
    """The fields of a dataclass that are arrays, numbers or text."""
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    plain = np.ndarray | TensorRows | np.generic | int | float | str
    arrays = {name: np.asarray(v) for name, v in values.items() if isinstance(v, plain)}
    for name, value in values.items():
        arrays |= value.to_arrays(name) if isinstance(value, SparseRows) else {}
    return arrays


def read_fields(kind: Any, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """What `plain_fields` gave, as keywords for the dataclass `kind`."""
    found = {field.name: arrays[field.name] for field in fields(kind) if field.name in arrays}
    sparse = (field.name for field in fields(kind) if f"{field.name}.values" in arrays)
    return {name: value if value.ndim else value.item() for name, value in found.items()} | {
        name: SparseRows.named_in(arrays, name) for name in sparse
    }
