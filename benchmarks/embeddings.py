"""Kernel PCA against scikit-learn. Needs Debian's dataset-fashion-mnist."""

import gzip
from functools import cache, partial
from pathlib import Path

import idx2numpy
import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA, KernelPCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.pipeline import make_pipeline

import kernelsweep as ks
from harness import Comparison, Contest
from kernelsweep.kpca.subspace import procrustes_error

IMAGES = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
FEATURES = 2000


@cache
def pixels() -> np.ndarray:
    with gzip.open(IMAGES) as file:
        return idx2numpy.convert_from_file(file).reshape(-1, 784)


def data(rows: int, columns: int) -> tuple[np.ndarray, float]:
    """Images, or Gaussian points where there are few columns, with the median rule's gamma."""
    if columns == 784:
        X = pixels()[:rows] / 255
    else:
        X = np.random.default_rng(0).normal(size=(rows, columns)) * np.linspace(2, 1, columns)
    return X, 0.5 / ks.estimate_sigma(X[:1000]) ** 2


def exact_models(count: int, gamma: float) -> tuple[ks.KernelPCA, KernelPCA]:
    # At 10,000 rows ARPACK takes about 60% of the time of the randomized solver.
    peer = KernelPCA(count, kernel="rbf", gamma=gamma, eigen_solver="arpack", random_state=0)
    return ks.KernelPCA(count, gamma=gamma), peer


def exact(rows: int, columns: int, count: int) -> Contest:
    X, gamma = data(rows, columns)
    ours, theirs = (partial(model.fit_transform, X) for model in exact_models(count, gamma))
    return Contest(ours, theirs, procrustes_error)


def every_component(rows: int) -> Contest:
    X, gamma = data(rows, 784)
    models = ks.KernelPCA(None, gamma=gamma), KernelPCA(kernel="rbf", gamma=gamma)
    ours, theirs = (partial(model.fit_transform, X) for model in models)
    return Contest(ours, theirs, lambda a, b: procrustes_error(a[:, :20], b[:, :20]))


def of_words(rows: int) -> Contest:
    """Like TF-IDF: rows of length 1, whose words follow Zipf's law."""
    words = np.random.default_rng(0).zipf(1.2, size=(rows, 100)) % 50_000
    places = np.repeat(np.arange(rows), 100), words.ravel()
    X = TfidfTransformer().fit_transform(sparse.csr_matrix((np.ones(words.size), places)))
    ours, theirs = (partial(model.fit_transform, X) for model in exact_models(3, 1.0))
    return Contest(ours, theirs, procrustes_error, tolerance=1e-6)


def transform(columns: int) -> Contest:
    X, gamma = data(15_000, columns)
    fitted = (model.fit(X[:5000]) for model in exact_models(3, gamma))
    ours, theirs = (partial(model.transform, X[5000:]) for model in fitted)
    return Contest(ours, theirs, procrustes_error)


def approximate(approximation: str, dtype: type) -> Contest:
    """The two sides draw different features, so they must agree on the size of their error."""
    X, gamma = data(60_000, 784)
    X = X.astype(dtype, copy=False)
    ours = ks.KernelPCA(3, gamma=gamma, approximation=approximation, n_features=FEATURES)
    sampler = RBFSampler if approximation == "fourier" else Nystroem
    theirs = make_pipeline(
        sampler(gamma=gamma, n_components=FEATURES, random_state=0),
        PCA(3, svd_solver="arpack", copy=False, random_state=0),
    )

    def error_ratio(found: np.ndarray, peers: np.ndarray) -> float:
        return exact_residual(X, gamma, found) / exact_residual(X, gamma, peers)

    return Contest(
        partial(ours.fit_transform, X),
        partial(theirs.fit_transform, X),
        error_ratio,
        tolerance=1.5,
        warm_theirs=partial(theirs.fit_transform, X[:3000]),
    )


def exact_residual(X: np.ndarray, gamma: float, coordinates: np.ndarray) -> float:
    """How far the exact kernel moves the coordinates of 500 rows; 0 for exact components."""
    coordinates = coordinates - coordinates.mean(axis=0, dtype=np.float64)
    checked = slice(None, None, len(X) // 500)
    weights = coordinates / np.square(coordinates).sum(axis=0)
    moved = ks.kernel_matrix(X[checked], X, gamma=gamma) @ weights - coordinates[checked]
    return float(np.linalg.norm(moved - moved.mean(axis=0)) / np.linalg.norm(coordinates[checked]))


PEER = "scikit-learn KernelPCA, ARPACK"
COMPARISONS = [
    *(
        Comparison(
            f"Exact kernel PCA, n = 10,000, d = {columns}, {count} components",
            PEER,
            partial(exact, 10_000, columns, count),
        )
        for columns in (3, 784)
        for count in (3, 20)
    ),
    *(
        Comparison(
            f"{name}, 60,000 × 784 in {dtype.__name__}, 2,000 features",
            f"scikit-learn {peer} + PCA",
            partial(approximate, approximation, dtype),
        )
        for name, approximation, peer, dtype in (
            ("RKPCA", "fourier", "RBFSampler", np.float64),
            ("RKPCA", "fourier", "RBFSampler", np.float32),
            ("Nyström kernel PCA", "nystrom", "Nystroem", np.float64),
        )
    ),
    *(
        Comparison(
            f"Exact kernel PCA, n = {rows:,}, d = {columns}, 3 components",
            PEER,
            partial(exact, rows, columns, 3),
        )
        for rows, columns in ((200, 2), (1000, 784))
    ),
    Comparison(
        "Kernel PCA, n = 3,000, d = 784, every component",
        "scikit-learn KernelPCA",
        partial(every_component, 3000),
    ),
    Comparison("Sparse kernel PCA, n = 8,000, d = 50,000", PEER, partial(of_words, 8000)),
    *(
        Comparison(
            f"Projecting 10,000 new rows, n = 5,000, d = {columns}",
            "scikit-learn KernelPCA.transform",
            partial(transform, columns),
        )
        for columns in (3, 784)
    ),
]
