"""HSIC, CKA and KA."""

import math
import warnings
from typing import Self

from numpy.typing import ArrayLike

from kernelsweep.common.errors import CollapsedKernelWarning
from kernelsweep.dependence.measures import collapses, error_estimate, score
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.features.approximation import Approximation, approximation_of
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.rescaling import in_range
from kernelsweep.kernels.resolver import (
    KernelLike,
    Operand,
    RuleOptions,
    SigmaLike,
    requested_pair,
    resolve,
)


class Estimate(float):
    """An approximate score. `error_estimate` is about how far it lies from the exact one."""

    error_estimate: float

    def __new__(cls, value: float, error_estimate: float = math.nan) -> Self:
        estimate = super().__new__(cls, value)
        estimate.error_estimate = error_estimate
        return estimate


@public
def hsic(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    kernel: KernelLike = "rbf",
    kernel_y: KernelLike | None = None,
    sigma_x: SigmaLike = "median",
    sigma_y: SigmaLike = "median",
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    shared: bool = False,
    unbiased: bool = False,
    approximation: str | None = None,
    n_features: int = 1000,
    seed: int = 0,
    **parameters: float | None,
) -> float:
    """The Hilbert–Schmidt independence criterion of X and Y.

    Parameters
    ----------
    ...

    Returns
    -------
    float
        With `approximation`, it has an `error_estimate`: about how far it is from exact.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 50)
    >>> round(ks.hsic(x, x**2), 4)
    0.0316
    """
    rule = RuleOptions(percent, per_dimension, convention, shared, seed)
    pair = resolve(requested_pair(X, Y, (kernel, kernel_y), (sigma_x, sigma_y)), parameters, rule)
    return _score(
        "hsic_unbiased" if unbiased else "hsic",
        pair,
        approximation_of(approximation, n_features, seed),
    )


@public
def cka(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    kernel: KernelLike = "rbf",
    kernel_y: KernelLike | None = None,
    sigma_x: SigmaLike = "median",
    sigma_y: SigmaLike = "median",
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    shared: bool = False,
    unbiased: bool = False,
    approximation: str | None = None,
    n_features: int = 1000,
    seed: int = 0,
    **parameters: float | None,
) -> float:
    """Centred kernel alignment: `hsic`, scaled so that a data set scores 1 against itself.

    With few rows or many columns it is far above 0 even on noise; `unbiased=True` is not.

    Parameters
    ----------
    ...

    Returns
    -------
    float
        With `approximation`, it has an `error_estimate`: about how far it is from exact.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 50)
    >>> round(ks.cka(x, x**2), 3), round(ks.cka(x, x**2, kernel="distance"), 3)
    (0.322, 0.242)
    """
    rule = RuleOptions(percent, per_dimension, convention, shared, seed)
    pair = resolve(requested_pair(X, Y, (kernel, kernel_y), (sigma_x, sigma_y)), parameters, rule)
    return _score(
        "cka_unbiased" if unbiased else "cka",
        pair,
        approximation_of(approximation, n_features, seed),
    )


@public
def ka(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    kernel: KernelLike = "rbf",
    kernel_y: KernelLike | None = None,
    sigma_x: SigmaLike = "median",
    sigma_y: SigmaLike = "median",
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    shared: bool = False,
    approximation: str | None = None,
    n_features: int = 1000,
    seed: int = 0,
    **parameters: float | None,
) -> float:
    """Kernel alignment: the cosine between the two kernel matrices, with no centring.

    Parameters
    ----------
    ...

    Returns
    -------
    float
        With `approximation`, it has an `error_estimate`: about how far it is from exact.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 50)
    >>> round(ks.ka(x, x**2), 3)
    0.838
    """
    rule = RuleOptions(percent, per_dimension, convention, shared, seed)
    pair = resolve(requested_pair(X, Y, (kernel, kernel_y), (sigma_x, sigma_y)), parameters, rule)
    return _score("ka", pair, approximation_of(approximation, n_features, seed))


def _score(measure: str, pair: list[Operand], approximation: Approximation | None) -> float:
    pair = list(map(in_range, pair))
    [(values, corrected)] = inner_products([Grid(pair[:1], pair[1:], approximation)])
    [[products]], rows = values.tolist(), len(pair[0].data)
    value = score(
        measure, products, rows, exponent=(exponent := pair[0].exponent + pair[1].exponent)
    )
    if note := collapses(products, rows, "XY", [each.kernel.has_width for each in pair]):
        warnings.warn(note, CollapsedKernelWarning, stacklevel=4)
    if corrected is None:
        return value
    return Estimate(value, error_estimate(measure, products, corrected.tolist(), rows, exponent))
