"""A user's function as the kernel."""

import numpy as np
import pytest
from sklearn.decomposition import KernelPCA
from sklearn.gaussian_process.kernels import RationalQuadratic
from sklearn.metrics.pairwise import rbf_kernel

import kernelsweep as ks
import reference

pytestmark = pytest.mark.every_device

quadratic = RationalQuadratic(2.0, alpha=0.7)


@pytest.mark.parametrize("n", [5, 130, 900])
def test_scores(n):
    X, Y = reference.hard_data("plain", n)
    expected = reference.scores(quadratic(X), quadratic(Y))
    assert ks.hsic(X, Y, kernel=quadratic) == pytest.approx(expected["hsic"], rel=1e-9)
    assert ks.ka(X, Y, kernel=quadratic) == pytest.approx(expected["ka"], rel=1e-9)
    found = ks.cka_matrix({"x": X}, {"y": Y}, kernel=quadratic).loc["x", "y"]
    assert found == pytest.approx(expected["cka_unbiased"], rel=1e-9)
    mixed = reference.scores(X @ X.T, quadratic(Y))["cka"]
    assert ks.cka(X, Y, kernel="linear", kernel_y=quadratic) == pytest.approx(mixed, rel=1e-9)
    np.testing.assert_allclose(ks.kernel_matrix(X, X[:3], kernel=quadratic), quadratic(X, X[:3]))


def test_it_never_sees_the_whole_matrix():
    X, Y = reference.hard_data("plain", 4000)
    sizes = []

    def counted(A, B):
        sizes.append(len(A) * len(B))
        return rbf_kernel(A, B, 0.5)

    found = ks.cka(X, Y, kernel=counted)
    assert found == pytest.approx(ks.cka(X, Y, gamma=0.5), rel=1e-10)
    assert max(sizes) < 4000**2 / 30
    assert sum(sizes) < 1.3 * 4000**2  # Half of each of the two matrices.


def test_tests_and_embeddings():
    X, Y = np.random.default_rng(2).normal(size=(2, 200, 3)) * [3, 2, 1]
    expected = ks.independence_test(quadratic(X), quadratic(Y), kernel="precomputed")
    assert ks.independence_test(X, Y, kernel=quadratic).pvalue == expected.pvalue
    theirs = KernelPCA(2, kernel="precomputed").fit(quadratic(X)).transform(quadratic(Y, X))
    exact = ks.KernelPCA(2, kernel=quadratic).fit(X)
    np.testing.assert_allclose(np.abs(exact.transform(Y)), np.abs(theirs), atol=1e-7)
    rough = ks.KernelPCA(2, kernel=quadratic, approximation="nystrom", n_features=150).fit(X)
    np.testing.assert_allclose(np.abs(rough.transform(Y)), np.abs(theirs), atol=0.02)


def test_it_may_write_to_its_arguments():
    def careless(A, B):
        A *= 2
        B *= 2
        return A @ B.T

    X, Y = reference.hard_data("plain")
    kept = X.copy()
    assert ks.cka(X, Y, kernel=careless) == pytest.approx(ks.cka(X, Y, kernel="linear"))
    assert (kept == X).all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda A, B: (A * B).sum(axis=1), "must return a 24 × 24 array"),
        (lambda A, B: None, "must return"),
        (lambda A, B: np.full((len(A), len(B)), np.nan), "NaN or infinite"),
        (lambda A, B: A[:, :1] - B[:, 0], "must be symmetric"),
        (lambda A, B: (A - A.mean(axis=0)) @ (B - B.mean(axis=0)).T, "a tile at a time"),
    ],
)
def test_an_unsound_function_is_refused(function, message):
    with pytest.raises(ValueError, match=message):
        ks.cka(*reference.hard_data("plain"), kernel=function)


def test_a_model_that_would_hold_code_is_not_saved(tmp_path):
    model = ks.KernelPCA(2, kernel=quadratic).fit(reference.hard_data("plain")[0])
    with pytest.raises(ValueError, match="code"):
        ks.save_model(model, tmp_path / "model.npz")
    assert not list(tmp_path.iterdir())
