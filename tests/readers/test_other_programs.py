"""Files as other programs' own libraries write them."""

import struct
import sys
from pathlib import Path

import anndata
import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import scipy.io
from safetensors.numpy import save_file
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import kernelsweep as ks
from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import FileSource, digest

X = np.random.default_rng(0).normal(size=(12, 4)).round(3).clip(0)
KINDS = list("abc") * 4
ARFF = """% A comment.
@RELATION weather
@ATTRIBUTE 'air heat' NUMERIC
@attribute sky {sunny, 'light rain'}
@DATA
1.5,sunny
?,sunny
2.5,'light rain'
3,?
"""


def test_arff(write):
    x = load(FileSource(write(ARFF, "x.arff"), drop_missing=True)).x
    assert x.names == ("air heat", "sky=light rain", "sky=sunny")
    assert x.values.tolist() == [[1.5, 0, 1], [2.5, 1, 0]]


def test_arff_with_sparse_rows_and_with_dates(write):
    x = load(FileSource(write(ARFF + "{0 4.5}\n", "x.arff"), drop_missing=True)).x
    assert x.values[-1].tolist() == [4.5, 0, 1]
    with pytest.raises(ValueError, match=r"line 3.*save any other as CSV"):
        load(FileSource(write(ARFF.replace("NUMERIC", 'DATE "yyyy"'), "x.arff")))


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm(tmp_path, zero_based):
    dump_svmlight_file(
        X, np.arange(12) % 2, str(path := tmp_path / "x.libsvm"), zero_based=zero_based
    )
    data = load(FileSource(path))
    np.testing.assert_allclose(data.x.values, X)
    assert data.labels.tolist() == list("01" * 6)
    assert load(FileSource(path, y=("label",))).y.values.ravel().tolist() == [0, 1] * 6
    narrow = tmp_path / "new.libsvm"  # Its last feature is zero throughout, and so unwritten.
    dump_svmlight_file(X * [1, 1, 1, 0], np.zeros(12), str(narrow), zero_based=zero_based)
    np.testing.assert_allclose(load(FileSource(narrow), data.x.layout).x.values, X * [1, 1, 1, 0])
    with pytest.raises(ValueError, match=r"looks like libsvm.*\.libsvm"):
        load(FileSource(path.rename(tmp_path / "a9a")))


def test_stata_keeps_its_value_labels_and_gaps(tmp_path):
    frame = pd.DataFrame({"wage": [np.nan, *X[1:, 0]], "kind": pd.Categorical(KINDS)})
    frame.to_stata(path := tmp_path / "x.dta", write_index=False)
    x = load(FileSource(path, drop_missing=True)).x
    np.testing.assert_array_equal(x.values, pd.get_dummies(frame[1:]).astype(float))


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad(tmp_path, stored):
    cells = pd.DataFrame(
        {"kind": pd.Categorical(KINDS), "depth": X[:, 0]}, pd.Index(list("ABCDEFGHIJKL"), object)
    )
    cells["kind"] = cells["kind"].cat.set_categories(pd.Index(list("abc"), object))
    genes = pd.DataFrame(index=pd.Index(["TP53", "MYC", "EGFR", "CD4"], object))
    with pd.option_context("future.infer_string", False):
        anndata.AnnData(stored(X), cells, genes, obsm={"X_pca": X[:, :2]}).write_h5ad(
            path := tmp_path / "x.h5ad"
        )
    data = load(FileSource(path, label="kind", y=("MYC",)))
    assert (data.x.names, data.labels.tolist(), data.ids[0]) == (
        ("TP53", "EGFR", "CD4"),
        KINDS,
        "A",
    )
    np.testing.assert_array_equal(np.c_[data.x.values, data.y.values], X[:, [0, 2, 3, 1]])
    np.testing.assert_array_equal(load(FileSource(path, x=("X_pca",))).x.values, X[:, :2])


def test_h5ad_names_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(ValueError, match=r"pip install '\.\[h5ad\]'"):
        load(FileSource(write("x", "x.h5ad")))


def test_a_folder_of_parquet_parts(tmp_path):
    frame = pd.DataFrame({"v": X[:, 0], "kind": sorted(KINDS)})
    frame.to_parquet(path := tmp_path / "parts", partition_cols=["kind"])
    (path / "_SUCCESS").touch()
    np.testing.assert_array_equal(
        load(FileSource(path)).x.values, pd.get_dummies(frame).astype(float)
    )
    before = digest(path)
    (path / "kind=c").rename(path / "kind=d")
    assert digest(path) != before


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_safetensors(tmp_path, dtype):
    save_file({"h.10": X.astype(dtype), "h.2": X.astype(dtype)}, path := tmp_path / "x.safetensors")
    layers = ks.load_layers(path)
    assert list(layers) == ["h.2", "h.10"]
    np.testing.assert_array_equal(layers["h.2"], X.astype(dtype).astype(float))


@pytest.mark.parametrize(
    "name, advice",
    [
        ("x.pt", "pickle.*safetensors"),
        ("x.sav", "SPSS"),
        ("x.rds", "write.csv"),
        ("x.pkl.gz", "pickle"),
    ],
)
def test_what_is_not_read_says_how_to_convert(write, name, advice):
    with pytest.raises(ValueError, match=advice):
        load(FileSource(write("anything", name)))


def test_a_matlab_file_with_a_function_handle(tmp_path):
    """SciPy ships this file, which MATLAB wrote. Its workspace is a hidden array of bytes."""
    theirs = (Path(scipy.io.matlab.__file__).parent / "tests/data/sqr.mat").read_bytes()
    scipy.io.savemat(path := tmp_path / "x.mat", {"X": X, "names": np.array(["a", 1], object)})
    path.write_bytes(theirs[:128] + path.read_bytes()[128:] + theirs[128:])
    data = load(FileSource(path))
    np.testing.assert_array_equal(data.x.values, X)
    assert any("'names', 'sqr': left out" in note for note in data.notes)


def opaque(name, kind):
    """A variable as MATLAB stores a `string` or a `table`: a reference into its workspace."""

    def element(code, content):
        return struct.pack("<II", code, len(content)) + content + bytes(-len(content) % 8)

    def flags(code):
        return element(6, struct.pack("<II", code, 0))

    shape, reference = struct.pack("<ii", 6, 1), struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)
    inner = flags(13) + element(5, shape) + element(1, b"") + element(6, reference)
    names = b"".join(element(1, text) for text in (name, b"MCOS", kind))
    return element(14, flags(17) + names + element(14, inner))


def test_a_matlab_file_with_a_string_and_a_table(tmp_path):
    scipy.io.savemat(path := tmp_path / "x.mat", {"X": X})
    path.write_bytes(path.read_bytes() + opaque(b"title", b"string") + opaque(b"T", b"table"))
    data = load(FileSource(path))
    np.testing.assert_array_equal(data.x.values, X)
    assert any("'title', 'T': left out" in note for note in data.notes)
