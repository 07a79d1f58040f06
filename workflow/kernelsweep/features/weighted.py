"""One set of features that stands for several kernels, each of which only weights them.

They are rough. That costs a test a little power, and nothing of its level, provided that they
depend on which rows there are and not on their order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, Rows, as_floats
from kernelsweep.common.blocks import row_blocks, sampled
from kernelsweep.common.errors import require_finite_sums
from kernelsweep.common.threads import for_each, serial_blas
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kernels.resolver import without_row_sigmas

_LANDMARKS = 128, 512  # The fewest and the most.
_NEGLIGIBLE = 1e-3  # Of the largest eigenvalue.


class Weighted(NamedTuple):
    """Kernel k is close to `values · diag(weights[k]) · valuesᵀ`, once both are centred."""

    values: Rows  # In float32.
    weights: Floats


def cosines(shares: Floats, sigmas: Floats, count: int) -> Weighted:
    """RBF kernels on columns between 0 and 1, as if mirrored at both ends: a cosine series each.

    `sigmas` has a line for each column. The columns' features lie side by side.
    """
    frequencies = np.pi * np.arange(1, count + 1)
    values = shares.astype(np.float32, order="C")[..., None] * frequencies.astype(np.float32)
    decay = sigmas.T[..., None] ** 2 * (frequencies[0] ** 2 - frequencies**2)
    return Weighted(
        *(a.reshape(len(a), -1) for a in (np.cos(values, out=values), np.exp(decay / 2)))
    )


def indicators(labels: Rows, most: int) -> Weighted:
    """The delta kernel. Beyond `most` labels, several share a feature."""
    _, codes, copies = np.unique(labels, return_inverse=True, return_counts=True)
    places = np.argsort(-copies, kind="stable").argsort()[codes] % most
    values = (places[:, None] == np.arange(min(len(copies), most))).astype(np.float32)
    return Weighted(values, np.ones((1, values.shape[1])))


def leading(X: Rows, kernels: Sequence[Kernel], most: int) -> Weighted:
    """The middle kernel's leading eigenfunctions, found on a sample of the rows."""
    X, kernels = (
        without_row_sigmas(X, kernels[0])[0],
        [without_row_sigmas(X, k)[1] for k in kernels],
    )
    is_matrix = kernels[0].reads == "matrix"
    # Any one number for each row gives an order that doesn't depend on the present one.
    mixture = np.ones(len(X)) if is_matrix else np.random.default_rng(0).random(X.shape[1])
    count = min(max(96 * X.shape[1], _LANDMARKS[0]), _LANDMARKS[1])
    with serial_blas:
        keys = np.concatenate([X[rows] @ mixture for rows in row_blocks(len(X), 4096)])
        chosen = np.argsort(keys)[sampled(len(X), count, 0)]
        X = X[:, chosen] if is_matrix else X
        grams = [Gram(as_floats(X[chosen]), kernel, centred=True) for kernel in kernels]
        matrices = [gram.matrix() for gram in grams]
        require_finite_sums(float(np.abs(matrices).sum()))
        means = (basis := matrices[len(grams) // 2]).mean(axis=0)
        sizes, vectors = np.linalg.eigh(basis - means - means[:, None] + means.mean())
        kept = sizes > max(_NEGLIGIBLE * sizes[-1], 1e-13 * np.abs(basis).max() * len(basis))
        sizes, vectors = sizes[kept][-most:], vectors[:, kept][:, -most:]
        if not len(sizes):
            return Weighted(np.zeros((len(X), 1), np.float32), np.zeros((len(kernels), 1)))
        weights = np.array([_off_diagonal_weights(matrix, vectors) for matrix in matrices])
        mixing, values = vectors * len(basis) ** 0.5 / sizes, np.empty((len(X), len(sizes)), "f")
        level = means @ mixing

    def fill(rows: slice) -> None:
        values[rows] = grams[len(grams) // 2].block_times(X[rows], mixing) - level

    for_each(fill, row_blocks(len(X), 1024), label="features")
    return Weighted(values, weights / len(basis))


def _off_diagonal_weights(matrix: Floats, vectors: Floats) -> Floats:
    """The diagonal says nothing about other rows, and would drown a narrow kernel's weights."""
    n, off = len(matrix), matrix - np.diag(matrix.diagonal())
    np.fill_diagonal(off, off.sum() / (n * (n - 1)))
    weights: Floats = np.einsum("ik,ik->k", off @ vectors, vectors)
    return weights
