"""One draw of a data set, as a data artifact stores it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import nan
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import (
    Floats,
    Indices,
    Rows,
    as_floats,
    as_strings,
    column_moments,
    standardize,
)
from kernelsweep.common.artifacts import Part
from kernelsweep.common.job_costs import Shape
from kernelsweep.common.outliers import resistant_moments

Layout = Mapping[str, Sequence[str] | None]  # Each variable, with its levels if it is one-hot.
Strings = NDArray[np.str_]
Moments = tuple[Floats, Floats]


class Side(Part):
    """X or Y."""

    values: Rows  # In the file's own precision.
    layout: Layout
    divisor: float = 1
    # Where its file was square, as a kernel's matrix is: which of the file's rows these are.
    origins: Indices | None = None

    @classmethod
    def numbered(cls, values: Rows, prefix: str, divisor: float = 1) -> Self:
        return cls(
            values, dict.fromkeys(f"{prefix}{j + 1}" for j in range(values.shape[1])), divisor
        )

    @classmethod
    def of_columns(cls, columns: Mapping[str, Rows]) -> Self:
        """A column of text becomes a category."""
        layout = {
            k: np.unique(v).tolist() if v.dtype.kind in "UT" else None for k, v in columns.items()
        }
        blocks = [v[:, None] == layout[k] if layout[k] else v for k, v in columns.items()]
        return cls(np.column_stack(blocks).astype(np.float64), layout)

    def as_columns(self) -> dict[str, Rows]:
        """The inverse of `of_columns`."""
        return {
            name: as_strings(levels)[block.argmax(axis=1)]
            if (levels := self.layout[name])
            else block
            for name, block in self.blocks().items()
        }

    def take(self, rows: Indices) -> Self:
        is_square = self.origins is None and len(self.values) == self.values.shape[1]
        origins = rows if is_square else None if self.origins is None else self.origins[rows]
        return replace(self, values=self.values[rows], origins=origins)

    def columns_of(self, origins: Indices | None) -> "Side":
        """As a kernel's values against the rows that come from there."""
        if origins is None:
            return self
        names = list(self.layout)
        return Side(self.values[:, origins], dict.fromkeys(names[j] for j in origins), self.divisor)

    def blocks(self) -> dict[str, Floats]:
        """Each variable's columns."""
        ends = np.cumsum([len(levels or [""]) for levels in self.layout.values()])
        return dict(
            zip(self.layout, np.hsplit(np.asarray(self.matrix(False)), ends[:-1]), strict=True)
        )

    @property
    def columns(self) -> list[str]:
        return [
            f"{name}={level}" if levels else name
            for name, levels in self.layout.items()
            for level in levels or [""]
        ]

    def matrix(self, standardized: bool) -> Floats:
        return self._standardized if standardized else self._plain

    def rows(self, standardized: bool) -> Rows:
        """As `matrix`, but in the file's own precision where nothing is to be done."""
        return self.matrix(standardized) if standardized or self.divisor != 1 else self.values

    def resistant(self) -> tuple[Floats, list[str]]:
        """Standardised without regard to outliers, and the columns that have any."""
        shift, scale = self.moments(True, resistant_moments)
        changed = np.flatnonzero(scale != self.moments(True)[1])
        return self._scaled((shift, scale)), [self.columns[k] for k in changed]

    def moments(
        self, standardized: bool, of_columns: Callable[[Floats], Moments] = column_moments
    ) -> Moments:
        """What `matrix` takes from each column of `values`, and then divides it by.

        One-hot columns are not standardised: that would let the rarest levels count the most.
        """
        numeric = np.array([not each for each in self.layout.values() for _ in each or [""]])
        if not standardized:
            return np.zeros(len(numeric)), np.where(numeric, float(self.divisor), 1.0)
        mean, deviation = of_columns(as_floats(self.values))
        return np.where(numeric, mean, 0.0), np.where(numeric, deviation, 1.0)

    @cached_property
    def _plain(self) -> Floats:
        return as_floats(self.values if self.divisor == 1 else self._scaled(self.moments(False)))

    @cached_property
    def _standardized(self) -> Floats:
        return self._scaled(self.moments(True))

    def _scaled(self, moments: Moments) -> Floats:
        return as_floats(standardize(self.values, moments))


class Draw(Part):
    x: Side
    y: Side | None = None
    ids: Strings | None = None
    labels: Strings | None = None
    groups: Strings | None = None
    mutual_information: float = nan
    notes: Sequence[str] = ()
    given: Side | None = None
    subjects: Indices | None = None  # Of an id that repeats.
    keys: Mapping[str, Rows] | None = None  # Columns that the rows may be sorted by.
    names: Mapping[str, str] | None = None  # Of the columns behind `groups` and `subjects`.

    @property
    def rows(self) -> int:
        return len(self.x.values)

    @property
    def sides(self) -> list[Side]:
        return [self.x, self.y] if self.y else [self.x]

    def take(self, rows: Indices) -> "Draw":
        def of(part: Any) -> Any:
            if isinstance(part, Side):
                return part.take(rows)
            return part[rows] if isinstance(part, np.ndarray) else part

        parts = {name: of(part) for name, part in vars(self).items()}
        parts["keys"] = {name: values[rows] for name, values in (self.keys or {}).items()}
        return Draw(**parts)


class LayerList(Part):
    """Stands for a draw of layers, which stay in their files."""

    rows: int
    columns: int


def shape_of(draw: Draw | LayerList) -> Shape:
    if isinstance(draw, LayerList):
        return Shape(draw.rows, draw.columns)
    return Shape(draw.rows, sum(side.values.size // draw.rows for side in draw.sides))


def stratified_rows(labels: Rows, samples: int, seed: int) -> Indices:
    """A random choice of rows, in their own order, that keeps the classes' proportions."""
    if samples > len(labels):
        raise ValueError(f"samples is {samples:,}, but there are only {len(labels):,} rows")
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    evenly = (np.arange(samples) * len(labels) + rng.integers(len(labels))) // samples
    return np.sort(by_class[evenly])
