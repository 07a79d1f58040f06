"""A variable's kernels, as the weighted features that a pooled test compares."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from kernelsweep.common.arrays import Floats, Rows, as_floats, is_graded, ranks
from kernelsweep.common.blocks import row_blocks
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
MEDIAN_OF_RANKS = 1 - 0.5**0.5
MOST_FEATURES = 128
_FEWEST_FEATURES, _MOST_VALUES = 32, 1 << 25
_REACH = 3  # In sigmas from the median. A single column's values beyond it count as equal.


class Bank:
    """Centred features, and each kernel's trace and U-centred length."""

    def __init__(self, features: Weighted, scales: tuple[float, ...]) -> None:
        self.values, self.scales = features.values, scales
        weights = features.weights / np.abs(features.weights).max(axis=1, keepdims=True).clip(
            1e-300
        )
        self.weights = weights.astype(np.float32)
        n, width = self.values.shape
        scatter, diagonals = np.zeros((width, width)), np.zeros(len(weights))
        for rows in row_blocks(n, 1 << 14):
            block = self.values[rows]
            scatter += block.T @ block
            diagonals += np.square(np.square(block) @ weights.T).sum(axis=0)
        self.traces = weights @ scatter.diagonal()
        whole = ((weights @ np.square(scatter)) * weights).sum(axis=1)
        squares = whole - n / (n - 2) * diagonals + self.traces**2 / ((n - 1) * (n - 2))
        # A kernel that is flat off its diagonal has no length, and so no say.
        self.lengths: Floats = np.sqrt(np.where(squares > 1e-5 * whole, squares, np.inf))


def is_swept(operand: Operand) -> bool:
    return isinstance(operand.kernel, Radial) and operand.sigma is not None


def bank_of(operand: Operand, view: View, sweep: bool, centred: Callable[[Rows], Rows]) -> Bank:
    """Without `sweep`, or where the kernel has no bandwidth, it holds that kernel alone."""
    _, data, kernel, _ = operand
    most = min(max(_MOST_VALUES // len(data), _FEWEST_FEATURES), MOST_FEATURES)
    scales = SCALES[view] if sweep and is_swept(operand) else (1,)
    if kernel.reads == "labels":
        features = indicators(data[:, 0], most)
    elif len(scales) == 1 or not isinstance(kernel, Radial):
        features = leading(data, [kernel], most)
    elif view == "ranks":
        features = _of_ranks(data, np.multiply(scales, MEDIAN_OF_RANKS), most)
    elif data.shape[1] == 1 and isinstance(kernel, Rbf):
        features = _of_column(as_floats(data)[:, 0], np.multiply(scales, kernel.sigma))
    else:
        features = leading(data, [replace(kernel, sigma=kernel.sigma * s) for s in scales], most)
    values = centred(features.values)
    if np.abs(values).max() < 1e-5:  # All that is left is rounding.
        values[:] = 0.0
    return Bank(features._replace(values=values), scales[: len(features.weights)])


def _of_column(column: Floats, sigmas: Floats) -> Weighted:
    centre, reach = np.partition(column, len(column) // 2)[len(column) // 2], _REACH * sigmas[0]
    near = (column - centre).clip(-reach, reach)
    low, width = near.min(), np.ptp(near) or 1.0
    if ((near == low) | (near == near.max())).all():
        return cosines((near - low) / width, sigmas[:1], 1)
    return cosines((near - low) / width, sigmas / width, 16)


def _of_ranks(data: Rows, sigmas: Floats, most: int) -> Weighted:
    """The sum of a kernel on each column, so that no column's units or noise can hide another."""
    graded = is_graded(data)
    numbers = int(graded.sum())
    room = (most - (len(graded) - numbers)) // max(numbers, 1)
    count = max(min(room, 32 if len(data) < 300 else 48), 1)
    parts = [
        cosines(ranks(column), sigmas, count)
        if is_number
        else cosines((column > column.min()) / 2, sigmas, 1)
        for column, is_number in zip(data.T, graded, strict=True)
    ]
    values, weights = (
        np.hstack(each) if len(each) > 1 else each[0] for each in zip(*parts, strict=True)
    )
    return Weighted(values, weights if graded.any() else weights[:1])
