"""Scores and permuted statistics from approximate features, with an estimate of their error."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.walk import pair_walk
from kernelsweep.common.arrays import Floats, require_count
from kernelsweep.common.blocks import row_blocks, sampled
from kernelsweep.common.memory import require_memory
from kernelsweep.common.threads import in_order, serial_blas
from kernelsweep.dependence.centring import CENTRED, U_CENTRED
from kernelsweep.dependence.inference.shuffles import Shuffles
from kernelsweep.features.moments import Panel, inner_products, moments, pair_tables
from kernelsweep.features.sketch import Sketch
from kernelsweep.kernels.catalogue import Kernel
from kernelsweep.kernels.resolver import Pair

_CHECKS, _CHECK_ROWS = 4, 1000
# The share of ‖Kc‖² that compression may lose. A test pays for each component at every order.
_SCORE_LOSS, _TEST_LOSS = 1e-12, 1e-4
_ROWS_WORTH_COMPRESSING = 30_000
_TABLE_VALUES, _FEWEST_COMPONENTS, _MOST_COMPONENTS = 1 << 24, 24, 128
_ROUNDING = 1e-14


class Approximate(NamedTuple):
    """Two plain arrays, from which every measure and its error follow."""

    products: Floats  # (3, 3), as `measures` takes them.
    corrected: Floats  # (checks, 3, 3): the same, plus the error seen on each sample of rows.


def approximate_products(
    pair: Pair, approximation: str, n_features: int = 1000, seed: int = 0
) -> Approximate:
    sketches = _sketches(pair, approximation, n_features, seed)
    if len(pair.X) > max(_ROWS_WORTH_COMPRESSING, 30 * n_features):
        for sketch in sketches:
            sketch.compress(_SCORE_LOSS, n_features)
    size = sum(sketch.map.size for sketch in sketches)
    require_memory(56 * size**2, f"a score with {n_features:,} features", "ask for fewer")
    panel = Panel([sketch.features() for sketch in sketches])
    products, terms = inner_products(moments(panel, panel, "features"), panel, panel)
    table = pair_tables(products, np.array([[0, 1]]))[0]
    return _checked(_without_noise(table, terms.diagonal()), pair, sketches, seed)


class PermutedFeatures:
    """The leading components of both sides' features, ready to be paired in any order."""

    def __init__(self, pair: Pair, approximation: str, n_features: int, seed: int) -> None:
        rows = len(pair.X)
        sketches = _sketches(pair, approximation, n_features, seed)
        most = min(max(_TABLE_VALUES // rows, _FEWEST_COMPONENTS), _MOST_COMPONENTS)
        for sketch in sketches:
            sketch.compress(_TEST_LOSS, most)
        self._panels = [Panel([sketch.features()]) for sketch in sketches]
        size = 8 * rows * sum(panel.width for panel in self._panels)
        require_memory(size, f"an approximate test of {rows:,} rows", "test a sample of the rows")
        self._tables = list(map(Sketch.table, sketches, self._panels))

        with serial_blas:
            found = [self._products(a, b, np.arange(rows)) for a, b in ((0, 0), (0, 1), (1, 1))]
        forms, terms = map(np.array, zip(*found, strict=True))
        self._terms = terms[::2]
        self.observed = _checked(_without_noise(forms, self._terms), pair, sketches, seed)

    def statistics(self, shuffles: Shuffles) -> tuple[Floats, float]:
        """Unbiased CKA under each order, and a bound on its rounding error."""
        step = -(-(1 << 18) // shuffles.rows)

        def of_orders(start: int) -> list[float]:
            orders = shuffles.take(start, start + step)
            return [self._products(0, 1, order)[0][U_CENTRED] for order in orders]

        parts = in_order(of_orders, range(0, shuffles.count, step), "permutations")
        scale = np.sqrt(self.observed.products[::2, U_CENTRED]).prod()
        rounding = _ROUNDING * np.sqrt(self._terms).prod() / scale
        return np.concatenate(list(parts)) / scale, float(rounding)

    def _products(self, a: int, b: int, order: NDArray[np.integer]) -> tuple[Floats, float]:
        left, right = self._tables[a], self._tables[b]
        sums = np.zeros((left.shape[1], right.shape[1]))
        for rows in row_blocks(len(order), 2048):
            sums += left[rows].T @ right.take(order[rows], axis=0)
        products, terms = inner_products(sums, self._panels[a], self._panels[b])
        return products[0, 0], float(terms[0, 0])


def _sketches(pair: Pair, approximation: str, n_features: int, seed: int) -> list[Sketch]:
    """X and Y draw their features apart: shared ones would err alike, and look dependent."""
    require_count("seed", seed, 0)
    require_count("n_features", n_features)
    return [
        Sketch(pair.X, pair.on_x, approximation, n_features, 2 * seed),
        Sketch(pair.Y, pair.on_y, approximation, n_features, 2 * seed + 1),
    ]


def _without_noise(table: Floats, terms: Floats) -> Floats:
    """A centred kernel that is nothing but rounding error is exactly zero, as in the engine."""
    for side, size in enumerate(terms):
        for form in (CENTRED, U_CENTRED):
            if table[2 * side, form] <= 10 * _ROUNDING * size < math.inf:
                table[side : side + 2, form] = 0.0
    return table


def _checked(products: Floats, pair: Pair, sketches: Sequence[Sketch], seed: int) -> Approximate:
    """Score samples of the rows both ways, and scale each difference up to all rows."""
    n, linear = len(pair.X), Kernel("linear")
    s = min(n, _CHECK_ROWS)
    errors = np.empty((_CHECKS if s < n else 1, 3, 3))
    for check, error in enumerate(errors):
        rows = sampled(n, s, _CHECKS * seed + check)
        X, Y = pair.X[rows], pair.Y[rows]
        x, y = sketches[0].map(X).astype(float), sketches[1].map(Y).astype(float)
        error[:] = pair_walk(X, Y, pair.on_x, pair.on_y).products()[0]
        error -= pair_walk(x, y, linear, linear).products()[0]
    if s < n:
        # The biased forms have a share from the diagonal, which grows as n and not as n².
        per_pair = errors[..., U_CENTRED] / (s * (s - 3))
        diagonal = errors[..., CENTRED] - s * s * per_pair
        errors *= (n / s) ** 2
        errors[..., CENTRED] = n * n * per_pair + n / s * diagonal
        errors[..., U_CENTRED] = n * (n - 3) * per_pair
    return Approximate(products, products + errors)
