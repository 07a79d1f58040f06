import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import pairwise_kernels
from sklearn.preprocessing import KernelCenterer

import kernelsweep as ks
import reference
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.kernels.catalogue import Rbf
from kernelsweep.kernels.resolver import Operand
from kernelsweep.kernels.rules import CONVENTIONS

pytestmark = pytest.mark.every_device


def all_scores(X, Y, **options):
    return {
        "hsic": ks.hsic(X, Y, **options),
        "cka": ks.cka(X, Y, **options),
        "ka": ks.ka(X, Y, **options),
        "hsic_unbiased": ks.hsic(X, Y, unbiased=True, **options),
        "cka_unbiased": ks.cka(X, Y, unbiased=True, **options),
    }


def assert_agree(found, expected):
    for measure in ("cka", "ka", "cka_unbiased"):
        assert found[measure] == pytest.approx(expected[measure], abs=1e-9), measure
    for measure, normalised in ("hsic", "cka"), ("hsic_unbiased", "cka_unbiased"):
        scale = abs(expected[measure] / expected[normalised])
        assert found[measure] == pytest.approx(expected[measure], abs=1e-9 * scale), measure


def rbf_scores(X, Y, sigma_x, sigma_y):
    """Even extended precision needs K − 1 when sigma is wide."""
    K, L = reference.rbf(X, sigma_x), reference.rbf(Y, sigma_y)
    shifted = [
        reference.rbf(data, sigma, minus_one=np.median(matrix) > 0.5)
        for data, sigma, matrix in ((X, sigma_x, K), (Y, sigma_y, L))
    ]
    return reference.scores(*shifted) | {"ka": reference.cosine(K, L)}


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_every_rule_on_hard_data(kind, convention):
    X, Y = reference.hard_data(kind, 70)
    if convention == "notebook" and kind == "offset":
        Y = Y * 1e3  # In its own units, Y's squared distances would be far too short a sigma.
    for rule in ("scott", "silverman", "median", "mean"):
        sigmas = (reference.sigma(side, rule, None, convention) for side in (X, Y))
        found = all_scores(X, Y, sigma_x=rule, sigma_y=rule, convention=convention)
        assert_agree(found, rbf_scores(X, Y, *sigmas))


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize("d", [3, 135])
@pytest.mark.parametrize("width", [1e8, 1e3, 0.1, 0.03])
def test_very_wide_and_very_narrow_sigma(kind, d, width):
    X, Y = reference.hard_data(kind, 90, d)
    width_x = width if d == 3 or width > 1 else 2 * width
    sigma_x, sigma_y = width_x * reference.sigma(X, "median"), width * reference.sigma(Y, "median")
    assert_agree(
        all_scores(X, Y, sigma_x=sigma_x, sigma_y=sigma_y), rbf_scores(X, Y, sigma_x, sigma_y)
    )


@pytest.mark.parametrize("n", [4, 5, 31, 33, 225, 700])
def test_sizes_around_the_edges_of_tiles(n):
    X, Y = reference.hard_data("plain", n)
    K, L = RBF(1.5)(X), RBF(0.7)(Y)
    found = all_scores(X, Y, sigma_x=1.5, sigma_y=0.7)
    assert_agree(found, reference.scores(K, L))
    assert found["hsic_unbiased"] == pytest.approx(reference.hsic_unbiased(K, L), abs=1e-13)
    centred = [KernelCenterer().fit_transform(matrix) for matrix in (K, L)]
    assert found["hsic"] == pytest.approx(np.sum(centred[0] * centred[1]) / n**2, rel=1e-10)


@pytest.mark.parametrize("d", [4, 130])
@pytest.mark.parametrize("kernel", ["linear", "poly", "sigmoid", "cosine"])
def test_other_kernels_and_their_precomputed_matrices(kernel, d):
    X, Y = reference.hard_data("plain", 800, d)
    K, L = (pairwise_kernels(side + 0.5, metric=kernel) for side in (X, Y))
    expected = reference.scores(K, L)
    assert_agree(all_scores(X + 0.5, Y + 0.5, kernel=kernel), expected)
    assert_agree(all_scores(K, L, kernel="precomputed"), expected)


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
def test_the_linear_kernel_on_hard_data(kind):
    X, Y = reference.hard_data(kind)
    x, y = X.astype(np.longdouble), Y.astype(np.longdouble)
    raw = reference.cosine(x @ x.T, y @ y.T)
    x, y = x - x[1], y - y[1]
    assert_agree(
        all_scores(X, Y, kernel="linear"), reference.scores(x @ x.T, y @ y.T) | {"ka": raw}
    )


