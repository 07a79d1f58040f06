import subprocess
import sys
import tracemalloc

import numpy as np
import psutil
import pytest
from scipy.linalg import subspace_angles
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics import pairwise_kernels

import reference
from kernelsweep.common.blas import serial_blas
from kernelsweep.features.approximation import Approximation, approximation_of
from kernelsweep.features.maps import feature_map
from kernelsweep.kernels.catalogue import KERNELS, Rbf
from kernelsweep.kpca import eigen
from kernelsweep.kpca.embedding import Embedding, fit_embedding, represent
from kernelsweep.kpca.subspace import embedding_error

pytestmark = pytest.mark.every_device

R = np.random.default_rng
DIGITS = load_digits().data / 16
METHODS = [None, "fourier", "nystrom"]


@pytest.fixture(autouse=True)
def quiet_references():
    with serial_blas:  # On a busy machine, threaded LAPACK makes the references crawl.
        yield


def assert_close(found, expected, tolerance=1e-9):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def assert_solves(K, embedding, coordinates, tolerance=1e-9):
    """Right whichever way equal eigenvalues are rotated."""
    Kc = reference.centred(K).astype(float)
    values = np.linalg.eigvalsh(Kc)[::-1][: coordinates.shape[1]].clip(0)
    assert_close(embedding.eigenvalues, values, tolerance)
    assert_close(coordinates.T @ coordinates, np.diag(values), tolerance)
    assert_close(Kc @ coordinates, coordinates * values, 10 * tolerance)


@pytest.mark.parametrize(("n", "d"), [(40, 5), (500, 6), (800, 140), (60, 200)])
@pytest.mark.parametrize(
    ("name", "options"),
    [("rbf", {"gamma": 0.02}), ("linear", {}), ("cosine", {}), ("poly", {}), ("sigmoid", {})],
)
def test_exact_matches_scikit_learn(n, d, name, options):
    X, new = np.split(R(0).normal(size=(n + 9, d)) * np.linspace(1.5, 0.2, d) + 0.3, [n])
    embedding, coordinates = fit_embedding(X, KERNELS[name](**options), 4)
    peer = KernelPCA(4, kernel=name, eigen_solver="dense", **options)
    assert_close(coordinates, peer.fit_transform(X), 1e-8)
    assert_close(embedding.transform(new), peer.transform(new), 1e-8)
    trace = reference.centred(pairwise_kernels(X, metric=name, **options)).trace()
    assert_close(embedding.explained_variance_ratio, peer.eigenvalues_ / trace)
    assert embedding.error_estimate is None


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize("sigma", [1e-4, 0.1, 1.0, 1e7])
def test_exact_on_hard_data(kind, sigma):
    X, _ = reference.hard_data(kind, 260)
    embedding, coordinates = fit_embedding(X, Rbf(sigma=sigma), 5)
    assert_solves(reference.rbf(X, sigma, minus_one=True), embedding, coordinates)
    assert_close(embedding.transform(X), coordinates, 1e-7)


@pytest.mark.parametrize("kind", ["offset", "heavy tails"])
@pytest.mark.parametrize("d", [3, 300])
def test_linear_on_hard_data(kind, d):
    X, _ = reference.hard_data(kind, 200, d)
    assert_solves((X - X[0]) @ (X - X[0]).T, *fit_embedding(X, KERNELS["linear"](), 5))


def test_sigma_per_column_and_per_row():
    X = R(1).normal(size=(250, 3))
    for sigma in (np.array([0.5, 1, 4]), np.linspace(1, 2, 250)[:, None]):
        embedding, coordinates = fit_embedding(X, Rbf(sigma=sigma), 3)
        assert_solves(reference.rbf(X, sigma), embedding, coordinates)
    with pytest.raises(ValueError, match="sigma per row cannot project"):
        Embedding.from_arrays(embedding.to_arrays()).transform(X)


