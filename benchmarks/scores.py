"""Scores, bandwidths and kernel matrices, against their peers."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel

import kernelsweep as ks
from harness import Comparison, Contest, gap


def data(rows, columns):
    X, noise = np.random.default_rng(0).normal(size=(2, rows, columns))
    return X, np.sin(X) + noise


def relative_gap(ours, theirs):
    return np.abs(np.divide(ours, theirs) - 1).max()


def in_place_cka(K, L):
    for matrix in (K, L):
        means = matrix.mean(axis=0)
        means -= means.mean() / 2
        matrix -= means
        matrix -= means[:, None]
    return np.vdot(K, L) / np.sqrt(np.vdot(K, K) * np.vdot(L, L))


def bare_rbf(X, gamma):
    """`rbf_kernel` without scikit-learn's checks, which dominate on small input."""
    K = X @ X.T
    halves = K.diagonal() / 2
    K -= halves
    K -= halves[:, None]
    K *= 2 * gamma
    return np.exp(K, out=K)


def given_sigma(rows, columns, build=rbf_kernel):
    (X, Y), sigma = data(rows, columns), columns**0.5

    def theirs():
        return in_place_cka(*(build(side, gamma=0.5 / sigma**2) for side in (X, Y)))

    return Contest(lambda: ks.cka(X, Y, sigma_x=sigma, sigma_y=sigma), theirs, gap)


def median_rule():
    """hyppo's statistic is unbiased CKA with X's bandwidth on both sides. We estimate both."""
    from hyppo.independence import Hsic

    X, Y = data(5000, 10)
    sigma = ks.estimate_sigma(X)
    alike = ks.cka(X, Y, sigma_x=sigma, sigma_y=sigma, unbiased=True)
    return Contest(
        partial(ks.cka, X, Y, unbiased=True),
        partial(Hsic().statistic, X, Y),
        lambda _, theirs: gap(alike, theirs),
    )


def median_sigma(rows, columns):
    X, _ = data(rows, columns)

    def theirs():
        return np.sqrt(np.median(pdist(X, "sqeuclidean"), overwrite_input=True))

    return Contest(partial(ks.estimate_sigma, X), theirs, relative_gap)


def neighbour_sigma(per_dimension):
    X, _ = data(5000, 10)

    def theirs():
        parts = X.T[:, :, None] if per_dimension else [X]
        return [np.median(np.sort(squareform(pdist(p, "sqeuclidean")))[:, 750]) for p in parts]

    options = {"percent": 15, "per_dimension": per_dimension, "convention": "notebook"}
    return Contest(partial(ks.estimate_sigma, X, **options), theirs, relative_gap)


def two_products():
    X, Y = data(5000, 784)
    expected = in_place_cka(*(rbf_kernel(side, gamma=0.5 / 784) for side in (X, Y)))
    out = np.empty((5000, 5000))
    from scipy.linalg.blas import dsyrk

    def theirs():
        """One triangle each, into a standing buffer: the floor, and no way to get a score."""
        for side in (X, Y):
            dsyrk(1.0, side.T, c=out.T, trans=1, overwrite_c=True)

    ours = partial(ks.cka, X, Y, sigma_x=28, sigma_y=28)
    return Contest(ours, theirs, lambda found, _: gap(found, expected))


def other_kernel(kernel, rows, columns):
    X, Y = data(rows, columns)

    def theirs():
        if kernel == "linear" and columns < rows:  # The feature form.
            x, y = X - X.mean(axis=0), Y - Y.mean(axis=0)
            return np.linalg.norm(x.T @ y) ** 2 / np.linalg.norm(x.T @ x) / np.linalg.norm(y.T @ y)
        return in_place_cka(*(pairwise_kernels(side, metric=kernel) for side in (X, Y)))

    return Contest(partial(ks.cka, X, Y, kernel=kernel), theirs, gap)


def matern(rows, columns):
    X, Y = data(rows, columns)
    ours = partial(ks.cka, X, Y, kernel="matern", sigma_x=3, sigma_y=3)
    return Contest(ours, lambda: in_place_cka(*map(Matern(3, nu=1.5), (X, Y))), gap)


def distance(rows, columns):
    import dcor

    X, Y = data(rows, columns)
    ours = partial(ks.cka, X, Y, kernel="distance")
    return Contest(ours, partial(dcor.distance_correlation_sqr, X, Y), gap)


