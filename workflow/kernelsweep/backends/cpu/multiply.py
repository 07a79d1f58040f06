"""The large matrix products: our own loop where the processor suits it, and BLAS elsewhere."""

import numpy as np

from kernelsweep.backends.cpu.loops import products as loops
from kernelsweep.backends.cpu.loops.lanes import WIDTH
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.products import Matrix

# Six `Lanes` of sums need AVX-512's 32 registers. With them the loop keeps up with OpenBLAS at
# its best, and is twice as fast where OpenBLAS runs its AVX2 code.
_HAS_REGISTERS = WIDTH == 32
_LEAST_ROWS, _LEAST_WORK = 32, 4_000_000
_PANEL_DEPTH = 1024


def product(left: Matrix, right: Matrix, out: Matrix | None = None) -> Matrix:
    """`left @ right`, of one float type, as a view of the corner of the `buffer` layer `out`."""
    rows, columns = len(left), right.shape[1]
    if not _HAS_REGISTERS or rows < _LEAST_ROWS or left.size * columns < _LEAST_WORK:
        return np.matmul(left, right, out=None if out is None else out[:rows, :columns])
    if out is None:
        out = buffer(1, rows, -(-columns * left.itemsize // 8))[0].view(left.dtype)
    symmetric = rows == columns and left.__array_interface__ == right.T.__array_interface__
    panel = buffer(1, min(len(right), _PANEL_DEPTH), WIDTH)[0].view(left.dtype)
    # Broadcast, operands of every layout have one type, and so the loop is compiled only once.
    lefts, rights = (np.broadcast_to(side, (2, *side.shape)) for side in (left, right))
    loops.multiply(lefts, rights, symmetric, panel, out)
    return out[:rows, :columns]
