"""Workbooks, Parquet, array files and layers."""

import gzip
import hashlib
import struct
from datetime import date
from decimal import Decimal

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from kernelsweep import load_layers
from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import FileSource, digest, holds_named_arrays

X = np.random.default_rng(0).normal(size=(6, 3))
CLASSES = np.array([3.0, 1, 3, 2, 1, 1])


def save_hdf5(path, arrays, **options):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, **options)


def save_matlab_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = np.ascontiguousarray(np.atleast_2d(array).T)
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
        file["title"] = np.array([[104], [105]], np.uint16)
        file["title"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


CONTAINERS = {
    "stored.npz": lambda path, arrays: np.savez(path, **arrays),
    "packed.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "v5.mat": scipy.io.savemat,
    "v73.mat": save_matlab_73,
    "stored.h5": save_hdf5,
    "packed.hdf5": lambda path, arrays: save_hdf5(path, arrays, compression="gzip"),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(tmp_path, name):
    path = tmp_path / name
    CONTAINERS[name](path, {"X": np.asfortranarray(X), "y": X[:, 0] ** 2, "kind": CLASSES})
    data = load(FileSource(path, y=("y",), label="kind"))
    assert (data.x.names, data.y.names) == (("X[1]", "X[2]", "X[3]"), ("y",))
    np.testing.assert_array_equal(data.x.values, X)
    np.testing.assert_array_equal(data.y.values, X[:, :1] ** 2)
    assert data.labels.tolist() == list("313211")
    np.testing.assert_array_equal(load(FileSource(path), data.x.layout).x.values, X)

    path.write_bytes(path.read_bytes()[:-90])
    with pytest.raises(ValueError, match=name):
        load(FileSource(path))


@pytest.mark.parametrize("name", CONTAINERS)
def test_layers_keep_their_shape_and_the_file_s_order_where_it_has_one(tmp_path, name):
    path, tensor = tmp_path / name, np.arange(48, dtype=np.float32).reshape(6, 2, 4)
    CONTAINERS[name](path, {"conv10": tensor, "conv2": X})
    layers = load_layers(path)
    assert holds_named_arrays(path)
    is_ordered = name in ("stored.npz", "packed.npz", "v5.mat")
    assert list(layers) == (["conv10", "conv2"] if is_ordered else ["conv2", "conv10"])
    np.testing.assert_array_equal(layers["conv10"], tensor, strict=True)
    assert isinstance(layers["conv2"], np.memmap) == name.startswith(("stored", "v73"))


def test_a_folder_of_layers_and_its_digest(tmp_path):
    for name in ("fc10", "fc9"):
        np.save(tmp_path / name, X)
    before = digest(tmp_path)
    (tmp_path / "notes.txt").write_text("ignored")
    (tmp_path / "._fc9.npy").write_text("ignored")
    assert list(load_layers(tmp_path)) == ["fc9", "fc10"]
    assert digest(tmp_path) == before
    (tmp_path / "fc9.npy").rename(tmp_path / "fc99.npy")
    assert digest(tmp_path) != before
    assert digest(tmp_path / "notes.txt") == hashlib.sha256(b"ignored").hexdigest()
    assert not holds_named_arrays(tmp_path / "fc10.npy")


def test_npy_is_mapped_in_its_own_dtype(tmp_path):
    path, images = tmp_path / "x.npy", np.arange(24, dtype=np.uint8).reshape(4, 2, 3)
    np.save(path, images)
    x = load(FileSource(path)).x
    assert isinstance(x.values, np.memmap)
    np.testing.assert_array_equal(x.values, images.reshape(4, 6), strict=True)
    assert isinstance(load(FileSource(path), x.layout).x.values, np.memmap)
    data = load(FileSource(path, y=("6",), exclude=("1",)))
    assert (data.x.names, data.y.values[:, 0].tolist()) == (tuple("2345"), [5, 11, 17, 23])
    assert load(FileSource(path), data.x.layout).x.values.tolist() == data.x.values.tolist()
    with pytest.raises(ValueError, match="has 6 columns"):
        load(FileSource(path), {"1": None, "2": None})


def test_idx_images_with_their_labels(write):
    images = struct.pack(">4B3I", 0, 0, 8, 3, 2, 2, 2) + bytes(range(8))
    labels = write(struct.pack(">4BI2i", 0, 0, 12, 1, 2, 7, 300), "t10k-labels.idx1-ubyte")
    path = write(gzip.compress(images), "t10k-images-idx3-ubyte.gz")
    data = load(FileSource(path, label_file=labels))
    assert (data.x.values.dtype, data.x.values.tolist()) == (np.uint8, [[0, 1, 2, 3], [4, 5, 6, 7]])
    assert data.labels.tolist() == ["7", "300"]
    assert load(FileSource(path, labels)).y.values.dtype.isnative
    with pytest.raises(ValueError, match="cut short"):
        load(FileSource(write(images[:-1], "short.idx")))


def test_sparse_matlab_and_a_scalar(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"X": scipy.sparse.csc_array(X), "rate": 0.5})
    np.testing.assert_array_equal(load(FileSource(tmp_path / "a.mat")).x.values, X)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("name, save", [("a.npy", np.save), ("a.npz", np.savez_compressed)])
def test_nothing_is_unpickled(tmp_path, name, save):
    save(tmp_path / name, np.array([Trap(tmp_path / "sprung")] * 2))
    with pytest.raises(ValueError, match="pickled"):
        load(FileSource(tmp_path / name))
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "array, message",
    [
        (X + 1j, "complex128"),
        (np.empty((0, 3)), "no rows"),
        (np.where(X[4, 1] == X, np.nan, X), "row 5, column '2': the value is missing"),
    ],
)
def test_bad_arrays(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=message):
        load(FileSource(tmp_path / "a.npy"))


