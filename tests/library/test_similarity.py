import tracemalloc

import numpy as np
import pytest
from numpy.random import default_rng as R

import kernelsweep as ks
import reference
from kernelsweep.common.costs import feature_form_is_cheaper
from kernelsweep.dependence.feature_form import feature_form
from kernelsweep.dependence.measures import MEASURES, score
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.features.moments import FeatureRows
from kernelsweep.kernels.resolver import Request, RuleOptions, kernel_input, resolve

pytestmark = pytest.mark.every_device

ONE_PAIR = np.array([[0, 1]])


def operands(arrays, kernel="linear", sigma=None, percent=None):
    kernels = kernel if isinstance(kernel, dict) else dict.fromkeys(arrays, kernel)
    requests = [
        Request(repr(key), kernel_input(array, kernels[key]), kernels[key], sigma)
        for key, array in arrays.items()
    ]
    return resolve(requests, {}, RuleOptions(percent))


def matrix_products(xs):
    return inner_products([Grid(xs)])[0].values


def linear_scores(X, Y):
    x, y = (np.asarray(side, np.longdouble).reshape(len(side), -1) for side in (X, Y))
    raw = reference.cosine(x @ x.T, y @ y.T)
    x, y = x - x[1], y - y[1]
    return reference.scores(x @ x.T, y @ y.T) | {"ka": raw}


def assert_scores(products, X, Y):
    expected = linear_scores(X, Y)
    for measure in MEASURES:
        found = score(measure, products.tolist(), len(X))
        tolerance = {"rel": 1e-8} if "hsic" in measure else {"abs": 1e-9}
        assert found == pytest.approx(expected[measure], **tolerance), measure


def columns(count, n=60, seed=0):
    values = np.round(R(seed).normal(size=(count, n)) + 0.5 * R(9).normal(size=n), 1)
    return {f"c{k}": column for k, column in enumerate(values)}


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
def test_both_linear_forms_on_hard_data(kind):
    X, Y = reference.hard_data(kind, 150, 4)
    [by_features] = feature_form(
        dict(enumerate(FeatureRows(Z.__getitem__, *Z.shape) for Z in (X, Y))), ONE_PAIR, False
    )
    if kind == "outlier":
        assert np.isnan(by_features).any()
    else:
        assert_scores(by_features, X, Y)
    assert_scores(matrix_products(operands({"X": X, "Y": Y}))[0, 1], X, Y)


@pytest.mark.parametrize("outlier", [1.0, 3e3, 1e9, 1e13])
def test_an_outlier_does_not_cancel_the_feature_form(outlier):
    X, Y = reference.hard_data("plain", 1000)
    X[0], Y[0] = outlier, -outlier
    assert feature_form_is_cheaper(1000, [3, 2], ONE_PAIR)
    expected = linear_scores(X, Y)["cka_unbiased"]
    assert ks.cka(X, Y, kernel="linear", unbiased=True) == pytest.approx(expected, abs=1e-9)


def test_a_linear_score_of_a_million_rows_is_a_squared_correlation():
    x, noise = R(0).normal(size=(2, 1_000_000))
    expected = np.corrcoef(x, x + noise)[0, 1] ** 2
    assert ks.cka(x + 1e6, x + noise, kernel="linear") == pytest.approx(expected, abs=1e-9)


