"""An approximate embedding's estimate of its own error, from a few exact rows of the kernel."""

import numpy as np

from kernelsweep.common.arrays import Floats, Indices, Rows
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.threads import in_order
from kernelsweep.features.basis import LandmarkBasis
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kpca.components import Components
from kernelsweep.kpca.subspace import procrustes_error

# Components beyond those wanted. Much of the error is a swap with one of these.
SPARE = 8
_CHECKED_ROWS = 96


def estimated_error(X: Rows, kernel: Kernel, count: int, found: Components) -> float:
    """The relative Procrustes error of the first `count` coordinates against better ones.

    The better ones take one Rayleigh–Ritz step and one power step with the exact kernel, both
    evaluated on the checked rows alone.
    """
    if not len(found.eigenvalues):
        return 0.0
    count, roots = min(count, len(found.eigenvalues)), np.sqrt(found.eigenvalues)
    checked, weights = _checked_rows(found.coordinates[:, :count] / roots[0])
    exact = LandmarkBasis(X[checked], kernel)
    parts = in_order(
        lambda block: exact.values(X[block]).T @ (found.coordinates[block] / roots),
        row_blocks(len(X)),
        label="error",
    )
    vectors, values = found.coordinates[checked] / roots, found.eigenvalues / found.eigenvalues[0]
    residuals = sum(parts) / found.eigenvalues[0] - vectors * values
    residuals -= weights @ residuals / weights.sum()
    scale = np.sqrt(weights)[:, None]
    vectors, residuals = vectors * scale, residuals * scale

    coupling = vectors.T @ residuals
    better_values, mixes = np.linalg.eigh(np.diag(values) + (coupling + coupling.T) / 2)
    lengths = np.sqrt(np.maximum(better_values[-count:], values[-1] / 4))
    better = (vectors * values + residuals) @ mixes[:, -count:] / lengths
    return procrustes_error((vectors * np.sqrt(values))[:, :count], better)


def _checked_rows(coordinates: Floats) -> tuple[Indices, Floats]:
    """Rows, and how many each stands for. Half are drawn evenly, half by their variance."""
    squares = np.einsum("ij,ij->i", coordinates, coordinates)
    expected = (squares / squares.sum() + 1 / len(squares)) * _CHECKED_ROWS / 2
    draws = np.arange(_CHECKED_ROWS) + 0.5
    order = np.random.default_rng(0).permutation(len(squares))
    checked = np.unique(order[np.searchsorted(np.cumsum(expected[order]), draws)])
    return checked, 1 / np.minimum(expected[checked], 1.0)
