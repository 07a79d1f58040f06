"""Headers, comments, identifiers and tables that lie on their side."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from kernelsweep.data.readers import text_file
from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import FileSource

X = np.random.default_rng(0).normal(size=(12, 3)).round(3)


@pytest.mark.parametrize(
    "names", [["inf", "b", "c"], ["a", "NaN", "Infinity"], ["inf", "nan", "na"]]
)
def test_a_name_may_look_like_a_number(read, names):
    x = read(pd.DataFrame(X, columns=names).to_csv(index=False)).x
    assert x.names == tuple(names)
    np.testing.assert_array_equal(x.values, X)


@pytest.mark.parametrize("names", [range(1970, 1982), [400.5 + k**1.1 for k in range(12)]])
def test_years_and_wavelengths_are_names(read, names):
    frame = pd.DataFrame(abs(X.T * 3000).round(), list("pqr"), names).rename_axis("place")
    np.testing.assert_array_equal(read(frame.to_csv()).x.values, frame)


@pytest.mark.parametrize("header", [None, False])
@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_comments_are_skipped(tmp_path, delimiter, header):
    options = {"header": "two lines\nof prose", "footer": "made in 2024", "delimiter": delimiter}
    np.savetxt(path := tmp_path / "x.txt", X, **options)
    np.testing.assert_array_equal(load(FileSource(path, header=header)).x.values, X)


def test_a_comment_may_name_the_columns_or_stand_among_the_rows(read):
    x = read("# from the lab\n# t v\n1 5\n# a break\n4 6\n2 9\n").x
    assert (x.names, x.values.tolist()) == (("t", "v"), [[1, 5], [4, 6], [2, 9]])


def test_a_first_row_of_words_that_recur_is_data(read):
    assert len(read("p,x\ne,x\np,y\ne,y\np,x\n").x.values) == 5
    with pytest.raises(ValueError, match="line 1 may be names or data"):
        read("p,x,odd\ne,x,a\np,y,b\ne,y,c\np,x,d\n")


@pytest.mark.parametrize("text", ["3,05\n4,5\n2,25\n", "3,5\n4\n2,25\n", "-0,5\n4,5\n2,25\n"])
def test_decimal_commas_whose_digits_show_it(read, text):
    expected = [[float(line.replace(",", "."))] for line in text.split()]
    assert read(text).x.values.tolist() == expected


def test_commas_that_may_be_either_are_asked_about(read):
    text = "3,5\n4,75\n2,25\n"
    with pytest.raises(ValueError, match="inside a number or between columns"):
        read(text)
    assert read(text, decimal=",").x.values.tolist() == [[3.5], [4.75], [2.25]]
    assert read(text, delimiter=",").x.values.tolist() == [[3, 5], [4, 75], [2, 25]]


def test_a_few_lists_are_not_decimals(read):
    with pytest.raises(ValueError, match="'4,6' is not a number"):
        read('age,source\n1.5,3\n2.5,"4,6"\n0.5,7\n4.5,9\n')


@pytest.mark.parametrize("name", ["idnum", "IDNO", "idcode", "subjid", "pid", "SEQN", "id_number"])
def test_a_repeated_number_under_such_a_name_is_an_identifier(read, name):
    data = read(pd.DataFrame({name: np.repeat([17, 4, 250], 4), "v": X[:, 0]}).to_csv(index=False))
    assert data.x.names == ("v",)
    assert data.subjects[0] == name


@pytest.mark.parametrize("name", ["acid", "lipid", "humid", "valid"])
def test_a_name_that_only_ends_in_id_is_a_measurement(read, name):
    assert read(f"{name},v\n3,1.5\n9,2.5\n3,0.5\n").x.names == (name, "v")


def test_a_word_that_repeats_among_a_few_numbers_is_a_level(read):
    data = read("children\n" + "\n".join(["0", "1", "2", "3+"] * 3))
    assert data.x.categories == {"children": ("0", "1", "2", "3+")}


@pytest.mark.parametrize("corner", ["", "gene", "gene_id"])
def test_genes_in_rows(read, corner):
    samples = [f"Sample {k}" for k in range(12)]
    text = pd.DataFrame(X.T, ["TP53", "MYC", "EGFR"], samples).rename_axis(corner).to_csv()
    data = read(text, transpose=True, y=("MYC",))
    assert (data.x.names, data.ids.tolist()) == (("TP53", "EGFR"), samples)
    np.testing.assert_array_equal(np.c_[data.x.values, data.y.values], X[:, [0, 2, 1]])


def test_one_transposed_file_joins_another(write):
    samples = [f"s{k}" for k in range(12)]
    genes = write(pd.DataFrame(X.T, list("abc"), samples).to_csv(), "genes.csv")
    traits = write(pd.DataFrame({"sample": samples, "age": X[:, 0]})[::-1].to_csv(index=False))
    data = load(FileSource(genes, traits, id="sample", transpose="x"))
    np.testing.assert_array_equal(np.c_[data.x.values, data.y.values], X[:, [0, 1, 2, 0]])


def test_matlab_s_columns_are_samples(tmp_path):
    savemat(path := tmp_path / "x.mat", {"X": X.T, "y": X[:, 0]})
    with pytest.raises(ValueError, match="--transpose"):
        load(FileSource(path, x=("X",), y=("y",)))
    data = load(FileSource(path, x=("X",), y=("y",), transpose=True))
    np.testing.assert_array_equal(np.c_[data.x.values, data.y.values], X[:, [0, 1, 2, 0]])


@pytest.mark.parametrize("role", ["id", "label", "groups"])
def test_one_long_text_takes_memory_only_once(write, role):
    texts = ["x" * 20_000, *(f"r{k}" for k in range(20_000))]
    path = write(pd.DataFrame({"name": texts, "v": np.sin(np.arange(20_001))}).to_csv(index=False))
    tracemalloc.start()
    data = load(FileSource(path, **{role: "name"}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # At one width they would take 1.6 GB.
    assert getattr(data, role.removesuffix("s") + "s").tolist() == texts


CELLS = {
    "whole": ["1", "-20", "0", "123456789012345", ""],
    "padded": ["007", "7", "-0", "00", "12"],
    "short": ["0.1", "-.5", "3.", "1234567.12345678", "0.30"],
    "long": ["0.1234567890123456789", "1e-5", "+3", " 4", "NA"],
    "words": ["a", '"b,c"', "a", '"d ""e"""', "a"],
}


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("extra", ["", "\n", "{0}{0}{0}{0}\n", '1{0}1{0}1{0}1{0}"two\nlines"\n'])
def test_the_parser_of_large_files_agrees_with_the_other(read, monkeypatch, delimiter, extra):
    rows = "".join(delimiter.join(row) + "\n" for row in zip(*CELLS.values(), strict=True))
    text = delimiter.join(CELLS) + "\n" + rows + extra.format(delimiter) + rows
    options = {"drop_missing": True, "keep_gaps": True, "label": "padded", "missing": ("none",)}
    usual = read(text, **options)
    monkeypatch.setattr(text_file, "_LARGE_BYTES", 0)
    large = read(text, **options)
    assert (large.x.names, large.labels.tolist()) == (usual.x.names, usual.labels.tolist())
    np.testing.assert_array_equal(large.x.values, usual.x.values)
    assert large.x.values[:5, 1].tolist() == list(map(float, CELLS["short"]))
