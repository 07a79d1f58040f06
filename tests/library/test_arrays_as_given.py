"""Masks, indexes, distances and extreme units, wherever an array comes in."""

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_distances

import kernelsweep as ks

pytestmark = pytest.mark.every_device

X, NOISE = np.random.default_rng(0).normal(size=(2, 60, 3))
Y = X + NOISE
HOLE = np.arange(60) == 4
MASKED = np.ma.masked_equal(np.where(HOLE[:, None], -999, X), -999)
LABELS = np.ma.array(np.arange(60) % 3, mask=HOLE)


@pytest.mark.parametrize(
    "call",
    [
        lambda: ks.KernelPCA().fit(MASKED),
        lambda: ks.KernelPCA().fit(list(MASKED)),
        lambda: ks.KernelPCA().fit(X).transform(MASKED),
        lambda: ks.KernelPCA(3).fit(X).inverse_transform(MASKED),
        lambda: ks.cka(MASKED.reshape(60, 3, 1), Y, kernel="linear"),
        lambda: ks.cka(list(MASKED), Y),
        lambda: ks.cka(X, LABELS, kernel_y="delta"),
        lambda: ks.cka(X, LABELS.astype(str), kernel_y="delta"),
        lambda: ks.independence_test(X, Y, groups=LABELS),
        lambda: ks.independence_test(X, Y, given=MASKED),
        lambda: ks.independence_test(X, Y, given=LABELS.astype(str)),
        lambda: ks.kernel_matrix(LABELS, LABELS.data, kernel="delta"),
        lambda: ks.estimate_sigma(MASKED),
    ],
)
def test_a_masked_value_is_missing(call):
    with pytest.raises(ValueError, match=r"missing.* row 4"):
        call()


def test_a_masked_value_can_be_dropped_and_an_empty_mask_is_none():
    dropped = ks.compare({"a": MASKED[:, 0], "b": Y[:, 0]}, drop_missing=True)
    assert dropped.cka == ks.compare({"a": X[~HOLE, 0], "b": Y[~HOLE, 0]}).cka
    assert ks.cka(np.ma.array(X), Y) == ks.cka(X, Y)


def test_bfloat16_is_read():
    rounded = X.astype(ml_dtypes.bfloat16)
    assert ks.cka(rounded, Y) == ks.cka(rounded.astype(float), Y)


x, y = pd.Series(X[:, 0]), pd.Series(Y[:, 0])
SHUFFLED = y.sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    "call",
    [
        lambda: ks.cka(x, SHUFFLED),
        lambda: ks.hsic(pd.DataFrame(X).rename(index=str), SHUFFLED.rename(index=str)),
        lambda: ks.cka(x.drop(3), y.drop(40)),
        lambda: ks.cka(x.drop(59), y.drop(40)),
        lambda: ks.cka(x.rename(lambda k: k // 2), SHUFFLED.rename(lambda k: k // 2)),
        lambda: ks.independence_test(X, y, groups=SHUFFLED > 0),
        lambda: ks.cka_interval(x, y, given=SHUFFLED.to_frame()),
        lambda: ks.cka_matrix({"x": x}, {"y": SHUFFLED}),
    ],
)
def test_indexes_that_disagree_are_refused(call):
    with pytest.raises(ValueError, match=r"index in different orders: row \d+ is .*to_numpy"):
        call()


@pytest.mark.parametrize(
    "one, other",
    [
        (x, y.rename(lambda k: f"s{k}")),
        (x[1:], y[:-1]),
        (x[SHUFFLED.index[:40]].reset_index(drop=True), SHUFFLED[:40]),
    ],
    ids=["other labels", "a lag", "one was reset"],
)
def test_indexes_that_make_no_claim_pair_by_position(one, other):
    assert ks.cka(one, other) == ks.cka(one.to_numpy(), other.to_numpy())


@pytest.mark.parametrize("D", [cdist(X, X), cdist(X, X) ** 2, cosine_distances(X, X.copy())])
def test_distances_are_no_kernel(D):
    for call in (
        lambda: ks.cka(Y @ Y.T, D, kernel="precomputed"),
        lambda: ks.KernelPCA(kernel="precomputed").fit(D),
    ):
        with pytest.raises(ValueError, match=r"as distances D do\. Pass -D"):
            call()


def test_negated_distances_are_the_distance_kernel():
    found = ks.cka(-cdist(X, X), -cdist(Y, Y), kernel="precomputed")
    assert found == pytest.approx(ks.cka(X, Y, kernel="distance"))


@pytest.mark.parametrize(
    "options, unit, degree",
    [
        ({"kernel": "linear"}, 1e-100, 2),
        ({"kernel": "linear"}, 1e100, 2),
        ({"kernel": "linear", "approximation": "nystrom"}, 1e-100, 2),
        ({"kernel": "distance"}, 1e-200, 1),
        ({"kernel": "poly", "coef0": 0}, 1e-40, 6),
    ],
)
def test_extreme_units_change_only_hsic_s(options, unit, degree):
    assert ks.cka(X * unit, Y * unit, **options) == pytest.approx(ks.cka(X, Y, **options), 1e-12)
    expected = ks.hsic(X, Y, **options) * unit**degree
    assert ks.hsic(X * unit, Y, **options) == pytest.approx(expected, rel=1e-12, abs=0)
    plain, scaled = (ks.independence_test(X * each, Y, **options) for each in (1, unit))
    assert (scaled.statistic, scaled.pvalue) == pytest.approx((plain.statistic, plain.pvalue))


def test_extreme_units_in_a_table_and_a_matrix():
    table = {"a": X[:, 0] * 1e-100, "b": Y[:, 0]}
    found = ks.compare(table, kernel="linear", standardize=False)
    expected = np.cov(X[:, 0], Y[:, 0], ddof=0)[0, 1] ** 2 * 1e-200
    assert found.hsic == pytest.approx(expected, rel=1e-12, abs=0)
    assert ks.cka_matrix(table).loc["a", "b"] == pytest.approx(found.cka_unbiased)
    with pytest.raises(ValueError, match="overflow"):
        ks.hsic(X * 1e100, Y * 1e100, kernel="linear")
