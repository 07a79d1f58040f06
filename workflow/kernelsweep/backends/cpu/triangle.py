"""Products with a kernel matrix, from the tiles of its upper triangle."""

from itertools import accumulate

import numpy as np

from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.products import ROWS, multiply_both_ways
from kernelsweep.backends.cpu.placement import Evaluated, Lookup, Tiled
from kernelsweep.backends.cpu.tiles import Tile, tiles_of, upper_runs
from kernelsweep.backends.cpu.values import tile_values
from kernelsweep.backends.formulas import Profile
from kernelsweep.common.arrays import Floats
from kernelsweep.common.memory import fits
from kernelsweep.common.threads import for_each, in_order

_PADDING = 32  # Whole lanes on every processor, so that a stored triangle can travel.
_THREADED_ROWS = 1200


class Triangle:
    width = ROWS

    def __init__(self, placed: Tiled, profile: Profile, stored: Floats | None) -> None:
        self._placed, self._profile = placed, profile
        self._stored = None if stored is None else np.require(stored, np.float64, ["C", "W"])
        self._rows, self._tile_size = placed.rows, placed.tile_size
        self._runs = upper_runs(self._rows, self._tile_size)
        areas = [_area(run) for run in self._runs]
        self._starts = dict(zip(self._runs, accumulate(areas, initial=0), strict=False))
        self._entries = sum(areas)

    def fits(self, beside: float) -> bool:
        return fits(8 * self._entries + beside)

    def store(self) -> Floats:
        """Compute every tile once, and keep them end to end."""
        spacious = np.empty(self._entries + 8)  # Unlike `buffer`, NumPy asks for huge pages.
        stored = self._stored = spacious[-spacious.ctypes.data // 8 % 8 :][: self._entries]

        def keep(run: Tile) -> None:
            for tile in tiles_of(run, self._tile_size):
                self._computed(tile, self._slot(stored, run, tile))

        for_each(keep, self._runs, label="kernel")
        del self._placed  # Its copy of the rows makes room for the solver.
        return stored

    def times(self, vectors: Floats) -> Floats:
        padded = buffer(1, len(vectors), _padded(self._rows))[0]
        padded[:, : self._rows], padded[:, self._rows :] = vectors, 0.0

        def multiply(run: Tile) -> tuple[Floats, Floats]:
            top, bottom, start, stop = run
            by_row = np.zeros((len(padded), bottom - top))
            by_column = buffer(1, len(padded), _padded(stop - start))[0]
            by_column.fill(0.0)
            if self._stored is None:
                scratch = buffer(1, 1, self._tile_size**2)[0, 0]
            for tile in tiles_of(run, self._tile_size):
                if self._stored is None:
                    values = self._computed(tile, _shaped(scratch, tile))
                else:
                    values = self._slot(self._stored, run, tile)
                multiply_both_ways(padded, values, top, tile[2], by_row, by_column, tile[2] - start)
            return by_row, by_column

        if self._stored is None:
            parts = in_order(multiply, self._runs, label="eigenvectors")
        else:
            parts = (in_order if self._rows > _THREADED_ROWS else map)(multiply, self._runs)
        products: Floats = np.zeros_like(padded)
        for (by_row, by_column), (top, bottom, left, _) in zip(parts, self._runs, strict=True):
            products[:, top:bottom] += by_row
            products[:, left : left + by_column.shape[1]] += by_column
        return products[:, : self._rows]

    def _computed(self, tile: Tile, out: Floats) -> Floats:
        top, bottom, left, right = tile
        points = self._placed.points[top:bottom]
        values = tile_values(self._placed, self._profile, points, left, right, out)
        if left == top and isinstance(self._placed, Lookup | Evaluated):
            values[:] = (values + values.T) / 2  # The solver would not settle on a lopsided matrix.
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
