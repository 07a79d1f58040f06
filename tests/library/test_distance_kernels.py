"""The Matérn, Laplacian and distance kernels, against scikit-learn, dcor and extended precision."""

import dcor
import numpy as np
import pytest
from sklearn.decomposition import KernelPCA
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import euclidean_distances, laplacian_kernel

import kernelsweep as ks
import reference

pytestmark = pytest.mark.every_device

PEERS = {
    "matern 0.5": ({"kernel": "matern", "smoothness": 0.5}, 2.0, Matern(2.0, nu=0.5)),
    "matern 1.5": ({"kernel": "matern"}, 2.0, Matern(2.0, nu=1.5)),
    "matern 2.5": ({"kernel": "matern", "smoothness": 2.5}, 2.0, Matern(2.0, nu=2.5)),
    "laplacian": ({"kernel": "laplacian"}, None, laplacian_kernel),
    "laplacian 0.05": (
        {"kernel": "laplacian", "gamma": 0.05},
        None,
        lambda A, B: laplacian_kernel(A, B, 0.05),
    ),
    "distance": ({"kernel": "distance"}, None, lambda A, B: -euclidean_distances(A, B)),
}
each_kernel = pytest.mark.parametrize(("options", "sigma", "peer"), PEERS.values(), ids=PEERS)


def all_scores(X, Y, **options):
    return {
        name + suffix: getattr(ks, name)(X, Y, **options, **more)
        for name in ("hsic", "cka")
        for suffix, more in (("", {}), ("_unbiased", {"unbiased": True}))
    } | {"ka": ks.ka(X, Y, **options)}


def precise(X, kernel, smoothness=1.5, sigma=None):
    """In extended precision, and less 1 where it would drown the rest."""
    X = np.asarray(X, dtype=np.longdouble)
    if kernel == "laplacian":
        return np.expm1(-np.abs(X[:, None] - X).sum(axis=2) / X.shape[1])
    distances = np.sqrt(reference.squared_distances(X))
    if kernel == "distance":
        return -distances
    t = np.sqrt(2 * smoothness) * distances / (sigma or reference.sigma(X, "median"))
    return np.expm1(np.log1p({0.5: 0, 1.5: t, 2.5: t + t * t / 3}[smoothness]) - t)


