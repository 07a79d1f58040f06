"""Tables in text files: CSV, TSV and whitespace, perhaps gzipped."""

import io
import re
from collections.abc import Sequence
from functools import cache
from itertools import islice, takewhile
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa

from kernelsweep.common.wording import listing
from kernelsweep.data.readers import limits
from kernelsweep.data.readers.codes import Codes
from kernelsweep.data.readers.delimited import (
    COMMENT,
    find_delimiter,
    first_rows,
    has_empty_rows,
    split_columns,
    split_rows,
)
from kernelsweep.data.readers.header import Row, distinct_names, find_header, usual_width
from kernelsweep.data.readers.source import FileSource, option
from kernelsweep.data.readers.spelling import Notation, infer_notation, is_number, is_word
from kernelsweep.data.readers.table import Spacing, Table
from kernelsweep.data.readers.text_cells import TextCells

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[#*`]|\S+:|\S+ \S+ ")
# Not a cell that starts with #, such as the name #id or a spreadsheet's error.
_COMMENT = rb"#(?![^\s,;|]*[,;|\t]|[A-Z/0]+[!?]|N/A|NV\b)"
_OPENING = re.compile(rb"(?:\s*?%b.*\n)*" % _COMMENT)
_LATER_COMMENT = re.compile(rb'^%b[^"\n]*$' % _COMMENT, re.MULTILINE)
_LIBSVM = re.compile(rb"[-+.,\d]+ (?:qid:\d+ )?\d+:[-+.\de]+ \d+:")
_LARGE_BYTES = 1 << 24  # Below this, loading the compiled parser takes longer than it saves.


def read_text(path: Path, source: FileSource, named: Sequence[str]) -> Table:
    text = _as_utf8(limits.unpacked_bytes(path))
    delimiter = _DELIMITER_NAMES.get(source.delimiter or "", source.delimiter)
    if hint := re.match(rb'"?sep=(.)"?\n', text):  # written for Excel
        text, delimiter = text[hint.end() - 1 :], delimiter or hint[1].decode()
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise ValueError(f"{option('delimiter')} must be one character, 'tab' or 'space'.")
    comments = _OPENING.match(text)[0]  # type: ignore[index]
    text = b"\n" * comments.count(b"\n") + text[len(comments) :] if comments else text
    if not delimiter and _LIBSVM.match(text.lstrip() if comments else text):
        raise ValueError(
            f"this looks like libsvm's format. Give it a name that ends in .libsvm; "
            f"or else set {option('delimiter')}."
        )
    delimiter = delimiter or find_delimiter(text, source.decimal)
    # Whoever names columns by number takes the comment for prose.
    last = b"" if any(map(str.isdigit, named)) else comments.strip().rpartition(b"\n")[2]
    names = next(split_rows(last.lstrip(b"# "), delimiter), None)
    return parse_table(path, text, delimiter, source, opening=(comments.count(b"\n"), names))


def parse_table(
    path: Path,
    text: bytes,
    delimiter: str,
    source: FileSource,
    unit: str = "line",
    opening: tuple[int, Row | None] = (0, None),
) -> Table:
    """The table in UTF-8 text whose lines end in a line feed.

    `opening` counts the lines of comments that stood above it, and has the last of them.
    """
    if source.decimal not in (None, ".", ","):
        raise ValueError(f"{option('decimal')} must be '.' or ','.")
    gaps = set(Codes(source.missing).words(""))
    rows = [
        Row(line, ["NA" if c and c in gaps else c for c in cells])
        for line, cells in first_rows(text, delimiter)
    ]
    if not rows:
        raise ValueError("the file is empty.")
    if (width := usual_width(rows)) > limits.TABLE_COLUMNS:
        raise ValueError(f"{width:,} columns exceed the limit of {limits.TABLE_COLUMNS:,}.")
    header, data, notes = find_header(rows, source.header, opening[1])
    if not data:
        raise ValueError("there are no rows of data below the header.")
    sample = [cell for row in data for cell in row.cells]
    notation = (
        Notation(source.decimal, True) if source.decimal else infer_notation(sample, delimiter)
    )

    above = rows[-len(data) - 1].line if len(data) < len(rows) else opening[0]
    start = sum(map(len, islice(io.BytesIO(text), above)))
    if text.find(b"#", start) >= 0 and not is_word(data[0].cells[0]):
        text, count = _LATER_COMMENT.subn(COMMENT.encode(), text[start:])
        start = 0
        notes += [f"skipped {count:,} lines of comments among the data."] if count else []
    end, footer = _find_end(text, start, delimiter, width)
    notes += [f"skipped a summary or footnote below the data: {listing([f])}." for f in footer]

    @cache
    def body() -> bytes:
        own = text[start:end]
        # Some programs on Windows leave an empty line after every line.
        return own.replace(b"\n\n", b"\n").lstrip(b"\n") if _is_double_spaced(own, width) else own

    given = header or [str(j + 1) for j in range(width)]
    needed = max((j for j, name in enumerate(given, 1) if name), default=width)

    def split(wanted: Sequence[int]) -> Sequence[pa.ChunkedArray]:
        return split_columns(body(), delimiter, width, needed, above, wanted)

    cells = None
    if end - start > _LARGE_BYTES and not source.transpose and _are_mostly_short(sample):
        from kernelsweep.data.readers.plain_cells import plain_columns

        small = all(len(cell) < 5 and cell.isdigit() for cell in set(sample) if is_number(cell))
        cells = plain_columns(text, slice(start, end), delimiter, notation, width, split, small)
    if not (cells := cells or [TextCells(each, notation) for each in split(range(width))]):
        raise ValueError("there are no rows of data below the header.")

    names = distinct_names(given)
    columns = dict(zip(names, cells, strict=True))
    for name, written in zip(names, given, strict=True):
        if not written and columns[name].texts().levels == [""]:
            del columns[name]
    if repeated := [new for new, old in zip(names, given, strict=True) if old and new != old]:
        notes.append(f"columns that share a name are called {listing(repeated)}.")

    def place(row: int) -> str:
        rows = split_rows(body(), delimiter, above=above, with_empty=width == 1)
        return f"{unit} {next(islice(rows, row, None)).line}"

    return Table(
        path,
        columns,
        tuple(notes),
        place,
        row_names=() if given[0] else (names[0],),
        spacing=lambda: _spacing(body(), text[end:], delimiter) if width > 1 else None,
    )


def _as_utf8(content: bytes) -> bytes:
    """With a line feed at the end of every line."""
    looked_at = 10_000 if content.isascii() else len(content)
    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=looked_at)[
        "encoding"
    ]
    if encoding is None:
        raise ValueError(
            "this is not text, nor named as any other format that is read. Pickles are never read."
        )
    if encoding not in ("ascii", "utf-8"):
        content = content.decode(encoding).encode()
    if b"\r" in content:
        content = re.sub(rb"\r(?!\n)", b"\n", content).replace(b"\r", b"")
    return content if content.endswith(b"\n") else content + b"\n"


