"""Features that are zero outside a window, which starts at a place of its own in each row."""

import numpy as np

from kernelsweep.backends.cpu.loops.lanes import WIDTH, load, store, total, zeros
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.loops.profiles import evaluate
from kernelsweep.backends.formulas import EXPONENTIAL
from kernelsweep.common.arrays import Floats
from kernelsweep.common.jit import inline, loop

WINDOW = 32  # Whole lanes on every processor.


@inline
def _bump(place: float, rate: float, steps: Floats, out: Floats, row: int) -> int:
    """Write 2^(rate·(node − place)²) for the nodes around `place`, and give the first of them."""
    first = int(place) - (WINDOW // 2 - 1)
    for at in range(0, WINDOW, WIDTH):
        gaps = load(steps, (at,)) + (first - place)
        store(out, (row, at), evaluate(gaps * gaps, (EXPONENTIAL, rate, 0.0, -1000.0, 0.0)))
    return first


@loop
def add_bump_products(xs: Floats, ys: Floats, rate: float, out: Floats) -> None:
    """Add the outer product of each row's two bumps."""
    steps, bumps = np.arange(WINDOW).astype(np.float64), buffer(1, 2, WINDOW)[0]
    for i in range(len(xs)):
        top, left = _bump(xs[i], rate, steps, bumps, 0), _bump(ys[i], rate, steps, bumps, 1)
        for at in range(0, WINDOW, WIDTH):
            across = load(bumps, (1, at))
            for k in range(WINDOW):
                place = (top + k, left + at)
                store(out, place, load(out, place) + across * bumps[0, k])


@loop
def bump_forms(xs: Floats, ys: Floats, rate: float, matrix: Floats) -> Floats:
    """For each row, its first bump times `matrix` times its second."""
    steps, bumps, out = (
        np.arange(WINDOW).astype(np.float64),
        buffer(1, 2, WINDOW)[0],
        np.zeros(len(xs)),
    )
    for i in range(len(xs)):
        top, left = _bump(xs[i], rate, steps, bumps, 0), _bump(ys[i], rate, steps, bumps, 1)
        for at in range(0, WINDOW, WIDTH):
            sums = zeros()
            for k in range(WINDOW):
                sums = sums + load(matrix, (top + k, left + at)) * bumps[0, k]
            out[i] += total(sums * load(bumps, (1, at)))
    return out
