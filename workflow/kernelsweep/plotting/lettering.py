"""Numbers and long names, set to fit."""

import math
import textwrap

from kernelsweep.plotting.style import USUAL_POINTS, style

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LONGEST_NAME = 44

CHARACTER_INCHES = 0.068


def number(value: float, digits: int = 4) -> str:
    """`value` to so many significant digits, with a power of ten only where it is extreme."""
    rounded = float(f"{value:.{digits}g}") + 0.0  # adding zero drops the sign of -0
    if rounded and not 1e-4 <= abs(rounded) < 10 ** max(6, digits):
        return scientific(value, digits)
    return f"{rounded:.15g}".replace("-", "−")


def brief(value: float) -> str:
    """At most about eight characters, keeping trailing zeros, for a cell of a table."""
    if 1e-4 <= abs(value) < 99.9:
        return f"{value:#.3g}".replace("-", "−")
    return number(value, 3 if 1 < abs(value) < 1e6 else 2)


def fixed(value: float) -> str:
    """Two decimals, for correlations and their like."""
    return "undefined" if math.isnan(value) else f"{value:z.2f}".replace("-", "−")


def scientific(value: float, digits: int) -> str:
    """Such as 2.5×10⁻⁴. Unicode needs no maths parser, which is slow and would read users' text."""
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    if not exponent or value == 0:
        return f"{value + 0.0:g}"
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    factor = f"{float(mantissa):.15g}"
    return {"1": power, "-1": f"-{power}"}.get(factor, f"{factor}×{power}").replace("-", "−")


def wrap(text: str, inches: float, points: float = USUAL_POINTS) -> str:
    """Break `text` into lines of about this width, after a comma where there is one."""
    width = int(inches / style().zoom / CHARACTER_INCHES * USUAL_POINTS / points)
    lines: list[str] = []
    for phrase in text.replace(", ", ",\n").split("\n"):
        if lines and lines[-1].endswith(",") and len(lines[-1]) + len(phrase) < width:
            lines[-1] += f" {phrase}"
        else:
            lines += textwrap.wrap(phrase, max(14, width))
    return "\n".join(lines)


def shorten(name: str) -> str:
    """Cut the middle from an overlong name: related names tend to differ at their ends."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
