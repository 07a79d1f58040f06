"""Keeping the sums behind a score within float64, for kernels that grow with the data's units."""

import math

import numpy as np

from kernelsweep.common.blocks import spaced
from kernelsweep.common.sparse import SparseRows
from kernelsweep.kernels.resolver import Operand

_MOST_BITS = 300  # Of a kernel's values. Their squares are summed, and float64 ends at 1,024.


def in_range(operand: Operand) -> Operand:
    """With its rows divided by a power of two where they are extreme, which changes no digit."""
    data, degree = operand.data, operand.kernel.homogeneity
    if not degree:
        return operand
    values = data.values if isinstance(data, SparseRows) else spaced(data, 15)
    values = values if values.any() or isinstance(data, SparseRows) else data
    bits = math.frexp(max(float(values.max(initial=0)), -float(values.min(initial=0))))[1]
    if abs(bits * degree) <= _MOST_BITS:
        return operand
    return operand._replace(data=data / np.ldexp(1.0, bits - 1), exponent=(bits - 1) * degree)