def test_layers_in_the_feature_form_across_panels():
    base = R(0).normal(size=(2500, 1))
    layers = {d: base + R(d).normal(size=(2500, d)) for d in (2, 130, 1, 140, 5)}
    assert feature_form_is_cheaper(2500, list(layers), np.transpose(np.triu_indices(5)))
    centred = [X - X.mean(axis=0) for X in layers.values()]
    products = np.array([[np.sum((a.T @ b) ** 2) for b in centred] for a in centred])
    expected = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    assert ks.cka_matrix(layers, unbiased=False).to_numpy() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("shape", "dtype", "fortran"),
    [((100, 8, 100, 100), "float16", False), ((500_000, 4, 4), "float32", True)],
)
@pytest.mark.cpu_only
def test_mapped_activations_are_never_loaded_whole(tmp_path, monkeypatch, shape, dtype, fortran):
    monkeypatch.setenv("KERNELSWEEP_THREADS", "1")
    values = (300 + 20 * R(0).random(shape, dtype=np.float32)).astype(dtype)
    np.save(tmp_path / "layer.npy", np.asfortranarray(values) if fortran else values)
    x, y = values.reshape(len(values), -1).astype(float), values[:, 0, :2]
    expected = ks.cka(x, y, kernel="linear", unbiased=True)
    layers = {"layer": np.load(tmp_path / "layer.npy", mmap_mode="r")}
    ks.cka_matrix({"warm": y[:9]})
    tracemalloc.start()
    found = ks.cka_matrix(layers, {"y": y})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.loc["layer", "y"] == pytest.approx(expected, abs=1e-11)
    assert peak < values.nbytes / 2


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "cosine"])
def test_each_entry_is_the_score_of_its_pair(kernel):
    xs = {d: R(d).normal(size=(800, d)) for d in (1, 3, 140)}
    ys = {"a": np.sin(xs[3]), "b": xs[140][:, :5] + xs[1]}
    for others in ys, None:
        table = ks.cka_matrix(xs, others, kernel=kernel)
        assert (list(table.index), list(table.columns)) == (list(xs), list(others or xs))
        expected = [
            [ks.cka(x, y, kernel=kernel, unbiased=True) for y in (others or xs).values()]
            for x in xs.values()
        ]
        assert table.to_numpy() == pytest.approx(np.array(expected), abs=1e-11)


def test_hundreds_of_columns_with_labels_and_a_rule(monkeypatch):
    arrays = columns(200, 130) | {"kind": R(1).choice(["a", "b", "c"], 130)}
    kernels = dict.fromkeys(arrays, "rbf") | {"kind": "delta"}
    variables = operands(arrays, kernels, "mean", 20)
    products = matrix_products(variables)
    sigma = reference.sigma(arrays["c7"], "mean", 20)
    assert variables[7].kernel.sigma == pytest.approx(sigma)
    labels = np.equal.outer(arrays["kind"], arrays["kind"]) * 1.0
    K = reference.rbf(arrays["c7"], sigma)
    for measure, expected in reference.scores(labels, K).items():
        assert score(measure, products[200, 7].tolist(), 130) == pytest.approx(expected)
    assert products[200, 7, 0, 0] == labels.sum()
    monkeypatch.setenv("KERNELSWEEP_THREADS", "3")
    assert np.array_equal(matrix_products(variables), products)


@pytest.mark.parametrize(("kernel", "n"), [("rbf", 50), ("linear", 50), ("linear", 3000)])
def test_an_undefined_entry_has_a_reason_and_the_rest_completes(kernel, n):
    extra = {"flat": np.full(n, 0.1), "lone": np.arange(n) == 7}
    table = ks.cka_matrix(columns(2, n) | extra, kernel=kernel)
    assert np.isfinite(table.iloc[:2, :2]).all(axis=None)
    assert table.isna().sum(axis=None) == len(table.attrs["undefined"]) == 12
    assert "'flat' is constant" in table.attrs["undefined"]["c0", "flat"]
    assert "all rows but one" in table.attrs["undefined"]["lone", "c1"]


@pytest.mark.parametrize(
    ("xs", "message"),
    [
        ({}, "at least one array"),
        (np.ones((5, 2)), "a dict"),
        ({"a": np.arange(5), "b": np.arange(6)}, "'a' has 5 rows and 'b' has 6"),
        ({"a": np.arange(3)}, "at least 4 rows"),
        ({"a": [1, 2, np.nan, 4]}, "'a' has a missing value .* row 2"),
    ],
)
def test_bad_input_is_refused(xs, message):
    with pytest.raises(ValueError, match=message):
        ks.cka_matrix(xs)
