"""Splitting delimited text into rows and columns."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice, pairwise

import pyarrow as pa
import pyarrow.csv

from kernelsweep.data.readers.header import Row, usual_width
from kernelsweep.data.readers.source import option
from kernelsweep.data.readers.spelling import NUMBER, is_number, is_word

COMMENT = "#"  # What is left of a comment among the rows, so that later lines keep their numbers.
_DELIMITERS = "\t;|, "
_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 10_000
_SAMPLE_BYTES = 1 << 22


def split_rows(
    text: bytes, delimiter: str, *, above: int = 0, strict: bool = False, with_empty: bool = False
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
            if fields != [COMMENT] and (any(cells := list(map(str.strip, fields))) or with_empty):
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


def find_delimiter(text: bytes, decimal: str | None) -> str:
    """The delimiter that splits the most rows alike, into the cleanest cells."""
    samples = {}
    for delimiter in _DELIMITERS:
        if delimiter == " " and "\t" in samples:
            break
        if delimiter != " " and text.find(delimiter.encode(), 0, _SAMPLE_BYTES) < 0:
            continue
        with suppress(ValueError):
            rows = first_rows(text, delimiter)
            if rows and usual_width(rows) > 1:
                samples[delimiter] = rows
    best = max(samples, key=lambda delimiter: _fitness(samples[delimiter]), default="\t")
    return ";" if best == "," and _are_decimal_commas(samples[best], decimal) else best


def split_columns(
    text: bytes, delimiter: str, width: int, needed: int, above: int, wanted: Sequence[int]
) -> Sequence[pa.ChunkedArray]:
    """The `wanted` of `width` columns of strings, from rows that must each reach `needed` of them.

    The text ends with a line feed, and has `above` lines before it in the file. A single column
    keeps its empty rows, which are its missing values.
    """
    with suppress(pa.ArrowInvalid):
        if columns := _split_quickly(text, delimiter, width, wanted):
            return columns
    rows = []
    for line, cells in split_rows(text, delimiter, above=above, strict=True, with_empty=width == 1):
        if (any(cells) and len(cells) < needed) or any(cells[width:]):
            raise ValueError(
                f"line {line} has {len(cells)} fields, where the table has {width}. "
                f"Correct it, or set {option('delimiter')} if {delimiter!r} is not the delimiter."
            )
        rows.append(cells[:width] + [""] * (width - len(cells)))
    return [pa.chunked_array([[row[j] for row in rows]], pa.string()) for j in wanted if rows]


def has_empty_rows(text: bytes, delimiter: str) -> bool:
    pattern = _empty_rows(delimiter)
    return bool(pattern.match(b"\n" + text[: text.find(b"\n") + 1]) or pattern.search(text))


def _empty_rows(delimiter: str) -> re.Pattern[bytes]:
    """Each match is a row's line feed before it, and the row."""
    return re.compile(rf'\n(?:[ \t"{re.escape(delimiter)}]*|{COMMENT})(?=\n)'.encode())


def _split_quickly(
    text: bytes, delimiter: str, width: int, wanted: Sequence[int]
) -> Sequence[pa.ChunkedArray]:
    """Arrow's threaded reader, for text with a row on each line; nothing for any other text."""
    if delimiter != " " and b'"' in text and f'{delimiter} "'.encode() in text:
        return []
    if has_empty_rows(text, delimiter):
        if width == 1:
            return []
        text = _empty_rows(delimiter).sub(b"", b"\n" + text)[1:]
    names = [str(j) for j in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(text),
        pyarrow.csv.ReadOptions(column_names=names, block_size=4 << 20),
        pyarrow.csv.ParseOptions(delimiter=delimiter),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=[names[j] for j in wanted],
            check_utf8=False,
        ),
    )
    return list(table.columns) if table.num_rows == text.count(b"\n") else []


def _fitness(rows: Sequence[Row]) -> float:
    width = usual_width(rows)
    alike = [row.cells for row in rows if len(row.cells) == width]
    cells = [cell for row in alike for cell in row[:50]]
    points = sum(2 if not is_word(cell) else not re.search("[\t;|,]", cell) for cell in cells)
    return len(alike) / len(rows) * points / len(cells)


def _are_decimal_commas(rows: Sequence[Row], decimal: str | None) -> bool:
    """Whether lines such as 3,05 are single numbers, as far as their digits show."""
    lines = [",".join(row.cells) for row in dropwhile(lambda row: len(row.cells) == 1, rows)]
    numbers = [line for line in lines if is_word(line) or is_number(line)]
    if decimal == "." or not all(re.fullmatch(NUMBER[","], line) for line in numbers):
        return False
    wholes, _, tails = zip(*(line.partition(",") for line in numbers), strict=True)
    may_be_thousands = {*map(len, tails)} <= {0, 3} and all(
        0 < abs(float(w or 0)) < 1000 for w in wholes
    )
    is_one = "" in tails or "-0" in wholes or any(re.match(r"0\d", tail) for tail in tails)
    if decimal or (is_one and not may_be_thousands):
        return True
    if not is_one and len(rows[0].cells) == 2 and _show_two_columns(wholes, tails):
        return False
    raise ValueError(
        f"the comma in {numbers[0]!r} may be inside a number or between columns. For one column, "
        f"set {option('decimal')} to its decimal mark, with {option('delimiter')} ';'. For two, "
        f"set {option('delimiter')} to ','."
    )


def _show_two_columns(wholes: Sequence[str], tails: Sequence[str]) -> bool:
    long = {tail for tail in tails if len(tail) > 1}
    return (
        not all(whole.removeprefix("-").isdigit() for whole in wholes)
        # Decimals end in 0 only where all are equally long, and a tenth of them start with one.
        or (len({*map(len, tails)}) > 1 and any(tail.endswith("0") for tail in long))
        or len(long) >= 50
        or (len(tails) >= 10 and max(tails) < "5")
        or (len(wholes) >= 5 and all(int(a) + 1 == int(b) for a, b in pairwise(wholes)))
    )
