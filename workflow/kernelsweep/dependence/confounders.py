"""Kernel ridge regression on the given columns, to take out what they explain."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, Rows, as_floats, is_graded, standardize
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import row_blocks, sampled
from kernelsweep.common.lazy import lazy
from kernelsweep.common.outliers import tamed
from kernelsweep.common.threads import in_order
from kernelsweep.features.basis import Basis
from kernelsweep.features.maps import landmark_features
from kernelsweep.kernels.bandwidth import estimate_sigmas, usable
from kernelsweep.kernels.catalogue import Rbf
from kernelsweep.kernels.rules import Rule

_LANDMARKS = 200
_WIDTHS = 0.25, 0.5, 1.0, 2.0  # Of the median distance.
_PENALTIES = np.geomspace(1e-5, 1e4, 19)
_BLOCK_ROWS = 4096


class _Smoother(NamedTuple):
    """Its orthonormal components are `basis.values(Z) @ mixing − linear @ overlap`."""

    basis: Basis
    mixing: Floats
    overlap: Floats
    shrinkage: Floats  # Of each component, under each penalty.


class Confounders:
    """A fit is linear in the given columns, plus a smooth function of them.

    Generalised cross-validation chooses a bandwidth and a penalty for each column that is fitted.
    """

    def __init__(self, Z: Floats, name: str) -> None:
        self.name, self.graded = name, is_graded(Z)
        self._Z = standardize(tamed(Z))
        # An indicator's step is then 1, however rare it is.
        self._Z[:, ~self.graded] = Z[:, ~self.graded] > Z[:, ~self.graded].min(axis=0)

    @lazy
    def _linear(self) -> Floats:
        with serial_blas:
            design = np.column_stack([np.ones(len(self._Z)), self._Z])
            vectors, sizes, _ = np.linalg.svd(design, full_matrices=False)
        return np.ascontiguousarray(vectors[:, sizes > 1e-10 * sizes[0]])

    @property
    def terms(self) -> int:
        """Of the linear part."""
        return int(self._linear.shape[1])

    def fitted(self, X: Rows) -> Rows:
        """What the given columns explain of each column of X."""
        smoothers, n = self._smoothers, len(X)
        with serial_blas:
            slopes = self._summed(lambda rows: self._linear[rows].T @ X[rows])

            def left(rows: slice) -> Floats:
                return np.asarray(X[rows] - self._linear[rows] @ slopes)

            total = self._summed(lambda rows: np.square(left(rows)).sum(axis=0))
            errors, parts = [], []
            for basis, mixing, _, shrinkage in smoothers:
                sums = self._summed(lambda rows: basis.values(self._Z[rows]).T @ left(rows))  # noqa: B023
                parts.append(part := mixing.T @ sums)
                rest = np.maximum(total - (shrinkage * (2 - shrinkage)) @ np.square(part), 0)
                freedom = n - self.terms - shrinkage.sum(axis=1, keepdims=True)
                errors.append(np.where(freedom > n / 4, rest / np.maximum(freedom, 1) ** 2, np.inf))
            best, penalty = np.divmod(np.concatenate(errors).argmin(axis=0), len(_PENALTIES))
            terms = []
            for k in np.unique(best):
                own, (basis, mixing, overlap, shrinkage) = best == k, smoothers[k]
                shrunk = parts[k][:, own] * shrinkage[penalty[own]].T
                slopes[:, own] -= overlap @ shrunk
                terms.append((own, basis.combining(mixing @ shrunk)))

        def of_rows(rows: slice) -> Rows:
            fit = self._linear[rows] @ slopes
            for own, smooth in terms:
                fit[:, own] += smooth(self._Z[rows])
            return np.asarray(fit, X.dtype)

        return np.concatenate(list(in_order(of_rows, row_blocks(n, _BLOCK_ROWS))))

    @lazy
    def _smoothers(self) -> list[_Smoother]:
        distinct = np.unique(self._Z[sampled(len(self._Z), 20 * _LANDMARKS, 0)], axis=0)
        landmarks = as_floats(distinct[sampled(len(distinct), _LANDMARKS, 0)])
        sigma, _ = usable(estimate_sigmas(landmarks, [Rule()])[0]), self._linear
        return list(in_order(lambda w: self._smoother(landmarks, Rbf(w * sigma)), _WIDTHS))

    def _smoother(self, landmarks: Floats, kernel: Rbf) -> _Smoother:
        features, _ = landmark_features(landmarks, kernel)

        def scatter(rows: slice) -> Floats:
            both = np.hstack([self._linear[rows], features(self._Z[rows])])
            return np.asarray(both.T @ both)

        sums, terms = self._summed(scatter), self.terms
        overlap = sums[:terms, terms:]
        sizes, vectors = np.linalg.eigh(sums[terms:, terms:] - overlap.T @ overlap)
        kept = sizes > _PENALTIES[0] / 100
        sizes, vectors = sizes[kept], vectors[:, kept] / np.sqrt(sizes[kept])
        # The features' level is a constant, which the linear part must carry.
        level = self._linear.sum(axis=0)[:, None] * features.level
        shrinkage = sizes / (sizes + _PENALTIES[:, None])
        return _Smoother(
            features.basis, features.mixing @ vectors, (overlap - level) @ vectors, shrinkage
        )

    def _summed(self, of_rows: Callable[[slice], Floats]) -> Floats:
        return np.asarray(sum(in_order(of_rows, row_blocks(len(self._Z), _BLOCK_ROWS))))
