"""Made-up data, with its exact mutual information (in nats) where that is known.

To add a generator, add a function. Its docstring and its `Key`s become its page of the config.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, Rows
from kernelsweep.common.keys import Key
from kernelsweep.data.draws import stratified_rows

BUNDLED_DIGITS = 5000


class Sample(NamedTuple):
    X: Rows
    Y: Rows | None = None
    labels: Rows | None = None
    mutual_information: float = math.nan
    divisor: float = 1  # Of X, which may then stay in a small type.


class Recipe(NamedTuple):
    """A generator, with what a plan must know before it runs."""

    function: Callable[..., Sample]
    label: str
    columns: Callable[[dict[str, Any]], list[int]]  # Of X and, if there is one, of Y.
    informed: bool = False  # Whether it knows the mutual information.
    refuses: Callable[[dict[str, Any]], str | None] = lambda point: None


GENERATORS: dict[str, Recipe] = {}

Function = Callable[..., Sample]
Samples = Annotated[int, Key(label="Rows.", least=2, most=100_000_000)]
Dimensions = Annotated[int, Key(label="Columns of X, and of Y.", least=1, most=5000)]
Trial = Annotated[int, Key(label="Picks the covariance and the draw.", least=0)]
Noise = Annotated[float, Key(label="The deviation of the added noise.", least=0)]


def generator(**facts: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        GENERATORS[function.__name__] = Recipe(function, **facts)
        return function

    return register


@generator(label="Gaussian", columns=lambda point: [point["dimensions"]] * 2, informed=True)
def gaussian(
    seed: int,
    samples: Samples = 500,
    dimensions: Dimensions = 2,
    trial: Trial = 1,
    std: Annotated[
        float, Key(label="The level of dependence, from 1 (none) to 11.", least=1, most=11)
    ] = 6,
) -> Sample:
    """Correlated normal X and Y, with their exact mutual information."""
    product = _mixing(dimensions, trial, seed)
    covariance = (std - 1) / 10 * product / product.max()
    np.fill_diagonal(covariance, 1.0)
    X, Y = np.hsplit(_normal(covariance, samples, trial, seed), 2)
    return Sample(X, Y, mutual_information=_gaussian_information(covariance))


@generator(label="Student t", columns=lambda point: [point["dimensions"]] * 2, informed=True)
def student_t(
    seed: int,
    samples: Samples = 500,
    dimensions: Dimensions = 2,
    trial: Trial = 1,
    nu: Annotated[
        float, Key(label="Degrees of freedom: the fewer, the heavier the tails.", least=0.1)
    ] = 7,
) -> Sample:
    """The two halves of a multivariate t, with their exact mutual information."""
    from scipy.special import digamma

    def entropy_term(p: int) -> float:
        half = (nu + p) / 2
        rise = float(digamma(half) - digamma(nu / 2))
        return math.lgamma(nu / 2) - math.lgamma(half) + half * rise

    shape = _mixing(dimensions, trial, seed) + 10 * np.eye(2 * dimensions)
    mixture = _stream(2, dimensions, trial, seed).chisquare(nu, size=(samples, 1))
    X, Y = np.hsplit(_normal(shape, samples, trial, seed) / np.sqrt(mixture / nu), 2)
    tails = 2 * entropy_term(dimensions) - entropy_term(2 * dimensions)
    return Sample(X, Y, mutual_information=_gaussian_information(shape) + tails)


@generator(label="toy", columns=lambda point: [1, 1])
def toy(
    seed: int,
    shape: Annotated[
        str, Key(label="How Y depends on X.", choices=("line", "sine", "circle", "random"))
    ] = "line",
    samples: Samples = 1000,
    noise: Noise = 0.1,
    scale_x: Annotated[float, Key(label="Multiplies X, as a change of units would.", above=0)] = 1,
) -> Sample:
    """One column against another, in a simple shape."""
    # The legacy generator and these seeds give the published tables.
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
    return Sample(x * scale_x, y)


@generator(label="rings", columns=lambda point: [2])
def rings(seed: int, samples: Samples = 200, noise: Noise = 0.1) -> Sample:
    """A ring (label 0) around a cloud (label 1). It has no Y."""
    outer = samples - samples // 2
    angle = 2 * np.pi * np.arange(outer) / outer
    points = noise * np.random.default_rng(seed).standard_normal((samples, 2))
    points[:outer] += np.column_stack([np.cos(angle), np.sin(angle)])
    return Sample(points, labels=(np.arange(samples) >= outer).astype(np.int64))


def _too_many_digits(point: dict[str, Any]) -> str | None:
    enough = point["download"] or point["samples"] <= BUNDLED_DIGITS
    return None if enough else "only 5,000 digits are installed; set `download: true`"


@generator(label="MNIST", columns=lambda point: [784], refuses=_too_many_digits)
def mnist(
    seed: int,
    samples: Annotated[
        int, Key(label="Rows, drawn in proportion from each digit.", least=2, most=60_000)
    ] = 1000,
    download: Annotated[
        bool,
        Key(label="Draw from all 60,000 digits, fetched once, and not from the 5,000 installed."),
    ] = False,
) -> Sample:
    """Handwritten digits, as pixels / 255, with labels. It has no Y."""
    images, labels = _digits(download)
    rows = stratified_rows(labels, samples, seed)
    return Sample(images[rows], labels=labels[rows], divisor=255)


@cache
def _digits(download: bool) -> tuple[Rows, Rows]:
    from kernelsweep.data.mnist import bundled_digits, full_digits

    return full_digits() if download else bundled_digits()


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
