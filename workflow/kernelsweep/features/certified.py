"""Features that stand for a kernel exactly, because what they leave out is known to be tiny.

Nyström features leave out a positive semi-definite matrix, whose trace bounds its norm, centred or
not. And that trace is a sum over the rows: Σ k(x, x) − ‖z(x)‖².
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, Indices, Rows, as_floats, middle, squared_lengths
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import row_blocks, sampled, spaced
from kernelsweep.common.threads import in_order
from kernelsweep.features.maps import FeatureMap, column_features, landmark_features
from kernelsweep.features.moments import FeatureRows
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Kernel

# CKA moves by at most twice the sum of both sides' relative errors, so this holds it to 1e-9.
_RELATIVE_ERROR = 2.5e-10
_SHARE_OF_TRACE = 2e-11  # The aim, while the centred kernel's norm is not yet known.
_FIRST_SAMPLE, _ROUNDS = 128, 6


class Certified(NamedTuple):
    features: FeatureRows
    error: float  # At least the norm of what they leave out.

    def holds(self, squared_norm: float) -> bool:
        """Whether the error is small enough beside a centred kernel of this size."""
        return self.error <= _RELATIVE_ERROR * math.sqrt(max(squared_norm, 0.0))


class LowRank:
    """An attempt at up to `most` features. A sample soon shows whether it has a chance."""

    def __init__(self, X: Rows, kernel: Kernel, most: int) -> None:
        self._X, self._kernel, self._most = X, kernel, most
        self._landmarks: Indices = np.arange(0)
        self._map: FeatureMap | None = None
        if kernel.is_linear:
            self._map = column_features(X, kernel) if X.shape[1] <= most else None
        elif kernel.is_definite():
            self._start()

    @property
    def is_promising(self) -> bool:
        return self._map is not None

    def certified(self) -> Certified | None:
        """The rows that are missed most become landmarks, until little enough is missed."""
        for _ in range(_ROUNDS):
            if self._map is None:
                break
            missed, trace = (
                (np.zeros(1), 0.0) if self._kernel.is_linear else self._missed(self._map)
            )
            if missed.sum() <= _SHARE_OF_TRACE * trace:
                return Certified(self._features(self._map), float(missed.sum()))
            worst = np.argsort(-missed)[: np.count_nonzero(missed > missed.sum() / 1e5)]
            count = max(self._map.size, _FIRST_SAMPLE)
            self._fit(np.concatenate([self._landmarks, worst[:count], spaced(worst, count)]))
        return None

    def _features(self, features: FeatureMap) -> FeatureRows:
        varying, X = replace(features, level=None), self._X
        level = 0.0 if features.level is None else features.level
        return FeatureRows(lambda rows: varying(X[rows]), len(X), varying.size, level)

    def _start(self) -> None:
        count = _FIRST_SAMPLE
        while self._fit(chosen := sampled(len(self._X), count, 0)):
            if 2 * len(self._landmarks) <= count or count >= len(self._X):
                # A sample misses the tails, where each row needs a landmark near it.
                sample = as_floats(self._X[chosen])
                reach = squared_lengths(self._X - middle(sample))
                farthest = np.argpartition(-reach, min(count, len(reach) - 1))[:count]
                self._fit(np.concatenate([chosen, farthest]))
                return
            count *= 2

    def _fit(self, rows: Indices) -> bool:
        self._landmarks, self._map = np.unique(rows), None
        try:
            with serial_blas, np.errstate(all="ignore"):
                found, kept = landmark_features(as_floats(self._X[self._landmarks]), self._kernel)
        except ValueError:  # The kernel overflows, which the walk will report.
            return False
        if found.size <= self._most:
            self._landmarks, self._map = self._landmarks[kept], found
        return self._map is not None

    def _missed(self, features: FeatureMap) -> tuple[Floats, float]:
        """What the features lack of each row's k(x, x), and the sum of all k(x, x)."""
        own = Gram(self._X, self._kernel).diagonal()

        @np.errstate(all="ignore")
        def lengths(rows: slice) -> Floats:
            return squared_lengths(as_floats(features(self._X[rows])))

        blocks = row_blocks(len(self._X), max((1 << 17) // features.size, 512))
        return np.abs(own - np.concatenate(list(in_order(lengths, blocks)))), float(own.sum())


def rank_worth_trying(rows: float) -> int:
    """Up to here, features take at most half as long as a walk: 0.27·r² + 24·r ≤ rows / 4."""
    return int((math.sqrt(24**2 + 0.27 * rows) - 24) / 0.54)
