"""A text file as people save it gives the numbers of a clean one, or a message."""

import gzip
import subprocess
import sys

import numpy as np
import pytest

from kernelsweep.data.readers import limits
from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import FileSource

CLEAN = "heat,rain\n1.5,20\n-2.25,3.5\n0.5,7\n"
VALUES = [[1.5, 20], [-2.25, 3.5], [0.5, 7]]
ROWS = CLEAN.partition("\n")[2]

SAME_TABLE = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  heat   rain\n   1.5     20\n -2.25    3.5\n   0.5      7\n",
    "savetxt": "# made today\n# heat rain\n" + ROWS.replace(",", " "),
    "comments": "# a, b\n# c\n" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas between spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'heat,rain\n"1,5",20\n"-2,25","3,5"\n"0,5",7\n',
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "padding": CLEAN.replace(",", " , "),
    "title": "Harvest 2024\n" + CLEAN,
    "title with a comma": "Harvest, north field\n\n" + CLEAN,
    "padded title": "Harvest,\n,\n" + CLEAN,
    "export details": "Device,XR\nRun,5\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,\n \n\n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters in rows": "heat,rain\n" + ROWS.replace("\n", ",\n"),
    "trailing delimiter in header": "heat,rain,\n" + ROWS,
    "footnote": CLEAN + "\nSource: the station\n",
    "total": CLEAN + "Total,30.5\n",
    "pandas": ",heat,rain\n0,1.5,20\n1,-2.25,3.5\n2,0.5,7\n",
    "write.csv": '"","heat","rain"\n"1",1.5,20\n"2",-2.25,3.5\n"3",0.5,7\n',
    "write.table": '"heat" "rain"\n"1" 1.5 20\n"2" -2.25 3.5\n"5" 0.5 7\n',
    "short header": "heat\train\nOslo\t1.5\t20\nRome\t-2.25\t3.5\nBern\t0.5\t7\n",
    "quoted line end": 'heat,rain,note\n1.5,20,"a\n\nb"\n-2.25,3.5,c\n0.5,7,"d, e\nf g h"\n',
    "space before quote": 'heat, rain, note\n1.5, 20, "a, b"\n-2.25, 3.5, c\n0.5, 7, d\n',
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_way_of_saving_gives_the_same_table(read, form):
    x = read(SAME_TABLE[form]).x
    assert (x.names, x.values.tolist()) == (("heat", "rain"), VALUES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["é", "Größe", "£", "€", "±", "µm", "São Paulo", "l’été", "½"])
def test_short_files_decode_exactly(read, encoding, word):
    assert read(f"{word},b\n1,2\n".encode(encoding)).x.names == (word, "b")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file_decodes(read, encoding):
    text = "a,kind\n" + "1.5,plain\n" * 50_000 + "2.5,café\n"
    assert read(text.encode(encoding), label="kind").labels[-1] == "café"


def test_gzip_and_awkward_paths(write):
    path = write(gzip.compress(CLEAN.encode()), "ré colte $(1).CSV.GZ")
    assert load(FileSource(path)).x.values.tolist() == VALUES


@pytest.mark.parametrize("delimiter, decimal", [(",", "."), (";", ",")])
def test_numbers_round_as_python_does(read, delimiter, decimal):
    rng = np.random.default_rng(0)
    cells = [f"{v:.25e}" for v in rng.normal(size=2000) * 10.0 ** rng.integers(-300, 300, 2000)]
    cells += ["9007199254740993", "2.2250738585072011e-308", "5e-324", "+.5", "5.", "1E3"]
    text = "".join(f"{c.replace('.', decimal)}{delimiter}1\n" for c in cells)
    assert read(f"a{delimiter}b\n{text}").x.values[:, 0].tolist() == [float(c) for c in cells]


@pytest.mark.parametrize(
    "text, options, expected",
    [
        ("a,b\n1.234,1\n2.500,7\n", {}, [1.234, 2.5]),
        ("a;b\n1,234;1\n2,500;7\n", {}, [1.234, 2.5]),
        ("a;b\n1.234;0.5\n2.500;7\n", {}, [1.234, 2.5]),
        ("a;b\n1.234;0,5\n2.500;7\n", {}, [1234, 2500]),
        ("a;b\n1.234;1\n2.500;7\n", {"decimal": ","}, [1234, 2500]),
        ("a;b\n1.234;1\n2.500;7\n", {"decimal": "."}, [1.234, 2.5]),
        ('a,b\n"1,234",0.5\n25,7\n', {}, [1234, 25]),
        ('a,b\n"1,234,567.5",1\n25,7\n', {}, [1234567.5, 25]),
        ("a;b\n1\u00a0234,5;1\n2'000;7\n", {}, [1234.5, 2000]),
        ("a,b\n12.5%,1\n3 %,7\n", {}, [12.5, 3]),
        ('a,b\n"$1,200.50",1\n-$3,7\n', {}, [1200.5, -3]),
        ("a;b\n1,5 €;1\n3 €;7\n", {}, [1.5, 3]),
        ("a,b\nTRUE,1\nfalse,7\n", {}, [1, 0]),
        ("a\n1,5\n2,25\n", {"delimiter": ";"}, [1.5, 2.25]),
    ],
)
def test_spellings_of_numbers(read, text, options, expected):
    assert read(text, **options).x.values[:, 0].tolist() == expected


