"""Whole kernel matrices, for those who want to see them."""

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.choice import Device, using
from kernelsweep.common.arrays import Floats, Rows, as_array, as_finite_rows
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.resolver import (
    KernelLike,
    Request,
    RuleOptions,
    SigmaLike,
    kernel_input,
    kind_of,
    resolve,
    without_row_sigmas,
)


@public
def kernel_matrix(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    *,
    kernel: KernelLike = "rbf",
    sigma: SigmaLike = None,
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    seed: int = 0,
    device: Device = None,
    **parameters: float | None,
) -> Floats:
    """The kernel between each row of X and each row of Y.

    Parameters
    ----------
    ...
    Y : array-like
        Other rows with the same columns; by default, X. A rule chooses sigma from X alone.

    Returns
    -------
    array of shape (len(X), len(Y))

    Examples
    --------
    >>> ks.kernel_matrix([0.0, 1.0], sigma=1.0).round(3).tolist()
    [[1.0, 0.607], [0.607, 1.0]]
    """
    with using(device, X, Y):
        x, y = (kernel_input(X, kernel), None) if Y is None else _comparable(X, Y, kernel)
        rule = RuleOptions(percent, per_dimension, convention, seed=seed)
        [operand] = resolve([Request("X", x, kernel, sigma)], parameters, rule)
        if y is None:
            return Gram(x, operand.kernel).matrix()
        if np.ndim(operand.kernel.geometry().scales) == 2 and len(x) != len(y):
            raise ValueError("a sigma per row needs as many rows in Y as in X")
        x, _ = without_row_sigmas(x, operand.kernel)
        return Gram(*without_row_sigmas(y, operand.kernel)).matrix(x)


def _comparable(X: ArrayLike, Y: ArrayLike, kernel: KernelLike) -> tuple[Rows, Rows]:
    """Both sides' rows. Labels get codes that mean the same on both."""
    if kind_of(kernel).reads == "matrix":
        raise ValueError("a precomputed kernel is X itself, and takes no Y")
    if kind_of(kernel).reads == "labels":
        sides = [np.asarray(as_array(side), dtype=object) for side in (X, Y)]
        codes = kernel_input(
            np.concatenate([side.reshape(len(side), -1) for side in sides]), kernel
        )
        return codes[: len(sides[0])], codes[len(sides[0]) :]
    x, y = as_finite_rows(X), as_finite_rows(Y, "Y")
    if x.shape[1] != y.shape[1]:
        raise ValueError(f"X has {x.shape[1]} columns and Y has {y.shape[1]}; they must match")
    return x, y
