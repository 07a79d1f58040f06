"""From coordinates back to rows, by regression on examples of both."""

from dataclasses import replace
from functools import partial

import numpy as np

from kernelsweep.common.arrays import Floats, as_matrix
from kernelsweep.common.blocks import stacked
from kernelsweep.features.basis import LandmarkBasis
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kernels.resolver import Request, resolve

EXAMPLES = 1000
_RIDGES = np.logspace(-8, 3, 12)


class Preimage:
    """A linear fit, plus RBF kernel ridge regression on what that leaves."""

    def __init__(self, coordinates: Floats, rows: Floats) -> None:
        self._centre, self._mean = coordinates.mean(axis=0), rows.mean(axis=0)
        points = as_matrix(coordinates - self._centre)
        self._slopes = np.linalg.lstsq(points, rows - self._mean)[0]
        self._basis = LandmarkBasis(
            points, resolve([Request("coordinates", points, "rbf")])[0].kernel
        )
        matrix = Gram(points, self._basis.kernel).matrix()
        self._weights = _ridge(matrix, rows - self._mean - points @ self._slopes)
        self._mean += self._weights.sum(axis=0)  # The basis gives the kernel less one.

    def __call__(self, coordinates: Floats) -> Floats:
        rest = self._basis.combining(self._weights)

        def rows_at(points: Floats) -> Floats:
            linear: Floats = self._mean + points @ self._slopes
            return linear + rest(points)

        return stacked(rows_at, coordinates - self._centre, len(self._mean))


def _ridge(matrix: Floats, targets: Floats) -> Floats:
    """The weights under the ridge that predicts best when each row is left out in turn."""
    values, vectors = np.linalg.eigh(matrix)
    along, squares = vectors.T @ targets, np.square(vectors)

    def weights(ridge: float) -> Floats:
        solution: Floats = vectors @ (along / (values + ridge)[:, None])
        return solution

    def left_out_error(ridge: float) -> float:
        return float(np.linalg.norm(weights(ridge).T / (squares @ (1 / (values + ridge)))))

    return weights(min(_RIDGES, key=left_out_error))


class PlainPreimage:
    """Kernel ridge regression on all the rows, with the fit's own kernel, as scikit-learn does."""

    def __init__(self, coordinates: Floats, rows: Floats, kernel: Kernel, ridge: float) -> None:
        if kernel.reads != "numbers" or kernel.geometry().scales is not None:
            raise ValueError("fit_inverse_transform needs a kernel of numbers, with one sigma")
        if getattr(kernel, "gamma", 0) is None and not kernel.needs_sigma():
            kernel = replace(kernel, gamma=1 / rows.shape[1])  # type: ignore[call-arg]
        self._points, self._kernel = coordinates, kernel
        matrix = Gram(coordinates, kernel).matrix()
        matrix.flat[:: len(matrix) + 1] += ridge
        self._weights = np.asarray(np.linalg.solve(matrix, rows), float)

    def __call__(self, coordinates: Floats) -> Floats:
        rows_at = partial(Gram(self._points, self._kernel).block_times, weights=self._weights)
        return stacked(rows_at, coordinates, self._weights.shape[1])
