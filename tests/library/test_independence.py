"""The test of one kernel a side, and what it shares with the pooled one."""

import itertools
import math

import numpy as np
import pytest
from numpy.random import default_rng as R
from scipy import stats

import kernelsweep as ks
import reference
from kernelsweep.common.costs import SlowWorkWarning
from kernelsweep.common.threads import watcher
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.shuffles import Shuffles, seed_of

pytestmark = pytest.mark.every_device

MEDIAN = {"sigma_x": "median"}
ONE_KERNEL = [
    MEDIAN,
    MEDIAN | {"approximation": "nystrom"},
    MEDIAN | {"approximation": "fourier", "n_features": 60},
]
METHODS = [*ONE_KERNEL, {}]


def orders(n, permutations, groups=None, seed=0):
    shuffles = Shuffles(Grouping(np.zeros(n) if groups is None else groups), seed_of(seed))
    return shuffles.orders(range(permutations + 1)).astype(int)


def permuted(K, L, chosen):
    K, L = reference.u_centred(K), reference.u_centred(L)
    return np.array([reference.cosine(K, L[np.ix_(order, order)]) for order in chosen])


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize("d", [3, 135])
def test_every_permuted_statistic_on_hard_data(kind, d):
    X, Y = reference.hard_data(kind, 70, d)
    K, L = (reference.rbf(side, reference.sigma(side, "median")) for side in (X, Y))
    result = ks.independence_test(X, Y, permutations=19, exchangeable=True, **MEDIAN)
    assert [result.statistic, *result.null] == pytest.approx(
        permuted(K, L, orders(70, 19)), abs=1e-10
    )


@pytest.mark.parametrize("kernel", ["linear", "poly", "sigmoid", "cosine", "distance"])
def test_other_kernels_and_more_orders_than_one_round(kernel):
    X, Y = reference.hard_data("ties", 33)
    K, L = (ks.kernel_matrix(side, kernel=kernel) for side in (X, Y))
    expected = permuted(K, L, orders(33, 1100, seed=4))
    for x, y, name in (X, Y, kernel), (K, L, "precomputed"):
        result = ks.independence_test(x, y, kernel=name, permutations=1100, seed=4)
        assert [result.statistic, *result.null] == pytest.approx(expected, abs=1e-10)


def test_a_named_bandwidth_gives_the_pvalue_of_the_first_release():
    x, noise = R(0).normal(size=(2, 150))
    assert ks.independence_test(x, x / 8 + noise, **MEDIAN).pvalue == 0.038


def test_ties_and_units():
    x = (np.arange(100) < 15) * 1.0
    assert ks.independence_test(x, 2 * x + R(0).normal(size=100)).pvalue == 0.001
    x = R(0).normal(size=200)
    y = x**2 + 0.5 * R(1).normal(size=200)
    for scale, offset in (1, 0), (1e-6, 0), (1e6, 0), (1, 1e6):
        result = ks.independence_test(x, y * scale + offset)
        assert result.pvalue == 0.001
        assert result.statistic == pytest.approx(ks.cka(x, y, unbiased=True), abs=1e-9)


def test_few_rows_and_many_columns():
    result = ks.independence_test(*R(0).normal(size=(2, 64, 2000)))
    assert result.statistic == pytest.approx(-0.014954, abs=5e-7)
    assert result.pvalue > 0.5


@pytest.mark.cpu_only
def test_power_and_level_in_many_dimensions():
    draws = R(0).normal(size=(200, 2, 60, 50))
    assert all(
        ks.independence_test(x, x + 2 * noise, permutations=99).pvalue <= 0.05
        for x, noise in draws[:20]
    )
    rejections = sum(ks.independence_test(*pair, permutations=19).pvalue <= 0.05 for pair in draws)
    assert 4 <= rejections <= 17


@pytest.mark.parametrize("method", ONE_KERNEL)
def test_rounding_breaks_no_tie(method):
    """Between two binary columns, the statistic depends only on how many ones coincide."""
    x, y = R(3).random((2, 41)) < [[0.3], [0.6]]
    chosen = orders(41, 199)
    overlaps = (x & y[chosen]).sum(axis=1)
    exact = permuted(np.equal.outer(x, x) * 1.0, np.equal.outer(y, y) * 1.0, chosen)
    by_overlap = dict(zip(overlaps, exact, strict=True))
    expected = np.mean([by_overlap[k] >= by_overlap[overlaps[0]] for k in overlaps])
    assert np.mean(overlaps == overlaps[0]) > 0.05
    found = ks.independence_test(x * 0.1 + 1e3, y / 3, permutations=199, **method)
    assert found.pvalue == expected


def test_shuffles_are_uniform_within_groups_and_never_cross_them():
    groups = np.array(["a", "b", "a", "alone", "b", "a"])
    drawn = orders(6, 6000, groups)[1:]
    assert (groups[drawn] == groups).all()
    assert (np.sort(drawn) == np.arange(6)).all()
    counts = np.unique(drawn, axis=0, return_counts=True)[1]
    assert len(counts) == math.factorial(3) * math.factorial(2)
    assert stats.chisquare(counts).pvalue > 0.01


