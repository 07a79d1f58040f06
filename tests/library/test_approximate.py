import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.random import default_rng as R

import kernelsweep as ks
import reference
from kernelsweep.dependence.measures import MEASURES, error_estimate, score
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.features.approximation import APPROXIMATIONS, Approximation
from kernelsweep.kernels.resolver import Request, resolve

pytestmark = pytest.mark.every_device


def products(data, sigmas, how=None):
    x, y = resolve([Request("side", X, "rbf", s) for X, s in zip(data, sigmas, strict=True)])
    [(values, corrected)] = inner_products([Grid([x], [y], how)])
    return values[0, 0], corrected


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize("width", [1.0, 1e6])
def test_nystrom_with_every_row_as_a_landmark_is_exact(kind, width):
    X, Y = reference.hard_data(kind, 80)
    pair = (X, Y), [width * ks.estimate_sigma(side) for side in (X, Y)]
    found, exact = products(*pair, Approximation("nystrom")), products(*pair)[0]
    for measure in MEASURES:
        expected = score(measure, exact.tolist(), 80)
        assert score(measure, found[0].tolist(), 80) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "options", [{"kernel": "poly"}, {"kernel": "cosine"}, {"kernel": "linear", "kernel_y": "delta"}]
)
def test_nystrom_spans_a_kernel_of_low_rank(options):
    X, Y = reference.hard_data("plain", 1200)
    Y = np.sign(Y) + 2
    for measure in ks.cka, ks.ka:
        found = measure(X, Y, approximation="nystrom", n_features=60, **options)
        assert found == pytest.approx(measure(X, Y, **options), abs=1e-8)
        assert found.error_estimate < 1e-8


@pytest.mark.parametrize("approximation", APPROXIMATIONS)
@pytest.mark.parametrize("d", [3, 30])
@pytest.mark.cpu_only
def test_the_error_estimate_tracks_the_true_error(approximation, d):
    pair = reference.hard_data("plain", 6000, d), ["median"] * 2
    exact, ratios = products(*pair)[0].tolist(), []
    for seed, n_features in enumerate([10, 20, 40, 80, 160]):
        found = products(*pair, Approximation(approximation, n_features, seed))
        for measure in MEASURES:
            error = score(measure, found[0].tolist(), 6000) - score(measure, exact, 6000)
            ratios.append(error_estimate(measure, *found, 6000) / abs(error))
    assert 0.8 < np.median(ratios) < 1.5
    assert min(ratios) > 0.4


def test_many_rows_are_streamed_and_compressed_without_loss(monkeypatch):
    monkeypatch.setenv("KERNELSWEEP_THREADS", "1")
    x, y = (R(0).integers(9, size=(2, 200_000)).cumsum(axis=0) / 4)[..., None]
    options = {"sigma_x": 1.0, "sigma_y": 1.0, "approximation": "nystrom", "n_features": 200}
    # With few distinct values, the exact score follows from their table of counts.
    xs, ys = np.unique(x), np.unique(y)
    joint = np.histogram2d(x[:, 0], y[:, 0], [np.append(xs, 9), np.append(ys, 9)])[0] / len(x)
    excess = joint - np.outer(joint.sum(axis=1), joint.sum(axis=0))
    K, L = reference.rbf(xs, 1), reference.rbf(ys, 1)
    exact = (K @ excess @ L * excess).sum()
    assert ks.hsic(x, y, **options) == pytest.approx(exact, rel=1e-5)

    tracemalloc.start()
    found = ks.hsic(x, y, **options | {"approximation": "fourier"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * len(x)  # A byte for each feature of one side.
    assert abs(found - exact) < 2 * found.error_estimate < exact / 20


def test_the_two_sides_get_independent_features():
    X = R(0).normal(size=(300, 5))
    assert ks.cka(X, X, approximation="fourier", n_features=5) < 0.9


@pytest.mark.parametrize("approximation", APPROXIMATIONS)
def test_the_test_treats_the_observed_order_like_any_other(approximation):
    """Shifting Y must only rotate the same statistics, which is what makes the level exact."""
    X, Y = reference.hard_data("ties", 40)
    options = {"approximation": approximation, "n_features": 8, "shift": True, "sigma_x": "median"}
    plain, moved = (ks.independence_test(X, y, **options) for y in (Y, np.roll(Y, -3, axis=0)))
    expected = np.roll([plain.statistic, *plain.null], -3)
    assert [moved.statistic, *moved.null] == pytest.approx(expected, abs=1e-12)


def test_the_approximate_test_is_close_to_the_exact_one():
    X, Y = reference.hard_data("plain", 400)
    options = {"permutations": 99, "sigma_x": "median"}
    exact = ks.independence_test(X, Y, **options)
    found = ks.independence_test(X, Y, **options, approximation="nystrom", n_features=200)
    assert found.null == pytest.approx(exact.null, abs=5e-4)
    assert found.statistic == pytest.approx(exact.statistic, abs=5e-4)
    assert found.error_estimate == pytest.approx(abs(found.statistic - exact.statistic), rel=1e-3)


@pytest.mark.parametrize("approximation", APPROXIMATIONS)
def test_constant_input(approximation):
    X, Y = np.full((50, 3), 0.1), R(0).normal(size=50)
    options = {"approximation": approximation, "n_features": 37}
    assert ks.hsic(X, Y, **options) == ks.hsic(Y, X, unbiased=True, **options) == 0
    with pytest.raises(ValueError, match="X is constant"):
        ks.cka(X, Y, **options)


def test_an_estimate_is_a_float_that_survives_a_trip_between_processes():
    found = ks.cka(*reference.hard_data("plain"), approximation="fourier", n_features=50)
    copy = pickle.loads(pickle.dumps(found))
    assert isinstance(copy, float)
    assert (copy, copy.error_estimate) == (found, found.error_estimate)
