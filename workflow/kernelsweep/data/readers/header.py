"""Finding where a table starts among the first rows of a file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from kernelsweep.common.wording import listing
from kernelsweep.data.readers.source import option
from kernelsweep.data.readers.spelling import is_number, is_word
from kernelsweep.data.readers.table import tidy

_SETTLE = f"Set {option('header')} to true if it names the columns, or to false if not."
_MANY = 10  # So many values ascend by chance once in 3.6 million rows.


class Row(NamedTuple):
    line: int  # where the row ends, counted from 1
    cells: list[str]


class Header(NamedTuple):
    names: list[str] | None  # one per column, some perhaps blank; None where there is no header
    data: Sequence[Row]
    notes: list[str]


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells; in a tie the lower rows win, since titles come first."""
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def find_header(rows: Sequence[Row], stated: bool | None, comment: Row | None = None) -> Header:
    """A header is a row with words above columns of numbers. Rows above it are titles.

    Failing that it is the `comment` above them, as NumPy writes it, if that has a name for each.
    """
    width = usual_width(rows)
    full = [row.cells for row in rows if len(row.cells) == width]
    below = list(zip(*(full[1:] or full), strict=True))
    numeric = [j for j, cells in enumerate(below) if _mostly_numbers(cells)]

    start = 0 if _has_names_like_numbers(rows, numeric) else _row_of_names(rows, width, numeric)
    worded = start is not None
    if start is None or (stated is False and len(rows[start].cells) != width):
        start = next((i for i, row in enumerate(rows) if _could_be_data(row, width, numeric)), 0)
    first, rest = rows[start], rows[start + 1 :]
    notes = []
    if start:
        notes.append(f"skipped the text above line {first.line}: {listing(rows[0].cells[:1])}.")

    if comment and stated is not False and not worded and len(comment.cells) == width:
        return Header(_aligned(comment, rows, width), rows[start:], notes)

    named = stated
    if stated is None and worded and numeric:
        _refuse_data_with_typo(first, numeric if len(first.cells) == width else [])
        named = True
    elif stated is None and worded and not _recurs(first, rest):
        named = True
    elif stated is None:
        if start:
            _refuse_header_of_other_width(rows[start - 1], first)
        named = _numbers_are_names(first, rest, numeric)
        reading = "the columns' names" if named else "data, so columns are numbered from 1"
        notes.append(f"line {first.line} is read as {reading}; {option('header')} changes that.")
    if named:
        return Header(_aligned(first, rest, width), rest, notes)
    return Header(None, rows[start:], notes)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Tell blank and repeated names apart by their position."""
    counts = Counter(names)
    return [
        f"column {j}" if not name else name if counts[name] == 1 else f"{name} (column {j})"
        for j, name in enumerate(names, 1)
    ]


def _mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _cells_at(row: Row, columns: Sequence[int]) -> list[str]:
    return [row.cells[j] for j in columns if j < len(row.cells)]


def _names_in(row: Row) -> int:
    # A blank first cell stands above row names.
    return 1 + sum(map(bool, row.cells[1:]))


def _could_be_data(row: Row, width: int, numeric: Sequence[int]) -> bool:
    cells = _cells_at(row, numeric)
    if len(row.cells) != width:
        return not any(map(is_word, row.cells))
    return not any(map(is_word, cells)) and (any(cells) or not numeric)


def _has_names_like_numbers(rows: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Such as `id,inf`: letters above the numbers, and no cell that comes again."""
    first, cells = rows[0].cells, _cells_at(rows[0], numeric)
    again = (cell == own for row in rows[1:] for cell, own in zip(row.cells, first, strict=False))
    is_odd = any(map(is_number, cells)) and all(map(str.isalpha, cells))
    return is_odd and len(first) == len(rows[-1].cells) and not any(again)


def _row_of_names(rows: Sequence[Row], width: int, numeric: Sequence[int]) -> int | None:
    """The fullest row of words above the first well-filled row of numbers."""
    ranks = {}
    paragraph = 0
    for i, row in enumerate(rows):
        paragraph += i > 0 and row.line > rows[i - 1].line + 1
        filled = 2 * _names_in(row) > width or _names_in(row) > 2
        if numeric and filled and _could_be_data(row, width, numeric):
            break
        # R leaves out the name of the first column, so its names stand one place to the left.
        short = len(row.cells) == width - 1
        cells = row.cells if short or not numeric else _cells_at(row, numeric)
        fits = short or (len(row.cells) >= width and not any(row.cells[width:]))
        if filled and fits and any(map(is_word, cells)):
            ranks[i] = (_names_in(row) + short, not short, paragraph)
            if not numeric:
                break
    return max(ranks, key=ranks.__getitem__, default=None)


