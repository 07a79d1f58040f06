"""Unbiased CKA of one kernel a side, under many orders of Y's rows.

Centring commutes with reordering, so each kernel is centred and scaled once, and a statistic is
one sum of products.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.choice import active
from kernelsweep.backends.protocol import UnitKernel
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats, Rows
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.errors import require_finite_sums
from kernelsweep.common.memory import require_memory
from kernelsweep.common.threads import in_order
from kernelsweep.dependence.approximate import ROUNDING, corrected, sketches_of, without_noise
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.dependence.exact import walk_over
from kernelsweep.dependence.inference.shuffles import Reordering, rounds
from kernelsweep.features.approximation import Approximation
from kernelsweep.features.moments import Stack, products_of_moments
from kernelsweep.features.sketch import Sketch
from kernelsweep.kernels.resolver import Operand

_LOSS = 1e-4  # The share of ‖Kc‖² that compression may lose: each component costs in each order.
_TABLE_VALUES, _FEWEST_COMPONENTS, _MOST_COMPONENTS = 1 << 24, 24, 128


def unit_kernel(operand: Operand) -> UnitKernel:
    """Its scale is 0 where it is flat off its diagonal."""
    walk, _ = walk_over([[operand]], [(0, 0)])
    own = walk.products()[0, 0, U_CENTRED]
    require_finite_sums(own)
    return walk.unit_kernel(own)


def require_feasible(rows: int, draws: int, pairs: int = 1) -> None:
    """Refuse or warn before any kernel is touched."""
    what = f"an exact test of one kernel on {rows:,} rows"
    require_memory(
        active.get().memory_to_permute(rows, pairs),
        what,
        "the default kernel and bandwidth, or approximation 'nystrom', need little memory",
    )
    costs.warn_if_slow(costs.permutation_seconds(rows, draws, pairs) / active.get().pace, what)


def permuted_statistics(
    xs: Sequence[UnitKernel],
    ys: Sequence[UnitKernel],
    wanted: NDArray[np.bool_],
    reordering: Reordering,
    draws: range,
) -> Iterator[tuple[int, int, Floats]]:
    """Each wanted pair's place, and its statistics. Many pairs share each pass."""
    blocks = active.get().permuted_sums(xs, ys, wanted, partial(rounds, reordering, draws))
    for down, across, sums in blocks:
        for i, j in np.argwhere(wanted[np.ix_(down, across)]).tolist():
            yield int(down[i]), int(across[j]), sums[:, i, j].clip(-1.0, 1.0)


class PermutedFeatures:
    """The leading components of both sides' features, ready to be paired in any order."""

    def __init__(self, x: Operand, y: Operand, approximation: Approximation) -> None:
        rows, sketches = len(x.data), sketches_of(x, y, approximation)
        most = min(max(_TABLE_VALUES // rows, _FEWEST_COMPONENTS), _MOST_COMPONENTS)
        for sketch in sketches:
            sketch.compress(_LOSS, most)
        self._stacks = [Stack([sketch.features()]) for sketch in sketches]
        size = 8 * rows * sum(stack.width for stack in self._stacks)
        require_memory(size, f"an approximate test of {rows:,} rows", "test a sample of the rows")
        self._tables = list(map(Sketch.table, sketches, self._stacks))
        with serial_blas:
            found = [self._products(a, b, np.arange(rows)) for a, b in ((0, 0), (0, 1), (1, 1))]
        products, terms = map(np.array, zip(*found, strict=True))
        self._terms = terms[::2]
        self.products = without_noise(products, self._terms)
        self.corrected = corrected(self.products, (x, y), sketches, approximation.seed)
        require_finite_sums(self.products.sum())
        self._scale = np.sqrt(self.products[::2, U_CENTRED]).prod() or np.inf
        self.rounding = float(ROUNDING * np.sqrt(self._terms).prod() / self._scale)

    def statistics(self, reordering: Reordering, draws: range) -> Floats:
        step = -(-(1 << 18) // len(self._tables[0]))

        def of_orders(start: int) -> list[float]:
            orders = reordering.orders(draws[start : start + step])
            return [self._products(0, 1, order)[0][U_CENTRED] for order in orders]

        parts = in_order(of_orders, range(0, len(draws), step), label="permutations")
        return np.asarray((np.concatenate(list(parts)) / self._scale).clip(-1.0, 1.0))

    def _products(self, a: int, b: int, order: Rows) -> tuple[Floats, float]:
        left, right = self._tables[a], self._tables[b]
        sums = np.zeros((left.shape[1], right.shape[1]))
        for rows in row_blocks(len(order), 2048):
            sums += left[rows].T @ right.take(order[rows], axis=0)
        products, terms = products_of_moments(sums, self._stacks[a], self._stacks[b])
        return products[0, 0], float(terms[0, 0])
