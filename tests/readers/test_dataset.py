"""The roles of columns, missing values, pairs of files, and new rows for a saved model."""

import json
import unicodedata

import pytest

from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import FileSource

TABLE = "code,a,colour,kind,b\n007,1.5,red,NA,3\n8,2.5,blue,01,1\n9,0.5,red,1,4\n"


def with_column(name, cells):
    return f"a,{name}\n" + "".join(f'{i}.5,"{cell}"\n' for i, cell in enumerate(cells))


def test_roles(read):
    data = read(TABLE, y=("b",), id="code", label="kind")
    assert data.x.names == ("a", "colour=blue", "colour=red")
    assert data.x.values.tolist() == [[1.5, 0, 1], [2.5, 1, 0], [0.5, 0, 1]]
    assert data.x.variables == {"a": slice(0, 1), "colour": slice(1, 3)}
    assert data.x.categories == {"colour": ("blue", "red")}
    assert data.y.values.tolist() == [[3], [1], [4]]
    assert data.ids.tolist() == ["007", "8", "9"]
    assert data.labels.tolist() == ["NA", "01", "1"]


def test_named_columns_come_in_the_order_given(read):
    data = read(TABLE, x=("B", "a"), groups="colour")
    assert (data.x.names, data.y) == (("b", "a"), None)
    assert data.groups.tolist() == ["red", "blue", "red"]


@pytest.mark.parametrize("options", [{"x": ("color",)}, {"exclude": ("color",)}, {"id": "color"}])
def test_an_unknown_column_gets_the_nearest_name(read, options):
    with pytest.raises(ValueError, match=r"no column 'color'\. Did you mean 'colour'"):
        read(TABLE, **options)


def test_accents_match_however_they_are_stored(read):
    apart = unicodedata.normalize("NFD", "é")
    x = read(f"{apart},b\né,1\n{apart},2\nz,4\n", x=("é",)).x
    assert x.names == ("é=é", "é=z")


def test_a_column_called_label_gives_the_labels(read):
    text = "label,pixel0,pixel1\n7,0,255\n2,3,0\n"
    data = read(text)
    assert (data.x.names, data.labels.tolist()) == (("pixel0", "pixel1"), ["7", "2"])
    assert "'label'" in data.notes[0]
    assert read(text, y=("label",)).y.values.tolist() == [[7], [2]]


@pytest.mark.parametrize(
    "name, cells",
    [
        ("PassengerId", [17, 3, 950, 12]),
        ("subject_id", [1, 1, 2, 2]),
        ("ID", [17, 18, "18b", 20]),
        ("Unnamed: 0", [0, 3, 9, 12]),
        ("n", [1, 2, 3, 4]),
        ("name", ["Ann", "Bo", "Cy", "Di"]),
        ("remark", ["", "wet", "", "late"]),
        ("blank", ["", "NA", "", ""]),
        ("visit date", [45000, 45003, 45003, 45100]),
        ("day", [20240131, 20240131, 20231201, 20240229]),
        *(
            ("day", [day, day, "", day])
            for day in [
                *["2024-01-31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024", "31-Jan-24"],
                *["January 31, 2024", "2024-01-31T10:00:00Z", "1/31/2024 1:05 PM", "2024-01"],
                *["Wed, 31 Jan 2024", "31 janvier 2024", "10:30", "Jan-24", "2024Q1"],
            ]
        ),
    ],
)
def test_columns_that_measure_nothing_are_left_out_with_a_note(read, name, cells):
    data = read(with_column(name, cells))
    assert data.x.names == ("a",)
    assert f"{name!r} is left out" in data.notes[0]


@pytest.mark.parametrize(
    "name, cells",
    [
        ("refractive index", [1, 2, 2, 1]),
        ("index", [1.5, 1.25, 1.75, 1.5]),
        ("acid", [1, 5, 2, 9]),
        ("time", [310, 295, 402, 333]),
        ("constant", [1, 1, 1, 1]),
    ],
)
def test_measurements_are_kept(read, name, cells):
    assert read(with_column(name, cells)).x.values[:, 1].tolist() == cells


@pytest.mark.parametrize(
    "cells, expected",
    [
        ([1, 2, 3, 4], [1, 2, 3, 4]),
        (["1970-01-03", "1970-02-01T12:00"], [2, 31.5]),
        (["01/02/1970", "31/01/1970"], [31, 30]),
        (["01/02/1970", "01/31/1970"], [1, 30]),
    ],
)
def test_naming_a_column_uses_it(read, cells, expected):
    assert read(with_column("when", cells), y=("when",)).y.values[:, 0].tolist() == expected


def test_dates_that_read_two_ways_are_refused(read):
    with pytest.raises(ValueError, match="2024-01-31"):
        read(with_column("when", ["01/02/2024", "03/04/2024"]), y=("when",))


