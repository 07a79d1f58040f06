"""Short decimal numbers, straight from a file's bytes.

Up to 15 digits are exact in float64, as is the power of ten that divides them. So their quotient
is rounded once, and is the number that `float` gives (Clinger, 1990).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.jit import loop

Bytes = NDArray[np.uint8]

# How a column is written: as Python writes whole numbers, of 16 bits or of any size and with gaps;
# as short decimals; or in any other way.
SMALL, WHOLE, DECIMAL, OTHER = range(4)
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
    text: Bytes, delimiter: int, mark: int, top: int, out: NDArray[Any], forms: Bytes
) -> bool:
    """Writes each line's numbers to a column of `out`, from `top` on, and raises `forms` to match.

    The text ends in a line feed. False if a line is empty, or has another number of cells.
    """
    at, row, last = 0, top, len(out) - 1
    while at < len(text):
        line = at
        for column in range(last + 1):
            end = _NEWLINE if column == last else delimiter
            digit = text[np.uint64(at)] - _ZERO  # Unsigned, an index needs no check of its sign.
            if 0 <= digit <= 9 and text[np.uint64(at + 1)] == end:
                out[np.uint64(column), np.uint64(row)] = digit  # Most pixels and counts.
                at += 2
                continue
            start, negative = at, text[at] == _MINUS
            at += negative
            first, whole, point = at, 0, -1
            while True:
                digit = text[np.uint64(at)] - _ZERO
                if 0 <= digit <= 9:
                    whole = 10 * whole + digit
                elif digit + _ZERO == mark and point < 0:
                    point = at
                else:
                    break
                at += 1
            digits = at - first - (point >= 0)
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
                elif digits == 0 or whole >= 1 << 15:
                    forms[column] = max(forms[column], WHOLE)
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
