"""Short decimal numbers, straight from a file's bytes.

Up to 15 digits are exact in float64, as is the power of ten that divides them. So their quotient
is rounded once, and is the number that `float` gives (Clinger, 1990).
"""

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.jit import loop

Bytes = NDArray[np.uint8]

# How a column is written: as Python writes whole numbers, as short decimals, or in any other way.
WHOLE, DECIMAL, OTHER = range(3)
_NEWLINE, _QUOTE, _MINUS, _ZERO = b'\n"-0'
_MOST_DIGITS = 15
_POWERS = np.array([10**k for k in range(_MOST_DIGITS + 1)], np.float64)


@loop
def count_lines(text: Bytes) -> int:
    count = 0
    for byte in text:
        count += byte == _NEWLINE
    return count


@loop
def parse_lines(
    text: Bytes, delimiter: int, mark: int, top: int, out: NDArray[np.float64], forms: Bytes
) -> bool:
    """Writes each line's numbers to a column of `out`, from `top` on, and raises `forms` to match.

    The text ends in a line feed. False if a line is empty, or has another number of cells.
    """
    at, row, last = 0, top, len(out) - 1
    while at < len(text):
        line = at
        for column in range(last + 1):
            start, negative = at, text[at] == _MINUS
            at += negative
            first, whole, point = at, 0, -1
            while 0 <= text[at] - _ZERO <= 9 or (text[at] == mark and point < 0):
                if text[at] == mark:
                    point = at
                else:
                    whole = 10 * whole + text[at] - _ZERO
                at += 1
            digits, end = at - first - (point >= 0), _NEWLINE if column == last else delimiter
            if text[at] != end or digits > _MOST_DIGITS or (digits == 0 and at > start):
                forms[column], quoted = OTHER, False
                while text[at] != _NEWLINE and (quoted or text[at] != delimiter):
                    quoted ^= text[at] == _QUOTE
                    at += 1
                if text[at] != end or quoted:
                    return False
            else:
                value = whole / _POWERS[at - point - 1] if point >= 0 else float(whole)
                out[column, row] = np.nan if digits == 0 else -value if negative else value
                if point >= 0 or (text[first] == _ZERO and at - start > 1):
                    forms[column] = max(forms[column], DECIMAL)
            at += 1
        if at - line <= 3 * (last + 1) and _holds_nothing(text[line:at], delimiter):
            return False
        row += 1
    return True


@loop
def _holds_nothing(line: Bytes, delimiter: int) -> bool:
    for byte in line:  # noqa: SIM110 (Numba compiles no generators.)
        if byte > _QUOTE and byte != delimiter:
            return False
    return True
