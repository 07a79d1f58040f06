"""Products with a kernel matrix, from the tiles of its upper triangle."""

import numpy as np

from kernelsweep.backends.cpu.loops import runs
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.products import ROWS, multiply_both_ways
from kernelsweep.backends.cpu.loops.sums import Tile
from kernelsweep.backends.cpu.placement import Evaluated, Lookup, Tiled
from kernelsweep.backends.cpu.tiles import light_side, tiles_of, upper_pieces
from kernelsweep.backends.cpu.values import tile_values
from kernelsweep.backends.formulas import Profile
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.memory import fits
from kernelsweep.common.threads import for_each, in_order

_NOTHING = np.empty((0, 0))


class Triangle:
    width = ROWS

    def __init__(self, placed: Tiled, profile: Profile, stored: Floats | None) -> None:
        self._placed, self._profile = placed, profile
        self._stored = None if stored is None else np.require(stored, np.float64, ["C", "W"])
        self._rows, self._size, self._columns = placed.rows, placed.tile_size, placed.columns
        bands = row_blocks(self._rows, self._size)
        self._entries = sum((b.stop - b.start) * _padded(self._rows - b.start) for b in bands)

    def fits(self, beside: float) -> bool:
        return fits(8 * self._entries + beside)

    def store(self) -> Floats:
        """Compute every tile once, and keep them end to end."""
        spacious = np.empty(self._entries + 8)  # Unlike `buffer`, NumPy asks for huge pages.
        stored = spacious[-spacious.ctypes.data // 8 % 8 :][: self._entries]

        def keep(piece: Tile) -> None:
            self._run(piece, stored, self._rows, _NOTHING, _NOTHING, _NOTHING)

        pieces = upper_pieces(
            self._rows, self._size, 0 if self._placed.uses_blas else light_side(self._rows)
        )
        for_each(keep, pieces, "kernel", costs.walk_seconds(self._rows, self._columns, 2))
        self._stored = stored
        del self._placed  # Its copy of the rows makes room for the solver.
        return stored

    def times(self, vectors: Floats) -> Floats:
        padded = buffer(1, len(vectors), _padded(self._rows))[0]
        padded[:, : self._rows], padded[:, self._rows :] = vectors, 0.0

        def multiply(piece: Tile) -> tuple[Floats, Floats]:
            top, bottom, left, right = piece
            by_row = np.zeros((len(padded), bottom - top))
            by_column = buffer(1, len(padded), _padded(right - left))[0]
            by_column.fill(0.0)
            if self._stored is None:
                self._run(piece, buffer(1, 1, self._size**2)[0, 0], 0, padded, by_row, by_column)
            else:
                self._run(piece, self._stored, self._rows, padded, by_row, by_column)
            return by_row, by_column[:, : right - left]

        # The same whether or not it is stored, since they decide the order of the sums.
        pieces = upper_pieces(self._rows, self._size, light_side(self._rows))
        columns = 2 * len(vectors) + (self._columns + 10) * (self._stored is None)
        label = "eigenvectors" if self._stored is None else ""
        parts = in_order(multiply, pieces, label, costs.walk_seconds(self._rows, columns, 0))
        products = np.zeros(vectors.shape)
        for (by_row, by_column), (top, bottom, left, right) in zip(parts, pieces, strict=True):
            products[:, top:bottom] += by_row
            products[:, left:right] += by_column
        return products

    def _run(self, piece: Tile, memory: Floats, rows: int, *product: Floats) -> None:
        """`rows` is 0 where `memory` holds one tile at a time. `product` is as for the loop."""
        layout = runs.NO_LAYOUT if self._stored is not None else self._placed.layout
        if layout is not None:
            runs.multiply_piece(layout, self._profile[:], piece, memory, rows, self._size, *product)
            return
        for tile in tiles_of(piece, self._size):
            self._compute(tile, values := runs.slot(memory, rows, self._size, tile))
            if len(product[0]):
                multiply_both_ways(product[0], values, tile, piece, *product[1:])

    def _compute(self, tile: Tile, out: Floats) -> None:
        top, bottom, left, right = tile
        points = self._placed.points[top:bottom]
        values = tile_values(self._placed, self._profile, points, left, right, out)
        if left == top and isinstance(self._placed, Lookup | Evaluated):
            values[:] = (values + values.T) / 2  # The solver would not settle on a lopsided matrix.
        out[:, right - left :] = 0.0


def _padded(length: int) -> int:
    return -(-length // runs.PADDING) * runs.PADDING
