"""Rows in groups: a subject's visits, a class, or a stretch of a series."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kernelsweep.common.arrays import Floats, Indices, Rows, as_codes
from kernelsweep.common.blocks import differs_from_previous, row_blocks

# Ten signs have 1,024 patterns, which is enough for a test.
_MANY = 9.5


class Grouping:
    def __init__(self, labels: ArrayLike, name: str = "groups") -> None:
        self.name, self.codes = name, as_codes(labels, name)
        self.sizes = np.bincount(self.codes)
        self.order = np.argsort(self.codes, kind="stable")  # The rows, group by group.
        self.starts = np.cumsum(self.sizes) - self.sizes

    @classmethod
    def stretches(cls, rows: int, count: int) -> Self:
        return cls(np.arange(rows) * count // rows)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def are_many(self) -> bool:
        """Whether each group can count as one observation. A few large ones count as few."""
        return bool(len(self.codes) ** 2 / np.square(self.sizes, dtype=float).sum() >= _MANY)

    @property
    def mostly_repeat(self) -> bool:
        return 2 * int((self.sizes == 1).sum()) < len(self.codes)

    def take(self, rows: Indices) -> Self:
        return type(self)(self.codes[rows], self.name)

    def members(self) -> list[Indices]:
        return np.split(self.order, self.starts[1:])

    def batches(self, most_rows: int) -> Iterator[tuple[Indices, Indices]]:
        """Groups of one size at a time: their numbers, and a line of row numbers for each."""
        for size in np.unique(self.sizes).tolist():
            alike = np.flatnonzero(self.sizes == size)
            for part in row_blocks(len(alike), max(most_rows // size, 1)):
                yield alike[part], self.order[self.starts[alike[part], None] + np.arange(size)]

    def means(self, X: Rows) -> Floats:
        means = np.empty((len(self), X.shape[1]))
        for groups, rows in self.batches(1 << 14):
            first = X[rows[:, 0]].astype(np.float64)  # Taken out, so that a constant stays exact.
            means[groups] = first + (X[rows] - first[:, None]).mean(axis=1)
        return means

    def fitted(self, X: Rows) -> Rows:
        """Each row's group's mean."""
        return self.means(X).astype(X.dtype, copy=False)[self.codes]

    def varying(self, X: Rows) -> NDArray[np.bool_]:
        """For each group, whether its rows of X differ."""
        differs = differs_from_previous(X, self.order)
        differs[self.starts] = False
        return np.logical_or.reduceat(differs, self.starts)
