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
        return self._backend.sums(self._residuals, self._pairs, shard, shards, False)

    def products(self, sums: Sums | None = None) -> Floats:
        """Each pair's nine inner products: shape (pairs, 3, 3)."""
        row_sums, totals = sums or self.sums()
        self._table[host.ROW_SUMS, :, : self._rows] = row_sums
        return host.finish(self._table, totals, self._pairs, self._rows)

    def products_by_row(self) -> Floats:
        """After `products`, each row's part in the U-centred ones: shape (pairs, 3, rows)."""
        offsets, pairs = host.buffer(1, *self._residuals.offsets.shape)[0], self._pairs.tolist()
        offsets[:] = self._residuals.offsets
        offsets[:, : self._rows] += self._means()
        wanted = [each for a, b in pairs for each in ((a, a), (a, b), (b, b))]
        distinct = {
            pair: k for k, pair in enumerate(sorted(set(wanted), key=lambda p: (max(p), p)))
        }
        centred = self._residuals._replace(offsets=offsets)
        by_row, _ = self._backend.sums(centred, np.array(list(distinct)), 0, 1, True)
        return by_row[[len(offsets) + distinct[pair] for pair in wanted]].reshape(len(pairs), 3, -1)

    def unit_kernel(self, squared_length: float) -> UnitKernel:
        """The walk's only kernel, once `products` has given its U-centred squared length."""
        scale = math.sqrt(2 / (squared_length or math.inf))
        return UnitKernel(self._residuals, self._means()[0], scale)

    @np.errstate(all="ignore")
    def _means(self) -> Floats:
        """What U-centring takes from each row and column of each kernel's residuals."""
        n, sums = self._rows, self._table[host.ROW_SUMS, :, : self._rows]
        means: Floats = (sums - sums.sum(axis=1, keepdims=True) / (2 * n - 2)) / (n - 2)
        return means
