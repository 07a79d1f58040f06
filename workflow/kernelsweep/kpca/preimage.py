"""From coordinates back to rows, by regression on examples of both."""

import numpy as np

from kernelsweep.common.arrays import Floats, as_matrix
from kernelsweep.common.blocks import stacked
from kernelsweep.features.basis import LandmarkBasis
from kernelsweep.kernels.gram import Gram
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
        def rows_at(points: Floats) -> Floats:
            linear: Floats = self._mean + points @ self._slopes
            return linear + self._basis.combine(points, self._weights)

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
