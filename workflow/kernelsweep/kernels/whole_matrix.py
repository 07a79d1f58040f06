"""Whole kernel matrices, for those who want to see them."""

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.common.arrays import Floats, as_matrix
from kernelsweep.kernels.catalogue import Gram, Kernel
from kernelsweep.kernels.resolver import Bandwidth, kernel_input, resolve_kernel


def kernel_matrix(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    *,
    kernel: str = "rbf",
    sigma: Bandwidth = None,
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1,
) -> Floats:
    """The kernel between each row of X and each row of Y, which is X by default.

    For `rbf`, `sigma` is a number, one per column `(d,)`, one per row `(n, 1)`, or the name of a
    rule to apply to X. With neither `sigma` nor `gamma` it is the median rule.
    """
    if Y is None:
        x = kernel_input(X, kernel)
        return Gram(x, resolve_kernel(x, kernel, sigma, gamma, degree, coef0)).matrix()
    if kernel == "precomputed":
        raise ValueError("a precomputed kernel is X itself, and takes no Y")
    x, y = _labels(X, Y) if kernel == "delta" else (as_matrix(X), as_matrix(Y, "Y"))
    if x.shape[1] != y.shape[1]:
        raise ValueError(f"X has {x.shape[1]} columns and Y has {y.shape[1]}; they must match")
    resolved = resolve_kernel(x, kernel, sigma, gamma, degree, coef0)
    if isinstance(resolved.sigma, np.ndarray) and resolved.sigma.ndim == 2:
        if len(x) != len(y):
            raise ValueError("a sigma per row needs as many rows in Y as in X")
        x, y, resolved = x / resolved.sigma, y / resolved.sigma, Kernel(sigma=1.0)
    gram = Gram(y, resolved)
    return gram.matrix(gram.geometry.place(x))


def _labels(X: ArrayLike, Y: ArrayLike) -> tuple[Floats, Floats]:
    """Codes that mean the same on both sides."""
    x, y = (np.asarray(side, dtype=object) for side in (X, Y))
    codes = kernel_input(np.concatenate([x.reshape(len(x), -1), y.reshape(len(y), -1)]), "delta")
    return codes[: len(x)], codes[len(x) :]
