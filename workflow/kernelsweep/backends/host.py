"""Steps that need no pass over all pairs, and so stay on the CPU under any back end.

This module is also the CPU's `ArrayLibrary`.
"""

import numpy as np

from kernelsweep.backends.cpu.loops.calibration import OFFSETS, ROW_SUMS, calibrate, finish
from kernelsweep.backends.cpu.loops.gather import shuffle, sum_chosen
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.ranks import (
    count_values,
    distances_to_earlier,
    neighbour_gaps,
    ranked_gaps,
)
from kernelsweep.backends.cpu.loops.windows import WINDOW, add_bump_products, bump_forms
from kernelsweep.backends.cpu.multiply import product
from kernelsweep.common.arrays import Floats, Rows

library = np


def put(rows: Rows) -> Rows:
    return rows  # NumPy widens them as it goes.


def fetch(array: Floats) -> Floats:
    return array


def empty(shape: tuple[int, ...]) -> Floats:
    return np.empty(shape)
