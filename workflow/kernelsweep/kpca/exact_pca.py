"""Exact kernel PCA, from the stored matrix where it fits and matrix-free where it does not."""

from functools import partial

import numpy as np

from kernelsweep.backends.choice import active
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats, Rows, require_representable
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kpca import eigen
from kernelsweep.kpca.components import Components


class CentredKernel:
    """Multiplies by Kc."""

    def __init__(self, X: Rows, kernel: Kernel, stored: Floats | None) -> None:
        # Made anew for `whole`, since a kept one would hold its copy of the rows.
        self._gram = partial(Gram, X, kernel, centred=True)
        gram = self._gram()
        self.matrix, self.diagonal = gram.multiplier(stored), gram.diagonal()
        self.size, self.noise = len(X), 0.0
        self.row_means = np.empty(0)  # Found along with the first product, to save a pass.

    def __call__(self, vectors: Floats) -> Floats:
        count, first = len(vectors), not len(self.row_means)
        vectors = vectors - vectors.mean(axis=1, keepdims=True)
        if first:
            vectors = np.vstack([vectors, np.full(self.size, 1 / self.size)])
        products = self.matrix.times(vectors)
        if first:
            require_representable(products)
            self._note_means(products[count].copy())
        centred: Floats = products[:count] - products[:count].mean(axis=1, keepdims=True)
        return centred

    def whole(self) -> Floats:
        require_representable(matrix := self._gram().matrix())
        self._note_means(matrix.mean(axis=1))
        matrix -= self.row_means
        matrix -= matrix.mean(axis=1, keepdims=True)
        return matrix

    def _note_means(self, row_means: Floats) -> None:
        self.row_means, self.noise = row_means, 2e-15 * self.size * float(np.abs(row_means).mean())


def exact_components(X: Rows, kernel: Kernel, count: int, stored: Floats | None) -> Components:
    centred = CentredKernel(X, kernel, stored)
    rows, columns = len(X), 1 if kernel.reads == "matrix" else X.size // len(X)
    keep = stored is not None or centred.matrix.fits(eigen.working_memory(rows, 2 * count))
    # Where the matrix is recomputed, more vectors add little to a pass and save whole passes.
    block = centred.matrix.width * (1 if keep else 1 + min(columns // 64, 20))
    costs.warn_if_slow(
        costs.solver_seconds(rows, columns, max(block, count), keep) / active.get().pace,
        f"exact kernel PCA of {rows:,} rows",
    )
    if keep and stored is None and not eigen.is_solved_whole(rows, count, block):
        centred.matrix.store()
    values, vectors, negative_part = eigen.leading(centred, count, block)
    vectors = (vectors - vectors.mean(axis=1, keepdims=True)).T
    # These sum to zero, so a new row's own mean drops out and only the offset needs centring.
    weights = vectors / np.sqrt(values)
    trace = float((centred.diagonal - centred.row_means).sum())
    offset = -centred.row_means @ weights
    return Components(values, vectors * np.sqrt(values), weights, offset, trace, negative_part)
