"""One set of features that stands for several kernels, each of which only weights them.

They are rough. That costs a test a little power, and nothing of its level, provided that they
depend on which rows there are and not on their order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, Indices, Rows, as_floats
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import row_blocks, row_keys, sampled
from kernelsweep.common.errors import require_finite_sums
from kernelsweep.common.threads import for_each
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kernels.resolver import without_row_sigmas

_FEWEST_LANDMARKS = 128
# A wide kernel's eigenfunctions suit straight relations, and a narrower one's suit curves.
_BLEND = np.array([2.0, 1.0])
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
    values = np.empty((*shares.shape, count), np.float32)

    def fill(rows: slice) -> None:
        np.multiply(shares[rows, :, None], frequencies, out=values[rows], dtype=np.float32)
        np.cos(values[rows], out=values[rows])

    for_each(fill, row_blocks(len(values), 4096), seconds=2e-9 * values.size)
    decay = sigmas.T[..., None] ** 2 * (frequencies[0] ** 2 - frequencies**2)
    return Weighted(values.reshape(len(values), -1), np.exp(decay / 2).reshape(len(decay), -1))


def indicators(labels: Rows, most: int) -> Weighted:
    """The delta kernel. Beyond `most` labels, several share a feature."""
    _, codes, copies = np.unique(labels, return_inverse=True, return_counts=True)
    places = np.argsort(-copies, kind="stable").argsort()[codes] % most
    values = (places[:, None] == np.arange(min(len(copies), most))).astype(np.float32)
    return Weighted(values, np.ones((1, values.shape[1])))


def leading(X: Rows, kernels: Sequence[Kernel], most: int) -> Weighted:
    """The leading eigenfunctions of a blend of the first kernels, found on a sample of the rows."""
    X, kernels = (
        without_row_sigmas(X, kernels[0])[0],
        [without_row_sigmas(X, k)[1] for k in kernels],
    )
    with serial_blas:
        chosen = _landmarks(X, (is_matrix := kernels[0].reads == "matrix"), most)
        X = X[:, chosen] if is_matrix else X
        grams = [Gram(as_floats(X[chosen]), kernel, centred=True) for kernel in kernels]
        matrices = np.array([gram.matrix() for gram in grams])
        require_finite_sums(largest := float(np.abs(matrices).max()))
        means = matrices.mean(axis=1, keepdims=True)
        centred = (matrices - means - means.mT + means.mean(axis=2, keepdims=True))[: len(_BLEND)]
        lengths = np.linalg.norm(centred / (largest or 1.0), axis=(1, 2))
        if lengths.min() < 1e-13 * len(chosen):  # It is constant, but for rounding.
            return Weighted(np.zeros((len(X), 1), np.float32), np.zeros((len(kernels), 1)))
        shares = _BLEND[: len(lengths)] / (lengths * largest)
        sizes, vectors = np.linalg.eigh(np.tensordot(shares, centred, 1))
        kept = np.flatnonzero(sizes > _NEGLIGIBLE * np.abs(sizes).max())[-most:]
        vectors, values = vectors[:, kept], np.zeros((len(X), max(len(kept), 1)), np.float32)
        if not len(kept):
            return Weighted(values, np.zeros((len(kernels), 1)))
        weights = np.array([_off_diagonal_weights(matrix, vectors) for matrix in matrices])
        mixing = vectors * len(chosen) ** 0.5 / sizes[kept]

    def fill(rows: slice) -> None:
        parts = zip(shares, grams, means, strict=False)
        values[rows] = (
            sum(share * (gram.block(X[rows]) - mean) for share, gram, mean in parts) @ mixing
        )

    for_each(fill, row_blocks(len(X), 256), label="features")
    return Weighted(values, weights / len(chosen))


def _landmarks(X: Rows, is_matrix: bool, features: int) -> Indices:
    keys = X @ np.ones(len(X)) if is_matrix else row_keys(X)
    return np.argsort(keys)[
        sampled(len(X), max(min(96 * X.shape[1], 4 * features), _FEWEST_LANDMARKS), 0)
    ]


def _off_diagonal_weights(matrix: Floats, vectors: Floats) -> Floats:
    """The diagonal says nothing about other rows, and would drown a narrow kernel's weights."""
    n, off = len(matrix), matrix - np.diag(matrix.diagonal())
    np.fill_diagonal(off, off.sum() / (n * (n - 1)))
    weights: Floats = np.einsum("ik,ik->k", off @ vectors, vectors)
    return weights
