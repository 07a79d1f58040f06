"""Which test the rows get, and that it holds its level. `examples/rates` measures these in full."""

import gc
import runpy
import tracemalloc

import numpy as np
import pytest
from numpy.random import default_rng as R
from sklearn.datasets import load_iris, load_wine

import kernelsweep as ks
import reference
from kernelsweep.common.errors import DoubtfulTestWarning
from workspace import ROOT

STUDY = runpy.run_path(str(ROOT / "examples/rates/designs.py"))
pytestmark = pytest.mark.filterwarnings("ignore::kernelsweep.common.errors.DoubtfulTestWarning")


def rejected(generator, count, options={}, **parameters):  # noqa: B006
    def pvalue(seed):
        drawn = STUDY[generator](R(seed), **parameters)
        X, Y = drawn.pop("X"), drawn.pop("Y")
        return ks.independence_test(X, Y, permutations=39, **drawn, **options).pvalue

    return np.mean([pvalue(seed) <= 0.05 for seed in range(count)])


@pytest.mark.parametrize("design", ["AR(0.9)", "AR(0.98) under noise", "sorted by visit", "drift"])
def test_ordered_rows_keep_the_level(design):
    assert rejected("ordered", 120, design=design) <= 0.11
    assert rejected("ordered", 30, {"exchangeable": True}, design=design) >= 0.2


@pytest.mark.parametrize("design", ["a level each", "AR(0.8) within", "a slope each", "between"])
def test_subjects_keep_the_level(design):
    assert rejected("grouped", 120, design=design, subjects=20) <= 0.11


@pytest.mark.parametrize("subjects", [4, 20])
def test_a_relation_within_groups_is_found_against_the_trend_between(subjects):
    assert rejected("grouped", 10, design="related", subjects=subjects) == 1


@pytest.mark.parametrize("family", ["linear", "curved", "tangled", "spread"])
def test_given_keeps_its_level_and_finds_what_is_left(family):
    assert rejected("confounded", 40, family=family, columns=2, effect=0, samples=150) <= 0.13
    assert rejected("confounded", 8, family=family, columns=2, effect=2.5, samples=150) >= 0.75


@pytest.mark.parametrize("sigma", [None, "median"])
def test_trends_get_no_pvalue_until_they_are_differenced(sigma):
    x, y = (0.5 + (steps := R(0).normal(size=(2, 200)))).cumsum(axis=1)
    for shift in False, True:
        with pytest.warns(DoubtfulTestWarning, match="difference"):
            found = ks.independence_test(x, y, shift=shift, sigma_x=sigma)
        assert np.isnan(found.pvalue) and "--difference" in found.note
    found = ks.independence_test(x, y, difference=True, sigma_x=sigma)
    expected = ks.independence_test(*steps[:, 1:], sigma_x=sigma)
    assert (found.statistic, found.pvalue) == pytest.approx((expected.statistic, expected.pvalue))
    with pytest.raises(ValueError, match="trend"):
        ks.cka_interval(x, y)


def test_differences_stay_within_each_subject():
    steps, subject = R(0).normal(size=(2, 8, 12)), np.tile(np.arange(12), 8)
    found = ks.independence_test(
        *steps.cumsum(axis=1).reshape(2, -1), groups=subject, difference=True
    )
    expected = ks.independence_test(*steps[:, 1:].reshape(2, -1), groups=subject[12:])
    assert (found.statistic, found.pvalue) == pytest.approx((expected.statistic, expected.pvalue))


def test_related_series_are_found_by_shifts():
    drawn = STUDY["ordered"](R(0), "AR(0.9)")
    found = ks.independence_test(drawn["X"], drawn["X"] + drawn["Y"] / 2)
    assert found.pvalue == 1 / 200
    assert found.method.startswith("199 circular shifts") and "neighbouring rows" in found.method


def test_a_changing_spread_makes_a_series():
    spreads = np.exp(np.array(list(STUDY["ordered"](R(0), "AR(0.9)").values())))
    assert "shifts" in ks.independence_test(*spreads * R(1).normal(size=(2, 200))).method


