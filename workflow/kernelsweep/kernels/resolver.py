"""From the keywords that users pass to arrays and kernels with every setting known."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.common.arrays import Floats, as_codes, as_matrix, require_paired
from kernelsweep.kernels.bandwidth import Rule, Sigma, estimate_sigmas, shared_sigma, usable
from kernelsweep.kernels.catalogue import Kernel, checked_sigma

Bandwidth = str | float | ArrayLike | None  # A rule's name, or sigma itself.


class PairOptions(TypedDict, total=False):
    """The rarer keywords of every function that compares X with Y."""

    kernel_y: str | None  # Y's kernel, where it differs from X's.
    percent: float | None
    per_dimension: bool
    convention: str
    shared: bool
    gamma: float | None
    degree: int
    coef0: float


class Pair(NamedTuple):
    X: Floats
    Y: Floats
    on_x: Kernel
    on_y: Kernel


def kernel_input(data: ArrayLike, kernel: str, name: str = "X") -> Floats:
    """`data` as the matrix that `kernel` works on; the delta kernel takes labels of any type."""
    if kernel == "delta":
        return as_codes(data, name).astype(np.float64)[:, None]
    return as_matrix(data, name)


def resolve_kernel(
    X: Floats,
    name: str = "rbf",
    sigma: Bandwidth = None,
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1,
    *,
    seed: int = 0,
) -> Kernel:
    """The kernel on X. For `rbf`, `sigma` may name a rule; without it or gamma, the median."""
    if name == "rbf" and gamma is None:
        sigma = usable(_sigma(X, sigma, "sigma", seed))
    return Kernel(name, sigma, gamma, degree, coef0)  # type: ignore[arg-type]


def resolve_pair(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: str = "rbf",
    sigma_x: Bandwidth = "median",
    sigma_y: Bandwidth = "median",
    seed: int = 0,
    *,
    kernel_y: str | None = None,
    shared: bool = False,
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1,
    **rule: Any,
) -> Pair:
    """Check X and Y and choose their kernels. `rule`: percent, per_dimension and convention."""
    kernel_y = kernel_y or kernel
    x, y = kernel_input(X, kernel, "X"), kernel_input(Y, kernel_y, "Y")
    require_paired(len(x), len(y))
    if len(x) < 2:
        raise ValueError("a score needs at least 2 rows")
    if rule:
        Rule(**rule)  # Refuses a misspelt keyword even where no rule will use it.

    sigmas: list[Any] = []
    for data, name, sigma, key in (
        (x, kernel, sigma_x, "sigma_x"),
        (y, kernel_y, sigma_y, "sigma_y"),
    ):
        if name == "rbf" and gamma is None:
            sigmas.append(_sigma(data, sigma, key, seed, **rule))
        else:  # The default rule steps aside; anything else is for `Kernel` to refuse.
            sigmas.append(None if isinstance(sigma, str) and sigma == "median" else sigma)
    names = kernel, kernel_y
    if shared and gamma is None and names == ("rbf", "rbf"):
        sigmas = [shared_sigma(*sigmas)] * 2
    return Pair(x, y, *paired_kernels(names, sigmas, gamma, degree, coef0))


def paired_kernels(
    names: tuple[str, str], sigmas: Sequence[Any], gamma: float | None, degree: int, coef0: float
) -> tuple[Kernel, Kernel]:
    """X's and Y's kernels. A sigma is NaN where constant data has none."""
    with_gamma = [name for name in names if name in ("rbf", "poly", "sigmoid")] or names
    on_x, on_y = (
        Kernel(
            name,
            usable(sigma) if isinstance(sigma, float | np.ndarray) else sigma,
            gamma if name in with_gamma else None,
            degree,
            coef0,
        )
        for name, sigma in zip(names, sigmas, strict=True)
    )
    return on_x, on_y


def _sigma(X: Floats, sigma: Bandwidth, key: str, seed: int, **rule: Any) -> Sigma:
    if sigma is None or isinstance(sigma, str):
        return estimate_sigmas(X, [Rule("median" if sigma is None else sigma, **rule)], seed)[0]
    return checked_sigma(sigma, X.shape, key)
