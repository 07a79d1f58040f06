"""Inner products of kernels, from one walk over their entries, in memory linear in the rows."""

import math
from collections.abc import Sequence

import numpy as np

from kernelsweep.backends import host
from kernelsweep.backends.choice import active
from kernelsweep.backends.formulas import Profile
from kernelsweep.backends.protocol import Placed, Residuals, Sums, UnitKernel
from kernelsweep.common.arrays import Floats

_ANCHORS = 9


class Walk:
    """Sums several kernels, and products of pairs of them.

    Each kernel's and each pair's sums are the same to the bit whatever other kernels the walk
    has on the same placed rows.
    """

    def __init__(
        self,
        placed: Sequence[Placed],
        kernels: Sequence[tuple[int, Profile]],
        pairs: Sequence[tuple[int, int]],
    ) -> None:
        """`kernels` index into `placed`. `pairs` index into them, sorted by the larger index."""
        self._backend, self._rows, self._pairs = active.get(), placed[0].rows, np.array(pairs)
        self._table = host.buffer(4, len(kernels), self._rows)
        sources = np.array([source for source, _ in kernels])
        profiles = np.array([profile[:] for _, profile in kernels])
        self._residuals = Residuals(placed, sources, profiles, self._table[host.OFFSETS])
        anchors = min(_ANCHORS, self._rows)
        step, pilot = self._rows // anchors, host.buffer(1, anchors + 2, self._rows)[0]
        for source, rows in enumerate(placed):
            self._backend.pilot(rows, step, pilot)
            host.calibrate(pilot, step, self._rows, profiles, sources, source, self._table)

    def sums(self, shard: int = 0, shards: int = 1) -> Sums:
        """One share of the work. The sums of all shards add up to those of the whole."""
        return self._backend.sums(self._residuals, self._pairs, shard, shards)

    def products(self, sums: Sums | None = None) -> Floats:
        """Each pair's nine inner products: shape (pairs, 3, 3)."""
        row_sums, totals = sums or self.sums()
        self._table[host.ROW_SUMS, :, : self._rows] = row_sums
        return host.finish(self._table, totals, self._pairs, self._rows)

    def unit_kernel(self, squared_length: float) -> UnitKernel:
        """The walk's only kernel, once `products` has given its U-centred squared length."""
        n, sums = self._rows, self._table[host.ROW_SUMS, 0, : self._rows]
        means = (sums - sums.sum() / (2 * n - 2)) / (n - 2)
        return UnitKernel(self._residuals, means, math.sqrt(2 / (squared_length or math.inf)))
