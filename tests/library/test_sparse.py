"""Sparse rows give the answers of dense ones, and are never dense as a whole."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import decomposition

import kernelsweep as ks
from kernelsweep.common.arrays import as_rows, column_moments, is_graded, standardize
from kernelsweep.common.outliers import resistant_moments
from kernelsweep.common.sparse import SparseRows

R = np.random.default_rng
pytestmark = [
    pytest.mark.every_device,
    pytest.mark.filterwarnings("ignore::kernelsweep.common.errors.CollapsedKernelWarning"),
]


def draw(rows, columns, density, seed=0):
    rng = R(seed)
    return sparse.random_array((rows, columns), density=density, rng=rng, data_sampler=rng.normal)


DENSE = draw(450, 140, 0.1).toarray()
DENSE[:, 3], DENSE[:, 4], DENSE[7], DENSE[8] = (
    1e4 + DENSE[:, 3],
    2.5,
    DENSE[6],
    DENSE[5] * (1 + 1e-9),
)
PLAIN = draw(450, 140, 0.1).toarray() * (np.arange(450) != 9)[:, None]
Y = PLAIN[:, :70].sum(axis=1) + R(1).normal(size=450)
KERNELS = [
    *({"kernel": name} for name in ("rbf", "matern", "laplacian", "distance", "linear", "cosine")),
    {"kernel": "poly", "degree": 2},
    {"kernel": lambda A, B: (A @ B.T) ** 2},
    {"per_dimension": True},
    {"percent": 10},
]


@pytest.mark.parametrize("options", KERNELS, ids=lambda options: str(options)[:24])
@pytest.mark.parametrize("form", ["plain", "offset", "standardised"])
def test_scores_and_kernels_are_those_of_the_dense_rows(options, form):
    dense = PLAIN if form == "plain" else DENSE
    rows = SparseRows.of(dense)
    if form == "standardised":
        dense, rows = standardize(dense), standardize(rows)
        assert isinstance(rows, SparseRows)
    both = dense, rows
    np.testing.assert_allclose(
        *(ks.kernel_matrix(X[:40], X, **options) for X in both), rtol=1e-9, atol=1e-12
    )
    if form != "offset" or options.get("kernel") in (
        None,
        "rbf",
        "matern",
        "laplacian",
        "distance",
    ):
        np.testing.assert_allclose(*(ks.cka(X, Y, unbiased=True, **options) for X in both), 1e-9)
        np.testing.assert_allclose(*(ks.ka(X, Y, **options) for X in both), 1e-9)


def test_column_statistics_are_those_of_the_dense_rows():
    dense = np.c_[DENSE, PLAIN[:, 0] > 0, np.sign(PLAIN[:, 1])]
    dense[0, 20] = -9999
    for statistic in column_moments, resistant_moments, is_graded:
        np.testing.assert_allclose(statistic(SparseRows.of(dense)), statistic(dense), 1e-9)
    for rule in "mean", "scott":
        np.testing.assert_allclose(
            *(ks.estimate_sigma(X, rule) for X in (dense, SparseRows.of(dense)))
        )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sigma_x": "median"},
        {"groups": np.arange(450) // 10},
        {"given": PLAIN[:, 1] + Y},
        {"difference": True},
        {"approximation": "nystrom", "sigma_x": "median"},
    ],
    ids=lambda options: " ".join(options),
)
def test_tests_and_intervals_are_those_of_the_dense_rows(options):
    dense, found = (ks.independence_test(X, Y, **options) for X in (PLAIN, SparseRows.of(PLAIN)))
    assert found.statistic == pytest.approx(dense.statistic, rel=1e-6)
    assert (found.pvalue, found.method) == (pytest.approx(dense.pvalue, abs=0.01), dense.method)
    np.testing.assert_allclose(
        *(ks.cka_interval(X, Y, **options) for X in (PLAIN, SparseRows.of(PLAIN))), atol=1e-6
    )


WIDE = draw(2000, 50_000, 6e-4).tocsr()


def peak_of(call):
    call()  # Compiling is no part of it.
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "call",
    [
        lambda y: ks.cka(WIDE, y),
        lambda y: ks.cka(WIDE.tocoo(), WIDE.tocsc(), kernel="linear"),
        lambda y: ks.cka_matrix({"a": WIDE, "y": y}, kernel="cosine"),
        lambda y: ks.independence_test(WIDE, y, permutations=19),
        lambda y: ks.cka(WIDE, y, approximation="nystrom", n_features=200),
        lambda y: ks.KernelPCA(2).fit(WIDE).transform(WIDE),
        lambda y: ks.KernelPCA(2, approximation="nystrom", n_features=200).fit(WIDE),
    ],
)
def test_a_wide_matrix_stays_sparse(call):
    assert peak_of(lambda: call(R(0).normal(size=2000))) < 120e6  # Dense, it is 800 MB.


@pytest.mark.parametrize("options", [{"kernel": "rbf", "gamma": 0.02}, {"kernel": "cosine"}])
def test_kernel_pca_is_scikit_learn_s_and_can_be_saved(options, tmp_path):
    train, new = sparse.csr_matrix(WIDE[:400]), WIDE[400:420]
    ours, peer = (
        ks.KernelPCA(3, **options),
        decomposition.KernelPCA(3, eigen_solver="dense", **options),
    )
    np.testing.assert_allclose(ours.fit_transform(train), peer.fit_transform(train), atol=1e-6)
    np.testing.assert_allclose(ours.transform(new), peer.transform(new), atol=1e-6)
    ks.save_model(ours, tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < 3e6
    placed = ks.load_model(tmp_path / "model.npz").transform(new.toarray())
    np.testing.assert_allclose(placed, ours.transform(new), atol=1e-12)


def test_fourier_features_of_sparse_rows_are_those_of_dense_ones():
    rows = draw(1500, 2000, 0.01)
    assert isinstance(as_rows(rows), SparseRows)
    model = ks.KernelPCA(2, approximation="fourier", n_features=100).fit(rows)
    np.testing.assert_allclose(model.transform(rows), model.transform(rows.toarray()), atol=1e-5)


def test_repeated_entries_add_up_and_the_input_is_left_alone():
    matrix = sparse.csr_array(([1.0, 2, 3], [5, 1, 5], [0, 3, *[3] * 99]), (100, 50_000))
    assert as_rows(matrix)[0][[1, 5]].tolist() == [2, 4]
    assert matrix.indices.tolist() == [5, 1, 5]


def test_a_sparse_frame_stays_sparse():
    frame = pd.DataFrame(draw(9000, 300, 0.01).toarray()).astype(pd.SparseDtype(float, 0))
    assert isinstance(as_rows(frame), SparseRows)


def test_a_missing_value_is_placed():
    matrix = WIDE.copy()
    matrix.data[matrix.indptr[7]] = np.nan
    with pytest.raises(ValueError, match=f"NaN.* row 7, column {matrix.indices[matrix.indptr[7]]}"):
        ks.cka(matrix, WIDE)
