"""Feature maps: a few numbers per row, whose inner products approximate a kernel."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kernelsweep.backends.cpu.loops.profiles import SHIFT
from kernelsweep.backends.cpu.multiply import product
from kernelsweep.common.arrays import Floats, as_matrix, as_rows, middle, require_count
from kernelsweep.common.blocks import Rows, require_finite_rows, sampled
from kernelsweep.common.memory import require_memory
from kernelsweep.common.threads import serial_blas
from kernelsweep.features.basis import (
    Arrays,
    Basis,
    Columns,
    KernelValues,
    Values,
    Waves,
    plain_fields,
)
from kernelsweep.features.nystrom import pivoted_cholesky, upper_inverse
from kernelsweep.kernels.catalogue import Gram, Kernel, require_representable
from kernelsweep.names import APPROXIMATIONS, require_choice

# Data within this many sigmas of its centre moves a cosine too little for float32.
_NARROW_SPREAD = 0.03
# A landmark adds nothing once the others explain all but this share of its kernel values.
_SPANNED = 1e-12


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
                features = product(features, self.mixing)
        if self.level is not None:
            features += self.level
        return np.ascontiguousarray(features)

    def to_arrays(self) -> Arrays:
        return self.basis.to_arrays() | plain_fields(self)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "FeatureMap":
        return cls(Basis.from_arrays(arrays), arrays.get("mixing"), arrays.get("level"))


def feature_map(
    X: ArrayLike, kernel: Kernel, approximation: str, n_features: int, seed: int
) -> FeatureMap:
    """Random Fourier or Nyström features of `kernel`, for rows like those of X."""
    require_choice("approximation", approximation, APPROXIMATIONS)
    require_count("n_features", n_features)
    require_count("seed", seed, least=0)
    if np.ndim(kernel.sigma) == 2:  # type: ignore[arg-type]
        raise ValueError("features cannot take a sigma per row; divide the rows by it and use 1")
    rows = as_rows(X)
    require_finite_rows(rows, getattr(X, "columns", None))
    with serial_blas:
        build = _fourier if approximation == "fourier" else _nystrom
        return build(rows, kernel, int(n_features), seed)


def column_features(X: Rows, kernel: Kernel) -> FeatureMap:
    """The exact features of the linear or the cosine kernel."""
    normalised = kernel.name == "cosine"
    centre = middle(Columns(np.zeros(X.shape[1]), normalised).values(_spaced(X)))
    return FeatureMap(Columns(centre, normalised), level=centre)


def _fourier(X: Rows, kernel: Kernel, count: int, seed: int) -> FeatureMap:
    if kernel.name != "rbf":
        raise ValueError(
            f"Fourier features approximate the rbf kernel, not {kernel.name}; "
            "use approximation 'nystrom'"
        )
    columns = X.shape[1]
    require_memory(12 * (columns + 1024) * count, f"{count:,} features", "ask for fewer")
    sigma = kernel.sigma if kernel.gamma is None else math.sqrt(0.5 / kernel.gamma)
    sample, sigmas = _spaced(X), np.full(columns, sigma, dtype=np.float64)
    centre = middle(sample)
    reach = (np.abs(sample - centre) / sigmas).max(axis=1)
    narrow = not reach.any() or np.median(reach[reach > 0]) < _NARROW_SPREAD
    random = np.random.default_rng(seed)
    frequencies = random.standard_normal((columns + 1, count), dtype=np.float32)
    frequencies[-1] = random.uniform(0, 2 * math.pi, count)
    return FeatureMap(Waves(centre, sigmas, frequencies.astype(float) if narrow else frequencies))


def _nystrom(X: Rows, kernel: Kernel, count: int, seed: int) -> FeatureMap:
    if not kernel.is_definite:
        raise ValueError(
            "Nyström features need rows of data and a positive semi-definite kernel, which "
            f"this {kernel.name} kernel is not known to be; use the exact method"
        )
    count = min(count, len(X))
    if kernel.name in ("linear", "cosine") and X.shape[1] <= count:
        return column_features(X, kernel)
    require_memory(8 * count * (5 * count + 3 * X.shape[1]), f"{count:,} features", "ask for fewer")
    landmarks = as_matrix(X[sampled(len(X), count, seed)])
    if kernel.name in ("linear", "cosine"):
        whole = column_features(landmarks, kernel)
        span = np.linalg.qr(whole(landmarks).T).Q
        return FeatureMap(whole.basis, span, whole.level @ span)
    kept, mixing, level = _whitening(Gram(landmarks, kernel, centred=True))
    return FeatureMap(KernelValues(landmarks[kept], kernel), mixing, level)


def _whitening(gram: Gram) -> tuple[NDArray[np.intp], Floats, Floats]:
    """The landmarks worth keeping, and the affine map from their shifted values to features."""
    values, shift = gram.matrix(), gram.profile[SHIFT]
    require_representable(values)
    if not shift:
        kept, factor = pivoted_cholesky(values, _SPANNED * values.diagonal())
        if not len(kept):  # The kernel is zero.
            return np.arange(1), np.zeros((1, 1)), np.zeros(1)
        return kept, upper_inverse(factor), np.zeros(len(kept))

    # A wide kernel is nearly all shift, and adding that back would round the rest away. So the
    # first step of the factorisation, on the most central landmark, is written without it.
    anchor = int(np.abs(values).sum(axis=1).argmin())
    across, own = values[anchor].copy(), values[anchor, anchor] + shift
    negligible = _SPANNED * (np.abs(values.diagonal()) + np.abs(across))
    drop = (across[anchor] - across) / own
    values -= np.outer(across, 1 - drop)
    values += shift * drop
    values[anchor] = values[:, anchor] = 0.0
    kept, factor = pivoted_cholesky(values, negligible)
    inverse = upper_inverse(factor)
    mixing = np.zeros((len(kept) + 1, len(kept) + 1))
    mixing[0, 0], mixing[0, 1:], mixing[1:, 1:] = own**-0.5, (drop[kept] - 1) @ inverse, inverse
    return np.append(anchor, kept), mixing, shift * np.append(own**-0.5, drop[kept] @ inverse)


def _spaced(X: Rows) -> Floats:
    return as_matrix(X[:: -(-len(X) // 63)])
