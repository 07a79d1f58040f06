"""A variable's kernels, as the weighted features that a pooled test compares."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from kernelsweep.common.arrays import Floats, Rows, is_graded, ranks
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.threads import in_order
from kernelsweep.features.weighted import Weighted, cosines, indicators, leading
from kernelsweep.kernels.catalogue import Rbf
from kernelsweep.kernels.kernel import Radial
from kernelsweep.kernels.resolver import Operand

View = Literal["values", "ranks"]

# Multiples of the median distance. Ranks are evenly spread, so narrow kernels lose less on them.
SCALES: dict[View, tuple[float, ...]] = {
    "values": (1, 1 / 2, 1 / 4),
    "ranks": (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16),
}
_MEDIAN_OF_RANKS = 1 - 0.5**0.5
MOST_FEATURES = 128
_FEWEST_FEATURES, _MOST_WORK = 32, 6e8  # Rows times the square of the features.
_REACH = 3  # In sigmas from the median. A single column's values beyond it count as equal.


class Bank:
    """Centred features of one variable, or of several columns side by side.

    The other arrays have a line for each: its kernels' weights, traces and U-centred lengths.
    """

    def __init__(self, features: Weighted, scales: tuple[float, ...], variables: int) -> None:
        self.values, self.scales = features.values, scales[: len(features.weights)]
        weights = features.weights.reshape(len(self.scales), variables, -1).swapaxes(0, 1)
        weights = weights / np.abs(weights).max(axis=2, keepdims=True).clip(1e-300)
        self.weights, n, width = weights.astype(np.float32), len(self.values), weights.shape[2]

        def of_rows(rows: slice) -> tuple[Floats, Floats]:
            block = self.values[rows].reshape(-1, variables, width).swapaxes(0, 1)
            squares = np.square(self.weights @ np.square(block).mT, dtype=float)
            return (block.mT @ block).astype(float), squares.sum(axis=2)

        parts = in_order(of_rows, row_blocks(n, 1 << 12), seconds=5e-9 * self.values.size)
        scatter, diagonals = (np.asarray(sum(own)) for own in zip(*parts, strict=True))
        self.traces = np.einsum("vkr,vrr->vk", weights, scatter)
        whole = ((weights @ np.square(scatter)) * weights).sum(axis=2)
        squares = whole - n / (n - 2) * diagonals + self.traces**2 / ((n - 1) * (n - 2))
        # A kernel that is flat off its diagonal, or is only rounding, has no length and so no say.
        has_length = (squares > 1e-5 * whole) & (whole > (1e-10 * n) ** 2)
        self.lengths: Floats = np.sqrt(np.where(has_length, squares, np.inf))


def is_swept(operand: Operand) -> bool:
    return isinstance(operand.kernel, Radial) and operand.sigma is not None


def is_lone_column(operand: Operand) -> bool:
    """Whether its swept features are a cosine series, which can be made for many at once."""
    is_rbf = isinstance(operand.kernel, Rbf) and is_swept(operand)
    return is_rbf and operand.data.shape[1] == 1 and bool(is_graded(operand.data))


def bank_of(
    operands: Sequence[Operand], view: View, sweep: bool, centred: Callable[[Rows], Rows]
) -> Bank:
    """Of one operand, or of lone columns. Without `sweep` or a bandwidth, it holds one kernel."""
    first = operands[0]
    data, kernel = first.data, first.kernel
    most = min(max(int((_MOST_WORK / len(data)) ** 0.5), _FEWEST_FEATURES), MOST_FEATURES)
    scales = SCALES[view] if sweep and is_swept(first) else (1,)
    if kernel.reads == "labels":
        features = indicators(data[:, 0], most)
    elif len(scales) == 1 or not isinstance(kernel, Radial):
        features = leading(data, [kernel], most)
    elif is_lone_column(first):
        columns = np.array([operand.data[:, 0] for operand in operands], dtype=np.float64)
        sigmas = np.multiply.outer(np.array([operand.sigma for operand in operands]), scales)
        features = _of_ranks(columns, most) if view == "ranks" else _of_values(columns, sigmas)
    elif view == "ranks":
        features = _of_all_ranks(np.asarray(data), most)
    else:
        features = leading(data, [replace(kernel, sigma=kernel.sigma * s) for s in scales], most)
    return Bank(features._replace(values=centred(features.values)), scales, len(operands))


def _of_values(columns: Floats, sigmas: Floats) -> Weighted:
    half, reach = columns.shape[1] // 2, _REACH * sigmas[:, :1]
    near = (columns - np.partition(columns, half)[:, half, None]).clip(-reach, reach)
    near -= near.min(axis=1, keepdims=True)
    widths = near.max(axis=1, keepdims=True)
    return cosines((near / widths).T, sigmas / widths, 16)


def _of_ranks(columns: Rows, most: int) -> Weighted:
    sigmas = np.tile(np.multiply(SCALES["ranks"], _MEDIAN_OF_RANKS), (len(columns), 1))
    return cosines(ranks(columns).T, sigmas, min(most, 32 if columns.shape[1] < 300 else 40))


def _of_all_ranks(data: Rows, most: int) -> Weighted:
    """The sum of a kernel on each column, so that no column's units or noise can hide another."""
    graded = is_graded(data)
    marks = (data[:, ~graded] > data[:, ~graded].min(axis=0)).astype(np.float32)
    if not graded.any():
        return Weighted(marks, np.ones((1, marks.shape[1])))
    values, weights = _of_ranks(
        data.T[graded], max((most - marks.shape[1]) // int(graded.sum()), 1)
    )
    if not marks.size:
        return Weighted(values, weights)
    return Weighted(
        np.hstack([values, marks]),
        np.pad(weights, [(0, 0), (0, marks.shape[1])], constant_values=1),
    )
