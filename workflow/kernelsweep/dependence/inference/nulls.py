"""Unbiased CKA under many orders of Y's rows.

Centring commutes with reordering, so each kernel is centred and scaled once, and a statistic is
one sum of products.
"""

import numpy as np

from kernelsweep.backends.choice import active
from kernelsweep.backends.protocol import UnitKernel
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats, Rows
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.memory import require_memory
from kernelsweep.common.threads import in_order, serial_blas
from kernelsweep.dependence.approximate import ROUNDING, corrected, sketches_of, without_noise
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.dependence.exact import walk_over
from kernelsweep.dependence.inference.shuffles import Shuffles
from kernelsweep.features.approximation import Approximation
from kernelsweep.features.moments import Stack, products_of_moments
from kernelsweep.features.sketch import Sketch
from kernelsweep.kernels.resolver import Operand

_LOSS = 1e-4  # The share of ‖Kc‖² that compression may lose: each component costs in each order.
_TABLE_VALUES, _FEWEST_COMPONENTS, _MOST_COMPONENTS = 1 << 24, 24, 128


def unit_kernel(operand: Operand) -> tuple[UnitKernel, Floats]:
    """The kernel, and its inner product with itself under each centring."""
    walk, _ = walk_over([[operand]], [(0, 0)])
    own = walk.products()[0, 0]
    return walk.unit_kernel(own[U_CENTRED]), own


def require_feasible(shuffles: Shuffles, pairs: int = 1) -> None:
    """Refuse or warn before any kernel is touched."""
    require_memory(
        active.get().memory_to_permute(shuffles.rows, pairs),
        f"an exact permutation test of {shuffles.rows:,} rows",
        "approximation 'nystrom' tests a pair in little memory, and keeps the exact level",
    )
    costs.warn_if_slow(
        costs.permutation_seconds(shuffles.rows, shuffles.count, pairs),
        f"an exact permutation test of {shuffles.rows:,} rows",
    )


def permuted_statistics(x: UnitKernel, y: UnitKernel, shuffles: Shuffles) -> Floats:
    [(_, _, sums)] = active.get().permuted_sums([x], [y], np.ones((1, 1), bool), shuffles.rounds)
    return sums[:, 0, 0]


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

    def statistics(self, shuffles: Shuffles) -> tuple[Floats, float]:
        """Unbiased CKA under each order, and a bound on its rounding error."""
        step = -(-(1 << 18) // shuffles.rows)

        def of_orders(start: int) -> list[float]:
            orders = shuffles.take(start, start + step)
            return [self._products(0, 1, order)[0][U_CENTRED] for order in orders]

        parts = in_order(of_orders, range(0, shuffles.count, step), label="permutations")
        scale = np.sqrt(self.products[::2, U_CENTRED]).prod()
        rounding = ROUNDING * np.sqrt(self._terms).prod() / scale
        return np.concatenate(list(parts)) / scale, float(rounding)

    def _products(self, a: int, b: int, order: Rows) -> tuple[Floats, float]:
        left, right = self._tables[a], self._tables[b]
        sums = np.zeros((left.shape[1], right.shape[1]))
        for rows in row_blocks(len(order), 2048):
            sums += left[rows].T @ right.take(order[rows], axis=0)
        products, terms = products_of_moments(sums, self._stacks[a], self._stacks[b])
        return products[0, 0], float(terms[0, 0])
