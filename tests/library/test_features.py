import numpy as np
import pytest
from sklearn.metrics import pairwise_kernels

import reference
from kernelsweep.features.approximation import Approximation
from kernelsweep.features.maps import FeatureMap, feature_map
from kernelsweep.kernels.catalogue import KERNELS, Rbf

pytestmark = pytest.mark.every_device

R = np.random.default_rng


def products(X, kernel, approximation, count, *, centred=False):
    Z = feature_map(X, kernel, Approximation(approximation, count, 0))(X).astype(float)
    Z -= Z.mean(axis=0) * centred
    return Z @ Z.T


def test_fourier_features_have_the_right_constant():
    X = R(0).normal(size=(200, 2))
    error = products(X, Rbf(gamma=0.5), "fourier", 5000) - reference.rbf(X, 1.0)
    assert 0.02 < np.abs(error).max() < 0.06


@pytest.mark.parametrize("kind", [*reference.HARD_KINDS, "far clusters"])
@pytest.mark.parametrize("unit", [1e-200, 1.0, 1e200])
def test_fourier_features_on_hard_data(kind, unit):
    X, _ = reference.hard_data(kind)
    X[::2] += 1e9 * (kind == "far clusters")
    sigma = np.array([0.5, 1.0, 3.0])
    found = products(X * unit, Rbf(sigma=sigma * unit), "fourier", 4000)
    assert np.abs(found - reference.rbf(X, sigma)).max() < 0.08


@pytest.mark.parametrize("sigma", [10.0, 1e4, 1e8])
@pytest.mark.parametrize(("approximation", "tolerance"), [("fourier", 0.08), ("nystrom", 1e-9)])
def test_a_wide_sigma_keeps_the_centred_kernel(sigma, approximation, tolerance):
    X = R(1).normal(size=(100, 3))
    expected = reference.centred(reference.rbf(X, sigma, minus_one=True))
    found = products(X, Rbf(sigma=sigma), approximation, 4000, centred=True)
    assert np.abs(found - expected).max() < tolerance * np.abs(expected).max()


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize("d", [2, 140])
@pytest.mark.parametrize("sigma", [1e-3, 1.0, 30.0])
def test_nystrom_with_every_row_is_exact(kind, d, sigma):
    X, _ = reference.hard_data(kind, 150, d)
    found = products(X, Rbf(sigma=sigma), "nystrom", 1000)
    assert np.abs(found - reference.rbf(X, sigma)).max() < 1e-9


@pytest.mark.parametrize("d", [4, 90])
@pytest.mark.parametrize(
    ("name", "options"),
    [("linear", {}), ("cosine", {}), ("poly", {}), ("poly", {"coef0": 0, "degree": 2})],
)
def test_nystrom_with_other_kernels(name, options, d):
    X = R(2).normal(size=(60, d)) + 1
    expected = pairwise_kernels(X, metric=name, **options)
    found = products(X, KERNELS[name](**options), "nystrom", 60)
    np.testing.assert_allclose(found, expected, atol=1e-9 * expected.max())


def test_nystrom_is_the_textbook_formula_on_its_landmarks():
    X = R(3).normal(size=(400, 8))
    features = feature_map(X, Rbf(gamma=0.1), Approximation("nystrom", 200, 0))
    landmarks = features.to_arrays()["landmarks"]
    across, among = (pairwise_kernels(A, landmarks, "rbf", gamma=0.1) for A in (X, landmarks))
    expected = across @ np.linalg.solve(among, across.T)
    np.testing.assert_allclose(features(X) @ features(X).T, expected, atol=1e-10)


def test_nystrom_keeps_one_landmark_per_label():
    labels = R(4).integers(5, size=(300, 1))
    assert feature_map(labels, KERNELS["delta"](), Approximation("nystrom", 100, 0)).size == 5
    found = products(labels, KERNELS["delta"](), "nystrom", 100)
    np.testing.assert_allclose(found, labels == labels.T, atol=1e-12)


@pytest.mark.parametrize("approximation", ["fourier", "nystrom"])
def test_maps_are_seeded_take_any_type_and_survive_a_file(approximation, tmp_path):
    pixels = R(5).integers(256, size=(80, 6), dtype=np.uint8)
    kernel = Rbf(sigma=np.linspace(100, 200, 6))
    expected = feature_map(pixels.astype(float), kernel, Approximation(approximation, 30, 7))(
        pixels.astype(float)
    )
    np.savez(
        tmp_path / "map.npz",
        **feature_map(pixels, kernel, Approximation(approximation, 30, 7)).to_arrays(),
    )
    with np.load(tmp_path / "map.npz") as arrays:
        np.testing.assert_array_equal(FeatureMap.from_arrays(arrays)(pixels), expected)
    assert not np.allclose(
        feature_map(pixels, kernel, Approximation(approximation, 30, 8))(pixels), expected
    )


@pytest.mark.parametrize(
    ("kernel", "approximation", "count", "message"),
    [
        (KERNELS["poly"](), "fourier", 5, "rbf kernel, not poly"),
        (KERNELS["sigmoid"](), "nystrom", 5, "positive semi-definite"),
        (KERNELS["poly"](coef0=-1), "nystrom", 5, "positive semi-definite"),
        (KERNELS["precomputed"](), "nystrom", 5, "rows of data"),
        (Rbf(sigma=np.arange(1.0, 5)[:, None]), "nystrom", 5, "sigma per row"),
        (Rbf(sigma=1.0), "nystroem", 5, "did you mean 'nystrom'"),
        (Rbf(sigma=1.0), "fourier", 0, "n_features"),
        (Rbf(sigma=1.0), "fourier", 10**12, "memory"),
    ],
)
def test_refusals(kernel, approximation, count, message):
    with pytest.raises(ValueError, match=message):
        feature_map(np.eye(4), kernel, Approximation(approximation, count, 0))
