"""Reading rows of any numeric type a block at a time, so that they are never copied whole."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import Floats, require_finite
from kernelsweep.common.threads import for_each

Rows = NDArray[Any]


def row_blocks(rows: int, height: int = 512) -> list[slice]:
    return [slice(top, min(top + height, rows)) for top in range(0, rows, height)]


def stacked(function: Callable[[Rows], Rows], X: Rows, width: int, label: str = "") -> Floats:
    """`function` of each block of rows, one above another."""
    result = np.empty((len(X), width))

    def fill(block: slice) -> None:
        result[block] = function(X[block])

    for_each(fill, row_blocks(len(X)), label)
    return result


def sampled(rows: int, count: int, seed: int) -> NDArray[np.intp]:
    """`count` distinct row numbers in order, or all of them where there are no more."""
    if rows <= count:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, count, replace=False))


def require_finite_rows(X: Rows, columns: Any = None) -> None:
    if X.dtype.kind == "f":
        for block in row_blocks(len(X), 1 + 500_000 // X.shape[1]):
            require_finite(X[block], "X", columns, block.start)