@pytest.mark.parametrize("n", [20, 60, 300])
def test_a_near_copy_is_no_series(n):
    pairs = R(0).normal(size=(60, 2, n))
    methods = [ks.independence_test(x, x + e / 10, permutations=1).method for x, e in pairs]
    assert sum("shifts" in method for method in methods) <= 1


def sorted_tables():
    x, noise = np.sort(R(0).normal(size=300)), R(1).normal(size=300)
    grid, iris, wine = np.linspace(-1, 1, 300), load_iris(), load_wine()
    tied = np.lexsort([x + noise, x.round()])
    return [
        (x, x + noise / 2),
        (x, np.exp(x)),
        (grid, np.abs(grid)),
        (grid, np.sin(8 * np.pi * grid) + 0.3 * noise),
        (x.round()[tied], (x + noise)[tied]),
        (iris.data[:, :2], iris.data[:, 2:]),
        (wine.data[:, :2], wine.data[:, 2:4]),
        (wine.data, wine.target),
    ]


@pytest.mark.parametrize("pair", sorted_tables())
def test_a_sorted_table_is_no_series(pair):
    found = ks.independence_test(*pair, permutations=199)
    assert found.pvalue == 0.005 and "merely sorted" in found.method


def test_an_ambiguous_order_gives_both_pvalues():
    age, tree = np.tile(np.arange(7.0), 5), np.repeat(R(0).normal(size=5), 7)
    found = ks.independence_test(age, age * (3 + tree))
    assert found.pvalue > 0.05 and "gives p = 0.001" in found.note


def test_visits_that_repeat_are_tested_by_their_cycles():
    visit, level = np.tile(np.arange(6.0), 20), np.repeat(R(0).normal(size=20), 6)
    found = ks.independence_test(visit, visit + level + R(1).normal(size=120))
    assert found.pvalue == 0.001 and "20 cycles" in found.method


def within(values, groups):
    return values - np.array([values[groups == g].mean(axis=0) for g in groups])


@pytest.mark.parametrize(("n", "columns", "count"), [(90, 3, 15), (900, 1, 40), (1500, 4, 12)])
def test_the_score_of_subjects_is_of_pairs_across_them(n, columns, count):
    (X, Y), groups = reference.hard_data("plain", n, columns), R(1).integers(count, size=n)
    same = np.equal.outer(groups, groups)
    H = np.eye(n) - same / same.sum(axis=0)
    K, L = (H @ ks.kernel_matrix(within(side, groups)) @ H * ~same for side in (X, Y))
    offsets = 100 * R(2).normal(size=(count, 1))[groups]
    found = ks.independence_test(X + offsets, Y - offsets, groups=groups, permutations=9)
    assert found.statistic == pytest.approx(reference.cosine(K, L), abs=1e-9)
    rough = ks.independence_test(
        X, Y, groups=groups, permutations=9, approximation="nystrom", n_features=300
    )
    assert rough.statistic == pytest.approx(found.statistic, abs=2e-3)


def test_the_score_of_strata_adds_up_their_own_whatever_their_directions():
    (x, noise), groups = R(0).normal(size=(2, 160)), R(1).integers(2, size=160)
    y = x * (2 * groups - 1) + noise
    K, L = (ks.kernel_matrix(within(side, groups)) for side in (x, y))
    blocks = [np.ix_(groups == g, groups == g) for g in (0, 1)]
    xx, xy, yy = (
        sum(len(A[at]) * reference.hsic_unbiased(A[at], B[at]) for at in blocks)
        for A, B in ((K, K), (K, L), (L, L))
    )
    found = ks.independence_test(x, y, groups=groups)
    assert (found.statistic, found.pvalue) == (pytest.approx(xy / np.sqrt(xx * yy)), 0.001)


@pytest.mark.parametrize("count", [3, 30])
def test_groups_that_differ_in_spread_are_no_relation(count):
    groups = np.arange(900) % count
    x, y = R(0).normal(size=(2, 900)) * 8.0 ** (groups % 3)
    assert ks.cka(x, y, unbiased=True) > 0.1
    found = ks.independence_test(x, y, groups=groups)
    assert abs(found.statistic) < 0.01 and found.pvalue > 0.05


