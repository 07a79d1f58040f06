"""Cutting the upper triangle into pieces for the threads, and those into tiles for the caches.

Both depend on the data's shape alone, since they decide the order of the sums.
"""

from functools import lru_cache

from kernelsweep.backends.cpu.loops.runs import PADDING
from kernelsweep.backends.cpu.loops.sums import Tile

DIRECT_TILE, BLAS_TILE = 384, 736
_PIECES_ACROSS = 20  # So about 200 in all, which many cores can share evenly.
_LONGEST_PIECE = 4608


def even_size(rows: int, largest: int) -> int:
    """Up to `largest`, and with no sliver left over."""
    return -(-rows // -(-rows // largest) // PADDING) * PADDING


def blas_tile(rows: int, least: int) -> int:
    """Large tiles multiply best, but a hundred or so are needed to keep many cores busy."""
    return even_size(rows, min(max(rows // 13 // PADDING * PADDING, least), BLAS_TILE))


def light_side(rows: int) -> int:
    """For work that is so quick that its pieces must be large, to outweigh their Python."""
    return min(max(rows // 7, 768), 1920)


@lru_cache(16)
def upper_pieces(rows: int, size: int, least: int = 0) -> list[Tile]:
    """Squares of whole tiles, of about `least` rows or more. The diagonal's light ones are last."""
    side = size * max(round(max(min(rows / _PIECES_ACROSS, _LONGEST_PIECE), least) / size), 1)
    return sorted(tiles_of((0, rows, 0, rows), side), key=lambda piece: piece[0] == piece[2])


def tiles_of(piece: Tile, size: int) -> list[Tile]:
    """Those on and above the diagonal."""
    first, last, start, stop = piece
    return [
        (top, min(top + size, last), left, min(left + size, stop))
        for top in range(first, last, size)
        for left in range(max(start, top), stop, size)
    ]
