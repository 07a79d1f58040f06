"""HSIC, CKA and KA."""

import math
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self, cast

from numpy.typing import ArrayLike

from kernelsweep.backends.choice import Device, using
from kernelsweep.common.errors import CollapsedKernelWarning
from kernelsweep.common.tensors import resident
from kernelsweep.dependence.measures import collapses, error_estimate, score
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.features.approximation import Approximation, approximation_of
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.rescaling import in_range
from kernelsweep.kernels.resolver import (
    KernelLike,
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
    device: Device = None,
    **parameters: float | None,
) -> float:
    """The Hilbert–Schmidt independence criterion of X and Y.

    Parameters
    ----------
    ...

    Returns
    -------
    float
        With `approximation`, it has an `error_estimate`: about how far it is from exact. Where X,
        Y or a sigma is a tensor that requires a gradient, it is a tensor that has one.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 50)
    >>> round(ks.hsic(x, x**2), 4)
    0.0316
    """
    rule = RuleOptions(percent, per_dimension, convention, shared, seed)
    measure, how = (
        "hsic_unbiased" if unbiased else "hsic",
        approximation_of(approximation, n_features, seed),
    )
    given = X, Y, sigma_x, sigma_y
    return _score(measure, given, (kernel, kernel_y), parameters, rule, how, device)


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
    device: Device = None,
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
        With `approximation`, it has an `error_estimate`: about how far it is from exact. Where X,
        Y or a sigma is a tensor that requires a gradient, it is a tensor that has one.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 50)
    >>> round(ks.cka(x, x**2), 3), round(ks.cka(x, x**2, kernel="distance"), 3)
    (0.322, 0.242)
    """
    rule = RuleOptions(percent, per_dimension, convention, shared, seed)
    measure, how = (
        "cka_unbiased" if unbiased else "cka",
        approximation_of(approximation, n_features, seed),
    )
    given = X, Y, sigma_x, sigma_y
    return _score(measure, given, (kernel, kernel_y), parameters, rule, how, device)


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
    device: Device = None,
    **parameters: float | None,
) -> float:
    """Kernel alignment: the cosine between the two kernel matrices, with no centring.

    Parameters
    ----------
    ...

    Returns
    -------
    float
        With `approximation`, it has an `error_estimate`: about how far it is from exact. Where X,
        Y or a sigma is a tensor that requires a gradient, it is a tensor that has one.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 50)
    >>> round(ks.ka(x, x**2), 3)
    0.838
    """
    rule = RuleOptions(percent, per_dimension, convention, shared, seed)
    given, how = (X, Y, sigma_x, sigma_y), approximation_of(approximation, n_features, seed)
    return _score("ka", given, (kernel, kernel_y), parameters, rule, how, device)


def _score(
    measure: str,
    given: tuple[Any, Any, Any, Any],
    kernels: tuple[KernelLike, KernelLike | None],
    parameters: Mapping[str, Any],
    rule: RuleOptions,
    approximation: Approximation | None,
    device: Device,
) -> float:
    """`given` is X, Y and their sigmas."""
    if trains := _wants_gradient(given):
        _require_differentiable(kernels, approximation)
    with using(device, *given):
        pair = resolve(requested_pair(given[0], given[1], kernels, given[2:]), parameters, rule)
        pair, place = list(map(in_range, pair)), resident.get()
        [(values, corrected)] = inner_products([Grid(pair[:1], pair[1:], approximation)])
    [[products]], rows = values.tolist(), len(pair[0].data)
    value = score(
        measure, products, rows, exponent=(exponent := pair[0].exponent + pair[1].exponent)
    )
    if note := collapses(products, rows, "XY", [each.kernel.has_width for each in pair]):
        warnings.warn(note, CollapsedKernelWarning, stacklevel=4)
    if trains:
        from kernelsweep.dependence.gradients import with_gradient

        return cast(float, with_gradient(value, measure, products, pair, given, rule, place))
    if corrected is None:
        return value
    return Estimate(value, error_estimate(measure, products, corrected.tolist(), rows, exponent))


def _wants_gradient(given: Iterable[object]) -> bool:
    if not (torch := sys.modules.get("torch")) or not torch.is_grad_enabled():
        return False
    return any(isinstance(each, torch.Tensor) and each.requires_grad for each in given)


def _require_differentiable(
    kernels: Iterable[KernelLike | None], approximation: Approximation | None
) -> None:
    if approximation or any(map(callable, kernels)):
        what = "an approximate score" if approximation else "a score with your own kernel function"
        raise ValueError(
            f"{what} has no gradient, and these tensors require one. For its value alone, pass "
            "`x.detach()`; to train, use an exact score with a built-in or precomputed kernel"
        )
