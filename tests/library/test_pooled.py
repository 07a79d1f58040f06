"""The default test, which pools bandwidths."""

import numpy as np
import pytest
from numpy.random import default_rng as R
from scipy import stats

import kernelsweep as ks
import reference
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.banks import bank_of
from kernelsweep.dependence.inference.nulls import Flips, Permutations, Shifts, Strata
from kernelsweep.kernels.resolver import requested_pair, resolve


def pvalues(draw, count, **options):
    tests = (ks.independence_test(*draw(R(seed)), **options) for seed in range(count))
    return np.array([test.pvalue for test in tests])


def banks(n, view="values", columns=2):
    X, Y = reference.hard_data("plain", n, columns)
    operands = resolve(requested_pair(X, Y, ("rbf", None), (None, None)))
    return [bank_of([each], view, True, lambda Z: Z - Z.mean(axis=0)) for each in operands]


def matrices(bank):
    values = bank.values.astype(float)
    return np.array([values * weights @ values.T for weights in bank.weights[0]])


@pytest.mark.parametrize("view", ["values", "ranks"])
@pytest.mark.parametrize(
    "null", [Permutations(50, 0), Permutations(211, 0), Shifts(50, 999, 0), Shifts(601, 9, 0)]
)
def test_each_draw_is_the_inner_product_of_the_reordered_kernels(null, view):
    orders = null.orders(range(6)).astype(int)
    x, y = banks(n := orders.shape[1], view)
    assert (np.sort(orders) == np.arange(n)).all() and (orders[0] == np.arange(n)).all()
    used = n - (n == 601)  # Shifts leave out a row that is beyond their last whole step.
    K, L = matrices(x)[:, :used, :used], matrices(y)
    expected = [np.einsum("aij,bij->ab", K, L[:, o[:, None], o]) for o in orders[:, :used]]
    assert null.statistics(x, y)(range(6))[:, 0] == pytest.approx(
        np.array(expected), rel=2e-3, abs=1e-2
    )


def test_flips_and_strata_start_from_the_observed_kernels():
    (x, y), codes = banks(90, "ranks"), np.arange(90) % 3
    K, L, same = matrices(x), matrices(y), np.equal.outer(codes, codes)
    whole, own = (np.einsum("aij,bij->ab", K * mask, L) for mask in (1, 3 * same))
    flipped = Flips(Grouping(codes), 0, False).statistics(x, y)(range(400))[:, 0]
    assert flipped[0] == pytest.approx(whole, rel=1e-4)
    assert len(np.unique(flipped[:, 0, 0].round(1))) == 4
    strata = Strata(Grouping(codes), 0).statistics(x, y)(range(1))[0, 0]
    assert strata == pytest.approx(np.vstack([whole, own]), rel=1e-4)


@pytest.mark.parametrize("columns", [1, 2])
def test_the_features_stand_for_their_kernels(columns):
    (X, _), [bank, _] = reference.hard_data("plain", 300, columns), banks(300, columns=columns)
    sigma = reference.sigma(X, "median")
    for scale, K, length in zip(bank.scales, matrices(bank), bank.lengths[0], strict=True):
        found = reference.u_centred(K)
        true = reference.u_centred(reference.rbf(X, scale * sigma))
        assert reference.cosine(found, true) > (0.95 if scale == 1 else 0.75)
        assert length == pytest.approx(np.linalg.norm(found), rel=1e-3)


def test_the_scale_of_the_null_is_that_of_its_draws():
    x, y = banks(120, "ranks", 1)
    null = Permutations(120, 0)
    draws = (statistics := null.statistics(x, y))(range(1, 3000))
    centres, deviations = null.scale(statistics, x, y)
    assert draws.mean(axis=0) == pytest.approx(centres, rel=0.08)
    assert draws.std(axis=0) == pytest.approx(deviations, rel=0.15)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(2, 30)),
        lambda rng: rng.standard_cauchy((2, 200)),
        lambda rng: rng.normal(size=(2, 25, 3)),
    ],
)
def test_pvalues_of_independent_rows_are_uniform(draw):
    counts = np.bincount(np.rint(pvalues(draw, 250, permutations=9) * 10).astype(int))[1:]
    assert stats.chisquare(counts).pvalue > 0.01


def test_the_features_do_not_depend_on_the_order_of_the_rows():
    X, Y = reference.hard_data("ties", 700)
    order = R(1).permutation(700)
    one, other = (ks.independence_test(X[o], Y[o], permutations=1) for o in (order, slice(None)))
    assert one.evidence.z == pytest.approx(other.evidence.z, rel=1e-4)


