"""Inner products from approximate features, with what it takes to estimate their error."""

import math
from collections.abc import Sequence

import numpy as np

from kernelsweep.common.arrays import Floats, as_floats, require_count
from kernelsweep.common.blocks import sampled
from kernelsweep.common.memory import require_memory
from kernelsweep.dependence.centring import CENTRED, U_CENTRED
from kernelsweep.dependence.exact import walk_over
from kernelsweep.features.approximation import Approximation
from kernelsweep.features.moments import (
    Stack,
    moments,
    pair_tables,
    products_by_row,
    products_of_moments,
)
from kernelsweep.features.sketch import Sketch
from kernelsweep.kernels.catalogue import Linear
from kernelsweep.kernels.resolver import Operand

ROUNDING = 1e-14
_CHECKS, _CHECK_ROWS = 4, 1000
_LOSS = 1e-12  # The share of ‖Kc‖² that compression may lose.
_ROWS_WORTH_COMPRESSING = 30_000


def approximate_products(
    x: Operand, y: Operand, how: Approximation, by_row: bool = False
) -> tuple[Floats, Floats]:
    """The table of inner products, and its nine as each check corrects them."""
    sketches = compact_sketches(x, y, how)
    size = sum(sketch.map.size for sketch in sketches)
    require_memory(56 * size**2, f"a score with {how.features:,} features", "ask for fewer")
    stack = Stack([sketch.features() for sketch in sketches])
    products, terms = products_of_moments(moments(stack, stack, label="features"), stack, stack)
    table = without_noise(pair_tables(products, np.array([[0, 1]]))[0], terms.diagonal())
    checks = corrected(table, (x, y), sketches, how.seed)
    return np.hstack([table, products_by_row(*stack.members)]) if by_row else table, checks


def compact_sketches(x: Operand, y: Operand, how: Approximation) -> list[Sketch]:
    sketches = sketches_of(x, y, how)
    if len(x.data) > max(_ROWS_WORTH_COMPRESSING, 30 * how.features):
        for sketch in sketches:
            sketch.compress(_LOSS, how.features)
    return sketches


def sketches_of(x: Operand, y: Operand, how: Approximation) -> list[Sketch]:
    """X and Y draw their features apart: shared ones would err alike, and look dependent."""
    require_count("seed", how.seed, 0)
    require_count("n_features", how.features)
    return [
        Sketch(as_floats(side.data), side.kernel, how._replace(seed=2 * how.seed + k))
        for k, side in enumerate((x, y))
    ]


def without_noise(table: Floats, terms: Floats) -> Floats:
    """A centred kernel that is nothing but rounding error is exactly zero, as after a walk."""
    for side, size in enumerate(terms):
        for centring in (CENTRED, U_CENTRED):
            if table[2 * side, centring] <= 10 * ROUNDING * size < math.inf:
                table[side : side + 2, centring] = 0.0
    return table


def corrected(
    products: Floats, pair: Sequence[Operand], sketches: Sequence[Sketch], seed: int
) -> Floats:
    """Score samples of the rows both ways, and add each difference, scaled up to all rows."""
    n = len(pair[0].data)
    s = min(n, _CHECK_ROWS)
    errors = np.empty((_CHECKS if s < n else 1, 3, 3))
    for check, error in enumerate(errors):
        rows = sampled(n, s, _CHECKS * seed + check)
        exact = [side._replace(data=as_floats(side.data[rows])) for side in pair]
        rough = [
            Operand(side.name, sketch.map(side.data), Linear())
            for side, sketch in zip(exact, sketches, strict=True)
        ]
        error[:] = np.subtract(
            *(walk_over([both], [(0, 1)])[0].products() for both in (exact, rough))
        )
    if s < n:
        # The biased forms have a share from the diagonal, which grows as n and not as n².
        per_pair = errors[..., U_CENTRED] / (s * (s - 3))
        diagonal = errors[..., CENTRED] - s * s * per_pair
        errors *= (n / s) ** 2
        errors[..., CENTRED] = n * n * per_pair + n / s * diagonal
        errors[..., U_CENTRED] = n * (n - 3) * per_pair
    return products + errors
