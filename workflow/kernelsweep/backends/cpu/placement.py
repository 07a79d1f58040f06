"""Rows laid out for each kind of base, and served a tile at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelsweep.backends.cpu.loops import bases as loops
from kernelsweep.backends.cpu.loops import overlaps, runs
from kernelsweep.backends.cpu.loops.padding import buffer, padded
from kernelsweep.backends.cpu.loops.runs import Layout
from kernelsweep.backends.cpu.multiply import row_products
from kernelsweep.backends.cpu.tiles import DIRECT_TILE, blas_tile, even_size
from kernelsweep.backends.formulas import DISTANCES, Base, Geometry
from kernelsweep.common.arrays import (
    Floats,
    Indices,
    Rows,
    as_floats,
    binary_unit,
    middle,
    squared_lengths,
    unit_rows,
)
from kernelsweep.common.blocks import row_blocks, spaced
from kernelsweep.common.sparse import SparseRows
from kernelsweep.common.threads import in_order

# Up to here, summing over the columns directly keeps up with BLAS, and it cannot cancel.
DIRECT_COLUMNS = 128
_COLUMNS_AT_A_TIME, _VERY_WIDE = 2048, 4096


def place(X: Rows, geometry: Geometry, *, centred: bool, summed: bool = False) -> "Tiled":
    base, scales, function = geometry
    if scales is not None and scales.ndim == 2:
        X, scales = X / scales, None
    if isinstance(X, SparseRows) and base not in (Base.FUNCTION, Base.GIVEN):
        if X.shift is None or base in DISTANCES:  # A shift of every row changes no distance.
            return Overlaps(X, scales, base)
        X = np.asarray(X)
    match base:
        case Base.SQUARED_DISTANCE | Base.DISTANCE | Base.MANHATTAN:
            return Distances(as_floats(X), scales, base)
        case Base.LINEAR if summed and X.shape[1] > DIRECT_COLUMNS:
            return StreamedProducts(X)
        case Base.PRODUCT | Base.LINEAR | Base.COSINE:
            return Products(as_floats(X), centred and base is not Base.PRODUCT, base is Base.COSINE)
        case Base.FUNCTION:
            assert function is not None
            return Evaluated(as_floats(X), function)
        case Base.GIVEN:
            return Lookup(as_floats(np.asarray(X)))


class Tiled(ABC):
    """The bases between any rows and the rows that it was built on."""

    points: Floats  # The rows, as `fill` wants them.
    unit = 1.0
    _panels: Floats | None = None  # Of the points, where their bases are summed directly.
    _terms, _rooted = loops.PRODUCTS, False

    def __init__(self, rows: int, columns: int, uses_blas: bool) -> None:
        self.rows, self.columns, self.uses_blas = rows, columns, uses_blas
        least = DIRECT_TILE if columns < _VERY_WIDE else DIRECT_TILE // 2
        self.tile_size = blas_tile(rows, least) if uses_blas else even_size(rows, DIRECT_TILE)

    def points_of(self, X: Rows) -> Floats:
        """Other rows, in the form of `points`."""
        return self.as_points(as_floats(np.asarray(X)))

    def as_points(self, X: Floats) -> Floats:
        return X

    @abstractmethod
    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        """Write the bases of `points` against rows left..right to the corner of a `buffer` layer.

        `left` is a multiple of WIDTH. What lies beyond the corner is undefined.
        """

    @abstractmethod
    def diagonal(self) -> Floats | float:
        """Each row's base with itself."""

    def lift(self) -> Floats | float:
        """What was left out: the true base of rows i and j is theirs + lift[i] + lift[j]."""
        return 0.0

    def pair_distances(self, pairs: Indices, out: Floats) -> None:
        loops.distances_of_pairs(self.points, pairs, out)

    @property
    def layout(self) -> Layout | None:
        """Where compiled runs can read the rows by themselves."""
        if self._panels is None:
            return None
        return runs.layout_of(self.points, self._panels, self._terms, self._rooted)

    def _fill_directly(self, points: Floats, left: int, right: int, out: Floats) -> None:
        assert self._panels is not None
        loops.fill_directly(points, self._panels, left, right, self._terms, out, -len(points))