def test_the_pvalue_approaches_that_of_all_permutations():
    X, Y = R(1).normal(size=(2, 6))
    every = permuted(reference.rbf(X, 1), reference.rbf(Y, 1), itertools.permutations(range(6)))
    found = ks.independence_test(X, Y, sigma_x=1, sigma_y=1, permutations=20_000)
    assert found.pvalue == pytest.approx(np.mean(every >= every[0] - 1e-12), abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_groups_set_aside_what_subjects_share(method):
    groups = np.repeat(np.arange(12), 8)
    x, y = 3 * R(0).normal(size=12)[groups] + R(1).normal(size=(2, 96))
    method = method | {"permutations": 99}
    assert ks.independence_test(x, y, exchangeable=True, **method).pvalue == 0.01
    assert ks.independence_test(x, y, groups=groups, **method).pvalue > 0.05
    assert ks.independence_test(x, x + 0.1 * y, groups=groups, **method).pvalue == 0.01


def test_a_short_series_uses_each_shift_once():
    x, y = R(0).normal(size=(2, 25))
    assert ks.independence_test(x, x + 0.01 * y, shift=True).pvalue == 1 / 25
    expected = [ks.cka(x, np.roll(y, -k), unbiased=True) for k in range(1, 25)]
    found = ks.independence_test(x, y, shift=True, **MEDIAN)
    assert found.null == pytest.approx(expected, abs=1e-12)
    for method in {}, MEDIAN:
        assert (
            len(set(ks.independence_test(x, y, shift=True, permutations=19, **method).null)) == 19
        )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("x", "note"), [(np.ones((50, 3)), "X is constant"), (np.arange(50) == 7, "X's kernel is flat")]
)
def test_a_kernel_that_vanishes_gives_a_pvalue_of_one(method, x, note):
    result = ks.independence_test(x, R(0).normal(size=(50, 3)), **method)
    assert (result.statistic, result.pvalue, len(result.null)) == (0, 1, 999)
    assert note in result.note


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.cpu_only
def test_the_thread_count_changes_no_bit(method, monkeypatch):
    X, Y = R(0).normal(size=(2, 1500, 1))
    nulls = []
    for threads, seed in ("1", 0), ("3", 0), ("3", 1):
        monkeypatch.setenv("KERNELSWEEP_THREADS", threads)
        options = method | {"n_features": 30, "permutations": 180, "seed": seed}
        nulls.append(ks.independence_test(X, Y, **options).null.tolist())
    assert nulls[0] == nulls[1] != nulls[2]


@pytest.mark.cpu_only
def test_work_that_will_not_fit_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setenv("KERNELSWEEP_MEMORY_MB", "4000")
    with pytest.raises(ValueError, match=r"80,000 rows needs 25\.6 GB.*nystrom"):
        ks.independence_test(*R(0).normal(size=(2, 80_000)), **MEDIAN)


@pytest.mark.filterwarnings("error")
@pytest.mark.cpu_only
def test_hours_of_work_are_announced(monkeypatch):
    monkeypatch.setenv("KERNELSWEEP_THREADS", "1")
    with pytest.raises(SlowWorkWarning, match="hours"):
        ks.independence_test(*R(0).normal(size=(2, 2000)), permutations=10**7, **MEDIAN)


@pytest.mark.cpu_only
def test_progress_is_reported():
    labels = []
    token = watcher.set(lambda results, _, label: labels.append(label) or results)
    ks.independence_test(*R(0).normal(size=(2, 50)), **MEDIAN)
    watcher.reset(token)
    assert labels.count("permutations") == 1


@pytest.mark.parametrize(
    ("n", "options", "message"),
    [
        (3, {}, "at least 4 rows"),
        (9, {"permutations": 0}, "permutations must be a whole number"),
        (9, {"seed": -1}, "seed must be"),
        (9, {"groups": [1, 1, 2]}, "groups has 3"),
        (4, {"groups": [1, 1, 2, None]}, "groups has a missing label"),
        (4, {"groups": [1, 1, 2, 2], "shift": True}, "not both"),
        (9, {"given": range(9), "shift": True}, "not both"),
        (9, {"exchangeable": True, "shift": True}, "not both"),
        (4, {"given": range(4), "groups": [1, 1, 2, 2]}, "add them to given"),
        (9, {"given": range(8)}, "given has 8"),
        (4, {"given": [1, 2, np.nan, 4]}, "given has a missing value"),
        (4, {"given": {"job": ["a", None, "b", "a"]}}, "'job' has a missing label at row 1"),
        (9, {"groups": range(9), "difference": True}, "leaves 0 of 9 rows"),
        (9, {"approximation": "nystroem"}, "did you mean 'nystrom'"),
        (9, {"kernel": "poly", "degree": 200}, "overflow"),
    ],
)
def test_bad_input_is_refused(n, options, message):
    with pytest.raises(ValueError, match=message):
        ks.independence_test(np.arange(n), np.arange(n) ** 2, **options)