def test_equal_tables_tie():
    """Between two balanced binary columns, the statistic is a function of their overlap."""
    x, y = np.arange(40) % 2, R(3).permutation(40) % 2
    overlaps = (x * y[Permutations(40, 0).orders(range(1000))]).sum(axis=1)
    expected = np.mean(np.abs(overlaps - 10) >= abs(overlaps[0] - 10))
    assert 0.1 < ks.independence_test(x * 0.1 + 1e3, y / 3).pvalue == expected


def test_a_fast_wave_is_found_and_so_are_its_bandwidths():
    def wave(rng):
        x = rng.uniform(-1, 1, 300)
        return x, np.sin(8 * np.pi * x) + 0.3 * rng.normal(size=300)

    assert (pvalues(wave, 10, permutations=99) == 0.01).all()
    assert np.mean(pvalues(wave, 10, permutations=99, sigma_x="median") <= 0.05) < 0.6
    found, (x, y) = ks.independence_test(*wave(R(0))), wave(R(0))
    assert found.statistic == pytest.approx(ks.cka(x, y, unbiased=True), abs=1e-12)
    assert (found.evidence.scale_x, found.evidence.scale_y) == (1 / 16, 1)
    there = ks.cka(x, y, sigma_x=ks.estimate_sigma(x) / 16, unbiased=True)
    assert found.evidence.alignment == pytest.approx(there, rel=0.25)
    assert "pooled over bandwidths" in found.method


def test_a_column_s_units_hide_nothing():
    def draw(rng):
        a, b, noise = rng.normal(size=(3, 100))
        return np.c_[a, 500 * b], a + noise

    assert (pvalues(draw, 10, permutations=99) == 0.01).all()


def circle(rng):
    angle = rng.uniform(0, 2 * np.pi, 50)
    return np.array([np.cos(angle), np.sin(angle)]) + rng.normal(size=(2, 50)) / 7


def line(rng):
    x, noise = rng.normal(size=(2, 50))
    return x, 0.55 * x + noise


def wide(rng):
    X, noise = rng.normal(size=(2, 260, 700))
    return X, X + 9 * noise


@pytest.mark.parametrize(
    ("draw", "count", "gain"), [(circle, 60, 0.25), (line, 60, -0.1), (wide, 6, -0.2)]
)
def test_pooling_gains_much_and_loses_little(draw, count, gain):
    pooled, median = (
        np.mean(pvalues(draw, count, permutations=39, sigma_x=sigma) <= 0.05)
        for sigma in (None, "median")
    )
    assert pooled >= max(median + gain, 0.6)


@pytest.mark.parametrize(
    "named",
    [{"sigma_y": "scott"}, {"sigma_x": 1}, {"gamma": 2}, {"percent": 20}, {"shared": True}],
)
def test_naming_a_bandwidth_in_any_way_pools_nothing(named):
    found = ks.independence_test(*reference.hard_data("plain", 40), permutations=99, **named)
    assert found.evidence is None and "one kernel" in found.method
    assert found.pvalue == (1 + np.sum(found.null >= found.statistic)) / 100


@pytest.mark.parametrize("kernel_y", ["delta", "linear", "distance", "precomputed", np.inner])
def test_a_side_without_a_bandwidth_keeps_its_kernel(kernel_y):
    x = R(0).uniform(-1, 1, 200)
    y = np.sin(4 * np.pi * x) > 0
    y = np.outer(y, y) if kernel_y == "precomputed" else y
    found = ks.independence_test(x, y, kernel_y=kernel_y, kernel="matern", permutations=99)
    assert (found.pvalue, found.evidence.scale_y) == (0.01, 1)


def test_the_rough_null_is_on_the_scale_of_the_statistic():
    X, Y = R(0).normal(size=(2, 150))
    rough, exact = (ks.independence_test(X, Y, sigma_x=sigma).null for sigma in (None, "median"))
    assert np.quantile(rough, [0.1, 0.5, 0.9]) == pytest.approx(
        np.quantile(exact, [0.1, 0.5, 0.9]), abs=2e-3
    )


@pytest.mark.parametrize("kernel", ["rbf", "distance"])
def test_tall_data_needs_little_memory(kernel, monkeypatch):
    x, noise = R(0).normal(size=(2, 100_000))
    monkeypatch.setenv("KERNELSWEEP_MEMORY_MB", "1")
    assert ks.independence_test(x, x**2 / 40 + noise, kernel=kernel).pvalue == 0.001