class Distances(Tiled):
    """Distances in multiples of `unit`, or their squares, between rows divided by `scales`."""

    def __init__(self, X: Floats, scales: Floats | None, base: Base) -> None:
        self._terms = loops.GAPS if base is Base.MANHATTAN else loops.SQUARED_GAPS
        self._rooted, wide = base is Base.DISTANCE, X.shape[1] > DIRECT_COLUMNS
        super().__init__(len(X), X.shape[1], wide and self._terms != loops.GAPS)
        self._scales, self._centre = scales, None
        if scales is not None or (self.uses_blas and _is_off_centre(spaced(X, 15))):
            self._centre = middle(spaced(X, 15))
        moved = self._moved(X)
        self.unit = binary_unit(moved)
        self.points = self._in_units(moved)
        if self.uses_blas:
            self._norms = np.zeros(padded(len(X)))
            self._norms[: len(X)] = squared_lengths(self.points)
        else:
            self._panels = loops.packed(self.points)

    def as_points(self, X: Floats) -> Floats:
        return self._in_units(self._moved(X))

    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        if self.uses_blas:
            own = self.points[left:right]
            row_products(points, own, out)
            loops.products_to_distances(points, own, self._norms[left:], out)
        else:
            self._fill_directly(points, left, right, out)
        if self._rooted:
            loops.take_roots(out[: len(points)], right - left)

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


class Products(Tiled):
    """Inner products. `centred` takes them about a middle row, so that no offset drowns them."""

    def __init__(self, X: Floats, centred: bool, normalised: bool) -> None:
        super().__init__(len(X), X.shape[1], X.shape[1] > DIRECT_COLUMNS)
        self._normalised = normalised
        self._centre: Floats | None = None
        self.points = self.as_points(X)
        if centred:
            self._centre = middle(spaced(self.points, 15))
            self.points = self.points - self._centre
        if not self.uses_blas:
            self._panels = loops.packed(self.points)

    def as_points(self, X: Floats) -> Floats:
        points = unit_rows(X) if self._normalised else X
        return points if self._centre is None else points - self._centre

    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        if self.uses_blas:
            row_products(points, self.points[left:right], out)
        else:
            self._fill_directly(points, left, right, out)

    def diagonal(self) -> Floats:
        return squared_lengths(self.points)

    def lift(self) -> Floats | float:
        if self._centre is None:
            return 0.0
        along_centre: Floats = np.einsum("ij,j->i", self.points, self._centre)
        return along_centre + float(np.square(self._centre).sum()) / 2


class StreamedProducts(Tiled):
    """Centred `Products`, whose points are row numbers, so that X stays where it is."""

    def __init__(self, X: Rows) -> None:
        super().__init__(len(X), X.shape[1], True)
        self.points = np.arange(len(X), dtype=np.float64)
        self.tile_size = blas_tile(len(X), 544)  # Each tile converts its rows afresh.
        self._X, self._centre = X, middle(spaced(X, 15))
        self._spans = row_blocks(self.columns, _COLUMNS_AT_A_TIME)
        bands = in_order(self._lengths, row_blocks(len(X), 256))
        self._diagonal, self._along_centre = np.concatenate(list(bands), axis=1)

    @np.errstate(over="ignore", invalid="ignore")
    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        corner, rows = out[: len(points), : right - left], points.astype(np.intp)
        on_diagonal = np.array_equal(points, self.points[left:right])
        for span in self._spans:
            own = self._read(slice(left, right), span)
            others = own if on_diagonal else self._read(rows, span)  # Halves BLAS's work.
            row_products(others, own, part := buffer(1, *corner.shape)[0] if span.start else out)
            if span.start:
                corner += part[:, : right - left]

    def diagonal(self) -> Floats:
        return np.asarray(self._diagonal)

    @np.errstate(over="ignore", invalid="ignore")
    def lift(self) -> Floats:
        return np.asarray(self._along_centre + np.einsum("j,j", self._centre, self._centre) / 2)

    def _read(self, rows: slice | Rows, span: slice) -> Floats:
        values: Floats = self._X[rows, span].astype(np.float64, order="C")
        values -= self._centre[span]
        return values

    @np.errstate(over="ignore", invalid="ignore")
    def _lengths(self, rows: slice) -> Floats:
        total = np.zeros((2, rows.stop - rows.start))
        for span in self._spans:
            values = self._read(rows, span)
            total += squared_lengths(values), values @ self._centre[span]
        return total


