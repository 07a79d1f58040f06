"""The orders of Y's rows that a test compares with the observed one."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kernelsweep.backends.host import shuffle
from kernelsweep.backends.protocol import Orders
from kernelsweep.common.arrays import Floats, Rows, as_codes, require_count, require_paired
from kernelsweep.common.blocks import differs_from_previous
from kernelsweep.common.errors import UndefinedError
from kernelsweep.dependence.centring import FEWEST_UNBIASED_ROWS

_ROUND = 1024  # Orders held at a time.
# Statistics closer than this are equal: far above their rounding, and far below their spread.
_TIED = 1e-11
# Keeps the shuffles apart from whatever else, the data included, was drawn with the same seed.
_STREAM = (0x5AFF1E,)


class Shuffles:
    """`count` orders: the identity, then random ones. Each is fixed by its index and the seed."""

    def __init__(
        self,
        rows: int,
        permutations: int,
        groups: ArrayLike | None = None,
        shift: bool = False,
        seed: int = 0,
    ) -> None:
        require_count("permutations", permutations)
        require_count("seed", seed, 0)
        if rows < FEWEST_UNBIASED_ROWS:
            raise UndefinedError(f"a test needs at least 4 rows, and there are {rows}")
        if shift and groups is not None:
            raise ValueError("give groups or shift, not both: a shift moves one whole series")
        self.rows = rows
        self._seed = np.random.SeedSequence(seed, spawn_key=_STREAM)
        # A series has only rows − 1 shifts. Drawing one twice would feign a finer p-value.
        self.count = 1 + (min(permutations, rows - 1) if shift else permutations)
        self._shifts = None
        if shift:
            drawn = np.random.default_rng(self._seed).choice(rows - 1, self.count - 1, False)
            self._shifts = np.append(0, 1 + np.sort(drawn))

        codes = np.zeros(rows, dtype=np.intp) if groups is None else as_codes(groups, "groups")
        require_paired(rows, len(codes), ("X", "groups"))
        self._groups = int(codes.max()) + 1
        if self._groups == rows:
            raise UndefinedError(
                "every group has one row, so there is nothing to permute; "
                "rows of the same subject need the same label in groups"
            )
        self._members = np.argsort(codes, kind="stable").astype(np.uint32)
        self._codes = codes[self._members]
        self._starts = np.searchsorted(self._codes, self._codes).astype(np.uint32)

    def take(self, start: int, stop: int) -> Orders:
        stop = min(stop, self.count)
        if self._shifts is not None:
            shifted = (np.arange(self.rows) + self._shifts[start:stop, None]) % self.rows
            return np.asarray(shifted, dtype=np.uint32)
        orders = np.empty((stop - start, self.rows), dtype=np.uint32)
        stream = np.random.PCG64(self._seed).advance(start * self.rows)
        uniforms = np.random.Generator(stream).random(orders.shape)
        shuffle(uniforms, self._members, self._starts, orders)
        if start == 0:
            orders[0] = np.arange(self.rows)
        return orders

    def rounds(self) -> Iterator[Orders]:
        return (self.take(start, start + _ROUND) for start in range(0, self.count, _ROUND))

    def varying_groups(self, X: Rows) -> NDArray[np.bool_]:
        """For each group, whether its rows of X differ. Only then can their order matter."""
        if self._groups == 1:
            return np.array([True])
        differs = differs_from_previous(X, self._members) & (np.diff(self._codes, prepend=-1) == 0)
        return np.bincount(self._codes[differs], minlength=self._groups) > 0


def nothing_to_permute(x: str, y: str) -> str:
    return (
        f"there is nothing to permute: within each group, {x} or {y} is constant; "
        "to compare the groups themselves, test one row per group"
    )


def pvalues(statistics: Floats, rounding: float = 0.0) -> Floats:
    """Along the first axis, the share of statistics that reach the first one, itself included."""
    share: Floats = np.mean(statistics >= statistics[0] - max(_TIED, rounding), axis=0)
    return share
