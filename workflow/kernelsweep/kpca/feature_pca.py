"""PCA of a feature map's features, streaming over the rows."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from kernelsweep.backends import host
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats, Rows, require_representable
from kernelsweep.common.blocks import row_blocks, sampled, shared_product, spaced, stacked
from kernelsweep.common.memory import require_memory
from kernelsweep.common.threads import in_order
from kernelsweep.features.basis import LandmarkBasis, Values
from kernelsweep.features.maps import FeatureMap
from kernelsweep.features.moments import Chosen, FeatureRows, Stack, moments
from kernelsweep.kernels.gram import Gram
from kernelsweep.kpca.components import Components
from kernelsweep.kpca.eigen import leading_of_matrix

_PILOT_ROWS = 4096
_MOST_SWEEPS = 4
# Independent errors add in squares, so a solver that errs by this share adds 2% to the whole.
_SOLVER_SHARE = 0.2

_Moments = tuple[Values, Values, float]


class FeaturePCA:
    """Three routes to the same components; which is cheapest depends on the shape."""

    def __init__(self, X: Rows, features: FeatureMap) -> None:
        self._X, self._features, self._basis = X, features, features.basis
        # Values are summed about a rough mean, so that their variance does not cancel.
        first = self._basis.values(spaced(X, 32))
        require_representable(np.einsum("ij,ij->i", first, first))
        self._origin = first[0] + (first - first[0]).mean(axis=0)
        rounding = float(np.finfo(first.dtype).eps * np.linalg.norm(self._origin))
        self._noise = 16 * len(X) * rounding**2

    def solved(self, count: int) -> Components:
        """The top `count` components to rounding error, from the smaller of the two Gram sides."""
        side = min(len(self._X), self._features.size)
        costs.warn_if_slow(
            costs.feature_seconds(len(self._X), self._X.shape[1], self._features.size),
            f"PCA of {len(self._X):,} rows of {self._features.size:,} features",
        )
        require_memory(32 * self._basis.width * side, "the features", "ask for fewer")
        return self._by_rows(count) if side == len(self._X) else self._by_features(count)

    def approximated(
        self, count: int, spare: int, error: Callable[[Components], float]
    ) -> Components:
        """`count + spare` components, the first `count` well within the features' own `error`.

        With many rows, a few sweeps of subspace iteration cost far less than the covariance.
        """
        width = max(32, 2 * count + spare)
        if (
            len(self._X) > 2 * max(_PILOT_ROWS, self._features.size)
            and self._features.size > 4 * width
        ):
            axes = self._pilot(width)
            for _ in range(_MOST_SWEEPS):
                found, axes, unsettled = self._sweep(axes, count, spare)
                if unsettled < _SOLVER_SHARE:
                    estimate = error(found)
                    if unsettled <= max(_SOLVER_SHARE * estimate, 1e-9):
                        return found._replace(error_estimate=estimate)
        found = self.solved(count + spare)
        return found._replace(error_estimate=error(found))

    def _by_rows(self, count: int) -> Components:
        values = stacked(self._values, self._X, self._basis.width)
        mean, squares = values.mean(axis=0), _squares(values)
        values -= mean
        features = self._mixed(values)
        eigenvalues, vectors, _ = leading_of_matrix(features @ features.T, count, self._noise)
        axes = (vectors @ features).T / np.sqrt(eigenvalues)
        coordinates = vectors.T * np.sqrt(eigenvalues)
        return self._components(eigenvalues, coordinates, self._weights(axes), mean, squares)

    def _by_features(self, count: int) -> Components:
        def features(rows: Chosen) -> Floats:
            return self._mixed(self._values(self._X[rows]).astype(np.float64, copy=False))

        stack = Stack([FeatureRows(features, len(self._X), self._features.size)])
        sums, size = moments(stack, stack, label="features"), stack.size
        covariance = sums[:size, :size] - np.outer(sums[-1, :size], sums[-1, :size] / len(self._X))
        eigenvalues, axes, _ = leading_of_matrix(covariance, count, self._noise)
        weights, coordinates = self._weights(axes.T), np.empty((len(self._X), len(axes)))

        def project(block: slice) -> _Moments:
            values = self._values(self._X[block]).astype(np.float64, copy=False)
            coordinates[block] = values @ weights
            return np.zeros(0), values.sum(axis=0), _squares(values)

        _, mean, squares = self._summed(project)
        return self._components(eigenvalues, coordinates - mean @ weights, weights, mean, squares)

    def _pilot(self, width: int) -> Floats:
        """Axes that roughly span the leading components of a sample of the rows."""
        rows = self._X[sampled(len(self._X), _PILOT_ROWS, 0)]
        blocks = list(in_order(lambda block: self._values(rows[block]), row_blocks(len(rows), 256)))
        axes = np.random.default_rng(0).normal(size=(self._features.size, width))
        for _ in range(3):
            multiply = partial(_covariance_times, self._weights(axes).astype(self._origin.dtype))
            images = np.array(list(in_order(multiply, blocks)), dtype=np.float64).sum(axis=0)
            axes = np.linalg.qr(self._mixed(images).T).Q
        return axes

    def _sweep(self, axes: Floats, count: int, spare: int) -> tuple[Components, Floats, float]:
        """The best components within `axes`, better axes, and the relative error that is left."""
        weights = self._weights(axes).astype(self._origin.dtype)
        along = np.empty((len(self._X), axes.shape[1]), weights.dtype)

        def of_block(block: slice) -> _Moments:
            values = self._values(self._X[block])
            along[block] = host.product(values, weights)
            return host.product(along[block].T, values), values.sum(axis=0), _squares(values)

        images, mean, squares = self._summed(of_block)
        centre = mean @ weights
        images = self._mixed(images - len(along) * np.outer(centre, mean))
        centred = (along[block] - centre for block in row_blocks(len(along), 8192))
        variances, mixes = np.linalg.eigh(sum(part.T @ part for part in centred))
        variances, mixes = variances[::-1], mixes[:, ::-1]
        floor = self._noise + 1e-14 * variances[0]
        kept = mixes[:, : min(count + spare, np.count_nonzero(variances > floor))]
        coordinates = stacked(lambda rows: (rows - centre) @ kept, along, kept.shape[1])
        found = self._components(
            variances[: kept.shape[1]], coordinates, weights @ kept, mean, squares
        )

        residuals = mixes.T @ (images - (images @ axes) @ axes.T)
        unsettled = (
            _unsettled(np.maximum(variances, floor), residuals, count) if floor else math.inf
        )
        return found, np.linalg.qr(images.T @ mixes).Q, unsettled

    def _summed(self, of_block: Callable[[slice], _Moments]) -> tuple[Floats, Floats, float]:
        """Each block's products, sums and squares added up, with the sums turned into a mean."""
        totals: list[Any] = [np.float64(0.0)] * 3
        for parts in in_order(of_block, row_blocks(len(self._X)), label="features"):
            for index, part in enumerate(parts):
                totals[index] += part
        return totals[0], totals[1] / len(self._X), float(totals[2])

    def _components(
        self,
        eigenvalues: Floats,
        coordinates: Floats,
        weights: Floats,
        mean: Floats,
        squares: float,
    ) -> Components:
        whole_mean, level = self._origin + mean, self._features.level
        if isinstance(self._basis, LandmarkBasis) and level is not None:
            trace = _kernel_trace(self._X, self._basis, self._mixed(whole_mean), level)
        else:
            trace = squares - len(self._X) * float(mean @ mean)
        return Components(eigenvalues, coordinates, weights, -whole_mean @ weights, trace)

    def _values(self, rows: Rows) -> Values:
        values = self._basis.values(rows)
        values -= self._origin
        return values

    def _mixed(self, values: Floats) -> Floats:
        if (mixing := self._features.mixing) is None:
            return values
        return values @ mixing if values.ndim == 1 else shared_product(values, mixing)

    def _weights(self, axes: Floats) -> Floats:
        mixing = self._features.mixing
        return axes if mixing is None else shared_product(mixing, axes)