def test_row_names_supply_the_ids(read):
    assert read(",a\nOslo,1.5\nRome,2.5\n", x=("a",)).ids.tolist() == ["Oslo", "Rome"]


def test_declared_categories(read):
    def levels(cells):
        data = read(with_column("c", cells), categorical=("c",), drop_missing=True)
        return data.x.categories["c"]

    assert levels([10, 2, "3+", 2]) == ("2", "3+", "10")
    assert levels(["EU", "NA", "EU"]) == ("EU", "NA")
    assert levels([1, "NA", 2]) == ("1", "2")


def test_too_many_levels_are_refused(read):
    with pytest.raises(ValueError, match="1,001 categories"):
        read(with_column("c", [f"n{i}" for i in range(1001)]), x=("c",))


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "NaN", "null", "#N/A", "#DIV/0!", "?", "-", "."])
def test_a_missing_value_is_refused_by_line_and_column(read, cell):
    with pytest.raises(ValueError, match=r"line 3, column 'b': the value is missing.*--drop-miss"):
        read(with_column("b", [1.5, cell, 2.5]))


def test_dropping_takes_the_same_rows_from_everything(read):
    text = (
        "id,a,c,b,g,other\nA,1,u,5,s,\nB,,v,6,s,\nC,3,u,inf,t,\nD,4,NA,7,t,\nE,6,u,8,,\nF,9,w,2,t,"
    )
    data = read(text, x=("a", "c"), y=("b",), groups="g", drop_missing=True)
    assert data.x.names == ("a", "c=u", "c=w")
    assert data.x.values.tolist() == [[1, 1, 0], [9, 0, 1]]
    assert data.y.values.tolist() == [[5], [2]]
    assert (data.ids.tolist(), data.groups.tolist()) == (["A", "F"], ["s", "t"])
    assert "Dropped 4 of 6 rows" in data.notes[-1]


@pytest.fixture
def pair(write):
    return lambda x, y, **options: load(FileSource(write(x, "x.csv"), write(y, "y.csv"), **options))


def test_a_join_matches_ids_as_text(pair):
    data = pair(
        "key,a\n07,1.5\n7,2.5\n8,\n", "b,key,c\n30,7,u\n10,9,v\n20,07,w\n", id="key", label="c"
    )
    assert (data.x.values.tolist(), data.y.values.tolist()) == ([[1.5], [2.5]], [[20], [30]])
    assert (data.ids.tolist(), data.labels.tolist()) == (["07", "7"], ["w", "u"])
    assert ["1 of 3 rows" in note for note in data.notes] == [True, True]


def test_two_files_pair_by_position_and_a_lone_label_is_y(pair):
    assert pair("a\n1.5\n2.5\n", "label\n1\n0\n").y.values.tolist() == [[1], [0]]


@pytest.mark.parametrize(
    "y, options, message",
    [
        ("id,b\nA,1\nB,2\nA,3\n", {"id": "id"}, "line 4.*'A' is also on line 2"),
        ("id,b\nA,1\n,2\n", {"id": "id"}, "line 3.*empty"),
        ("id,b\nC,1\nD,2\n", {"id": "id"}, "share no 'id'"),
        ("b\n1\n2\n", {"id": "id"}, "y.csv has no column 'id'"),
        ("b\n1\n2\n5\n", {}, "has 2 rows but .* has 3.*--id"),
        ("id,b\nB,1\nA,2\n", {}, "line 2.*id differs.*--id"),
        ("id,b\nB,1\nA,\n", {"id": "id"}, "y.csv, line 3, column 'b'"),
    ],
)
def test_files_that_do_not_pair_are_refused(pair, y, options, message):
    with pytest.raises(ValueError, match=message):
        pair("id,a\nA,1.5\nB,2.5\n", y, **options)


def test_new_rows_are_read_like_the_old(read):
    layout = json.loads(json.dumps(read(TABLE, x=("a", "colour", "b")).x.layout))
    data = read("b,extra,Colour,a,label\n5,oops,red,7.5,k\n", layout)
    assert data.x.names == ("a", "colour=blue", "colour=red", "b")
    assert (data.x.values.tolist(), data.labels.tolist()) == ([[7.5, 0, 1, 5]], ["k"])
    for text, message in [
        ("a,colour\n1,red\n", "no column 'b'"),
        ("a,colour,b\n1,red,2\n1,green,2\n", "line 3, column 'colour': 'green' is new"),
        ("a,colour,b\nlow,red,2\nlow,red,2\n", "'low' is new.*a number"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(text, layout)


def test_new_rows_without_a_header_must_be_as_wide(read):
    with pytest.raises(ValueError, match="has 3 columns, but the model was fitted on 2"):
        read("1.5,2,3\n", {"1": None, "2": None})
