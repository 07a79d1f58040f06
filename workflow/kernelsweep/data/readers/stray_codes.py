"""Noticing a code for missing values, such as -999, that nobody has declared.

It is a value that repeats, far from all others. A zero is never one, and nor is a cap, which has
others just below it.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kernelsweep.common.arrays import Rows
from kernelsweep.common.blocks import row_blocks, spaced
from kernelsweep.common.sparse import is_sparse
from kernelsweep.common.threads import in_order

_MOST_CODES = 3  # At one end of a column, as for "refused", "don't know" and "not asked".
_SAMPLE, _VARIED = 256, 10
_FAR = 3  # Times the range of the others, for a value that does not look like a code.
_CUSTOMARY = re.compile(
    r"-?(9+[789]|99+(\.9+|\.25)?|777+|888+|3276[78]|65535|214748\d+|.*e\+[2-9]\d+)|-9(\.9+)?"
)


class StrayCode(NamedTuple):
    variable: int
    column: int
    row: int  # The first that has it.
    value: Any
    copies: int
    low: float  # Of the other values.
    high: float


def find_code(variables: Sequence[Rows]) -> StrayCode | None:
    """Each variable is a column of numbers, or an array of them."""
    # A byte leaves no room for a value that is far out, and pixels come in bytes.
    places = [k for k, v in enumerate(variables) if not is_sparse(v) and v.itemsize > 1 and v.size]

    @np.errstate(all="ignore")
    def of_part(part: slice) -> StrayCode | None:
        blocks = {k: variables[k].reshape(len(variables[k]), -1) for k in places[part]}
        columns = [(k, j) for k, X in blocks.items() for j in range(X.shape[1])]
        suspects = (columns[at] for at in np.flatnonzero(_are_doubtful(list(blocks.values()))))
        return next(filter(None, (_code_in(k, j, blocks[k][:, j]) for k, j in suspects)), None)

    return next(filter(None, list(in_order(of_part, row_blocks(len(places), 64)))), None)


def _are_doubtful(blocks: Sequence[Rows]) -> Rows:
    """Most columns are cleared at once: a sample has many values towards each of their ends."""
    ends = np.hstack([[end.reduce(X) for end in (np.fmin, np.fmax)] for X in blocks])
    sample = np.sort(np.hstack([spaced(X, _SAMPLE) for X in blocks], dtype=float), axis=0)
    is_new = np.diff(sample, axis=0, prepend=-np.inf) > 0
    middle = np.mean(ends, axis=0, dtype=float)
    below, above, negative = (
        (is_new & among).sum(axis=0) <= _MOST_CODES
        for among in (sample < middle, sample > middle, sample < 0)
    )
    return np.asarray(
        above | (below & (ends[0] != 0)) | (negative & (ends[0] < 0)) | ~np.isfinite(middle)
    )


def _code_in(variable: int, column: int, values: Rows) -> StrayCode | None:
    present = values.compress(values != 0)
    levels, copies = np.unique(present[np.isfinite(present)], return_counts=True)
    if max(copies[:_MOST_CODES].max(initial=0), copies[-_MOST_CODES:].max(initial=0)) < 2:
        return None
    if len(present) < len(values):
        order = np.argsort(levels := np.append(levels, levels.dtype.type(0)))
        levels, copies = levels[order], np.append(copies, 0)[order]
    for step in -1, 1:
        if count := _codes_at_end(levels[::step].astype(float), copies[::step]):
            far, rest = np.split(np.arange(len(levels))[::-step], [count])
            code = far[copies[far].argmax()]
            row, ends = int(np.argmax(values == levels[code])), np.sort(levels[rest])[[0, -1]]
            return StrayCode(variable, column, row, levels[code], int(copies[code]), *ends.tolist())
    return None


def _codes_at_end(levels: Rows, copies: Rows) -> int:
    """How many of the last of these ordered values lie apart as codes do."""
    for count in range(1, min(_MOST_CODES, len(levels) - 2) + 1):
        rest, far = levels[:-count], levels[-count:]
        if not far.all():
            break
        code, repeats = far[copies[-count:].argmax()], copies[-count:].max()
        if repeats < 2:
            continue
        start = rest[min(_MOST_CODES, (len(rest) - 1) // 4)]  # That end may have codes too.
        gap, span = abs(far[0] - rest[-1]), abs(rest[-1] - start)
        alone_below_zero = far[0] < 0 <= rest.min()
        if _CUSTOMARY.fullmatch(f"{code:.7g}"):
            is_code = gap > max(span, abs(code) / 5) or alone_below_zero
        elif repeats > 2 and len(rest) >= _VARIED and count == 1 and _may_be_chosen(code):
            tail = abs(rest[-1] - rest[-_VARIED])
            is_code = gap > _FAR * span or (alone_below_zero and code < -1 and gap > 2 * tail)
        else:
            is_code = False
        if is_code:
            return count
    return 0


def _may_be_chosen(code: float) -> bool:
    """Not a digit, as of a dose or a flag; nor a long number, as the mean of capped incomes is."""
    return not 0 < code < 10 and f"{code:.5g}" == f"{code:.7g}"