@each_kernel
@pytest.mark.parametrize(("n", "d"), [(7, 1), (300, 5), (600, 130)])
def test_matrices_and_scores(n, d, options, sigma, peer):
    X, Y = np.random.default_rng(1).normal(size=(2, n, d)) / d**0.25
    Y += X
    for other in (X, Y[: n // 2]):
        found = ks.kernel_matrix(X, other, sigma=sigma, **options)
        np.testing.assert_allclose(found, peer(X, other), rtol=1e-10, atol=1e-12)
    found = all_scores(X, Y, sigma_x=sigma, sigma_y=sigma, **options)
    assert found == pytest.approx(reference.scores(peer(X, X), peer(Y, Y)), rel=1e-9)


@pytest.mark.parametrize("d", [1, 4, 140])
@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize(
    "options",
    [{"kernel": "matern", "smoothness": nu} for nu in (0.5, 1.5, 2.5)]
    + [{"kernel": "laplacian"}, {"kernel": "distance"}],
    ids=str,
)
def test_hard_data(options, kind, d):
    X, Y = reference.hard_data(kind, d=d)
    K, L = precise(X, **options), precise(Y, **options)
    expected = reference.scores(K, L)
    for name, unbiased in ("cka", False), ("cka_unbiased", True):
        found = ks.cka(X, Y, unbiased=unbiased, **options)
        assert found == pytest.approx(expected[name], rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("smoothness", [0.5, 1.5, 2.5])
@pytest.mark.parametrize("sigma", [1e-2, 1e3, 1e6])
def test_narrow_and_wide_sigmas(sigma, smoothness):
    X, Y = reference.hard_data("plain")
    K, L = (precise(Z, "matern", smoothness, sigma) for Z in (X, Y))
    found = ks.cka(X, Y, kernel="matern", smoothness=smoothness, sigma_x=sigma, sigma_y=sigma)
    assert found == pytest.approx(reference.scores(K, L)["cka"], rel=1e-8)


def test_matern_takes_a_sigma_for_each_column():
    X, _ = reference.hard_data("plain")
    found = ks.kernel_matrix(X, kernel="matern", sigma=[1, 2, 5])
    np.testing.assert_allclose(found, Matern([1, 2, 5], nu=1.5)(X), rtol=1e-11)


@pytest.mark.parametrize("d", [2, 140])
def test_distance_scores_are_dcor_s(d):
    X, Y = reference.hard_data("plain", 400, d)
    found = all_scores(X, Y, kernel="distance")
    assert found["hsic"] == pytest.approx(dcor.distance_covariance_sqr(X, Y), rel=1e-10)
    assert found["cka"] == pytest.approx(dcor.distance_correlation_sqr(X, Y), rel=1e-10)
    assert found["hsic_unbiased"] == pytest.approx(dcor.u_distance_covariance_sqr(X, Y), rel=1e-9)
    assert found["cka_unbiased"] == pytest.approx(dcor.u_distance_correlation_sqr(X, Y), rel=1e-9)


@pytest.mark.parametrize("kind", [*reference.HARD_KINDS, "huge", "one far row"])
def test_single_columns_are_sorted_and_as_precise(kind):
    X, Y = reference.hard_data(kind, 1100, d=1)
    X, Y = (X * 1e120, Y * 1e-120) if kind == "huge" else (X, Y)
    X[0] += 1e9 * (kind == "one far row")
    expected = reference.scores(precise(X, "distance"), precise(Y, "distance"))
    assert all_scores(X, Y, kernel="distance") == pytest.approx(expected, rel=1e-8)


def test_a_million_rows_of_single_columns():
    """For a standard bivariate normal, the distance correlation has a closed form."""
    (x, noise), rho = np.random.default_rng(0).normal(size=(2, 1_000_000)), 0.6
    top = rho * np.arcsin(rho) + np.sqrt(1 - rho**2) - rho * np.arcsin(rho / 2)
    expected = (top - np.sqrt(4 - rho**2) + 1) / (1 + np.pi / 3 - np.sqrt(3))
    assert ks.cka(x, rho * x + 0.8 * noise, kernel="distance") == pytest.approx(expected, abs=3e-3)


def test_sorted_and_walked_pairs_share_a_matrix():
    X, Y = reference.hard_data("plain", 1000)
    arrays = {"a": X[:, 0], "b": Y[:, 0], "wide": X, "constant": np.ones(1000)}
    found = ks.cka_matrix(arrays, kernel="distance")
    assert found["constant"].isna().all()
    for a, b in ("a", "b"), ("b", "wide"), ("a", "a"):
        expected = dcor.u_distance_correlation_sqr(arrays[a], arrays[b], method="naive")
        assert found.loc[a, b] == pytest.approx(expected, rel=1e-9)


@each_kernel
def test_a_test_is_that_of_the_peer_s_matrices(options, sigma, peer):
    X, Y = np.random.default_rng(2).normal(size=(2, 150, 3))
    Y[:, 0] += 0.15 * X[:, 0]
    found = ks.independence_test(X, Y, sigma_x=sigma, sigma_y=sigma, **options)
    expected = ks.independence_test(peer(X, X), peer(Y, Y), kernel="precomputed")
    assert 0.001 < found.pvalue == expected.pvalue
    np.testing.assert_allclose(found.null, expected.null, atol=1e-6)


@each_kernel
def test_embeddings_and_their_saved_models(options, sigma, peer, tmp_path):
    X, new = np.random.default_rng(3).normal(size=(2, 300, 4)) * [3, 2, 1, 0.5]
    theirs = KernelPCA(3, kernel="precomputed", eigen_solver="dense").fit(peer(X, X))
    ks.save_model(ours := ks.KernelPCA(3, sigma=sigma, **options).fit(X), tmp_path / "model.npz")
    expected = np.abs(theirs.transform(peer(new, X)))
    np.testing.assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, rtol=1e-8)
    for model in ours, ks.load_model(tmp_path / "model.npz"):
        np.testing.assert_allclose(np.abs(model.transform(new)), expected, atol=1e-6)


@pytest.mark.parametrize("approximation", ["fourier", "nystrom"])
@pytest.mark.parametrize("name", [name for name in PEERS if name != "distance"])
@pytest.mark.cpu_only
def test_approximations_approach_the_exact_score(name, approximation):
    (options, sigma, _), (X, Y) = PEERS[name], reference.hard_data("plain", 800)
    options = options | {"sigma_x": sigma, "sigma_y": sigma, "unbiased": True}
    size = {"fourier": 3000, "nystrom": 500}[approximation]
    found = ks.cka(X, Y, approximation=approximation, n_features=size, **options)
    assert found == pytest.approx(ks.cka(X, Y, **options), abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "matern", "smoothness": 2}, "0.5, 1.5"),
        ({"kernel": "rbf", "smoothness": 0.5}, "belongs to the matern kernel"),
        ({"kernel": "laplacian", "sigma_x": 1}, "not to laplacian"),
        ({"kernel": "distance", "approximation": "fourier"}, "not distance"),
        ({"kernel": "distance", "approximation": "nystrom"}, "distance"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ks.cka(*reference.hard_data("plain"), **options)