@pytest.mark.parametrize(
    "text, names, rows",
    [
        (ROWS, ("1", "2"), 3),
        ("1,2,3\n4,5,6\n7,8,9\n", ("1", "2", "3"), 3),
        ("1.5\n2.5\n0.5\n", ("1",), 3),
        ("Harvest\n\n" + ROWS, ("1", "2"), 3),
        ("a,1.5\nb,2.5\na,0.5\n", ("1=a", "1=b", "2"), 3),
        ("0,1\n0.5,1.5\n2.5,0.5\n1.5,1.5\n", ("0", "1"), 3),
        (",0,1\n0,5,7\n1,6,3\n", ("0", "1"), 2),
        ("0,1,target\n0.5,1.5,1\n2.5,0.5,0\n", ("0", "1", "target"), 2),
        ("a,a,,b\n1,2,3,4\n5,6,7,9\n", ("a (column 1)", "a (column 2)", "column 3", "b"), 2),
        ("city\nOslo\nRome\nOslo\n", ("city=Oslo", "city=Rome"), 3),
    ],
)
def test_headers(read, text, names, rows):
    x = read(text).x
    assert (x.names, len(x.values)) == (names, rows)


YEARS = "land,2019,2020\nFR,1.5,2.5\nDE,0.5,1.5\nIT,2.5,3.5\n"


def test_the_header_option_settles_numeric_names(read):
    assert read(YEARS, header=True).x.names == ("2019", "2020")
    assert read(YEARS, header=False).x.values[0].tolist() == [2019, 2020]


@pytest.mark.parametrize(
    "text, message",
    [
        (YEARS, "line 1 may be names or data.*--header"),
        ("1.5,2.x\n2.5,3.5\n0.5,1.5\n", "line 1 has '2.x' among numbers"),
        ("a;b\n1.234;1\n2.500;7\n", "line 2, column 'a'.*'1.234'.*--decimal"),
        ('a,b\n5,1\n"1,234",7\n', "line 3, column 'a'.*'1,234'.*--decimal"),
        ('a,b\n1.234,1\n2.345,7\n"3,5",2\n', "line 2, column 'a'.*--decimal"),
        ("a\n1,5\n2,25\n", "--delimiter"),
        ("Harvest\n\na\n1,5\n2,25\n", "--delimiter"),
        ("1,5\n2,25\n", "--delimiter"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 1 has 2 fields"),
        ("a,b\n1.5,2,3\n3.5,4,5\n", "line 1 names 2 columns"),
        ("a,b\n1,2\n\n3,4o\n5,6\n", "line 4, column 'b': '4o' is not a number"),
        ("a\n1.o\n2\n3\n", "line 2, column 'a': '1.o'"),
        ('a,b\n1,"x\ny"\n2,z\n3o,z\n', "line 5, column 'a': '3o'"),
        ('a,b\n1.5,1\n2.5,1\n"3,5",2\n', "line 4, column 'a': '3,5'"),
        ("a,b\n<0.1,1\n<0.1,1\n0.3,2\n<0.1,1\n", "'<0.1' is not a number"),
        ("a,b\n$1,1\n€2,1\n$3,2\n", "line 3, column 'a': '€2'"),
        ("a,b\nkg,mm\n" + ROWS, "line 2, column 'a': 'kg'.*units"),
        (CLEAN + "4.5\n", "line 5 has 1 fields"),
        (CLEAN + "4.5,1,2\n1,2\n", "line 5 has 3 fields"),
        ("1,2\n1,2,3\n4,5,6\n7,8,9\n", "line 1 has 2 fields"),
        ('a,b\n1,x\n2,"y\n3,x\n4,y\n', "quote after line 2"),
        ("a,b\n1,2\n3,inf\n", "line 3, column 'b': the value is infinite"),
        ("", "empty"),
        ("\n \n", "empty"),
        ("a,b\n", "no rows"),
        (b"\x80\x04\x95\x00\x00\x00\x00\x01\x02\x03" * 9, "Pickles are never read"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_whatever_is_skipped_is_noted(read):
    notes = " ".join(read("Harvest\n" + CLEAN + "Total,30.5\n").notes)
    assert "'Harvest'" in notes
    assert "'Total'" in notes
    assert "sum of the others" in read("a,b\n1,5\n3,1\n2,2\n7,1\n13,9\n").notes[0]
    assert read(CLEAN).notes == ()


def test_a_category_called_total_is_not_a_footer(read):
    assert len(read("kind,a\ntotal,1.5\npart,2.5\ntotal,3.5\n").x.values) == 3


def test_sizes_beyond_the_limits_are_refused(write, read):
    path = write(CLEAN, "huge.csv")
    with path.open("ab") as stream:
        stream.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(ValueError, match="limit of 2 GiB"):
        load(FileSource(path))
    with pytest.raises(ValueError, match="100,001 columns"):
        read("1," * limits.TABLE_COLUMNS + "1\n", delimiter=",")


def test_reading_text_loads_no_heavy_library(write):
    path = write("id;a;kind\nA;1,5;u\nB;NA;v\nC;2,5;u\n")
    script = (
        "import sys, pathlib, kernelsweep.data.readers.source as s;"
        "assert 'numpy' not in sys.modules;"
        "from kernelsweep.data.readers.dataset import load;"
        "load(s.FileSource(pathlib.Path(sys.argv[1]), drop_missing=True));"
        "assert not {'pandas', 'scipy', 'h5py'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
