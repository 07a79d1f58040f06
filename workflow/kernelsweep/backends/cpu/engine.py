"""This module is the CPU's `Backend`."""

from kernelsweep.backends.cpu.census import (
    census,
    nearest_distinct,
    neighbours,
    pair_distances,
    rough_neighbours,
)
from kernelsweep.backends.cpu.permuted import memory_to_permute, permuted_sums
from kernelsweep.backends.cpu.placement import place
from kernelsweep.backends.cpu.summing import pilot, sums
from kernelsweep.backends.cpu.triangle import Triangle as multiplier
from kernelsweep.backends.cpu.values import block, block_times, diagonal, matrix
from kernelsweep.backends.host import empty, fetch, library, put

pace = 1