def test_precomputed_and_a_little_lopsided():
    K = pairwise_kernels(DIGITS[:520], DIGITS[:500], "rbf")
    expected, coordinates = fit_embedding(DIGITS[:500], Rbf(gamma=1 / 64), 3)
    noise = 1e-8 * R(2).normal(size=(500, 500))
    embedding, found = fit_embedding(K[:500] + noise, KERNELS["precomputed"](), 3)
    assert_close(found, coordinates, 1e-6)
    assert_close(embedding.transform(K[500:]), expected.transform(DIGITS[500:520]), 1e-6)
    with pytest.raises(ValueError, match="no rows to map back"):
        embedding.inverse_transform(found)


@pytest.mark.parametrize("count", [1, 2, 5, 300])
def test_equal_eigenvalues_are_all_found_and_turned_one_way(count):
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    X = np.c_[np.cos(angles), np.sin(angles)]
    embedding, coordinates = fit_embedding(X, Rbf(sigma=1.0), count)
    assert_solves(reference.rbf(X, 1.0), embedding, coordinates)
    # Other rounding and another solver give the same rotation and the same signs.
    other = fit_embedding(X * 3 + 1, Rbf(sigma=3.0), 100)[1]
    assert_close(coordinates[:, :5], other[:, : min(count, 5)], 1e-7)


def test_an_eigenvalue_that_repeats_many_times():
    labels = np.arange(600)[:, None] % 20
    embedding, _ = fit_embedding(labels, KERNELS["delta"](), 21)
    assert_close(embedding.eigenvalues, [30.0] * 19 + [0, 0])


def test_an_indefinite_kernel_keeps_its_positive_part():
    X = R(0).random((12, 4))
    embedding, coordinates = fit_embedding(X, KERNELS["sigmoid"](gamma=3.0, coef0=0), 12)
    K = np.tanh(3 * X @ X.T)
    assert_solves(K, embedding, coordinates)
    values = np.linalg.eigvalsh(reference.centred(K))
    assert embedding.negative_part == pytest.approx(-values[0] / np.abs(values).max())
    assert not coordinates[:, np.count_nonzero(values > 1e-12) :].any()
    assert_close(embedding.explained_variance_ratio, embedding.eigenvalues / values.sum())
    assert_close(embedding.transform(X), coordinates, 1e-7)


def test_the_negative_part_of_a_larger_kernel():
    X = R(0).normal(size=(600, 4))
    embedding, _ = fit_embedding(X, KERNELS["sigmoid"](gamma=1.0), 3)
    values = np.linalg.eigvalsh(reference.centred(np.tanh(X @ X.T + 1)))
    assert embedding.negative_part == pytest.approx(-values[0] / values[-1], rel=0.01)


@pytest.mark.parametrize("approximation", METHODS)
@pytest.mark.parametrize("n", [5, 300])
def test_constant_data_has_no_components(approximation, n):
    X = np.full((n, 3), 0.1)
    options = {"approximation": approximation_of(approximation, 50, 0)}
    embedding, coordinates = fit_embedding(X, Rbf(sigma=1.0), 2, **options)
    assert not coordinates.any()
    assert not embedding.explained_variance_ratio.any()
    assert_close(embedding.inverse_transform(coordinates), X)


class Diagonal:
    noise = 0.0

    def __init__(self, values):
        self.values, self.size = values, len(values)

    def __call__(self, vectors):
        return vectors * self.values

    def whole(self):
        return np.diag(self.values)


def test_a_flat_spectrum_converges_or_says_so():
    values = 2 - np.linspace(0, 1, 4100) ** 0.5
    assert_close(eigen.leading(Diagonal(values), 2).values, values[:2])
    values = 2 - np.linspace(0, 1, 300) ** 3
    assert_close(eigen.leading(Diagonal(values), 2).values, values[:2], 1e-13)
    with pytest.warns(eigen.NotConvergedWarning, match="residual"):
        eigen.leading(Diagonal(2 - np.linspace(0, 1, 4100) ** 3), 1)


