"""HSIC, CKA and KA."""

import math
from typing import Self, Unpack

from numpy.typing import ArrayLike

from kernelsweep.dependence.approximate import approximate_products
from kernelsweep.dependence.measures import error_estimate, score
from kernelsweep.dependence.route import pair_products
from kernelsweep.kernels.resolver import Bandwidth, Pair, PairOptions, resolve_pair
from kernelsweep.names import Measure


class Estimate(float):
    """An approximate score. `error_estimate` is about how far it lies from the exact one."""

    error_estimate: float

    def __new__(cls, value: float, error_estimate: float = math.nan) -> Self:
        estimate = super().__new__(cls, value)
        estimate.error_estimate = error_estimate
        return estimate


def hsic(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    kernel: str = "rbf",
    sigma_x: Bandwidth = "median",
    sigma_y: Bandwidth = "median",
    unbiased: bool = False,
    approximation: str | None = None,
    n_features: int = 1000,
    seed: int = 0,
    **options: Unpack[PairOptions],
) -> float:
    """The Hilbert–Schmidt independence criterion of X and Y, which have a row per sample.

    Each sigma is a rule's name, a number, one per column `(d,)` or one per row `(n, 1)`. The
    unbiased estimate needs four rows, and may be negative.

    `approximation`, "nystrom" or "fourier", takes time linear in the rows. The float that it
    returns has an `error_estimate`.
    """
    pair = resolve_pair(X, Y, kernel, sigma_x, sigma_y, seed, **options)
    return _score("hsic_unbiased" if unbiased else "hsic", pair, approximation, n_features, seed)


def cka(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    kernel: str = "rbf",
    sigma_x: Bandwidth = "median",
    sigma_y: Bandwidth = "median",
    unbiased: bool = False,
    approximation: str | None = None,
    n_features: int = 1000,
    seed: int = 0,
    **options: Unpack[PairOptions],
) -> float:
    """Centred kernel alignment: `hsic`, scaled so that a data set scores 1 against itself.

    With few rows or many columns it is far above 0 even on noise; `unbiased=True` is not.
    """
    pair = resolve_pair(X, Y, kernel, sigma_x, sigma_y, seed, **options)
    return _score("cka_unbiased" if unbiased else "cka", pair, approximation, n_features, seed)


def ka(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    kernel: str = "rbf",
    sigma_x: Bandwidth = "median",
    sigma_y: Bandwidth = "median",
    approximation: str | None = None,
    n_features: int = 1000,
    seed: int = 0,
    **options: Unpack[PairOptions],
) -> float:
    """Kernel alignment: the cosine between the two kernel matrices, with no centring."""
    pair = resolve_pair(X, Y, kernel, sigma_x, sigma_y, seed, **options)
    return _score("ka", pair, approximation, n_features, seed)


def _score(
    measure: Measure, pair: Pair, approximation: str | None, n_features: int, seed: int
) -> float:
    rows = len(pair.X)
    if approximation is None:
        return score(measure, pair_products(pair).tolist(), rows)
    products, corrected = (
        a.tolist() for a in approximate_products(pair, approximation, n_features, seed)
    )
    return Estimate(
        score(measure, products, rows), error_estimate(measure, products, corrected, rows)
    )
