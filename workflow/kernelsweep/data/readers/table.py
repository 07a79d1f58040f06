"""What every format is read into: named columns that give numbers or text on demand."""

import difflib
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.wording import listing


class Numbers(NamedTuple):
    """A vector, or a matrix for a whole array, with NaN where a value is missing."""

    values: NDArray[Any]
    remark: str = ""  # what the user should know about how they were read


class Texts(NamedTuple):
    """The distinct texts of a column, and which of them each row holds."""

    levels: list[str]
    codes: NDArray[np.intp]

    @classmethod
    def tidied(cls, levels: Iterable[str], codes: NDArray[Any]) -> "Texts":
        """Merge the levels that look alike on a screen."""
        merged: dict[str, int] = {}
        recoded = [merged.setdefault(tidy(level), len(merged)) for level in levels]
        return cls(list(merged), np.array(recoded, np.intp)[codes])

    def strings(self) -> NDArray[np.str_]:
        return np.array(self.levels, np.str_)[self.codes]


class CellError(ValueError):
    """A cell that cannot be read. The table knows where in the file its row is."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


class Column(Protocol):
    def numbers(self) -> Numbers | None:
        """None for a column of text; a CellError for numbers with text among them."""

    def texts(self) -> Texts: ...


def row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True)
class Table:
    path: Path
    columns: Mapping[str, Column]
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] = row_number
    row_names: tuple[str, ...] = ()  # columns that the format marks as the rows' names
    categorical: tuple[str, ...] = ()  # columns that it marks as categories

    def cell(self, row: int, name: str) -> str:
        return f"{self.path}, {self.place(row)}, column {name!r}"

    def match(self, name: str) -> str | None:
        """The column of that name, or else the only one that differs from it just in case."""
        name = tidy(name)
        if name in self.columns:
            return name
        alike = [column for column in self.columns if column.casefold() == name.casefold()]
        return alike[0] if len(alike) == 1 else None

    def find(self, name: str) -> str:
        """As `match`, for a column that must be there."""
        found = self.match(name)
        if found is None:
            nearest = difflib.get_close_matches(name, self.columns, n=1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise ValueError(
                f"{self.path} has no column {name!r}.{hint} It has {listing(self.columns)}."
            )
        return found


def tidy(text: str) -> str:
    """Without padding, and with accents composed, which macOS stores apart."""
    return unicodedata.normalize("NFC", text.strip().strip("\0"))