class Overlaps(Tiled):
    """Any built-in base between sparse rows. Products are not centred: their middle is near 0."""

    def __init__(self, X: Any, scales: Floats | None, base: Base) -> None:
        super().__init__(len(X), X.shape[1], False)
        self._base, self._shift = base, X.shift
        self._terms = loops.GAPS if base is Base.MANHATTAN else loops.SQUARED_GAPS
        self._terms = self._terms if base in DISTANCES else loops.PRODUCTS
        self._scales = 1.0 if scales is None else scales
        self.unit = binary_unit(X / self._scales) if base in DISTANCES else 1.0
        self.points = points = self.points_of(X)
        self._by_row = _compressed(points)
        self._by_column = _compressed(SparseRows.of(points.matrix.T))
        sizes = np.abs(points.values)
        self._norms = points.row_sums(sizes if base is Base.MANHATTAN else sizes * sizes)

    def points_of(self, X: Any) -> Any:
        if isinstance(X, SparseRows) and np.array_equal(X.shift, self._shift):  # type: ignore[arg-type]
            rows = SparseRows.of(X.matrix)
        else:
            rows = SparseRows.of(np.asarray(X) - (0.0 if self._shift is None else self._shift))
        return unit_rows(rows) if self._base is Base.COSINE else rows / self._scales / self.unit

    def fill(self, points: Any, left: int, right: int, out: Floats) -> None:
        own = self._by_row, self._by_column, self._norms
        overlaps.fill_from_overlaps(_compressed(points), *own, left, right, self._terms, out)
        if self._base is Base.DISTANCE:
            loops.take_roots(out[: len(points)], right - left)

    def diagonal(self) -> Floats | float:
        return 0.0 if self._base in DISTANCES else self._norms

    def pair_distances(self, pairs: Indices, out: Floats) -> None:
        overlaps.distances_of_sparse_pairs(self._by_row, pairs, out)


class Evaluated(Tiled):
    """The values of a user's function, which never sees more than a tile."""

    def __init__(self, X: Floats, function: Callable[[Floats, Floats], Floats]) -> None:
        super().__init__(len(X), X.shape[1], True)
        self.points, self._function, self.tile_size = X, function, even_size(len(X), DIRECT_TILE)

    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        own = self.points[left:right]
        for rows in row_blocks(len(points), DIRECT_TILE):
            for columns in row_blocks(len(own), DIRECT_TILE):
                out[rows, columns] = self._function(points[rows], own[columns])

    def diagonal(self) -> Floats:
        blocks = (self.points[rows] for rows in row_blocks(self.rows, 64))
        return np.concatenate([self._function(rows, rows).diagonal() for rows in blocks])


class Lookup(Tiled):
    """The entries of a kernel matrix that the user computed."""

    def __init__(self, matrix: Floats) -> None:
        super().__init__(len(matrix), 1, False)
        self.points = matrix

    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        out[: len(points), : right - left] = points[:, left:right]

    def diagonal(self) -> Floats:
        return self.points.diagonal()


def _compressed(rows: SparseRows) -> overlaps.Compressed:
    return rows.values, rows.columns, rows.starts


def _is_off_centre(sample: Floats) -> bool:
    """Whether rows are so much longer than the gaps between them that a centred copy pays."""
    sample = sample / binary_unit(sample)
    gaps = squared_lengths(sample - np.roll(sample, 1, axis=0))
    return bool(np.mean(squared_lengths(sample) > 4 * gaps) > 0.25)
