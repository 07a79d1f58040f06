"""The large matrix products: our own loop where the processor suits it, and BLAS elsewhere."""

import numpy as np

from kernelsweep.backends.cpu.loops import products as loops
from kernelsweep.backends.cpu.loops.lanes import WIDTH
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.products import Matrix
from kernelsweep.common.arrays import Floats

# Six `Lanes` of sums need AVX-512's 32 registers. With them the loop keeps up with OpenBLAS at
# its best, and is twice as fast where OpenBLAS runs its AVX2 code.
_HAS_REGISTERS = WIDTH == 32
_LEAST_ROWS, _LEAST_WORK = 32, 4_000_000


def row_products(left: Floats, right: Floats, out: Floats) -> None:
    """`left @ right.T`, of C-ordered rows, into the corner of the `buffer` layer `out`."""
    if _suits_loop(left, len(right)):
        loops.multiply_rows(left, right, out)
    else:
        np.matmul(left, right.T, out=out[: len(left), : len(right)])


def product(left: Matrix, right: Matrix) -> Matrix:
    """`left @ right`, of one float type."""
    rows, columns = len(left), right.shape[1]
    if not _suits_loop(left, columns):
        return np.asarray(left @ right)
    out = buffer(1, rows, -(-columns * left.itemsize // 8))[0].view(left.dtype)
    panel = buffer(1, min(len(right), loops.PANEL_DEPTH), WIDTH)[0].view(left.dtype)
    # Broadcast, operands of every layout have one type, and so the loop is compiled only once.
    lefts, rights = (np.broadcast_to(side, (2, *side.shape)) for side in (left, right))
    loops.multiply(lefts, rights, panel, out)
    return np.asarray(out[:rows, :columns])


def _suits_loop(left: Matrix, columns: int) -> bool:
    return _HAS_REGISTERS and len(left) >= _LEAST_ROWS and left.size * columns >= _LEAST_WORK