def single_columns(tails):
    """dcor's kernel is another one, so ours is checked against Nyström features."""
    import dcor

    rng = np.random.default_rng(0)
    x = getattr(rng, tails)(size=100_000)
    y = np.sin(x) + rng.normal(size=len(x))
    expected = ks.cka(x, y, approximation="nystrom")
    theirs = partial(dcor.distance_correlation_sqr, x, y)
    return Contest(partial(ks.cka, x, y), theirs, lambda ours, _: gap(ours, expected), 1e-4)


def own_function():
    X, Y = data(5000, 10)

    def cauchy(A, B):
        return 1 / (1 + cdist(A, B, "sqeuclidean"))

    ours = partial(ks.cka, X, Y, kernel=cauchy)
    return Contest(ours, lambda: in_place_cka(cauchy(X, X), cauchy(Y, Y)), gap)


def ard():
    (X, Y), sigma = data(3000, 40), np.linspace(3, 9, 40)

    def theirs():
        return in_place_cka(*(rbf_kernel(side / sigma, gamma=0.5) for side in (X, Y)))

    return Contest(partial(ks.cka, X, Y, sigma_x=sigma, sigma_y=sigma), theirs, gap)


def matrix():
    X, _ = data(4000, 20)
    np.testing.assert_allclose(ks.kernel_matrix(X[:50], sigma=4), RBF(4)(X[:50]))
    ours, theirs = partial(ks.kernel_matrix, X, sigma=4), partial(rbf_kernel, X, gamma=1 / 32)
    return Contest(ours, theirs, relative_gap)


NUMPY, PDIST = "in-place NumPy on `rbf_kernel`", "`pdist` + `np.median`"
SIZE = "n = 5,000, d = 10"
COMPARISONS = [
    Comparison(f"CKA with given sigmas, {SIZE}", NUMPY, partial(given_sigma, 5000, 10)),
    Comparison(f"CKA with the median rule, {SIZE}", "hyppo's `Hsic().statistic`", median_rule),
    Comparison(f"Exact median sigma, {SIZE}", PDIST, partial(median_sigma, 5000, 10)),
    Comparison(
        f"Per-dimension k-th neighbour sigma, {SIZE}",
        "the notebook's method",
        partial(neighbour_sigma, True),
    ),
    Comparison("RBF CKA, n = 5,000, d = 784", "two symmetric products alone", two_products),
    Comparison("One score, n = 100, d = 10", NUMPY, partial(given_sigma, 100, 10)),
    Comparison(
        "One score, n = 100, d = 10",
        "in-place NumPy alone",
        partial(given_sigma, 100, 10, bare_rbf),
    ),
    Comparison(
        f"k-th neighbour sigma, {SIZE}", "the notebook's method", partial(neighbour_sigma, False)
    ),
    Comparison("Exact median sigma, n = 300, d = 5", PDIST, partial(median_sigma, 300, 5)),
    Comparison(
        "Exact median sigma, n = 2,000, d = 1,500", PDIST, partial(median_sigma, 2000, 1500)
    ),
    Comparison("Tall RBF CKA, n = 20,000, d = 2", NUMPY, partial(given_sigma, 20_000, 2)),
    Comparison("Wide RBF CKA, n = 300, d = 20,000", NUMPY, partial(given_sigma, 300, 20_000)),
    Comparison("ARD CKA, n = 3,000, d = 40", NUMPY, ard),
    *(
        Comparison(
            f"CKA, {kernel} kernel, n = 3,000, d = 40",
            "in-place NumPy on `pairwise_kernels`",
            partial(other_kernel, kernel, 3000, 40),
        )
        for kernel in ("poly", "sigmoid", "cosine", "laplacian")
    ),
    *(
        Comparison(f"{name}, n = {rows:,}, d = {columns}", peer, partial(setup, rows, columns))
        for name, peer, setup, sizes in (
            ("Matérn CKA", "in-place NumPy on `Matern`", matern, [(5000, 10), (2000, 784)]),
            (
                "Distance correlation",
                "dcor",
                distance,
                [(5000, 10), (1000, 100), (2000, 1), (100_000, 1)],
            ),
        )
        for rows, columns in sizes
    ),
    *(
        Comparison(
            f"RBF CKA of two {tails} columns, n = 100,000",
            "dcor's sorting method",
            partial(single_columns, tails),
        )
        for tails in ("normal", "lognormal")
    ),
    Comparison(
        f"CKA with a user's function, {SIZE}", "in-place NumPy on its whole matrices", own_function
    ),
    Comparison(
        "Linear CKA, n = 100,000, d = 100",
        "NumPy's feature form",
        partial(other_kernel, "linear", 100_000, 100),
    ),
    Comparison("Kernel matrix, n = 4,000, d = 20", "`rbf_kernel`", matrix),
]