def _refuse_data_with_typo(row: Row, numeric: Sequence[int]) -> None:
    """Words beside numbers are names only if the numbers ascend, as years or wavelengths do."""
    cells = _cells_at(row, numeric)
    numbers = [cell for cell in cells if is_number(cell) and not cell.isalpha()]  # Not `inf`.
    words = [cell for cell in cells if is_word(cell)]
    ascending = _ascend(numbers) and (len(numbers) > 2 or "".join(numbers).isdigit())
    if numbers and not (ascending and any(word[0].isalpha() for word in words)):
        raise ValueError(f"line {row.line} has {listing(words, 3)} among numbers. {_SETTLE}")


def _recurs(first: Row, rest: Sequence[Row]) -> bool:
    """Whether a first row of words is data: each of them comes again in its own column."""
    below = list(
        zip(*(row.cells for row in rest if len(row.cells) == len(first.cells)), strict=True)
    )
    again = [cell in column for cell, column in zip(first.cells, below, strict=False)]
    repeating = [
        found
        for found, column in zip(again, below, strict=True)
        if 2 * len(set(column)) <= len(column)
    ]
    if any(again) and not all(again) and (all(repeating) or 2 * sum(again) > len(again)):
        raise ValueError(
            f"line {first.line} may be names or data: {listing(first.cells, 4)}. {_SETTLE}"
        )
    return any(again) and all(again)


def _refuse_header_of_other_width(above: Row, first: Row) -> None:
    touching = above.line + 1 == first.line
    if touching and all(above.cells) and len(above.cells) > 1:
        raise ValueError(
            f"line {above.line} has {len(above.cells)} fields, but line {first.line} has "
            f"{len(first.cells)}. Check {option('delimiter')}, or set {option('header')} to false "
            f"if line {above.line} is a title."
        )


def _numbers_are_names(first: Row, rest: Sequence[Row], numeric: Sequence[int]) -> bool:
    """pandas names columns 0, 1, 2, and years and wavelengths ascend too regularly for chance.

    Other numbers that stand out from the data are refused.
    """
    rest = [row for row in rest if len(row.cells) == len(first.cells)]
    columns = [j for j in numeric if j < len(first.cells) and first.cells[j]]
    cells = _cells_at(first, columns)
    if not rest or not cells or not _ascend(cells):
        return False
    odd = all(_stands_out(first.cells[j], [row.cells[j] for row in rest]) for j in columns)
    over_row_names = not first.cells[0] and all(row.cells[0] for row in rest)
    in_order = sum(_ascend(_cells_at(row, columns)) for row in rest)
    is_even = len(cells) > 3 and len({b - a for a, b in pairwise(_rough_values(cells))}) == 1
    if (len(cells) >= _MANY and not in_order) or (is_even and odd):
        return True
    if cells == [str(j) for j in range(len(cells))]:
        if over_row_names or (odd and len(cells) > 1):
            return True
        odd = odd or (len(cells) > 2 and not _ascend(_cells_at(rest[0], columns)))
    elif len(cells) == 1:
        return False
    if odd:
        raise ValueError(f"line {first.line} may be names or data: {listing(cells, 4)}. {_SETTLE}")
    return False


def _rough_values(cells: Sequence[str]) -> list[float]:
    plain = (cell for cell in cells if re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?", cell))
    return [float(cell.replace(",", ".")) for cell in plain]


def _ascend(cells: Sequence[str]) -> bool:
    values = _rough_values(cells)
    return len(values) == len(cells) and all(a < b for a, b in pairwise(values))


def _stands_out(cell: str, below: Sequence[str]) -> bool:
    """A whole number above fractions, or a number far from all the others."""
    [value], values = _rough_values([cell]), _rough_values(below)
    if len(values) < 3:
        return False
    low, high = min(values), max(values)
    far = not low - 2 * (high - low) <= value <= high + 2 * (high - low)
    return far or (cell.isdigit() and 10 * sum(map(str.isdigit, below)) < len(below))


def _aligned(header: Row, data: Sequence[Row], width: int) -> list[str]:
    """One name per column."""
    names = [" ".join(tidy(cell).split()) for cell in header.cells[:width]]
    if len(names) == width:
        return names
    if not any(cell for row in data for cell in row.cells[len(names) :]):
        return names + [""] * (width - len(names))
    firsts = [row.cells[0] for row in data]
    counting = "".join(firsts).isdigit() and _ascend(firsts)
    distinct_words = any(map(is_word, firsts)) and len(set(firsts)) == len(firsts)
    if len(names) == width - 1 and (counting or distinct_words):
        return ["", *names]
    raise ValueError(
        f"line {header.line} names {len(names)} columns, but the rows have {width} fields. "
        f"Name every column, or check {option('delimiter')}."
    )
