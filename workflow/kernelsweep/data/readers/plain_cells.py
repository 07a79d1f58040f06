"""The columns of a large text file that hold short numbers, which are never held as text."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from kernelsweep.common.arrays import Rows
from kernelsweep.common.threads import in_order
from kernelsweep.data.readers.loops import digits
from kernelsweep.data.readers.spelling import Notation
from kernelsweep.data.readers.table import Column, Numbers, Texts
from kernelsweep.data.readers.text_cells import TextCells

Splitter = Callable[[Sequence[int]], Sequence[pa.ChunkedArray]]  # Gives these columns as text.
_PIECE_BYTES = 1 << 22


@dataclass(frozen=True)
class PlainCells:
    values: Rows
    written: Callable[[], Column] | None  # None where the numbers themselves say how.

    def numbers(self, gaps: Collection[str] = ()) -> Numbers:
        return Numbers(self.values)

    def texts(self) -> Texts:
        return self._texts

    @cached_property
    def _texts(self) -> Texts:
        if self.written:
            return self.written().texts()
        levels, codes = np.unique(self.values, return_inverse=True)
        written = list(map(str, levels[~np.isnan(levels)].astype(np.int64).tolist()))
        return Texts(written + [""] * (len(levels) - len(written)), codes)


def plain_columns(
    text: bytes,
    span: slice,
    delimiter: str,
    notation: Notation,
    width: int,
    split: Splitter,
    small: bool,
) -> list[Column] | None:
    """Of the lines in `span`; None unless each is one whole row.

    `small` expects whole numbers such as pixels, which take a quarter of the memory.
    """
    cuts = [text.index(b"\n", at) + 1 for at in range(span.start, span.stop, _PIECE_BYTES)[1:]]
    ends = pairwise(sorted({span.start, *cuts, span.stop}))
    pieces = [np.frombuffer(text, np.uint8, stop - start, start) for start, stop in ends]
    tops = np.cumsum([0, *in_order(digits.count_lines, pieces)])
    if tops[-1] * width > len(text):
        return None
    values = np.empty((width, tops[-1]), np.int16 if small else np.float64)
    forms = np.zeros((len(pieces), width), np.uint8)
    marks = ord(delimiter), -1 if notation.decimal == delimiter else ord(notation.decimal)

    def parse(k: int) -> bool:
        return digits.parse_lines(pieces[k], *marks, tops[k], values, forms[k])

    if not all(list(in_order(parse, range(len(pieces))))):
        return None
    worst = forms.max(axis=0)
    if small and np.isin(worst, (digits.WHOLE, digits.DECIMAL)).any():
        return plain_columns(text, span, delimiter, notation, width, split, False)

    @cache
    def of_form(form: int) -> dict[int, Column]:
        own = np.flatnonzero(worst == form).tolist()
        return {j: TextCells(cells, notation) for j, cells in zip(own, split(own), strict=True)}

    def written(j: int) -> Column:
        return of_form(worst[j])[j]

    return [
        written(j)
        if form == digits.OTHER
        else PlainCells(values[j], partial(written, j) if form == digits.DECIMAL else None)
        for j, form in enumerate(worst.tolist())
    ]
