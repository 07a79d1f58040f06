import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import pairwise_kernels

import kernelsweep as ks
import reference

pytestmark = pytest.mark.every_device


@pytest.mark.parametrize(("n", "d"), [(7, 1), (300, 5), (800, 130)])
@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        ("linear", {}),
        ("cosine", {}),
        ("poly", {}),
        ("poly", {"gamma": 0.3, "degree": 2, "coef0": -1}),
        ("sigmoid", {}),
        ("sigmoid", {"gamma": 30, "coef0": 0}),
        ("rbf", {"gamma": 0.7}),
    ],
)
def test_matrices_match_scikit_learn(n, d, kernel, options):
    X, Y = np.random.default_rng(1).normal(size=(2, n, d))
    X[1] = 0
    for other in (None, Y[: n // 2]):
        expected = pairwise_kernels(X, other, metric=kernel, **options)
        found = ks.kernel_matrix(X, other, kernel=kernel, **options)
        np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize("d", [3, 140])
def test_sigma_as_a_number_per_column_and_per_row(d):
    X, Y = np.random.default_rng(2).normal(size=(2, 50, d))
    for sigma in (2.0, np.linspace(1, 4, d)):
        np.testing.assert_allclose(ks.kernel_matrix(X, sigma=sigma), RBF(sigma)(X), rtol=1e-11)
        np.testing.assert_allclose(
            ks.kernel_matrix(X, Y, sigma=sigma), RBF(sigma)(X, Y), rtol=1e-11
        )
    per_row = np.linspace(1, 4, 50)[:, None]
    np.testing.assert_allclose(ks.kernel_matrix(X, sigma=per_row), RBF(1)(X / per_row), rtol=1e-11)
    expected = RBF(1)(X / per_row, Y / per_row)
    np.testing.assert_allclose(ks.kernel_matrix(X, Y, sigma=per_row), expected, rtol=1e-11)


@pytest.mark.parametrize("d", [3, 140])
def test_near_rows_survive_a_narrow_sigma(d):
    X, _ = reference.hard_data("near copies", 40, d)
    K = ks.kernel_matrix(X, sigma=1e-6)
    np.testing.assert_allclose(K, reference.rbf(X, 1e-6).astype(float), atol=1e-9)
    assert (K.diagonal() == 1).all()
    assert (K == K.T).all()


def test_the_default_is_the_median_rule():
    X, _ = reference.hard_data("plain")
    np.testing.assert_allclose(ks.kernel_matrix(X), RBF(reference.sigma(X, "median"))(X))


def test_the_delta_kernel_compares_labels():
    found = ks.kernel_matrix(["a", "b", "a"], ["b", "c"], kernel="delta")
    assert found.tolist() == [[0, 0], [1, 0], [0, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": 1, "gamma": 1}, "not both"),
        ({"sigma": -1.0}, "positive and finite"),
        ({"sigma": np.inf}, "positive and finite"),
        ({"sigma": [1, np.nan]}, "positive and finite"),
        ({"sigma": np.ones(5)}, r"shape \(5,\)"),
        ({"sigma": np.ones((1, 2))}, r"shape \(1, 2\)"),
        ({"gamma": 0}, "positive"),
        ({"kernel": "rfb"}, "did you mean 'rbf'"),
        ({"kernel": "linear", "sigma": 1}, "belongs to the rbf kernel"),
        ({"kernel": "poly", "degree": 1.5}, "whole number"),
        ({"kernel": "precomputed"}, "square"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ks.kernel_matrix(np.arange(10.0).reshape(5, 2), **options)


def test_a_matrix_that_cannot_fit_is_refused_before_allocating():
    with pytest.raises(ValueError, match=r"needs 8\.0 TB.*never form it"):
        ks.kernel_matrix(np.arange(1e6), sigma=1.0)
