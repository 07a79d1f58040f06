"""Reading rows of any numeric type a block at a time, so that they are never copied whole."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import Floats, Indices, Rows
from kernelsweep.common.sparse import SparseRows
from kernelsweep.common.threads import for_each, in_order

_PIECE_WORK = 1 << 23  # Multiply-adds.


def row_blocks(rows: int, height: int = 512) -> list[slice]:
    return [slice(top, min(top + height, rows)) for top in range(0, rows, height)]


def wanted_blocks(
    wanted: NDArray[np.bool_], height: int, width: int
) -> Iterator[tuple[Indices, Indices]]:
    """Some rows and columns at a time, which together cover the cells that are `wanted`."""
    rows = np.flatnonzero(wanted.any(axis=1))
    for top in range(0, len(rows), height):
        columns = np.flatnonzero(wanted[rows[top : top + height]].any(axis=0))
        for left in range(0, len(columns), width):
            yield rows[top : top + height], columns[left : left + width]


def stacked(function: Callable[[Rows], Rows], X: Rows, width: int, label: str = "") -> Floats:
    """`function` of each block of rows, one above another."""
    result = np.empty((len(X), width))

    def fill(block: slice) -> None:
        result[block] = function(X[block])

    for_each(fill, row_blocks(len(X)), label=label)
    return result


def shared_product(left: Floats, right: Floats) -> Floats:
    """`left @ right` of two matrices, on all our threads: BLAS's own would change its bits."""
    (height, depth), width = left.shape, right.shape[1]
    work = depth * max(height, width) * (min(height, width) + 16)  # Reading costs too.
    if work < 2 * _PIECE_WORK:
        return left @ right

    def pieces(length: int) -> list[slice]:
        return row_blocks(length, max(-(-length // min(work // _PIECE_WORK, 32)), 64))

    if depth > 4 * max(height, width):
        return np.asarray(sum(in_order(lambda part: left[:, part] @ right[part], pieces(depth))))
    out = np.empty((height, width))
    if height > width:
        for_each(lambda part: np.matmul(left[part], right, out=out[part]), pieces(height))
    else:
        for_each(lambda part: np.matmul(left, right[:, part], out=out[:, part]), pieces(width))
    return out


def sampled(rows: int, count: int, seed: int) -> Indices:
    """`count` distinct row numbers in order, or all of them where there are no more."""
    if rows <= count:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, count, replace=False))


def spaced(X: Rows, most: int) -> Rows:
    """Up to `most` evenly spaced rows, as a view."""
    return X[:: -(-len(X) // most)]


def some_columns(X: Rows, most: int) -> Rows:
    """Up to `most` evenly spaced ones; or the fullest, since most sparse columns show nothing."""
    if isinstance(X, SparseRows):
        fullest = np.argsort(-np.bincount(X.columns, minlength=X.width), kind="stable")
        return np.asarray(X[:, np.sort(fullest[:most])])
    return X[:, :: -(-X.shape[1] // most)]


def row_keys(X: Rows) -> Floats:
    """A number for each row. Sorting by them gives an order that is free of the present one."""
    mixture = np.random.default_rng(0).random(X.shape[1])
    return np.concatenate([X[rows] @ mixture for rows in row_blocks(len(X), 4096)])


def differs_from_previous(X: Rows, order: Rows) -> NDArray[np.bool_]:
    """Whether each row of `X[order]` differs from the one before it, without copying all of X."""
    step = -(-(1 << 20) // X.shape[1])
    parts = (np.asarray(X[order[top : top + step + 1]]) for top in range(0, len(order), step))
    return np.concatenate([[True], *((rows[1:] != rows[:-1]).any(axis=1) for rows in parts)])
