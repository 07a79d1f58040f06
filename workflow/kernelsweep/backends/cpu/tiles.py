"""Geometries: the distances or inner products under a kernel, served a tile at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from kernelsweep.backends.cpu.loops import bases as loops
from kernelsweep.backends.cpu.loops.lanes import WIDTH
from kernelsweep.backends.cpu.loops.padding import buffer, padded
from kernelsweep.backends.cpu.multiply import product
from kernelsweep.common.arrays import Floats, binary_unit, middle

# Up to here, summing over the columns directly keeps up with BLAS, and it cannot cancel.
DIRECT_COLUMNS = 128
# Smaller tiles leave threads waiting for the GIL, and larger ones fall out of the caches.
DIRECT_TILE, BLAS_TILE = 384, 736

Tile = tuple[int, int, int, int]  # top, bottom, left, right


class Geometry(ABC):
    """The bases of a kernel between any rows and the `rows` rows that it was built on."""

    points: Floats  # The rows, as `fill` wants them.
    columns: int
    uses_blas = False

    @property
    def rows(self) -> int:
        return len(self.points)

    @property
    def tile_size(self) -> int:
        return BLAS_TILE if self.uses_blas else DIRECT_TILE

    @abstractmethod
    def place(self, X: Floats) -> Floats:
        """New rows, in the form of `points`."""

    @abstractmethod
    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        """Write the bases of `points` against rows left..right to the corner of a `buffer` layer.

        `left` is a multiple of the tile size. What lies beyond the corner is undefined.
        """

    @abstractmethod
    def diagonal(self) -> Floats | float:
        """Each row's base with itself."""

    def lift(self) -> Floats | float:
        """What was left out: the true base of rows i and j is theirs + lift[i] + lift[j]."""
        return 0.0


class Distances(Geometry):
    """Squared distances, in multiples of `unit`², between rows divided by `scales`."""

    def __init__(self, X: Floats, scales: Floats | None = None) -> None:
        self.columns = X.shape[1]
        self.uses_blas = self.columns > DIRECT_COLUMNS
        self._scales = scales
        sample = X[:: -(-len(X) // 15)]
        self._centre = None
        if scales is not None or (self.uses_blas and _is_off_centre(sample)):
            self._centre = middle(sample)
        moved = self._moved(X)
        self.unit = binary_unit(moved)
        self.points = self._in_units(moved)
        if self.uses_blas:
            self._norms = np.zeros(padded(len(X)))
            self._norms[: len(X)] = _squared_lengths(self.points)
        else:
            self._panels = _packed(self.points)

    def place(self, X: Floats) -> Floats:
        return self._in_units(self._moved(X))

    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        if not self.uses_blas:
            loops.fill_directly(points, self._panels, left, right, True, out)
            return
        own = self.points[left:right]
        product(points, own.T, out)
        loops.products_to_distances(points, own, self._norms[left:], out)

    def diagonal(self) -> float:
        return 0.0

    def _moved(self, X: Floats) -> Floats:
        if self._centre is None:
            return X
        points: Floats = X - self._centre
        if self._scales is not None:
            points /= self._scales
        return points

    def _in_units(self, points: Floats) -> Floats:
        return points if self.unit == 1.0 else points / self.unit


class Products(Geometry):
    """Inner products. `centred` takes them about the mean, where an offset cannot drown them."""

    def __init__(self, X: Floats, *, centred: bool = False, normalised: bool = False) -> None:
        self.columns = X.shape[1]
        self.uses_blas = self.columns > DIRECT_COLUMNS
        self._normalised = normalised
        self._centre: Floats | None = None
        self.points = self.place(X)
        if centred:
            self._centre = self.points[0] + (self.points - self.points[0]).mean(axis=0)
            self.points = self.points - self._centre
        if not self.uses_blas:
            self._panels = _packed(self.points)

    def place(self, X: Floats) -> Floats:
        points = unit_rows(X) if self._normalised else X
        return points if self._centre is None else points - self._centre

    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        if self.uses_blas:
            product(points, self.points[left:right].T, out)
        else:
            loops.fill_directly(points, self._panels, left, right, False, out)

    def diagonal(self) -> Floats:
        return _squared_lengths(self.points)

    def lift(self) -> Floats | float:
        if self._centre is None:
            return 0.0
        along_centre: Floats = np.einsum("ij,j->i", self.points, self._centre)
        return along_centre + float(np.square(self._centre).sum()) / 2


class Lookup(Geometry):
    """The entries of a kernel matrix that the user computed."""

    columns = 1

    def __init__(self, matrix: Floats) -> None:
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"a precomputed kernel must be square, not of shape {matrix.shape}")
        tolerance = 1e-5 * max(matrix.max(), -matrix.min())  # It may come from float32.
        for top, bottom, left, right in upper_tiles(len(matrix), DIRECT_TILE):
            gap = matrix[top:bottom, left:right] - matrix[left:right, top:bottom].T
            if np.abs(gap).max() > tolerance:
                raise ValueError("a precomputed kernel must be symmetric")
        self.points = matrix

    def place(self, X: Floats) -> Floats:
        return X

    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        out[: len(points), : right - left] = points[:, left:right]

    def diagonal(self) -> Floats:
        return self.points.diagonal()


def unit_rows(X: Floats) -> Floats:
    """Rows of length 1; a row of zeros stays so, as in scikit-learn."""
    X = X / binary_unit(X)
    lengths = np.sqrt(_squared_lengths(X))
    X /= np.where(lengths > 0, lengths, 1.0)[:, None]
    return X


def upper_tiles(rows: int, size: int) -> Iterator[Tile]:
    for run in upper_runs(rows, size):
        yield from tiles_of(run, size)


def upper_runs(rows: int, size: int) -> list[Tile]:
    """The upper triangle in runs of tiles side by side: one run is one thread's piece of work."""
    length = size * max(1792 // size, rows // size // 8)
    return [
        (top, min(top + size, rows), left, min(left + length, rows))
        for top in range(0, rows, size)
        for left in range(top, rows, length)
    ]


def tiles_of(run: Tile, size: int) -> list[Tile]:
    top, bottom, start, stop = run
    return [(top, bottom, left, min(left + size, stop)) for left in range(start, stop, size)]


def _squared_lengths(X: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", X, X)
    return squares


def _is_off_centre(sample: Floats) -> bool:
    """Whether rows are so much longer than the gaps between them that a centred copy pays."""
    sample = sample / binary_unit(sample)
    gaps = _squared_lengths(sample - np.roll(sample, 1, axis=0))
    return bool(np.mean(_squared_lengths(sample) > 4 * gaps) > 0.25)


def _packed(points: Floats) -> Floats:
    panels = buffer(padded(len(points)) // WIDTH, points.shape[1], WIDTH)
    loops.pack(points, panels)
    return panels
