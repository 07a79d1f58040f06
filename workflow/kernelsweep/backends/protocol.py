"""What a back end supplies: whole reductions over pairs of rows, and never a single tile.

Arrays go in and come out as NumPy's, though rows may be `TensorRows`. Everything that takes time
linear in the rows (calibration, finishing, measures, nulls, the eigensolver) lies above this seam,
and is written once.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.formulas import Geometry, Profile
from kernelsweep.common.arrays import Floats, Indices, Rows

Orders = NDArray[np.uint32]  # Unsigned, so that indexing with them checks for no minus sign.
Sums = tuple[Floats, Floats]  # Each kernel's row sums; each kernel's, then each pair's, total.
# How many bases of pairs are < low, ≤ low and ≤ high; and those strictly between, in parts.
Census = tuple[list[int], list[Floats]]
# Given no arguments, the orders of a test, some at a time.
Rounds = Callable[[], Iterable[Orders]]


class Placed(Protocol):
    """Rows under a geometry, wherever the back end keeps them."""

    rows: int
    columns: int
    unit: float  # Distances are in multiples of this, which keeps their squares within float64.


class Residuals(NamedTuple):
    """Kernels as R[i, j] = profile(base[i, j]) − offsets[i] − offsets[j], for i ≠ j."""

    placed: Sequence[Any]
    sources: Indices  # For each kernel, its place in `placed`.
    profiles: Floats
    offsets: Floats  # A row for each kernel, with zeros beyond the data's rows.


class UnitKernel(NamedTuple):
    """(R[i, j] − means[i] − means[j])·scale: U-centred, and of length 1 above its diagonal."""

    residuals: Residuals
    means: Floats
    scale: float


class Multiplier(Protocol):
    """Products with a kernel matrix, which is computed afresh for each until it is stored."""

    width: int  # So many vectors cost no more than one.

    def fits(self, beside: float) -> bool:
        """Whether it can be stored, while the solver takes so many bytes."""

    def store(self) -> Floats | None:
        """What is returned may be given as `stored` to another multiplier of the same matrix."""

    def times(self, vectors: Floats) -> Floats:
        """`vectors @ K`."""


class ArrayLibrary(Protocol):
    """Float64 arrays where the back end computes, for sums that are plain matrix products."""

    library: Any  # NumPy, or one with the same `subtract` and `einsum`.

    def put(self, rows: Rows) -> Any: ...

    def fetch(self, array: Any) -> Floats: ...

    def empty(self, shape: tuple[int, ...]) -> Any: ...


class Backend(ArrayLibrary, Protocol):
    pace: int  # About how many times sooner than a core it walks.

    def place(self, X: Rows, geometry: Geometry, *, centred: bool, summed: bool = False) -> Placed:
        """`centred` allows bases that lack terms which centring removes.

        `summed` promises that no other rows will be compared with these.
        """

    def pilot(self, placed: Any, step: int, out: Floats) -> None:
        """Write the bases of every `step`-th row against all rows, then each row's with itself,
        then each row's lift: the true base of rows i and j is theirs + lift[i] + lift[j]."""

    def sums(
        self, residuals: Residuals, pairs: Indices, shard: int, shards: int, pairs_by_row: bool
    ) -> Sums:
        """Over one shard: Σⱼ R[i, j], and above the diagonal ΣR² and each pair's ΣR·S.

        `pairs` is sorted by its larger member. With `pairs_by_row`, each pair's Σⱼ R[i, j]·S[i, j]
        follows the kernels' row sums.
        """

    def permuted_sums(
        self,
        xs: Sequence[UnitKernel],
        ys: Sequence[UnitKernel],
        wanted: NDArray[np.bool_],
        rounds: Rounds,
    ) -> Iterator[tuple[Indices, Indices, Floats]]:
        """Σ K[i, j]·L[πi, πj] over i < j, as blocks of shape (orders, some xs, some ys)."""

    def memory_to_permute(self, rows: int, pairs: int) -> float: ...

    def block(self, placed: Any, profile: Profile, rows: Rows) -> Floats:
        """The kernel between a few other rows and the placed ones."""

    def block_times(self, placed: Any, profile: Profile, rows: Rows, weights: Floats) -> Floats:
        """`block(...) @ weights`, without the block."""

    def matrix(self, placed: Any, profile: Profile, rows: Rows | None) -> Floats:
        """A block of any size; without `rows`, of the placed rows themselves."""

    def diagonal(self, placed: Any, profile: Profile) -> Floats: ...

    def multiplier(self, placed: Any, profile: Profile, stored: Floats | None) -> Multiplier: ...

    def census(self, placed: Any, low: float, high: float) -> Census: ...

    def pair_distances(self, placed: Any, pairs: Indices) -> Floats:
        """The base of each pair of rows. `pairs` has shape (any, 2)."""

    def neighbours(self, placed: Any, ks: Sequence[int], rows: Indices | None = None) -> Floats:
        """The base to each row's k-th neighbour, in shape (rows, ks)."""

    def rough_neighbours(self, placed: Any, ks: Sequence[int]) -> Rows:
        """Any numbers that never fall as those of `neighbours` rise."""

    def nearest_distinct(self, placed: Any) -> Floats:
        """Each row's smallest base above zero."""
