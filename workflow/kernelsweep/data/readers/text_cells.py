"""A column of a table, turned into numbers by Arrow, which rounds exactly as `float` does."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernelsweep.common.wording import listing
from kernelsweep.data.readers.source import option
from kernelsweep.data.readers.spelling import (
    GROUPING,
    NO_NUMBER,
    NUMBER,
    OTHER_MARK,
    UNIT,
    Notation,
    is_number,
    is_word,
)
from kernelsweep.data.readers.table import CellError, Numbers, Texts

_FEW = 12


@dataclass(frozen=True)
class TextCells:
    """Strings without nulls, or numbers that a typed format has already parsed."""

    cells: pa.ChunkedArray
    notation: Notation

    def strings(self) -> pa.ChunkedArray:
        strings = pc.cast(self.cells, pa.large_string())
        return strings.fill_null("") if strings.null_count else strings

    def texts(self) -> Texts:
        return self._texts

    @cached_property
    def _texts(self) -> Texts:
        encoded = self.strings().combine_chunks().dictionary_encode()
        return Texts.tidied(encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices))

    def numbers(self, gaps: Collection[str] = ()) -> Numbers | None:
        if self._holds_only_words():
            return None
        if plain := self._plain_numbers(self.cells):
            return plain
        cells = pc.utf8_trim_whitespace(self.cells)
        absent = "|".join([NO_NUMBER, *(rf"\Q{gap}\E" for gap in gaps)])
        if not (present := ~_matching(cells, absent)).any():
            return None  # Such as one, two and three stars.
        if not present.all():
            cells = pc.replace_substring_regex(cells, f"^(?:{absent})$", "nan")
        if _matching(cells, "(?i:true|false|nan)").all():
            return Numbers(np.where(present, _matching(cells, "(?i:true)"), np.nan))
        return self._plain_numbers(cells) or self._written_numbers(cells, present)

    def _holds_only_words(self) -> bool:
        """A category has few texts to look at, however many rows."""
        if not (isinstance(first := self.cells[0].as_py(), str) and is_word(first)):
            return False
        distinct = pa.chunked_array([self.cells.unique()])
        return not _matching(distinct, "(?is:.*([0-9]|inf|true|false).*)").any()

    def _plain_numbers(self, cells: pa.ChunkedArray) -> Numbers | None:
        """The quick way, for cells with no other mark than the file's decimal mark."""
        if self.notation.decimal == ",":
            if _any_holds(cells, "."):
                return None
            cells = pc.replace_substring(cells, ",", ".")
        try:
            return Numbers(_floats(cells))
        except pa.ArrowInvalid:
            return None

    def _written_numbers(
        self, cells: pa.ChunkedArray, present: NDArray[np.bool_]
    ) -> Numbers | None:
        """Read numbers with decimal commas, grouped thousands or a common unit."""
        remarks = []
        alike = present
        if unit := re.search(UNIT, cells[int(present.argmax())].as_py()):
            alike = _matching(cells, f"-?[{unit[0]}].+|.+[{unit[0]}]")
            cells = pc.replace_substring_regex(cells, f"\\pZ?[{unit[0]}]\\pZ?", "")
            remarks.append(f"read without its {unit[0]} sign")

        decimal = self.notation.decimal
        fits = alike & _matching(cells, NUMBER[decimal])
        if not fits[present].all():
            fits_other = alike & _matching(cells, NUMBER[OTHER_MARK[decimal]])
            # A few cells such as 4,6 among whole numbers may be lists.
            if fits_other.sum() > fits.sum() and 2 * (fits_other & ~fits).sum() >= present.sum():
                decimal, fits = OTHER_MARK[decimal], fits_other
        if (present & ~fits).any():
            self._refuse_typo(fits, present & ~fits)
            return None

        thousands = OTHER_MARK[decimal]
        if _any_holds(cells, thousands):
            self._refuse_ambiguity(cells, decimal)
            cells = pc.replace_substring(cells, thousands, "")
            remarks.append(f"read with {thousands!r} between thousands")
        cells = pc.replace_substring(pc.replace_substring(cells, ",", "."), "−", "-")
        return Numbers(
            _floats(pc.replace_substring_regex(cells, GROUPING, "")), " and ".join(remarks)
        )

    def _refuse_typo(self, numbers: NDArray[np.bool_], words: NDArray[np.bool_]) -> None:
        """Words are mistakes where numbers are at least as many, or at least as varied.

        But a word that repeats among a few numbers, as in the grades K, 1 and 2, is a level;
        unless it is a number written in another way, or a limit of detection.
        """
        levels, codes = self.texts()
        kinds, count = len(np.unique(codes[numbers])), int(numbers.sum())
        written, copies = np.unique(codes[words], return_counts=True)
        are_levels = kinds <= _FEW and 2 * kinds <= count and copies.min() > 1
        if are_levels and not all(is_number(levels[code].lstrip("<≤ ")) for code in written):
            return
        are_rare = 50 * count <= len(words)  # Then it is the numbers that have strayed.
        if count >= words.sum() or (kinds >= len(written) and not are_rare):
            row = int(words.argmax())
            fix = "Correct it, or delete the row if it holds units" if row == 0 else "Correct it"
            raise CellError(
                row,
                f"{listing([levels[codes[row]]])} is not a number like the others in its column. "
                f"{fix}; name it in {option('missing')} if it marks a missing value; or name the "
                f"column in {option('categorical')} or {option('exclude')}.",
            )

    def _refuse_ambiguity(self, cells: pa.ChunkedArray, decimal: str) -> None:
        """1,234 loses its mark only in a file that is known to use the other for decimals."""
        doubtful = _matching(cells, f"[-+−]?[0-9]+[{OTHER_MARK[decimal]}][0-9]{{3}}")
        if doubtful.any() and self.notation != Notation(decimal, certain=True):
            row = int(doubtful.argmax())
            raise CellError(
                row,
                f"the mark in {cells[row].as_py()!r} may start decimals or group thousands. "
                f"Set {option('decimal')} to the file's decimal mark, '.' or ','.",
            )


def _any_holds(cells: pa.ChunkedArray, text: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, text)).as_py())


def _matching(cells: pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    matches = pc.match_substring_regex(cells, f"^(?:{pattern})$")
    return _to_numpy(pc.cast(matches, pa.uint8())).view(np.bool_)


def _floats(cells: pa.ChunkedArray) -> NDArray[Any]:
    # In float64, a code such as -99.99 that was stored in float32 would no longer match.
    floats = cells if cells.type == pa.float32() else pc.cast(cells, pa.float64(), safe=False)
    return _to_numpy(floats.fill_null(np.nan) if floats.null_count else floats)


def _to_numpy(array: pa.ChunkedArray) -> NDArray[Any]:
    # Arrow's own `to_numpy` imports pandas, which takes longer than reading a small file.
    return np.from_dlpack(array.combine_chunks())
