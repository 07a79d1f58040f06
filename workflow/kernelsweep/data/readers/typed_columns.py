"""Reading a column as numbers or as a category, and noticing those that measure nothing."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import incomplete_rows
from kernelsweep.common.wording import listing
from kernelsweep.data.readers import dates, limits
from kernelsweep.data.readers.source import option
from kernelsweep.data.readers.spelling import NO_CATEGORY, is_word
from kernelsweep.data.readers.table import CellError, Table, Texts

IDENTIFIER = "it identifies rows"
_DATES = "it holds dates"
_EMPTY = "it is empty"
_ID_NAME = re.compile(
    r"(.* )?(id|uuid)( ?(no|nr|num|number|code))?|id .*|seqn"
    r"|(case|cust|customer|emp|fam|family|h|hh|house|household|p|participant|pat|patient|person|pt"
    r"|record|resp|sample|student|study|subj|subject|usubj|user)id"
    r"|index|idx|row( ?(names?|number))?|unnamed \d+|(index )?level \d+"
    r"|nr|(sample|subject|subj|participant|patient|record)( (no|nr|number|name|code))?"
)
_CODE_NAME = re.compile(r"(.* )?(code|zip|postcode|family|household|station|site)|.+ (no|num)")
_DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp|datum|fecha)( .*)?")
_NO_CATEGORY = re.compile(NO_CATEGORY)


@dataclass(frozen=True)
class TypedColumn:
    """Numbers, with a column or several; or, where there are levels, a code or -1 for each row."""

    name: str
    values: NDArray[Any]
    levels: tuple[str, ...] | None = None
    remark: str = ""
    parts: Sequence[str] = ()

    @property
    def width(self) -> int:
        return math.prod(self.values.shape[1:])

    def column_names(self) -> list[str]:
        if self.width == 1 and not self.parts:
            return [self.name or "1"]
        parts = self.parts or map(str, range(1, self.width + 1))
        return [f"{self.name}[{part}]" if self.name else part for part in parts]

    def missing(self) -> NDArray[np.bool_]:
        """The rows that lack a value or hold an infinite one."""
        return incomplete_rows(self.values) if self.levels is None else self.values < 0


def read_texts(table: Table, name: str) -> Texts:
    try:
        return table.columns[name].texts()
    except ValueError as error:
        where = f"{table.path}, {name!r}" if name else table.path
        raise ValueError(f"{where}: {error}") from error


def read_category(
    table: Table, name: str, *, declared: bool, known: Collection[str] = ()
) -> TypedColumn:
    """NA means missing, unless it is a `known` level or stands among `declared` words."""
    texts, codes = read_texts(table, name)
    missing = {text for text in texts if _NO_CATEGORY.fullmatch(text) and text not in known}
    if declared and any(map(is_word, texts)):
        missing -= {text for text in missing if text.isalpha()}
    missing |= table.codes.among(texts, name)
    present = np.array([text not in missing for text in texts], np.bool_)
    recoded = np.where(present, present.cumsum() - 1, -1)
    return TypedColumn(name, recoded[codes], tuple(text for text in texts if text not in missing))


def read_variable(table: Table, name: str) -> TypedColumn:
    """Numbers where the cells are numbers, and else a category."""
    try:
        numbers = table.columns[name].numbers(table.codes.words(name))
    except CellError as error:
        raise ValueError(f"{table.cell(error.row, name)}: {error}") from error
    if numbers is None:
        return read_category(table, name, declared=False)
    return TypedColumn(name, table.codes.blanked(numbers.values, name), None, *numbers[1:])


def read_measurement(table: Table, name: str) -> TypedColumn:
    """As `read_variable`, for a column that the user asked for: dates become days."""
    variable = read_variable(table, name)
    if not variable.levels or not dates.are_dates(variable.levels):
        return variable
    days = dates.days_since_1970(variable.levels)
    if days is None:
        raise ValueError(
            f"{table.path}, column {name!r}: the dates {listing(variable.levels, 3)} do not all "
            f"read in one way. Write them like 2024-01-31, or set {option('categorical')}."
        )
    values = np.append(days, np.nan)[variable.values]
    return replace(variable, values=values, levels=None, remark="read as days since 1970")


def read_unasked(table: Table, name: str) -> TypedColumn | str:
    """The variable in a column that nobody named, or the reason to leave it out."""
    named_as_id = is_id_name(name)
    if name in table.row_names:
        return IDENTIFIER
    if _DATE_NAME.fullmatch(words_of(name)):
        return _DATES
    try:
        variable = read_variable(table, name)
    except ValueError:
        if named_as_id:  # such as 17, 18, 18b
            return IDENTIFIER
        if _CODE_NAME.fullmatch(words_of(name)):
            return "it holds codes, some with letters"
        raise
    if variable.values.ndim > 1 or variable.parts:
        return variable if variable.values.size else _EMPTY
    if variable.levels is None:
        return _doubt_numbers(variable.values, named_as_id) or variable
    return IDENTIFIER if named_as_id else _doubt_texts(variable.levels, variable.values) or variable


def is_id_name(name: str) -> bool:
    return name == "#" or _ID_NAME.fullmatch(words_of(name)) is not None


@lru_cache(8)  # Each name is asked about several times running.
def words_of(name: str) -> str:
    """Both PassengerId and passenger_id become "passenger id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _doubt_numbers(values: NDArray[Any], named_as_id: bool) -> str | None:
    if len(values) == 0 or (np.isnan(values[0]) and np.isnan(values).all()):
        return _EMPTY
    first, second = map(float, values[[0, min(1, len(values) - 1)]])
    if not named_as_id and first < 1e7 and abs(second - first - 1) > 0:
        return None  # This clears nearly every measurement, and saves a pass over wide tables.
    numbers = values[np.isfinite(values)].astype(np.float64)
    if not numbers.size or (numbers != np.round(numbers)).any():
        return None
    counts_rows = len(numbers) > 3 and bool((np.diff(numbers) == 1).all())
    if not (named_as_id or counts_rows or dates.are_compact_dates(numbers)):
        return None
    return IDENTIFIER if named_as_id else "it counts the rows" if counts_rows else _DATES


def _doubt_texts(levels: tuple[str, ...], codes: NDArray[Any]) -> str | None:
    filled = int((codes >= 0).sum())
    if not filled:
        return _EMPTY
    if dates.are_dates(levels):
        return _DATES
    if len(levels) == len(codes):
        return IDENTIFIER
    if len(levels) == filled or len(levels) > min(limits.LEVELS, max(20, filled // 2)):
        return f"it is text with {len(levels):,} different values"
    return None
