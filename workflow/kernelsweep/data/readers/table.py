"""What every format is read into: named columns that give numbers or text on demand."""

import difflib
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import as_strings
from kernelsweep.common.wording import listing
from kernelsweep.data.readers.codes import Codes


class Numbers(NamedTuple):
    """A vector, or a whole array, with NaN where a value is missing."""

    values: NDArray[Any]
    remark: str = ""  # what the user should know about how they were read
    parts: Sequence[str] = ()  # what an array's own columns are called, if not 1, 2, 3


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
        return as_strings(self.levels)[self.codes]


class CellError(ValueError):
    """A cell that cannot be read. The table knows where in the file its row is."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


class Column(Protocol):
    def numbers(self, gaps: Collection[str] = ()) -> Numbers | None:
        """None for a column of text; a CellError for numbers with text among them.

        `gaps` are more words for a missing value.
        """

    def texts(self) -> Texts: ...


class Spacing(NamedTuple):
    """Where a table's rows stand once its empty rows, which were skipped, are counted too."""

    positions: NDArray[np.intp]
    spare: int  # empty rows after the last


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
    on_request: Mapping[str, str] = field(default_factory=dict)  # used only if named, and why
    are_arrays: bool = False  # whether a column may be huge, and so is not read just to look
    has_more_zeros: bool = False  # whether columns beyond its last are left out as zero
    spacing: Callable[[], Spacing | None] = lambda: None
    codes: Codes = field(default_factory=Codes)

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
            own = listing(filter(None, self.columns))
            raise ValueError(f"{self.path} has no column {name!r}.{hint} It has {own}.")
        return found


def tidy(text: str) -> str:
    """Without padding, and with accents composed, which macOS stores apart."""
    return unicodedata.normalize("NFC", text.strip().strip("\0"))