def test_a_side_that_is_constant_within_groups_is_tested_between_them():
    groups, level = np.repeat(np.arange(16), 5), R(0).normal(size=16)
    y = 3 * level[groups] + R(1).normal(size=80)
    found = ks.independence_test(level[groups], y, groups=groups)
    assert found.pvalue == 0.001 and "between the 16 groups" in found.method
    assert found.statistic == pytest.approx(ks.cka(level[groups], y, unbiased=True))


def test_groups_that_leave_nothing_to_test():
    (x, y), groups = R(0).normal(size=(2, 12)), np.arange(12) // 4
    for pair, labels, message in (
        ((x, y), np.arange(12), "every group has one row"),
        ((x[groups], y), groups, "3 groups are too few"),
        ((x * (groups < 1), y * (groups > 0)), groups, "within each group, X or Y is constant"),
    ):
        with pytest.raises(ValueError, match=message):
            ks.independence_test(*pair, groups=labels)


def test_a_categorical_confounder_is_exact_and_sees_an_interaction():
    x, z = R(0).integers(2, size=(2, 120))
    assert ks.independence_test(x, x ^ z).pvalue > 0.05
    found = ks.independence_test(x, x ^ z, given=np.array(["no", "yes"])[z])
    assert (found.pvalue, found.statistic) == (0.001, pytest.approx(1))
    assert "permutations within the 2 cells" in found.method
    assert ks.independence_test(x, z, given=z).pvalue == 1


def test_given_takes_mixed_columns_and_resists_an_outlier():
    (age, e, f), job = R(0).normal(size=(3, 400)), R(1).choice(["a", "b", "c"], 400)
    x, y = np.sin(2 * age) + 2 * (job == "a") + np.array([e, f]) / 2
    x[7] = -9999
    assert ks.independence_test(x, y, given=age).pvalue == 0.001
    found = ks.independence_test(x, y, given={"age": age, "job": job})
    assert found.pvalue > 0.05 and abs(found.statistic) < 0.02 and not found.note


def test_an_idle_confounder_leaves_the_effect_size():
    x, noise, z = R(0).normal(size=(3, 1000))
    found = ks.independence_test(x, x**2 + noise, given=z, permutations=9)
    assert found.statistic == pytest.approx(ks.cka(x, x**2 + noise, unbiased=True), rel=0.05)


def test_a_confounder_that_explains_all_leaves_nothing():
    z, y = R(0).normal(size=(2, 200))
    found = ks.independence_test(2 * z + 1, y + z, given=z)
    assert (found.statistic, found.pvalue) == (0, 1)


@pytest.mark.parametrize(("n", "columns", "doubt"), [(400, 5, "5 numeric"), (40, 1, "40 rows")])
def test_given_says_where_it_cannot_be_trusted(n, columns, doubt):
    with pytest.warns(DoubtfulTestWarning, match=doubt):
        found = ks.independence_test(
            *R(0).normal(size=(2, n)), given=R(1).normal(size=(n, columns))
        )
    assert doubt in found.note


def test_given_notices_that_what_is_left_is_a_series():
    drawn, z = STUDY["ordered"](R(0), "AR(0.9)"), R(1).normal(size=200)
    assert "stretches" in ks.independence_test(drawn["X"] + z, drawn["Y"] + z, given=z).method


@pytest.mark.parametrize("role", [None, "groups", "given"])
def test_a_finished_test_holds_no_arrays_for_the_collector(role):
    """Arrays set off no collection, so in a loop of tests any cycle would pile them up."""
    x, y = STUDY["autoregressive"](R(0), 0.9, (2, 20_000))
    options = {role: np.arange(20_000) % 2000} if role else {}
    for is_warm in False, True:
        gc.disable()
        tracemalloc.start()
        ks.independence_test(x, y, permutations=9, **options), ks.cka_interval(x, y, **options)
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        gc.enable()
        assert not is_warm or held < x.nbytes