def test_arrays_of_different_lengths_must_be_chosen(tmp_path):
    np.savez(tmp_path / "a.npz", train=X, test=X[:2])
    with pytest.raises(ValueError, match=r"'train' has 6, 'test' has 2.*--x"):
        load(FileSource(tmp_path / "a.npz"))


def test_a_small_file_that_unpacks_to_a_huge_array_is_refused(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("X", (10**6, 10**5), "f8", chunks=(10, 10))
    with pytest.raises(ValueError, match="limit of 16 GiB"):
        load(FileSource(tmp_path / "a.h5"))


def test_a_matlab_variable_is_unpacked_only_if_it_is_used_and_fits(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"huge": np.zeros((13, 17)), "X": X})
    claimed = np.array([13, 17], "i4").tobytes(), np.array([10**6, 10**5], "i4").tobytes()
    path.write_bytes(path.read_bytes().replace(*claimed))
    np.testing.assert_array_equal(load(FileSource(path, x=("X",))).x.values, X)
    with pytest.raises(ValueError, match="'huge' is larger than the limit of 16 GiB"):
        load(FileSource(path, x=("huge",)))


def test_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    for row in [
        ["Harvest"],
        [],
        ["id", "day", "heat", "wet"],
        ["007", date(2024, 1, 31), 1.234, True],
        [8, date(2024, 2, 1), 1 / 3, False],
        ["Total", None, 1.567],
    ]:
        book.active.append([None, *row])
    faulty = book.create_sheet("Faulty")
    for row in [[], ["a", "b"], [1, 2], [3, "#DIV/0!"]]:
        faulty.append(row)
    book.save(path)
    data = load(FileSource(path, sheet="Sheet"))
    assert (data.x.values.tolist(), data.ids.tolist()) == ([[1.234, 1], [1 / 3, 0]], ["007", "8"])
    with pytest.raises(ValueError, match=r"'Sheet', 'Faulty' hold tables.*--sheet"):
        load(FileSource(path))
    with pytest.raises(ValueError, match="sheet 'Faulty', row 4, column 'b'"):
        load(FileSource(path, sheet="Faulty"))
    with pytest.raises(ValueError, match="no sheet is called 'Other'"):
        load(FileSource(path, sheet="Other"))


def test_parquet(tmp_path):
    columns = {
        "a": np.float32([0.1, 0.2, 0.3]),
        "count": pd.array([4, None, 9], "Int64"),
        "wet": [True, False, False],
        "price": [Decimal("0.10"), Decimal("2.35"), Decimal("7.07")],
        "dose": pd.Categorical(["10", "10", "2"]),
        "day": pd.to_datetime(["2024-01-31"] * 3, utc=True),
        "tags": [[1], [2], [3]],
    }
    pd.DataFrame(columns, pd.Index([2**60 + 1, 5, 3], name="k")).to_parquet(tmp_path / "a.parquet")
    data = load(FileSource(tmp_path / "a.parquet", drop_missing=True))
    assert data.x.names == ("a", "count", "wet", "price", "dose=2", "dose=10")
    assert data.x.values[1].tolist() == [float(np.float32(0.3)), 9, 0, 7.07, 1, 0]
    assert data.ids.tolist() == [str(2**60 + 1), "3"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.npy", "a.npz", "a.mat", "a.h5", "a.gz"])
def test_a_damaged_or_absent_file_is_named(tmp_path, write, name):
    with pytest.raises(ValueError, match="no such file"):
        load(FileSource(tmp_path / name))
    with pytest.raises(ValueError, match=name):
        load(FileSource(write("not what the name says", name)))