def _covariance_times(weights: Values, values: Values) -> Values:
    return host.product(host.product(values, weights).T, values)


def _squares(values: Values) -> float:
    return float(np.vecdot(values, values).sum(dtype=np.float64))


def _unsettled(variances: Floats, residuals: Floats, count: int) -> float:
    """The relative error of the first `count` coordinates, to first order.

    An axis is off by its residual over its gap to the variance outside the axes, and moves the
    coordinates by that times the root of this variance.
    """
    variances, leaks = variances / variances[0], np.linalg.norm(residuals / variances[0], axis=1)
    outside = max(variances[-1], (leaks**2 / variances).max())
    gaps = variances[:count] - outside
    if gaps[-1] <= 0:
        return math.inf
    return math.sqrt(outside * np.square(leaks[:count] / gaps).sum() / variances[:count].sum())


def _kernel_trace(X: Rows, basis: LandmarkBasis, mean: Floats, level: Floats) -> float:
    """The trace of Kc itself: the features miss part of K's diagonal, but little of its mean."""
    diagonal = 0.0  # That of any shifted kernel that decays from 1.
    if not basis.gram.profile.decays:
        grams = (Gram(X[rows], basis.kernel, centred=True) for rows in row_blocks(len(X)))
        diagonal = sum(float(gram.diagonal().sum()) for gram in grams)
    # The first level carries the shift, so it is taken off there, before anything small is added.
    shifted_level = level[0] ** 2 - basis.gram.profile.shift + level[1:] @ level[1:]
    return diagonal - len(X) * float(mean @ (mean + 2 * level) + shifted_level)
