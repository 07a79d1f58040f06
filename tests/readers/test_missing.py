"""Whatever marks a missing value: a gap, a word, a code or a fill value."""

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest

import kernelsweep as ks
from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import FileSource

A, B = np.random.default_rng(0).normal(20, 5, size=(2, 200)).round(2)
CODED = np.arange(200) % 17 == 3


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize("gap", ['""', "", "NA"], ids=["pandas", "a spreadsheet", "R"])
@pytest.mark.parametrize("rows", [(3, 40), (0, 59), (59, 0)])
def test_gaps_in_single_columns_keep_the_pairing(write, gap, rows):
    if gap == "" and 59 in rows:  # Empty lines at the end of a file are no rows.
        rows = tuple(min(row, 58) for row in rows)
    files = [
        write(
            "\n".join(["v", *(gap if k == row else str(v) for k, v in enumerate(own[:60])), ""]),
            f"{row}.csv",
        )
        for own, row in zip((A, B), rows, strict=True)
    ]
    with pytest.raises(ValueError, match="missing"):
        load(FileSource(*files))
    data, kept = load(FileSource(*files, drop_missing=True)), np.delete(np.arange(60), rows)
    np.testing.assert_array_equal(np.c_[data.x.values, data.y.values], np.c_[A, B][kept])


def test_a_row_of_empty_cells_keeps_the_pairing(write):
    files = []
    for row, own in (3, A), (40, B):
        values = np.where(np.arange(200) == row, np.nan, own)
        files.append(write(csv(p=values, q=-values), f"{row}.csv"))
    with pytest.raises(ValueError, match="row 4 of the data is empty"):
        load(FileSource(*files))
    data = load(FileSource(*files, drop_missing=True))
    np.testing.assert_array_equal(data.y.values[:, 0], np.delete(B, [3, 40]))
    np.testing.assert_array_equal(data.x.values[:, 0], np.delete(A, [3, 40]))


def test_a_gap_in_a_file_of_labels_shifts_no_label(write):
    labels = write("kind\na\n\nb\nc\n", "labels.csv")
    data = load(FileSource(write("v\n5\n3\n9\n1\n"), label_file=labels))
    assert data.labels.tolist() == ["a", "", "b", "c"]


@pytest.mark.parametrize("code", [-200, -99.99, -9999, 999, 1e20, -1e30])
def test_a_code_is_refused_until_it_is_declared(read, code):
    text = csv(a=np.where(CODED, code, A), b=np.where(CODED, code, B))
    with pytest.raises(ValueError, match=r"line 5, column 'a': .* stands in 12 rows.*--missing"):
        read(text)
    with pytest.raises(ValueError, match="line 5, column 'a': the value is missing"):
        read(text, missing=(str(code),))
    dropped = read(text, missing=(str(code),), drop_missing=True)
    np.testing.assert_array_equal(dropped.x.values, np.c_[A, B][~CODED])
    assert dropped.ids[:4].tolist() == ["1", "2", "3", "5"]
    assert (read(text, missing=("none",)).x.values[CODED] == code).all()


def test_a_code_may_belong_to_one_column(read):
    data = read("age,score\n99,1\n35,99\n50,2\n", missing=("score=99",), drop_missing=True)
    assert data.x.values.tolist() == [[99, 1], [50, 2]]
    with pytest.raises(ValueError, match="no column 'scor'"):
        read("age,score\n99,1\n35,99\n", missing=("scor=99",))


def test_codes_in_arrays_and_frames(tmp_path):
    values = np.where(CODED[:, None], -99.99, np.c_[A, B]).astype(np.float32)
    np.save(path := tmp_path / "x.npy", values)
    with pytest.raises(ValueError, match=r"-99\.99 stands in 12 rows"):
        load(FileSource(path))
    assert len(load(FileSource(path, missing=("-99.99",), drop_missing=True)).x.values) == 188
    frame = pd.DataFrame(values, columns=["a", "b"])
    with pytest.raises(ValueError, match="stands in 12 rows"):
        ks.compare(frame)
    assert ks.compare(frame, missing=-99.99, drop_missing=True).cka == ks.compare(frame[~CODED]).cka


