"""One side's approximate features, cut down to their leading components."""

from dataclasses import replace

import numpy as np

from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import differs_from_previous, row_blocks, row_keys, sampled, stacked
from kernelsweep.common.sparse import is_sparse
from kernelsweep.common.threads import for_each, in_order
from kernelsweep.features.approximation import Approximation
from kernelsweep.features.maps import FeatureMap, feature_map
from kernelsweep.features.moments import FeatureRows, Stack
from kernelsweep.kernels.kernel import Kernel

_SAMPLE_ROWS = 8192


class Sketch:
    """A feature map that depends on which rows X has, and not on their order.

    A permutation test is exact only if it treats the observed order like any other.
    """

    def __init__(self, X: Floats, kernel: Kernel, how: Approximation) -> None:
        self._X, self._order = X, _sorted_rows(X)
        self._distinct = differs_from_previous(X, self._order)
        self._sample = X[self._order[sampled(len(X), max(_SAMPLE_ROWS, how.features), how.seed)]]
        self.map = feature_map(self._sample, kernel, how)

    def compress(self, loss: float, most: int) -> None:
        """Keep the fewest components, up to `most`, that lose `loss` of the kernel's ‖Kc‖²."""
        varying, level = self._varying_and_level()
        values = stacked(varying, self._sample, self.map.size)
        values -= (mean := values.mean(axis=0))
        parts = row_blocks(len(values), 512)
        total = np.asarray(sum(in_order(lambda rows: values[rows].T @ values[rows], parts)))
        with serial_blas:
            variances, directions = np.linalg.eigh(total)
            lost = np.cumsum(np.square(variances))
            count = min(max(int(np.count_nonzero(lost > loss * lost[-1])), 1), most - 1)
            if self.map.size <= min(most, 2 * count):  # Projecting would cost more than it saves.
                return
            # The mean joins them because KA, which does not centre, rests on it.
            kept = np.linalg.qr(np.column_stack([directions[:, -count:], mean + level])).Q
            self.map = FeatureMap(
                self.map.basis,
                kept if self.map.mixing is None else self.map.mixing @ kept,
                None if self.map.level is None else self.map.level @ kept,
            )

    def features(self) -> FeatureRows:
        X, size = self._X, self.map.size
        if not self._distinct[1:].any():  # Rounding must not make constant data vary.
            nothing = np.broadcast_to(0.0, (len(X), size))
            return FeatureRows(nothing.__getitem__, len(X), size, self.map(X[:1])[0].astype(float))
        varying, level = self._varying_and_level()
        return FeatureRows(lambda rows: varying(X[rows]), len(X), size, level)

    def table(self, stack: Stack) -> Floats:
        """All rows of the stack of these features. Equal rows of X get the very same bits."""
        table = np.empty((stack.rows, stack.width))
        originals = self._order[self._distinct]

        def fill(part: slice) -> None:
            table[originals[part]] = stack.block(originals[part])

        for_each(fill, row_blocks(len(originals), 1024), label="features")
        repeats = ~self._distinct
        copies, sources = self._order[repeats], originals[np.cumsum(self._distinct)[repeats] - 1]
        for part in row_blocks(len(copies), 1 << 16):
            table[copies[part]] = table[sources[part]]
        return table

    def _varying_and_level(self) -> tuple[FeatureMap, Floats | float]:
        """Kept apart, because a wide kernel's level would round the rest away."""
        return replace(self.map, level=None), 0.0 if self.map.level is None else self.map.level


def _sorted_rows(X: Floats) -> Indices:
    if is_sparse(X):
        return np.argsort(row_keys(X))
    order = np.argsort(X[:, -1])  # With no ties, it is the order that all the columns would give.
    return order if np.diff(X[order, -1]).all() else np.lexsort(X.T)
