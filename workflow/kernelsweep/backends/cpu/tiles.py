"""Cutting the upper triangle into tiles that fit a core's cache."""

# Smaller tiles leave threads waiting for the GIL, and larger ones fall out of the caches.
DIRECT_TILE, BLAS_TILE = 384, 736

Tile = tuple[int, int, int, int]  # top, bottom, left, right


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
