"""Splitting delimited text into rows and columns."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice

import pyarrow as pa
import pyarrow.csv

from kernelsweep.data.readers.header import Row, usual_width
from kernelsweep.data.readers.source import option
from kernelsweep.data.readers.spelling import is_word

_DELIMITERS = "\t;|, "
_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 20_000


def split_rows(
    text: bytes, delimiter: str, *, above: int = 0, strict: bool = False
) -> Iterator[Row]:
    """The rows that hold anything. A space as the delimiter stands for any run of whitespace."""
    lines = (line.decode() for line in io.BytesIO(text))
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = above
    try:
        for fields in reader:
            line = above + reader.line_num
            if delimiter == " " and fields[:1] == ["#"]:  # NumPy writes its header as a comment
                fields[:2] = [" ".join(fields[:2])]
            if any(cells := list(map(str.strip, fields))):
                yield Row(line, cells)
    except csv.Error as error:
        raise ValueError(f"a quote after line {line} is not closed properly ({error}).") from error


def first_rows(text: bytes, delimiter: str) -> list[Row]:
    """Enough rows to tell how a file is laid out."""
    rows: list[Row] = []
    for row in islice(split_rows(text, delimiter), _SAMPLE_ROWS):
        rows.append(row)
        if len(rows) >= 10 and len(rows) * len(row.cells) > _SAMPLE_CELLS:
            break
    return rows


def find_delimiter(text: bytes) -> str:
    """The delimiter that splits the most rows alike, into the cleanest cells."""
    samples = {}
    for delimiter in _DELIMITERS:
        if delimiter == " " and "\t" in samples:
            break
        if delimiter != " " and delimiter.encode() not in text:
            continue
        with suppress(ValueError):
            rows = first_rows(text, delimiter)
            if rows and usual_width(rows) > 1:
                samples[delimiter] = rows
    best = max(samples, key=lambda delimiter: _fitness(samples[delimiter]), default="\t")
    if best == ",":
        _refuse_single_column(samples[best])
    return best


def split_columns(
    text: bytes, delimiter: str, width: int, needed: int, above: int
) -> Sequence[pa.ChunkedArray]:
    """`width` columns of strings, from rows that must each reach the first `needed` of them.

    The text starts and ends with a line feed, and has `above` lines before it in the file.
    """
    with suppress(pa.ArrowInvalid):
        if columns := _split_quickly(text, delimiter, width):
            return columns
    rows = []
    for line, cells in split_rows(text, delimiter, above=above, strict=True):
        if len(cells) < needed or any(cells[width:]):
            raise ValueError(
                f"line {line} has {len(cells)} fields, where the table has {width}. "
                f"Correct it, or set {option('delimiter')} if {delimiter!r} is not the delimiter."
            )
        rows.append(cells[:width] + [""] * (width - len(cells)))
    return [pa.chunked_array([cells], pa.string()) for cells in zip(*rows, strict=True)]


def _split_quickly(text: bytes, delimiter: str, width: int) -> Sequence[pa.ChunkedArray]:
    """Arrow's threaded reader, for text with a row on each line; nothing for any other text."""
    if delimiter != " " and b'"' in text and f'{delimiter} "'.encode() in text:
        return []
    text = re.sub(rf'\n[ \t"{re.escape(delimiter)}]*(?=\n)'.encode(), b"", text)  # blank rows
    names = [str(j) for j in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(text),
        pyarrow.csv.ReadOptions(column_names=names, block_size=4 << 20),
        pyarrow.csv.ParseOptions(delimiter=delimiter),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    return list(table.columns) if table.num_rows == text.count(b"\n") - 1 else []


def _fitness(rows: Sequence[Row]) -> float:
    width = usual_width(rows)
    alike = [row.cells for row in rows if len(row.cells) == width]
    cells = [cell for row in alike for cell in row[:50]]
    points = sum(2 if not is_word(cell) else not re.search("[\t;|,]", cell) for cell in cells)
    return len(alike) / len(rows) * points / len(cells)


def _refuse_single_column(rows: Sequence[Row]) -> None:
    """1,5 may be one number if it stands under a single name, or beside the like of 1,05."""
    lines = [",".join(row.cells) for row in dropwhile(lambda row: len(row.cells) == 1, rows)]
    suspect = len(rows[0].cells) == 1 or any(re.search(r"^-0,|,0\d", line) for line in lines)
    if suspect and not any(map(is_word, lines)):
        raise ValueError(
            f"the comma in {lines[0]!r} may be inside a number or between columns. "
            f"Set {option('delimiter')} to ';' for a single column, or else to ','."
        )
