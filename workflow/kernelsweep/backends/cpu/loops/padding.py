"""Buffers and masks that let the loops work on whole `Lanes`."""

import numpy as np

from kernelsweep.backends.cpu.loops.lanes import WIDTH
from kernelsweep.common.arrays import Floats
from kernelsweep.common.jit import inline, loop

ALL_LANES = (1 << WIDTH) - 1


def padded(length: int) -> int:
    return -(-length // WIDTH) * WIDTH


@loop
def buffer(layers: int, rows: int, columns: int) -> Floats:
    """An uninitialised array that starts on a cache line, its last axis padded to whole lanes."""
    width = -(-columns // WIDTH) * WIDTH
    size = layers * rows * width
    spacious = np.empty(size + 8)
    skip = -(np.int64(spacious.ctypes.data) // 8) % 8
    return spacious[skip : skip + size].reshape(layers, rows, width)


@inline
def lanes_between(first: int, stop: int) -> int:
    """A bit for each lane from `first` up to `stop`; either may lie outside the vector."""
    if first <= 0 and stop >= WIDTH:
        return ALL_LANES
    return (ALL_LANES << min(max(first, 0), WIDTH)) & ((1 << min(max(stop, 0), WIDTH)) - 1)


@inline
def first_lanes_above(diagonal: int) -> int:
    """Where the first whole `Lanes` starts that holds an entry right of column `diagonal`."""
    return max(diagonal + 1, 0) // WIDTH * WIDTH
