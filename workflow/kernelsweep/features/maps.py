"""Feature maps: a few numbers per row, whose inner products approximate a kernel."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kernelsweep.backends import host
from kernelsweep.backends.formulas import Base
from kernelsweep.common.arrays import Floats, Indices, Rows, as_floats, middle, require_count
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import sampled, spaced
from kernelsweep.common.memory import require_memory
from kernelsweep.common.wording import require_choice
from kernelsweep.features.approximation import APPROXIMATIONS, Approximation
from kernelsweep.features.basis import (
    Arrays,
    Basis,
    ColumnBasis,
    FourierBasis,
    LandmarkBasis,
    Values,
    plain_fields,
)
from kernelsweep.features.nystrom import whitening
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Kernel

# Data within this many sigmas of its centre moves a cosine too little for float32.
_NARROW_SPREAD = 0.03


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """z(x) = basis.values(x) @ mixing + level, so that z(x)·z(y) is close to k(x, y)."""

    basis: Basis
    mixing: Floats | None = None
    level: Floats | None = None

    @property
    def size(self) -> int:
        """At most `n_features`: Nyström drops the landmarks that add nothing."""
        return self.basis.width if self.mixing is None else int(self.mixing.shape[1])

    def __call__(self, rows: Rows) -> Values:
        """A new array of features. Fourier features are float32 wherever that is enough."""
        with serial_blas:
            features = self.basis.values(rows)
            if self.mixing is not None:
                features = host.product(features, self.mixing)
        if self.level is not None:
            features += self.level
        return np.ascontiguousarray(features)

    def to_arrays(self) -> Arrays:
        return self.basis.to_arrays() | plain_fields(self)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Rows], kernel: Kernel | None = None) -> "FeatureMap":
        return cls(Basis.from_arrays(arrays, kernel), arrays.get("mixing"), arrays.get("level"))


def feature_map(X: Rows, kernel: Kernel, how: Approximation) -> FeatureMap:
    """Random Fourier or Nyström features of `kernel`, for rows like those of X."""
    require_choice("approximation", how.method, APPROXIMATIONS)
    require_count("n_features", how.features)
    require_count("seed", how.seed, least=0)
    if np.ndim(kernel.geometry().scales) == 2:
        raise ValueError("features cannot take a sigma per row; divide the rows by it and use 1")
    with serial_blas:
        build = {"fourier": _fourier, "nystrom": _nystrom}[how.method]
        return build(X, kernel, int(how.features), how.seed)


def column_features(X: Rows, kernel: Kernel) -> FeatureMap:
    """The exact features of a kernel that `is_linear`."""
    normalised = kernel.base is Base.COSINE
    centre = middle(ColumnBasis(np.zeros(X.shape[1]), normalised).values(spaced(X, 63)))
    return FeatureMap(ColumnBasis(centre, normalised), level=centre)


def landmark_features(landmarks: Floats, kernel: Kernel) -> tuple[FeatureMap, Indices]:
    """Nyström features on these landmarks, and which of them were worth keeping."""
    kept, mixing, level = whitening(Gram(landmarks, kernel, centred=True))
    return FeatureMap(LandmarkBasis(landmarks[kept], kernel), mixing, level), kept


def _fourier(X: Rows, kernel: Kernel, count: int, seed: int) -> FeatureMap:
    columns, random = X.shape[1], np.random.default_rng(seed)
    require_memory(12 * (columns + 1024) * count, f"{count:,} features", "ask for fewer")
    sigma, frequencies = kernel.spectrum(random, (columns + 1, count))
    frequencies[-1] = random.uniform(0, 2 * math.pi, count)
    sample = np.asarray(spaced(X, 63), np.float64)
    sigmas = np.full(columns, sigma, dtype=np.float64)
    centre = middle(sample)
    reach = (np.abs(sample - centre) / sigmas).max(axis=1)
    if not reach.any() or np.median(reach[reach > 0]) < _NARROW_SPREAD:
        frequencies = frequencies.astype(float)
    return FeatureMap(FourierBasis(centre, sigmas, frequencies))


def _nystrom(X: Rows, kernel: Kernel, count: int, seed: int) -> FeatureMap:
    if not (kernel.is_definite() or (kernel.is_definite() is None and _looks_definite(X, kernel))):
        raise ValueError(
            "Nyström features need rows of data and a positive semi-definite kernel, which "
            f"this {kernel.name} kernel is not; use the exact method"
        )
    count = min(count, len(X))
    if kernel.is_linear and X.shape[1] <= count:
        return column_features(X, kernel)
    require_memory(8 * count * (5 * count + 3 * X.shape[1]), f"{count:,} features", "ask for fewer")
    landmarks = as_floats(X[sampled(len(X), count, seed)])
    if kernel.is_linear:
        whole = column_features(landmarks, kernel)
        span = np.linalg.qr(whole(landmarks).T).Q
        return FeatureMap(whole.basis, span, whole.level @ span)
    return landmark_features(landmarks, kernel)[0]


def _looks_definite(X: Rows, kernel: Kernel) -> bool:
    values = np.linalg.eigvalsh(Gram(spaced(X, 500), kernel).matrix())
    return bool(values[0] >= -1e-6 * values[-1])