def test_matrix_free_when_the_triangle_does_not_fit(monkeypatch):
    X = R(3).normal(size=(4500, 3)) * [3, 2, 1]
    expected = fit_embedding(X, Rbf(sigma=3.0), 3)[1]
    monkeypatch.setenv("KERNELSWEEP_MEMORY_MB", str(psutil.Process().memory_info().rss / 1e6 + 40))
    tracemalloc.start()
    found = fit_embedding(X, Rbf(sigma=3.0), 3)[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25e6  # The triangle takes 85 MB.
    assert_close(found, expected)
    with pytest.raises(ValueError, match=r"4,000 components needs .* of memory"):
        fit_embedding(X, Rbf(sigma=3.0), 4000)


@pytest.mark.parametrize("approximation", ["fourier", "nystrom"])
@pytest.mark.parametrize("n_features", [10, 200, 700])
def test_approximations_are_the_pca_of_their_features(approximation, n_features):
    X, kernel = DIGITS[:500], Rbf(sigma=3.0)
    features = feature_map(X, kernel, Approximation(approximation, n_features, 4))
    peer = PCA(3, svd_solver="full").fit(features(X).astype(float))
    options = {"approximation": Approximation(approximation, n_features, 4)}
    embedding, coordinates = fit_embedding(X, kernel, 3, **options)
    expected = peer.transform(features(DIGITS[:550]).astype(float))
    expected *= np.sign(expected[np.abs(expected[:500]).argmax(axis=0), range(3)])
    assert_close(coordinates, expected[:500], 1e-5)
    assert_close(embedding.transform(DIGITS[500:550]), expected[500:], 1e-5)


@pytest.mark.parametrize("approximation", ["fourier", "nystrom"])
@pytest.mark.parametrize("sigma", [0.3, 3.0, 1e6])
def test_many_rows_are_solved_well_within_the_approximations_error(approximation, sigma):
    X, kernel = R(5).standard_t(3, size=(9000, 8)) * np.linspace(2, 0.3, 8), Rbf(sigma=sigma)
    Z = feature_map(X, kernel, Approximation(approximation, 200))(X).astype(float)
    expected = PCA(3, svd_solver="covariance_eigh").fit_transform(Z - Z.mean(axis=0))
    embedding, found = fit_embedding(X, kernel, 3, approximation_of(approximation, 200, 0))
    assert embedding_error(found, expected)[1] < 0.2 * embedding.error_estimate + 1e-8
    assert_close(found.T @ found, np.diag(embedding.eigenvalues), 1e-6)
    assert_close(embedding.transform(X), found, 1e-5)


@pytest.mark.parametrize(
    "kernel", [Rbf(sigma=2.0), Rbf(sigma=1e7), KERNELS["poly"](), KERNELS["cosine"]()]
)
def test_nystrom_with_every_row_is_exact(kernel):
    X = np.vstack([DIGITS[:150], DIGITS[:50]])
    exact, expected = fit_embedding(X, kernel, 3)
    embedding, found = fit_embedding(X, kernel, 3, Approximation("nystrom"))
    assert_close(found, expected, 1e-8)
    assert_close(embedding.explained_variance_ratio, exact.explained_variance_ratio, 1e-8)
    assert embedding.error_estimate < 1e-8


@pytest.mark.parametrize("approximation", ["fourier", "nystrom"])
@pytest.mark.parametrize(("sigma", "count"), [(3.0, 3), (1.5, 10)])
def test_the_error_estimate_tracks_the_true_error(approximation, sigma, count):
    exact, errors = fit_embedding(DIGITS, Rbf(sigma=sigma), count)[1], []
    for n_features in (40, 200, 1000):
        options = {"approximation": approximation_of(approximation, n_features, 0)}
        embedding, found = fit_embedding(DIGITS, Rbf(sigma=sigma), count, **options)
        errors.append(embedding_error(found, exact)[1])
        assert 0.5 < embedding.error_estimate / errors[-1] < 2
    assert errors[2] < errors[0] / 3


@pytest.mark.parametrize("approximation", ["fourier", "nystrom"])
def test_approximations_stream_over_a_memory_map(approximation, tmp_path):
    np.save(tmp_path / "X.npy", np.tile(DIGITS * 16, (20, 1)).astype(np.uint8))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    tracemalloc.start()
    fit_embedding(X, Rbf(sigma=50.0), 2, approximation_of(approximation, 600, 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 600 * 4 * 0.75


@pytest.mark.parametrize("approximation", METHODS)
@pytest.mark.parametrize("n", [150, 1797, 9000])
def test_threads_and_storage_change_no_bit(approximation, n, monkeypatch, tmp_path):
    def through_a_file(arrays):
        np.savez(tmp_path / "arrays.npz", **arrays)
        with np.load(tmp_path / "arrays.npz") as stored:
            return dict(stored)

    X = R(6).normal(size=(n if approximation else min(n, 2100), 5)) * [3, 2, 1, 1, 1]
    kernel, options = Rbf(gamma=0.05), {"approximation": approximation_of(approximation, 200, 0)}
    monkeypatch.setenv("KERNELSWEEP_THREADS", "1")
    first, expected = fit_embedding(X, kernel, 3, **options)
    monkeypatch.setenv("KERNELSWEEP_THREADS", "3")
    stored = through_a_file(represent(X, kernel, **options))
    second, found = fit_embedding(X, kernel, 3, representation=stored, **options)
    np.testing.assert_array_equal(found, expected)
    loaded = Embedding.from_arrays(through_a_file(second.to_arrays()))
    np.testing.assert_array_equal(loaded.transform(X[:600] + 1), first.transform(X[:600] + 1))
    assert loaded.error_estimate == first.error_estimate


@pytest.mark.parametrize("approximation", METHODS)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int16, bool])
def test_low_precision_gives_the_float64_result(approximation, dtype):
    X = (R(7).integers(3, size=(90, 6)) * 3000 + 20000 * (dtype is not bool)).astype(dtype)
    kernel = Rbf(sigma=2.0 if dtype is bool else 6000.0)
    found, expected = (
        fit_embedding(rows, kernel, 2, approximation_of(approximation, 1000, 0))[1]
        for rows in (X, X.astype(float))
    )
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("approximation", METHODS)
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(approximation, unit):
    X, options = DIGITS[:200], {"approximation": approximation_of(approximation, 100, 0)}
    found = fit_embedding(X * unit, Rbf(sigma=3 * unit), 2, **options)[1]
    assert_close(found, fit_embedding(X, Rbf(sigma=3.0), 2, **options)[1], 1e-5)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_refusals():
    X = R(8).normal(size=(700, 3))
    embedding, _ = fit_embedding(X[:20], Rbf(sigma=1.0), 2)
    with pytest.raises(ValueError, match="has 2 columns; the embedding needs 3"):
        embedding.transform(X[:, :2])
    with pytest.raises(ValueError, match="need as many rows"):
        fit_embedding(X[:2], Rbf(sigma=1.0), 3)
    for name in ("poly", "linear"):
        with pytest.raises(ValueError, match="range of float64"):
            fit_embedding(X * 1e200, KERNELS[name](), 3)
    X[650, 1] = np.nan
    with pytest.raises(ValueError, match="row 650, column 1"):
        embedding.transform(X)


def test_embedding_error():
    A, B = R(9).normal(size=(2, 50, 3))
    turn = np.linalg.qr(B[:3]).Q
    assert embedding_error(A @ turn * 0.9, A) == pytest.approx((0, 0.1), abs=1e-10)
    angle = np.degrees(subspace_angles(A + B / 5, A).max())
    assert embedding_error(A + B / 5, A)[0] == pytest.approx(angle)
    assert embedding_error(A * [1, 1, 0], A)[0] == pytest.approx(90)


def test_heavy_libraries_stay_unloaded():
    code = "import sys, kernelsweep.kpca.embedding; print({'sklearn', 'pandas'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