@pytest.mark.parametrize(
    "values",
    [
        np.where(CODED, 0, A + 500),
        np.minimum(A, 25),
        np.minimum(np.exp(A / 4), 999),
        np.where(CODED, 1_057_448, np.abs(A) * 2000),
        np.where(CODED, 1, A / 500),
        np.resize([92, 95, 99], 200),
        np.resize([-1, 1], 200),
        np.where(np.arange(200) == 7, -999, A),
    ],
    ids=["zeros", "a cap", "a cap of 999", "top incomes", "a flag", "years", "signs", "an outlier"],
)
def test_these_are_data(read, values):
    np.testing.assert_array_equal(read(csv(a=values, b=B)).x.values[:, 0], values)


@pytest.mark.parametrize("word", ["***", "*", "?", ".", "--", "#N/A"])
def test_a_mark_among_numbers_is_missing(read, word):
    assert read(f"a,b\n1.5,2\n{word},3\n4.5,7\n", drop_missing=True).x.values.tolist() == [
        [1.5, 2],
        [4.5, 7],
    ]


def test_a_question_mark_among_categories_is_missing_and_stars_are_levels(read):
    data = read("job,stars\ncook,*\n ?,**\nnurse,**\ncook,*\n", drop_missing=True)
    assert data.x.names == ("job=cook", "job=nurse", "stars=*", "stars=**")
    assert len(data.x.values) == 3


def test_sodium_is_a_level(read):
    assert read("element,v\nNa,1.5\nK,2.5\nNa,0.5\nK,7\n").x.categories == {"element": ("K", "Na")}


def test_a_declared_word_is_missing_in_numbers_and_categories(read):
    text = "a,job\n1.5,cook\nrefused,cook\n2.5,refused\n4.5,nurse\n0.5,nurse\n"
    data = read(text, missing=("refused",), drop_missing=True)
    assert data.x.values.tolist() == [[1.5, 1, 0], [4.5, 0, 1], [0.5, 0, 1]]


ATTRIBUTES = {
    "packed": ("i2", -32767, {"scale_factor": 0.01, "add_offset": 20.0}),
    "filled": ("f4", 1e20, {}),
    "default fill": ("f8", None, {}),
    "missing_value": ("f4", None, {"missing_value": np.float32(-9.99)}),
    "valid_range": ("i2", None, {"valid_range": np.array([15, 30], "i2")}),
}


@pytest.mark.parametrize("kind", ATTRIBUTES)
@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_netcdf_reads_as_its_own_library_does(tmp_path, form, kind):
    dtype, fill, attributes = ATTRIBUTES[kind]
    with netCDF4.Dataset(path := tmp_path / "x.nc", "w", format=form) as file:
        file.createDimension("time", 200), file.createDimension("bare", 2)
        file.createVariable("time", "f8", ("time",))[:] = np.arange(200) * 6
        stored = file.createVariable("heat", dtype, ("time", "bare"), fill_value=fill)
        stored.setncatts(attributes)
        stored[:] = np.ma.array(np.c_[A, B], mask=np.c_[CODED, CODED])
    with netCDF4.Dataset(path) as file:
        expected = np.ma.compress_rows(file["heat"][:])
    with pytest.raises(ValueError, match="missing"):
        load(FileSource(path))
    data = load(FileSource(path, drop_missing=True))
    assert len(expected) <= 188
    np.testing.assert_allclose(data.x.values, expected, rtol=1e-7)
    assert any("'time' is left out: it is a coordinate" in note for note in data.notes)


def test_plain_hdf5_follows_the_same_conventions_and_drops_the_land(tmp_path):
    field = np.c_[np.where(CODED, 255, A.astype(int)), np.full(200, 255)].astype("u1")
    with h5py.File(path := tmp_path / "x.h5", "w") as file:
        file["sea"] = field
        file["sea"].attrs.update({"_FillValue": 255, "scale_factor": 0.5, "add_offset": 3})
    values = load(FileSource(path, drop_missing=True)).x.values
    np.testing.assert_array_equal(values, field[~CODED, :1] * 0.5 + 3)
