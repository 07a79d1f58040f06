"""The centred kernel matrix as an operator, from the tiles of its upper triangle."""

from itertools import accumulate

import numpy as np

from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.products import multiply_both_ways
from kernelsweep.backends.cpu.tiles import Lookup, Tile, tiles_of, upper_runs
from kernelsweep.common.arrays import Floats, as_matrix
from kernelsweep.common.blocks import Rows
from kernelsweep.common.threads import for_each, in_order
from kernelsweep.kernels.catalogue import Gram, Kernel, require_representable

_PADDING = 32  # Whole lanes on every processor, so that a stored triangle can travel.
_THREADED_ROWS = 1200


class Triangle:
    """Multiplies by Kc. Tiles are computed afresh for each product unless they are `stored`."""

    def __init__(self, X: Rows, kernel: Kernel, stored: Floats | None = None) -> None:
        gram = self._gram = Gram(as_matrix(X), kernel, centred=True)
        self.diagonal = gram.diagonal()
        self._stored = None if stored is None else np.require(stored, np.float64, ["C", "W"])
        self.size, self._tile_size = gram.geometry.rows, gram.geometry.tile_size
        self._runs = upper_runs(self.size, self._tile_size)
        areas = [_area(run) for run in self._runs]
        self._starts = dict(zip(self._runs, accumulate(areas, initial=0), strict=False))
        self.entries = sum(areas)
        self.row_means = np.empty(0)  # Found along with the first product, to save a pass.
        self.noise = 0.0

    def store(self) -> Floats:
        """Compute every tile once, and keep them end to end."""
        spacious = np.empty(self.entries + 8)  # Unlike `buffer`, NumPy asks for huge pages.
        stored = self._stored = spacious[-spacious.ctypes.data // 8 % 8 :][: self.entries]

        def keep(run: Tile) -> None:
            for tile in tiles_of(run, self._tile_size):
                self._computed(tile, self._slot(stored, run, tile))

        for_each(keep, self._runs, "kernel")
        del self._gram  # Its copy of the rows makes room for the solver.
        return stored

    def __call__(self, vectors: Floats) -> Floats:
        count, first = len(vectors), not len(self.row_means)
        padded = buffer(1, count + first, _padded(self.size))[0]
        np.subtract(vectors, vectors.mean(axis=1, keepdims=True), out=padded[:count, : self.size])
        padded[count:], padded[:, self.size :] = 1 / self.size, 0.0
        products = self._times(padded)[:, : self.size]
        if first:
            require_representable(products)
            self.row_means = products[count].copy()
            self.noise = 2e-15 * self.size * float(np.abs(self.row_means).mean())
        centred: Floats = products[:count] - products[:count].mean(axis=1, keepdims=True)
        return centred

    def _times(self, vectors: Floats) -> Floats:
        def multiply(run: Tile) -> tuple[Floats, Floats]:
            top, bottom, start, stop = run
            by_row = np.zeros((len(vectors), bottom - top))
            by_column = buffer(1, len(vectors), _padded(stop - start))[0]
            by_column.fill(0.0)
            if self._stored is None:
                scratch = buffer(1, 1, self._tile_size**2)[0, 0]
            for tile in tiles_of(run, self._tile_size):
                if self._stored is None:
                    values = self._computed(tile, _shaped(scratch, tile))
                else:
                    values = self._slot(self._stored, run, tile)
                multiply_both_ways(
                    vectors, values, top, tile[2], by_row, by_column, tile[2] - start
                )
            return by_row, by_column

        if self._stored is None:
            parts = in_order(multiply, self._runs, "eigenvectors")
        else:
            parts = (in_order if self.size > _THREADED_ROWS else map)(multiply, self._runs)
        products = np.zeros_like(vectors)
        for (by_row, by_column), (top, bottom, left, _) in zip(parts, self._runs, strict=True):
            products[:, top:bottom] += by_row
            products[:, left : left + by_column.shape[1]] += by_column
        return products

    def _computed(self, tile: Tile, out: Floats) -> Floats:
        top, bottom, left, right = tile
        values = self._gram.fill(self._gram.geometry.points[top:bottom], left, right, out)
        if left == top and isinstance(self._gram.geometry, Lookup):
            values[:] = (values + values.T) / 2  # Were it at all lopsided, no solver would settle.
        out[:, right - left :] = 0.0
        return out

    def _slot(self, stored: Floats, run: Tile, tile: Tile) -> Floats:
        return _shaped(stored[self._starts[run] + _area((*run[:3], tile[2])) :], tile)


def _padded(length: int) -> int:
    return -(-length // _PADDING) * _PADDING


def _area(tile: Tile) -> int:
    return (tile[1] - tile[0]) * _padded(tile[3] - tile[2])


def _shaped(memory: Floats, tile: Tile) -> Floats:
    return memory[: _area(tile)].reshape(tile[1] - tile[0], _padded(tile[3] - tile[2]))
