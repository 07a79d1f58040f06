"""Made-up data, with its exact mutual information (in nats) where that is known."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import Floats


class Draw(NamedTuple):
    X: Floats
    Y: Floats | None = None
    labels: NDArray[np.int64] | None = None
    mutual_information: float = math.nan


def gaussian(*, std: float, samples: int, dimensions: int, trial: int, seed: int) -> Draw:
    """Correlated normal X and Y. `std` is the level of dependence, from 1 (none) to 11."""
    product = _mixing(dimensions, trial, seed)
    covariance = (std - 1) / 10 * product / product.max()
    np.fill_diagonal(covariance, 1.0)
    X, Y = np.hsplit(_normal(covariance, samples, trial, seed), 2)
    return Draw(X, Y, mutual_information=_gaussian_information(covariance))


def student_t(*, nu: float, samples: int, dimensions: int, trial: int, seed: int) -> Draw:
    """The two halves of a multivariate t with `nu` degrees of freedom: heavy tails at small nu."""
    from scipy.special import digamma

    def entropy_term(p: int) -> float:
        half = (nu + p) / 2
        rise = float(digamma(half) - digamma(nu / 2))
        return math.lgamma(nu / 2) - math.lgamma(half) + half * rise

    shape = _mixing(dimensions, trial, seed) + 10 * np.eye(2 * dimensions)
    mixture = _stream(2, dimensions, trial, seed).chisquare(nu, size=(samples, 1))
    X, Y = np.hsplit(_normal(shape, samples, trial, seed) / np.sqrt(mixture / nu), 2)
    tails = 2 * entropy_term(dimensions) - entropy_term(2 * dimensions)
    return Draw(X, Y, mutual_information=_gaussian_information(shape) + tails)


def toy(*, shape: str, samples: int, noise: float, scale_x: float, seed: int) -> Draw:
    """One column each. The legacy generator and these seeds give the published tables."""
    for_angle, for_x, for_y = (np.random.RandomState((seed + k) % 2**32) for k in (-1, 0, 1))
    if shape == "circle":
        angle = 2 * np.pi * for_angle.rand(samples, 1)
        x = np.cos(angle) + noise * for_x.randn(samples, 1)
        y = np.sin(angle) + noise * for_y.randn(samples, 1)
    elif shape == "random":
        x, y = for_x.rand(samples, 1), for_y.rand(samples, 1)
    else:
        x = for_x.rand(samples, 1)
        y = (np.sin(2 * np.pi * x) if shape == "sine" else x) + noise * for_y.randn(samples, 1)
    return Draw(x * scale_x, y)


def rings(*, samples: int, noise: float, seed: int) -> Draw:
    """A noisy unit circle (label 0) around a cloud at the origin (label 1)."""
    outer = samples - samples // 2
    angle = 2 * np.pi * np.arange(outer) / outer
    points = noise * np.random.default_rng(seed).standard_normal((samples, 2))
    points[:outer] += np.column_stack([np.cos(angle), np.sin(angle)])
    return Draw(points, labels=(np.arange(samples) >= outer).astype(np.int64))


def stratified_rows(labels: NDArray[np.generic], samples: int, seed: int) -> NDArray[np.intp]:
    """A random choice of rows, in their own order, that keeps the classes' proportions."""
    if samples > len(labels):
        raise ValueError(f"samples is {samples:,}, but there are only {len(labels):,} rows")
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    evenly = (np.arange(samples) * len(labels) + rng.integers(len(labels))) // samples
    return np.sort(by_class[evenly])


def _stream(purpose: int, dimensions: int, trial: int, seed: int) -> np.random.Generator:
    """Free of `std`, `nu` and `samples`, so that each of those varies alone."""
    return np.random.default_rng([purpose, dimensions, trial, seed])


def _mixing(dimensions: int, trial: int, seed: int) -> Floats:
    weights = _stream(0, dimensions, trial, seed).random((2 * dimensions, 2 * dimensions))
    return weights @ weights.T


def _normal(covariance: Floats, samples: int, trial: int, seed: int) -> Floats:
    rng = _stream(1, len(covariance) // 2, trial, seed)
    return rng.standard_normal((samples, len(covariance))) @ np.linalg.cholesky(covariance).T


def _gaussian_information(covariance: Floats) -> float:
    d = len(covariance) // 2
    x, y, joint = (
        np.linalg.slogdet(block).logabsdet
        for block in (covariance[:d, :d], covariance[d:, d:], covariance)
    )
    return float(x + y - joint) / 2
