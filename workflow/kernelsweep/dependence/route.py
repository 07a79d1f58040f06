"""The one route from variables and their kernels to the inner products behind any score."""

from collections.abc import Hashable, Sequence
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, require_paired
from kernelsweep.dependence.approximate import approximate_products
from kernelsweep.dependence.exact import exact_products
from kernelsweep.features.approximation import Approximation
from kernelsweep.kernels.resolver import Operand


class Grid(NamedTuple):
    """Each of `xs` against each of `ys`, or of `xs` where there are none. A pair is 1 × 1."""

    xs: Sequence[Operand]
    ys: Sequence[Operand] = ()
    approximation: Approximation | None = None  # For a pair only.

    @property
    def across(self) -> Sequence[Operand]:
        return self.ys or self.xs

    def common_rows(self) -> int:
        first = self.xs[0]
        for other in (*self.xs, *self.ys):
            require_paired(len(first.data), len(other.data), (first.name, other.name))
        if len(first.data) < 2:
            raise ValueError("a score needs at least 2 rows")
        return len(first.data)


class InnerProducts(NamedTuple):
    values: Floats  # (xs, ys, 3, 3)
    corrected: Floats | None = None  # Of an approximation: (checks, 3, 3), by each check.


def inner_products(grids: Sequence[Grid]) -> list[InnerProducts]:
    """Grids that can share their distances do. That changes no bit."""
    found: dict[int, InnerProducts] = {}
    families: dict[Hashable, list[int]] = {}
    for k, (xs, ys, approximation) in enumerate(grids):
        if approximation:
            values, corrected = approximate_products(xs[0], ys[0], approximation)
            found[k] = InnerProducts(values[None, None], corrected)
        else:
            families.setdefault(_family(xs, ys) if len(grids) > 1 else 0, []).append(k)
    for members in families.values():
        family = [[*grids[k].xs, *grids[k].ys] for k in members]
        height, width = len(grids[members[0]].xs), len(grids[members[0]].ys)
        if width:
            tables = exact_products(
                family, list(product(range(height), range(height, height + width)))
            )
            tables = tables.reshape(len(members), height, width, 3, 3)
        else:
            upper = list(combinations_with_replacement(range(height), 2))
            tables = _mirrored(exact_products(family, upper), height)
        for place, k in enumerate(members):
            found[k] = InnerProducts(tables[place])
    return [found[k] for k in range(len(grids))]


def _family(xs: Sequence[Operand], ys: Sequence[Operand]) -> Hashable:
    return len(xs), *[(id(each.data), each.kernel.geometry().key) for each in (*xs, *ys)]


def _mirrored(upper: Floats, size: int) -> Floats:
    first, second = np.triu_indices(size)
    whole = np.empty((len(upper), size, size, 3, 3))
    whole[:, first, second], whole[:, second, first] = upper, upper[:, :, ::-1]
    return whole
