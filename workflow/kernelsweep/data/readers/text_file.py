"""Tables in text files: CSV, TSV and whitespace, perhaps gzipped."""

import io
import re
from itertools import islice
from pathlib import Path

import chardet

from kernelsweep.common.wording import listing
from kernelsweep.data.readers import limits
from kernelsweep.data.readers.delimited import find_delimiter, first_rows, split_columns, split_rows
from kernelsweep.data.readers.header import distinct_names, find_header, usual_width
from kernelsweep.data.readers.source import FileSource, option
from kernelsweep.data.readers.spelling import Notation, infer_notation, is_word
from kernelsweep.data.readers.table import Table
from kernelsweep.data.readers.text_cells import TextCells

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[#*`]|\S+:|\S+ \S+ ")


def read_text(path: Path, source: FileSource) -> Table:
    content = limits.unpacked_bytes(path)
    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) or 1)
    if found["encoding"] is None:
        raise ValueError(
            "this is not text, nor named as xlsx, Parquet, .npy, .npz, .mat, HDF5 or IDX. "
            "Pickles are never read."
        )
    text = io.TextIOWrapper(io.BytesIO(content), found["encoding"]).read().encode()
    delimiter = _DELIMITER_NAMES.get(source.delimiter or "", source.delimiter)
    if hint := re.match(rb'"?sep=(.)"?\n', text):  # written for Excel
        text, delimiter = text[hint.end() - 1 :], delimiter or hint[1].decode()
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise ValueError(f"{option('delimiter')} must be one character, 'tab' or 'space'.")
    return parse_table(path, text, delimiter or find_delimiter(text), source)


def parse_table(
    path: Path, text: bytes, delimiter: str, source: FileSource, unit: str = "line"
) -> Table:
    """The table in UTF-8 text whose lines end in a line feed."""
    if source.decimal not in (None, ".", ","):
        raise ValueError(f"{option('decimal')} must be '.' or ','.")
    rows = first_rows(text, delimiter)
    if not rows:
        raise ValueError("the file is empty.")
    width = usual_width(rows)
    if width > limits.TABLE_COLUMNS:
        raise ValueError(f"{width:,} columns exceed the limit of {limits.TABLE_COLUMNS:,}.")
    header, data, notes = find_header(rows, source.header)
    if not data:
        raise ValueError("there are no rows of data below the header.")

    skipped = rows[-len(data) - 1].line if len(data) < len(rows) else 0
    start = sum(map(len, islice(io.BytesIO(text), skipped)))
    end, footer = _find_end(text, start, delimiter, width)
    notes += [f"skipped a summary or footnote below the data: {listing([f])}." for f in footer]
    body = b"".join([b"\n", memoryview(text)[start:end], b"\n"])

    given = header or [str(j + 1) for j in range(width)]
    needed = max((j for j, name in enumerate(given, 1) if name), default=width)
    split = split_columns(body, delimiter, width, needed, skipped - 1)
    if not split:
        raise ValueError("there are no rows of data below the header.")
    sample = (cell for row in data for cell in row.cells)
    notation = (
        Notation(source.decimal, True) if source.decimal else infer_notation(sample, delimiter)
    )

    names = distinct_names(given)
    columns = {name: TextCells(cells, notation) for name, cells in zip(names, split, strict=True)}
    for name, written in zip(names, given, strict=True):
        if not written and columns[name].texts().levels == [""]:
            del columns[name]
    if repeated := [new for new, old in zip(names, given, strict=True) if old and new != old]:
        notes.append(f"columns that share a name are called {listing(repeated)}.")

    def place(row: int) -> str:
        rows = split_rows(body, delimiter, above=skipped - 1)
        return f"{unit} {next(islice(rows, row, None)).line}"

    return Table(path, columns, tuple(notes), place, row_names=() if given[0] else (names[0],))


def _find_end(text: bytes, start: int, delimiter: str, width: int) -> tuple[int, list[str]]:
    """Where the data ends, and the rows of totals and the footnotes that follow it."""
    end = len(text)
    footer: list[str] = []
    while (cut := text.rfind(b"\n", start, end)) >= 0:
        line = text[cut + 1 : end]
        if line.count(b'"') % 2:
            break
        if row := next(split_rows(line, delimiter), None):
            first, *others = filter(None, row.cells)
            # A word that earlier rows hold too is a category, not the title of a total.
            summary = _SUMMARY.fullmatch(first) and first.encode() not in text[start:cut]
            alone = width > 1 and not others and is_word(first) and _FOOTNOTE.match(first)
            if not (summary or alone):
                break
            footer.insert(0, first)
        end = cut
    return end, footer