def _are_mostly_short(cells: Sequence[str]) -> bool:
    return 2 * sum(len(cell) < 17 and is_number(cell) for cell in cells) > len(cells)


def _is_double_spaced(body: bytes, width: int) -> bool:
    return width == 1 and body.count(b"\n\n") > 3 and not re.search(rb"[^\n]\n[^\n]", body)


def _spacing(body: bytes, tail: bytes, delimiter: str) -> Spacing | None:
    """A row of empty cells holds a place. A line with no cells at all does not."""
    spare = sum(1 for _ in takewhile(_is_empty, split_rows(tail, delimiter, with_empty=True)))
    if not spare and not has_empty_rows(body, delimiter):
        return None
    rows = (
        row
        for row in split_rows(body, delimiter, with_empty=True)
        if len(row.cells) > 1 or any(row.cells)
    )
    return Spacing(np.flatnonzero([any(row.cells) for row in rows]), spare)


def _is_empty(row: Row) -> bool:
    return len(row.cells) > 1 and not any(row.cells)


def _find_end(text: bytes, start: int, delimiter: str, width: int) -> tuple[int, list[str]]:
    """Where the data ends, and the rows of totals and the footnotes that follow it."""
    end = len(text)
    footer: list[str] = []
    while cut := text.rfind(b"\n", start, end - 1) + 1:
        line = text[cut:end]
        if line.count(b'"') % 2 or (width == 1 and line.strip() == b'""'):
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
