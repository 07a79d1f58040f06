"""The one route from variables and their kernels to the inner products behind any score."""

from collections.abc import Hashable, Sequence
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, Indices, require_paired
from kernelsweep.dependence.approximate import approximate_products
from kernelsweep.dependence.centring import BY_ROW, CENTRED, FEWEST_UNBIASED_ROWS, U_CENTRED
from kernelsweep.dependence.confounders import Confounders
from kernelsweep.dependence.exact import Pairs, exact_products
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.partial import unexplained
from kernelsweep.dependence.within import across_groups
from kernelsweep.features.approximation import Approximation
from kernelsweep.kernels.resolver import Operand, on_rows

_ROUNDING = 1e-22  # Of a kernel's squared norm: all that centring may leave of nothing.


class Grid(NamedTuple):
    """Each of `xs` against each of `ys`, or of `xs` where there are none. A pair is 1 × 1."""

    xs: Sequence[Operand]
    ys: Sequence[Operand] = ()
    approximation: Approximation | None = None  # For a pair only.
    aside: Grouping | Confounders | None = None  # What these explain is left out.

    @property
    def across(self) -> Sequence[Operand]:
        return self.ys or self.xs

    @property
    def operands(self) -> list[Operand]:
        return [*self.xs, *self.ys]

    @property
    def pairs(self) -> Pairs:
        """As places among the operands. Without `ys`, those on and above the diagonal."""
        height = len(self.xs)
        if self.ys:
            return list(product(range(height), range(height, height + len(self.ys))))
        return list(combinations_with_replacement(range(height), 2))

    @property
    def widths(self) -> list[bool]:
        """Whether each operand's raw products can show that its kernel has collapsed."""
        fitted = isinstance(self.aside, Confounders)
        return [each.kernel.has_width and not fitted for each in self.operands]

    def common_rows(self) -> int:
        first = self.xs[0]
        for other in self.operands:
            require_paired(len(first.data), len(other.data), (first.name, other.name))
        if len(first.data) < 2:
            raise ValueError("a score needs at least 2 rows")
        return len(first.data)

    def arranged(self, tables: Floats) -> Floats:
        """From a table for each of `pairs` to one for each of the grid's cells."""
        if self.ys:
            return tables.reshape(len(self.xs), len(self.ys), *tables.shape[1:])
        first, second = np.triu_indices(len(self.xs))
        whole = np.empty((len(self.xs), len(self.xs), *tables.shape[1:]))
        whole[first, second], whole[second, first] = tables, tables[:, ::-1]
        return whole


class InnerProducts(NamedTuple):
    values: Floats  # A table for each of (xs, ys).
    corrected: Floats | None = None  # Of an approximation: (checks, 3, 3), by each check.


def inner_products(grids: Sequence[Grid], by_row: bool = False) -> list[InnerProducts]:
    """Grids that can share their distances do. That changes no bit."""
    found: dict[int, InnerProducts] = {}
    families: dict[Hashable, list[int]] = {}
    for k, grid in enumerate(grids):
        xs, ys, approximation, aside = grid
        if isinstance(aside, Grouping):
            found[k] = _within(grid, aside, by_row)
        elif aside:
            left = Grid(unexplained(xs, aside), unexplained(ys, aside))
            [found[k]] = inner_products([left], by_row)
        elif approximation:
            values, corrected = approximate_products(xs[0], ys[0], approximation, by_row)
            found[k] = InnerProducts(values[None, None], corrected)
        else:
            families.setdefault(_family(grid) if len(grids) > 1 else 0, []).append(k)
    for members in families.values():
        family, first = [grids[k].operands for k in members], grids[members[0]]
        for k, tables in zip(members, exact_products(family, first.pairs, by_row), strict=True):
            found[k] = InnerProducts(first.arranged(tables))
    return [found[k] for k in range(len(grids))]


def are_strata(groups: Grouping) -> bool:
    """Whether each group has a score of its own. Otherwise only what they share is scored."""
    scored = groups.sizes[groups.sizes >= FEWEST_UNBIASED_ROWS].sum()
    return not groups.are_many and bool(scored >= 0.8 * len(groups.codes))


def _within(grid: Grid, groups: Grouping, by_row: bool) -> InnerProducts:
    """KA centres nothing, so the raw products stay those of all rows together."""
    grid, n = grid._replace(aside=None), len(groups.codes)
    [(plain, corrected)] = inner_products([grid])
    tables = np.zeros((*plain.shape[:3], 3 + n * by_row))
    tables[..., :CENTRED] = plain[..., :CENTRED]
    (_add_strata if are_strata(groups) else _add_subjects)(grid, groups, tables)
    for side in 0, 2:
        for centring in CENTRED, U_CENTRED:
            flat = tables[..., side, centring] <= _ROUNDING * plain[..., side, CENTRED]
            tables[flat, min(side, 1) : min(side, 1) + 2, centring] = 0.0
    if corrected is not None:  # The features err much as they do without groups.
        corrected = corrected + (tables[0, 0, :, :3] - plain[0, 0])
    return InnerProducts(tables, corrected)


def _add_strata(grid: Grid, groups: Grouping, tables: Floats) -> None:
    """So that HSIC is the mean of the groups' own, weighted by their rows."""
    members = [rows for rows in groups.members() if len(rows) >= FEWEST_UNBIASED_ROWS]
    n, used, by_row = len(groups.codes), sum(map(len, members)), tables.shape[-1] > 3
    for rows in members:
        [(own, _)] = inner_products([_on_rows(grid, rows)], by_row)
        weight = n * (n - 3) / (used * (len(rows) - 3))
        tables[..., CENTRED] += n * n / (used * len(rows)) * own[..., CENTRED]
        tables[..., U_CENTRED] += weight * own[..., U_CENTRED]
        if by_row:
            tables[..., BY_ROW][..., rows] = weight * own[..., BY_ROW]


def _add_subjects(grid: Grid, groups: Grouping, tables: Floats) -> None:
    sums = grid.arranged(across_groups(grid.operands, grid.pairs, groups, grid.approximation))
    n, freedom = len(groups.codes), groups.sizes - 1.0
    pairs = max(freedom.sum() ** 2 - np.square(freedom).sum(), 1.0)
    others = sums[..., 0, :] - sums[..., 1, :]
    others[np.abs(others) <= 1e-12 * np.abs(sums[..., 0, :])] = 0.0
    others *= n * (n - 3) / pairs
    tables[..., CENTRED], tables[..., U_CENTRED] = sums[..., 0, :].sum(-1), others.sum(-1)
    if tables.shape[-1] > 3:
        tables[..., BY_ROW] = (others / groups.sizes)[..., groups.codes]


def _on_rows(grid: Grid, rows: Indices) -> Grid:
    xs, ys = ([on_rows(each, rows) for each in side] for side in grid[:2])
    return grid._replace(xs=xs, ys=ys)


def _family(grid: Grid) -> Hashable:
    return len(grid.xs), *[(id(each.data), each.kernel.geometry().key) for each in grid.operands]
