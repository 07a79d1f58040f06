"""Compiled steps that need no pass over all pairs, and so stay on the CPU under any back end."""

from kernelsweep.backends.cpu.loops.calibration import OFFSETS, ROW_SUMS, calibrate, finish
from kernelsweep.backends.cpu.loops.gather import shuffle, sum_chosen
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.ranks import distances_to_earlier, neighbour_gaps, ranked_gaps
from kernelsweep.backends.cpu.loops.windows import WINDOW, add_bump_products, bump_forms
