import numpy as np
import pytest
from scipy.spatial.distance import pdist

import kernelsweep as ks
import reference
from kernelsweep.backends.order_statistics import RowDistances
from kernelsweep.common.arrays import standardize
from kernelsweep.kernels import bandwidth
from kernelsweep.kernels.rules import CONVENTIONS

pytestmark = pytest.mark.every_device

RULES = [("scott", None), ("silverman", None), ("median", None), ("mean", None)]
RULES += [("median", 15), ("mean", 15), ("median", 0.1), ("median", 100), ("mean", 50)]


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize(("n", "d"), [(61, 1), (60, 3), (40, 150)])
def test_every_rule_and_convention(kind, n, d):
    X, _ = reference.hard_data(kind, n, d)
    for rule, percent in RULES:
        for convention in CONVENTIONS:
            found = ks.estimate_sigma(X, rule, percent=percent, convention=convention)
            assert found == pytest.approx(reference.sigma(X, rule, percent, convention), rel=1e-11)


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
def test_per_dimension_is_the_rule_on_each_column(kind):
    X, _ = reference.hard_data(kind, 75)
    for rule, percent in RULES:
        expected = [reference.sigma(column, rule, percent) for column in X.T]
        found = ks.estimate_sigma(X, rule, percent=percent, per_dimension=True)
        np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize(("n", "d"), [(1999, 1), (2050, 4), (900, 140)])
def test_the_median_is_exact_across_many_tiles(kind, n, d):
    X, _ = reference.hard_data(kind, n, d)
    distances = pdist(X, "sqeuclidean")
    expected = np.median(distances) or np.median(distances[distances > 0])
    assert ks.estimate_sigma(X, convention="notebook") == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
@pytest.mark.cpu_only
def test_many_percents_at_once_equal_each_alone(kind, unit):
    X = reference.hard_data(kind, 300)[0] * unit
    percents = [0.1, 10, 50, 90, 100]
    together = bandwidth.estimate_sigmas(X, [bandwidth.Rule("median", p) for p in percents])
    assert together == [ks.estimate_sigma(X, percent=p) for p in percents]


def test_a_misleading_sample_widens_the_bracket(monkeypatch):
    X, _ = reference.hard_data("plain", 500)
    monkeypatch.setattr(RowDistances, "_sample", lambda *_: np.linspace(0, 1e-3, 5000))
    assert ks.estimate_sigma(X) == pytest.approx(reference.sigma(X, "median"), rel=1e-13)


def test_the_notebooks_published_sigmas():
    """From J. E. Johnson's HSIC notebook; on standardised data they hold for any draw."""
    X = standardize(np.random.default_rng(0).standard_t(7, size=(500, 2)))
    for rule, per_dimension, published in [
        ("scott", False, 0.354954),
        ("scott", True, 0.288540),
        ("silverman", True, 0.305628),
        ("mean", False, 4.008016),
        ("mean", True, 2.004008),
    ]:
        found = ks.estimate_sigma(X, rule, per_dimension=per_dimension, convention="notebook")
        np.testing.assert_allclose(found, published, atol=5e-7)


@pytest.mark.parametrize("unit", [1e-200, 1e-3, 1e200])
@pytest.mark.parametrize("d", [1, 3, 130])
def test_sigma_is_a_length(unit, d):
    X, _ = reference.hard_data("plain", 30, d)
    for rule, percent in RULES:
        scaled = ks.estimate_sigma(X * unit, rule, percent=percent)
        assert scaled / unit == pytest.approx(ks.estimate_sigma(X, rule, percent=percent))


@pytest.mark.cpu_only
def test_a_large_table_is_sampled_at_random():
    n = 3 * bandwidth.EXACT_ROWS
    X = np.random.default_rng(0).normal(size=(n, 2))
    X = X[np.argsort(X[:, 0])]
    # For standard normal rows in the plane, the squared distance is exponential with mean 4.
    assert ks.estimate_sigma(X) == pytest.approx(np.sqrt(4 * np.log(2)), rel=0.01)
    assert ks.estimate_sigma(X, seed=1) != ks.estimate_sigma(X)


def test_constant_data_has_no_bandwidth_and_a_constant_column_adds_nothing():
    with pytest.raises(ValueError, match="constant"):
        ks.estimate_sigma(np.full((9, 2), 0.1))
    X, Y = reference.hard_data("plain")
    padded = np.column_stack([X, np.full(len(X), 0.1)])
    for shared in (False, True):
        options = {"per_dimension": True, "shared": shared}
        assert ks.cka(padded, Y, **options) == pytest.approx(ks.cka(X, Y, **options), abs=1e-13)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "medain"}, "did you mean 'median'"),
        ({"convention": "squared"}, "unknown convention"),
        ({"percent": 0}, "positive"),
        ({"percent": 101}, "at most 100"),
        ({"rule": "scott", "percent": 10}, "not with scott"),
    ],
)
def test_bad_rules_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ks.estimate_sigma(np.arange(9.0), **options)
