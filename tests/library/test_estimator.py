import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import decomposition
from sklearn.datasets import load_digits, load_wine, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kernelsweep as ks

pytestmark = pytest.mark.every_device

R = np.random.default_rng


@parametrize_with_checks(
    [
        ks.KernelPCA(),
        ks.KernelPCA(kernel="precomputed"),
        ks.KernelPCA(approximation="fourier", n_features=50),
        ks.KernelPCA(approximation="nystrom", n_features=50),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_pipeline_with_named_output():
    wine = load_wine(as_frame=True).data.assign(strong=lambda table: table.alcohol > 13)[::2]
    pipeline = make_pipeline(StandardScaler(), ks.KernelPCA()).set_output(transform="pandas")
    table = pipeline.fit_transform(wine)
    assert list(table) == list(pipeline.get_feature_names_out()) == ["kernelpca0", "kernelpca1"]
    assert table.index.equals(wine.index)
    scaled = StandardScaler().fit_transform(wine)
    peer = decomposition.KernelPCA(2, kernel="rbf", gamma=0.5 / ks.estimate_sigma(scaled) ** 2)
    np.testing.assert_allclose(table, peer.fit_transform(scaled), atol=1e-9)
    np.testing.assert_allclose(pipeline[-1].eigenvalues_, peer.eigenvalues_)
    assert pipeline.inverse_transform(table).shape == wine.shape


@pytest.mark.parametrize("approximation", [None, "fourier", "nystrom"])
def test_it_separates_circles(approximation):
    X, y = make_circles(200, factor=0.2, noise=0.05, random_state=0)
    model = ks.KernelPCA(3, gamma=4, approximation=approximation)
    assert cross_val_score(make_pipeline(model, LogisticRegression()), X, y, cv=2).min() > 0.95


def test_inverse_transform_beats_linear_pca_on_new_rows():
    X, new = np.split(load_digits().data[:800], [600])
    model, linear = ks.KernelPCA(8).fit(X), decomposition.PCA(8).fit(X)
    ours, theirs = (np.std(m.inverse_transform(m.transform(new)) - new) for m in (model, linear))
    assert ours < 0.95 * theirs
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.transform(new), model.transform(new))


def test_inverse_transform_undoes_a_full_linear_embedding():
    X, new = R(0).normal(size=(2, 100, 4)) + 50
    model = ks.KernelPCA(4, kernel="linear").fit(X)
    np.testing.assert_allclose(model.inverse_transform(model.transform(new)), new)


def test_real_tables():
    images = R(1).normal(size=(30, 2, 3, 3))
    flat = ks.KernelPCA().fit_transform(images.reshape(30, -1))
    np.testing.assert_allclose(ks.KernelPCA().fit(images).transform(images), flat, atol=1e-9)
    table = pd.DataFrame({"size": images[:, 0, 0, 0], "ripe": images[:, 1, 0, 0] > 0})
    for given in (table, table["size"]):
        numbers = given.to_numpy(float).reshape(30, -1)
        np.testing.assert_array_equal(*(ks.KernelPCA().fit_transform(X) for X in (given, numbers)))
    table.loc[7, "size"] = np.nan
    with pytest.raises(ValueError, match=r"NaN.*row 7, column 'size'"):
        ks.KernelPCA().fit(table)


def test_the_model_keeps_its_own_copy_of_the_rows():
    X = R(2).normal(size=(40, 3))
    new, model = X.copy(), ks.KernelPCA()
    expected = model.fit_transform(X)
    X[:] = 0
    np.testing.assert_allclose(model.transform(new), expected, atol=1e-9)


WINE = StandardScaler().fit_transform(load_wine().data)


@pytest.mark.parametrize(
    "options",
    [
        {"n_components": None, "kernel": "linear"},
        {"n_components": None, "kernel": "cosine"},
        {"n_components": None, "kernel": "rbf", "gamma": 0.1},
        {"n_components": 500, "kernel": "poly", "degree": 2, "remove_zero_eig": True},
        {"n_components": 4, "kernel": "rbf", "gamma": 0.1, "eigen_solver": "arpack", "n_jobs": -1},
    ],
)
def test_it_takes_scikit_learn_s_arguments(options):
    ours, peer = ks.KernelPCA(**options), decomposition.KernelPCA(**options)
    np.testing.assert_allclose(ours.fit_transform(WINE), peer.fit_transform(WINE), atol=1e-7)
    np.testing.assert_allclose(ours.eigenvectors_, peer.eigenvectors_, atol=1e-7)
    np.testing.assert_allclose(ours.transform(WINE / 2), peer.transform(WINE / 2), atol=1e-7)


@pytest.mark.parametrize("kernel", [{"kernel": "rbf", "gamma": 0.05}, {"kernel": "poly"}])
def test_its_fitted_inverse_is_scikit_learn_s(kernel):
    options = {"fit_inverse_transform": True, "alpha": 0.01} | kernel
    ours, peer = (kind(5, **options).fit(WINE) for kind in (ks.KernelPCA, decomposition.KernelPCA))
    points = peer.transform(WINE[:9] / 2)
    np.testing.assert_allclose(*(m.inverse_transform(points) for m in (ours, peer)), atol=1e-7)


def test_float32_rows_give_float32_results():
    rows, model = WINE.astype(np.float32), ks.KernelPCA(3)
    found = model.fit_transform(rows)
    others = model.transform(rows), model.inverse_transform(found), model.eigenvalues_
    assert {each.dtype for each in (found, *others)} == {np.dtype(np.float32)}
    np.testing.assert_allclose(found, ks.KernelPCA(3).fit_transform(WINE), atol=1e-6)
    assert model.transform(WINE).dtype == np.float64


@pytest.mark.cpu_only
def test_a_grid_over_kernel_and_gamma_scores_as_scikit_learn_s_does():
    grid = {
        "kernelpca__kernel": ["linear", "rbf", "poly", "cosine"],
        "kernelpca__gamma": np.linspace(0.03, 0.05, 2),
    }
    ours, peer = (
        GridSearchCV(make_pipeline(kind(2), LogisticRegression()), grid, cv=2, error_score="raise")
        .fit(WINE, load_wine().target)
        .cv_results_["mean_test_score"]
        for kind in (ks.KernelPCA, decomposition.KernelPCA)
    )
    np.testing.assert_array_equal(ours, peer)
    assert ks.KernelPCA(kernel="linear", sigma=2.0).fit(WINE).kernel_.name == "linear"
