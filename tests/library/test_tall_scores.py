"""The routes that take time linear in the rows are exact, or else leave the work to the walk."""

import numpy as np
import pytest
from numpy.random import default_rng as R

import kernelsweep as ks
import reference
from kernelsweep.dependence import exact
from kernelsweep.dependence.measures import MEASURES, score
from kernelsweep.features.certified import LowRank
from kernelsweep.kernels.catalogue import Matern, Rbf
from kernelsweep.kernels.resolver import requested_pair, resolve

PAIR = [(0, 1)]


def operands(X, Y, kernels=("rbf", None), sigma=None):
    return resolve(requested_pair(X, Y, kernels, (sigma, sigma)))


def assert_as_walked(table, pair):
    walked, rows = exact._walked([pair], PAIR, False)[0, 0], len(pair[0].data)
    for measure in MEASURES:
        found, expected = (score(measure, each.tolist(), rows) for each in (table, walked))
        assert found == pytest.approx(expected, abs=1e-10), measure


@pytest.mark.parametrize("sigma", [None, "scott"])
@pytest.mark.parametrize("kind", [k for k in reference.HARD_KINDS if k != "heavy tails"])
def test_single_columns_on_hard_data(kind, sigma):
    pair = operands(*reference.hard_data(kind, 6000, 1), sigma=sigma)
    _, [table] = exact._bump_form(pair, PAIR, False)
    assert np.isfinite(table).all() or (kind, sigma) == ("outlier", "scott")
    assert_as_walked(exact.exact_products([pair], PAIR)[0, 0], pair)


def test_single_columns_against_the_direct_formulas(monkeypatch):
    x, labels = R(0).lognormal(size=2500) / 3, R(1).integers(3, size=2500)
    x += labels
    expected = reference.scores(
        reference.rbf(x, 0.7).astype(float), np.equal.outer(labels, labels) * 1.0
    )
    monkeypatch.setattr(exact, "_walked", lambda *_: pytest.fail("it walked"))
    found = ks.cka(x, labels, sigma_x=0.7, kernel_y="delta", unbiased=True)
    assert found == pytest.approx(expected["cka_unbiased"], abs=1e-12)


@pytest.mark.parametrize(("tails", "sigma"), [(1, None), (9, 1e-4), (9, 1e3), (9, 1e200)])
def test_what_bumps_cannot_hold_is_still_exact(tails, sigma):
    x, noise = R(0).standard_t(tails, (2, 4000))
    pair = operands(x, x + noise, sigma=sigma)
    found, walked = exact.exact_products([pair], PAIR), exact._walked([pair], PAIR, False)
    assert found == pytest.approx(walked, rel=1e-10)


@pytest.mark.parametrize("kind", ["plain", "ties", "offset", "outlier"])
@pytest.mark.parametrize("kernel_y", ["rbf", "linear"])
def test_certified_features_on_hard_data(kind, kernel_y, monkeypatch):
    monkeypatch.setattr(exact, "rank_worth_trying", lambda _: 400)
    pair = operands(*reference.hard_data(kind, 3000, 2), ("rbf", kernel_y))
    _, [table] = exact._low_rank_form(pair, PAIR, False)
    if (kind, kernel_y) != ("outlier", "linear"):
        assert_as_walked(table, pair)


def test_the_certificate_bounds_the_true_error():
    X = R(0).standard_t(4, (1500, 2))
    features, error = LowRank(X, Rbf(2.0), 400).certified()
    Z = features.read(slice(None)) + features.level
    assert np.linalg.norm(Z @ Z.T - ks.kernel_matrix(X, sigma=2.0)) <= error < 1e-7


@pytest.mark.parametrize(("columns", "kernel"), [(6, Rbf(3.0)), (1, Matern(1.0, 0.5))])
def test_a_kernel_of_high_rank_is_not_tried(columns, kernel):
    assert not LowRank(R(0).normal(size=(5000, columns)), kernel, 200).is_promising