def test_sigma_per_column_per_row_and_shared():
    X, Y = reference.hard_data("heavy tails")
    per_column = [[reference.sigma(column, "median", 20) for column in side.T] for side in (X, Y)]
    options = {"per_dimension": True, "percent": 20}
    assert_agree(all_scores(X, Y, **options), rbf_scores(X, Y, *map(np.array, per_column)))
    shared = np.mean(per_column[0] + per_column[1])
    assert_agree(all_scores(X, Y, shared=True, **options), rbf_scores(X, Y, shared, shared))
    per_row = np.linspace(1, 3, len(X))[:, None]
    assert_agree(all_scores(X, Y, sigma_x=per_row, sigma_y=2), rbf_scores(X, Y, per_row, 2))


def test_labels_against_numbers():
    X, Y = reference.hard_data("plain")
    labels = np.where(Y[:, 0] > 0, "up", "down")
    expected = reference.scores(reference.rbf(X, 2), (labels[:, None] == labels) * 1.0)
    assert_agree(all_scores(X, labels, sigma_x=2, kernel_y="delta"), expected)


def test_kornblith_et_als_demo():
    rng = np.random.RandomState(1337)
    X = rng.randn(100, 10)
    Y = rng.randn(100, 10) + X
    assert ks.cka(X, Y, kernel="linear") == pytest.approx(0.55761, abs=5e-6)
    assert ks.cka(X, Y, kernel="linear", unbiased=True) == pytest.approx(0.51346, abs=5e-6)


def test_a_kernel_that_says_nothing_is_named():
    X, Y = reference.hard_data("plain")
    assert ks.cka(X, Y, sigma_x=1e-9, sigma_y=1e-9) == pytest.approx(1)
    with pytest.raises(ValueError, match="Y's kernel is flat off its diagonal"):
        ks.cka(X, Y, sigma_y=1e-9, unbiased=True)
    with pytest.raises(ValueError, match="X's kernel is flat off its diagonal"):
        ks.cka(np.arange(len(Y)) == 7, Y, unbiased=True)
    with pytest.raises(ValueError, match="overflow"):
        ks.cka(X * 1e60, Y, kernel="poly")


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid", "cosine", "delta"])
@pytest.mark.parametrize("d", [2, 131])
def test_constant_input_under_every_kernel(kernel, d):
    X, Y = np.full((50, d), 0.1), np.round(reference.hard_data("plain", 50)[1])
    assert ks.hsic(X, Y, kernel=kernel) == ks.hsic(X, Y, kernel=kernel, unbiased=True) == 0
    with pytest.raises(ValueError, match="X is constant"):
        ks.cka(X, Y, kernel=kernel)


@pytest.mark.parametrize(
    ("Y", "options", "message"),
    [
        (np.arange(8), {}, "X has 9 rows and Y has 8"),
        (list("abcdefghi"), {}, "kernel='delta'"),
        (np.arange(9) * 1j, {}, "real numbers"),
        (np.arange(9), {"sigma_y": 0}, "sigma_y must be positive"),
        (np.arange(9), {"sigma_x": 1, "gamma": 1}, "not both"),
        (np.arange(9), {"kernel": "linear", "sigma_x": 1}, "belongs to the rbf kernel"),
    ],
)
def test_bad_input_is_refused(Y, options, message):
    with pytest.raises(ValueError, match=message):
        ks.cka(np.arange(9), Y, **options)


@pytest.mark.cpu_only
@pytest.mark.parametrize("kind", ["plain", "heavy tails", "ties"])
def test_a_sweep_of_sigmas_gives_the_bits_of_each_alone(kind):
    X, Y = reference.hard_data(kind, 900, 20)
    sigmas = np.geomspace(0.01, 1e4, 13).tolist()
    grids = [Grid([Operand("X", X, Rbf(s))], [Operand("Y", Y, Rbf(s))]) for s in sigmas]
    for grid, together in zip(grids, inner_products(grids), strict=True):
        assert np.array_equal(together.values, inner_products([grid])[0].values)
