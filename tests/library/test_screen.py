import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng as R
from scipy.stats import false_discovery_control

import kernelsweep as ks
from kernelsweep.dependence.inference.screening import benjamini_hochberg


def columns(count, n=60, seed=0):
    values = np.round(R(seed).normal(size=(count, n)) + 0.5 * R(9).normal(size=n), 1)
    return pd.DataFrame({f"c{k}": column for k, column in enumerate(values)})


@pytest.mark.parametrize("named", [{}, {"bandwidth": "median"}, {"kernel": "distance"}])
@pytest.mark.parametrize("design", ["plain", "shift", "groups", "given"])
def test_each_pair_gets_the_answer_of_its_own_test(design, named):
    table, aside = columns(5, 100), {"groups": np.arange(100) % 7, "given": R(3).normal(size=100)}
    options = {"permutations": 99, "seed": 5, "shift": design == "shift"}
    role = {design: aside[design]} if design in aside else {}
    found = ks.screen(table.assign(**role), **options, **named, **{k: k for k in role})
    own = {key.replace("bandwidth", "sigma_x"): value for key, value in named.items()}
    for row in found[found["x"] < found["y"]].itertuples():
        alone = ks.independence_test(table[row.x], table[row.y], **options, **own, **role)
        assert (row.score, row.pvalue) == pytest.approx((alone.statistic, alone.pvalue))
    square = found.pivot(index="x", columns="y", values="adjusted_pvalue").to_numpy()
    upper = found.loc[found["x"] < found["y"], "pvalue"]
    assert square[np.triu_indices(5, 1)] == pytest.approx(false_discovery_control(upper))
    assert np.array_equal(square, square.T, equal_nan=True) and np.isnan(square.diagonal()).all()


@pytest.mark.parametrize("options", [{}, {"bandwidth": "median"}])
def test_a_few_features_are_found_among_many(options, monkeypatch):
    y, X = R(0).normal(size=200), R(1).normal(size=(200, 600))
    X[:, :2] += np.c_[y, y**2]
    table = pd.DataFrame(X).assign(y=y)
    found = ks.screen(table, target="y", **options)
    assert found.loc[found["adjusted_pvalue"] <= 0.05, "x"].tolist() == ["0", "1"]
    for level in 0.05, 0.2, 0.5:
        assert np.mean(found["pvalue"][2:] <= level) == pytest.approx(level, abs=0.06)
    if not options:
        draws = found["method"].str.extract("^([0-9,]+)")[0].str.replace(",", "").astype(int)
        assert draws.median() < 50 and draws[0] > 10_000
        monkeypatch.setenv("KERNELSWEEP_THREADS", "1")
        assert ks.screen(table, target="y").equals(found)


def test_a_fixed_number_of_permutations_that_is_too_few_says_so():
    table = columns(30).assign(y=lambda t: t["c0"])
    found = ks.screen(table, target="y", permutations=19)
    assert found["pvalue"].min() == 0.05 and "leave out `permutations`" in found.attrs["notes"][-1]


def test_only_the_pairs_of_trends_lack_a_pvalue():
    walks = pd.DataFrame((1 + R(0).normal(size=(150, 2))).cumsum(axis=0), columns=["a", "b"])
    with pytest.warns(UserWarning, match="trend"):
        found = ks.screen(walks.assign(noise=R(1).normal(size=150))).set_index(["x", "y"])
    assert np.isnan(found.loc[("a", "b"), "pvalue"])
    assert found.loc["noise", "pvalue"].notna().tolist() == [True, True, False]


def test_pairs_within_and_between_groups_share_one_table():
    subject = np.arange(60) // 5
    table = columns(2).assign(arm=np.array(["a", "b"])[subject % 2], subject=subject, flat=1.5)
    found = ks.screen(table, groups="subject").set_index(["x", "y"])
    for pair, test in (("c0", "c1"), "sign flips"), (("arm", "c1"), "between the 12"):
        alone = ks.compare(table, *pair, groups="subject")
        assert found.loc[pair, "score"] == pytest.approx(alone.cka_unbiased)
        assert found.loc[pair[::-1], "score"] == pytest.approx(alone.cka_unbiased)
        assert test in found.loc[pair, "method"] and test in alone.method
    assert found.loc[("c0", "flat"), "pvalue"] == 1 and np.isnan(found.loc[("c0", "flat"), "score"])


def test_pairs_with_no_rows_in_common_say_so():
    table = columns(3)
    table.loc[:29, "c0"], table.loc[30:, "c1"], table.loc[5, "c2"] = np.nan, np.nan, np.inf
    found = ks.screen(table, drop_missing=True, interval=True).set_index(["x", "y"])
    assert found["n"].tolist() == [30, 0, 30, 0, 30, 29, 30, 29, 59]
    assert "fewer than 2 rows" in found.loc[("c0", "c1"), "note"]
    ends = ks.cka_interval(table["c0"][30:], table["c2"][30:])
    assert found.loc[("c2", "c0"), ["low", "high"]].tolist() == pytest.approx(ends)


def test_benjamini_hochberg_skips_what_was_not_tested():
    values = np.round(R(0).random(36) ** 3, 2)
    values[3] = np.nan
    adjusted = benjamini_hochberg(values)
    assert np.delete(adjusted, 3) == pytest.approx(false_discovery_control(np.delete(values, 3)))
    assert np.isnan(adjusted[3])
