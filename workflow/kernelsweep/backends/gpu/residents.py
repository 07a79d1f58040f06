"""Rows on the device, laid out for each kind of base."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kernelsweep.backends.cpu import placement, values
from kernelsweep.backends.formulas import CANCELLED, DISTANCES, Base, Geometry, Profile
from kernelsweep.common.arrays import Rows, binary_unit, middle
from kernelsweep.common.blocks import spaced
from kernelsweep.common.sparse import is_sparse
from kernelsweep.common.tensors import TensorRows, to_numpy

_GATHERED_VALUES = 1 << 22


def put(rows: Rows, device: torch.device) -> Tensor:
    """In float64 and C order. It may share memory with `rows`: never write to it."""
    if isinstance(rows, TensorRows):
        return rows.tensor.to(device, torch.float64).contiguous()
    array = np.asarray(rows)
    travels_as = array.dtype if array.dtype in (np.float16, np.float32) else np.float64
    dense = np.require(array, travels_as, ["C", "W"])
    # NumPy calls a lone row C-ordered whatever its strides, and PyTorch takes no negative ones.
    return torch.from_numpy(dense.ravel()).reshape(dense.shape).to(device).double()


def place(X: Rows, geometry: Geometry, centred: bool, device: torch.device) -> "Resident":
    if is_sparse(X) or geometry.base is Base.FUNCTION:
        return Relayed(X, geometry, centred, device)
    if geometry.base is Base.GIVEN:
        return ResidentMatrix(put(X, device), geometry.base)
    if geometry.base in DISTANCES:
        return ResidentDistances(put(X, device), geometry)
    return ResidentProducts(put(X, device), geometry.base, centred)


class Resident(ABC):
    """The bases between any rows and those that it was built on. Gradients flow to the former."""

    unit = 1.0

    def __init__(self, points: Tensor, base: Base) -> None:
        self.points, self.base, self.device = points, base, points.device
        self.rows, self.columns = points.shape

    def points_of(self, X: Rows) -> Any:
        """Other rows, in the form of `points`."""
        return self.as_points(put(X, self.device))

    def as_points(self, X: Tensor) -> Tensor:
        return X

    @abstractmethod
    def bases(self, points: Any, columns: slice) -> Tensor:
        """A new tensor, of `points` against these of its own rows."""

    @abstractmethod
    def diagonal(self) -> Tensor:
        """Each row's base with itself."""

    def lift(self) -> Tensor:
        """What was left out: the true base of rows i and j is theirs + lift[i] + lift[j]."""
        return self.points.new_zeros(self.rows)

    def pair_distances(self, pairs: Tensor) -> Tensor:
        return _squared_gaps(self.points, self.points, pairs)


class ResidentDistances(Resident):
    def __init__(self, X: Tensor, geometry: Geometry) -> None:
        self._origin, self._scales = None, None
        if geometry.scales is not None and geometry.scales.ndim == 2:
            X = X / put(geometry.scales, X.device)
        elif geometry.scales is not None:
            self._origin, self._scales = _middle(X), put(geometry.scales, X.device)
        points = self.as_points(X)
        self.unit = _binary_unit(points)
        super().__init__(points if self.unit == 1 else points / self.unit, geometry.base)
        self._centre = _middle(self.points)
        self._centred, self.norms = self._about_centre(self.points)

    def as_points(self, X: Tensor) -> Tensor:
        if self._scales is not None:
            X = (X - self._origin) / self._scales
        return X if self.unit == 1 else X / self.unit

    def product_form(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`points` and its own rows about a middle one, and the squared lengths of the first."""
        centred, norms = self._about_centre(points)
        return centred, self._centred, norms

    def bases(self, points: Tensor, columns: slice) -> Tensor:
        own = self.points[columns]
        if self.base is Base.MANHATTAN:
            return torch.cdist(points, own, p=1.0)
        left, right, norms = self.product_form(points)
        both = norms[:, None] + self.norms[columns]
        squares = torch.addmm(both, left, right[columns].T, alpha=-2)
        with torch.no_grad():  # The product form's gradient is good enough.
            doubtful = (squares <= CANCELLED * both).nonzero()
            squares[doubtful.unbind(1)] = _squared_gaps(points, own, doubtful)
        if self.base is Base.SQUARED_DISTANCE:
            return squares
        is_apart = squares > 0  # The root of 0 has no gradient.
        return squares.where(is_apart, 1.0).sqrt() * is_apart

    def diagonal(self) -> Tensor:
        return self.points.new_zeros(self.rows)

    def _about_centre(self, points: Tensor) -> tuple[Tensor, Tensor]:
        centred = points - self._centre
        return centred, torch.linalg.vecdot(centred, centred)


class ResidentProducts(Resident):
    """`centred` takes them about a middle row, so that no offset drowns them."""

    def __init__(self, X: Tensor, base: Base, centred: bool) -> None:
        self.base, self._centre = base, None
        points = self.as_points(X)
        if centred and base is not Base.PRODUCT:
            self._centre = _middle(points)
            points = points - self._centre
        super().__init__(points, base)

    def as_points(self, X: Tensor) -> Tensor:
        if self.base is Base.COSINE:
            X = X / _binary_unit(X)
            lengths = torch.linalg.vector_norm(X, dim=1, keepdim=True)
            X = X / lengths.where(lengths > 0, 1.0)
        return X if self._centre is None else X - self._centre

    def bases(self, points: Tensor, columns: slice) -> Tensor:
        return points @ self.points[columns].T

    def diagonal(self) -> Tensor:
        return torch.linalg.vecdot(self.points, self.points)

    def lift(self) -> Tensor:
        if self._centre is None:
            return super().lift()
        return self.points @ self._centre + self._centre @ self._centre / 2


class ResidentMatrix(Resident):
    """A kernel matrix that the user computed."""

    def bases(self, points: Tensor, columns: slice) -> Tensor:
        return points[:, columns].clone()

    def diagonal(self) -> Tensor:
        return self.points.diagonal()


class Relayed(Resident):
    """Sparse rows, or a user's function: the CPU makes each tile, and the device takes over."""

    def __init__(self, X: Rows, geometry: Geometry, centred: bool, device: torch.device) -> None:
        self._tiled = tiled = placement.place(X, geometry, centred=centred)
        self.points, self.base, self.device = tiled.points, geometry.base, device
        self.rows, self.columns, self.unit = tiled.rows, tiled.columns, tiled.unit

    def points_of(self, X: Rows) -> Any:
        return self._tiled.points_of(X)

    def bases(self, points: Any, columns: slice) -> Tensor:
        return put(values.between(self._tiled, Profile(), points, columns), self.device)

    def diagonal(self) -> Tensor:
        return put(np.broadcast_to(self._tiled.diagonal(), self.rows), self.device)

    def lift(self) -> Tensor:
        return put(np.broadcast_to(self._tiled.lift(), self.rows), self.device)

    def pair_distances(self, pairs: Tensor) -> Tensor:
        self._tiled.pair_distances(to_numpy(pairs), distances := np.empty(len(pairs)))
        return put(distances, self.device)


def _middle(points: Tensor) -> Tensor:
    return put(middle(to_numpy(spaced(points, 15))), points.device)


def _binary_unit(points: Tensor) -> float:
    return binary_unit(to_numpy(torch.stack(points.detach().aminmax()))[None])


def _squared_gaps(left: Tensor, right: Tensor, pairs: Tensor) -> Tensor:
    parts = pairs.split(1 + _GATHERED_VALUES // left.shape[1])
    return torch.cat([(left[part[:, 0]] - right[part[:, 1]]).square().sum(1) for part in parts])
