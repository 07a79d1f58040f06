"""The exact inner products of one pair of kernels or of many, by the cheaper route."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops.lanes import WIDTH
from kernelsweep.backends.walk import Walk, pair_walk
from kernelsweep.common.arrays import Floats
from kernelsweep.dependence.feature_form import feature_form, feature_form_is_cheaper
from kernelsweep.dependence.variables import Variable, common_rows, geometries
from kernelsweep.kernels.resolver import Pair

# A thread holds a tile of every kernel. BLAS gains more from large tiles than caches lose.
_DIRECT_TILE_VALUES, _BLAS_TILE_VALUES = 1 << 21, 1 << 23


def pair_products(pair: Pair) -> Floats:
    """The exact 3 × 3 inner products, by the cheaper route."""
    if pair.on_x.name == pair.on_y.name == "linear" and feature_form_is_cheaper(
        len(pair.X), (pair.X.shape[1], pair.Y.shape[1]), np.array([[0, 1]])
    ):
        x, y = Variable("X", pair.X, pair.on_x), Variable("Y", pair.Y, pair.on_y)
        return np.asarray(matrix_products([x], [y])[0, 0])
    return np.asarray(pair_walk(*pair).products()[0])


def matrix_products(xs: Sequence[Variable], ys: Sequence[Variable] | None = None) -> Floats:
    """The inner products of every pair, as `measures` takes them: shape (xs, ys, 3, 3)."""
    if ys is not None:
        pairs = np.indices((len(xs), len(ys))).reshape(2, -1).T + np.array([0, len(xs)])
        return _products([*xs, *ys], pairs).reshape(len(xs), len(ys), 3, 3)
    first, second = np.triu_indices(len(xs))
    upper = _products(xs, np.column_stack([first, second]))
    result = np.empty((len(xs), len(xs), 3, 3))
    result[first, second], result[second, first] = upper, upper[:, ::-1]
    return result


def _products(variables: Sequence[Variable], pairs: NDArray[np.intp]) -> Floats:
    """Linear pairs take the feature form where it is cheap and precise; a walk does the rest."""
    rows, arrays = common_rows(variables), [variable.data for variable in variables]
    result = np.full((len(pairs), 3, 3), np.nan)
    linear = np.array([v.kernel.name == "linear" for v in variables])[pairs].all(axis=1)
    if linear.any() and feature_form_is_cheaper(rows, [X.shape[1] for X in arrays], pairs[linear]):
        result[linear] = feature_form(arrays, pairs[linear])
    rest = np.flatnonzero(np.isnan(result).any(axis=(1, 2)))
    if len(rest):
        rest = rest[np.argsort(pairs[rest, 1], kind="stable")]
        used, renumbered = np.unique(pairs[rest], return_inverse=True)
        result[rest] = _walk([variables[k] for k in used], renumbered.tolist()).products()
    return result


def _walk(variables: Sequence[Variable], pairs: Sequence[tuple[int, int]]) -> Walk:
    kernels = [
        (geometry, variable.kernel.profile(geometry, shifted=True))
        for geometry, variable in zip(geometries(variables), variables, strict=True)
    ]
    widest = max((geometry for geometry, _ in kernels), key=lambda geometry: geometry.tile_size)
    budget = _BLAS_TILE_VALUES if widest.uses_blas else _DIRECT_TILE_VALUES
    affordable = max(math.isqrt(budget // len(kernels)) // WIDTH, 1) * WIDTH
    return Walk(kernels, pairs, min(widest.tile_size, affordable))
