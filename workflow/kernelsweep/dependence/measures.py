"""Every measure, as arithmetic on the nine inner products. To add one, add a record.

A formula that is plain arithmetic serves for tensors too, and so gives the measure its gradient.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kernelsweep.common.errors import UndefinedError, require_finite_sums
from kernelsweep.dependence.centring import CENTRED, FEWEST_UNBIASED_ROWS, RAW, U_CENTRED

Nine = Sequence[Sequence[float]]


class Measure(NamedTuple):
    centring: int
    formula: Callable[[float, float, float, int], float]  # Of ⟨K,K⟩, ⟨K,L⟩, ⟨L,L⟩ and the rows.
    label: str
    normalised: bool = False  # Bounded by 1, and undefined where a kernel vanishes.


def _cosine(own_x: float, cross: float, own_y: float, rows: int) -> float:
    return cross / own_x**0.5 / own_y**0.5  # type: ignore[no-any-return]


MEASURES = {
    "hsic": Measure(CENTRED, lambda _, cross, __, n: cross / n**2, label="HSIC"),
    "cka": Measure(CENTRED, _cosine, label="CKA", normalised=True),
    "ka": Measure(RAW, _cosine, label="KA", normalised=True),
    "hsic_unbiased": Measure(
        U_CENTRED, lambda _, cross, __, n: cross / (n * (n - 3)), label="Unbiased HSIC"
    ),
    "cka_unbiased": Measure(U_CENTRED, _cosine, label="Unbiased CKA", normalised=True),
}


def score(
    measure: str, products: Nine, rows: int, names: Sequence[str] = "XY", exponent: int = 0
) -> float:
    """`exponent` is the sum of both operands'."""
    centring, formula, _, normalised = MEASURES[measure]
    if centring == U_CENTRED and rows < FEWEST_UNBIASED_ROWS:
        raise UndefinedError(f"unbiased measures need at least 4 rows, and there are {rows}")
    own_x, cross, own_y = products[0][centring], products[1][centring], products[2][centring]
    require_finite_sums(own_x + cross + own_y)
    if normalised and (own_x <= 0 or own_y <= 0):
        side = 0 if own_x <= 0 else 1
        raise UndefinedError(
            f"{measure} is undefined: {_why_flat(products[2 * side], names[side])}"
        )
    value = formula(own_x, cross, own_y, rows)
    if normalised:
        return max(-1.0, min(1.0, value))
    if exponent and value:
        require_finite_sums(math.inf if math.frexp(value)[1] + exponent > 1024 else 0.0)
        return math.ldexp(value, exponent)
    return value


def score_or_reason(
    measure: str, products: Nine, rows: int, names: Sequence[str] = "XY", exponent: int = 0
) -> tuple[float, str]:
    """For sweeps, which go on past an undefined score: (score, "") or (NaN, the reason)."""
    try:
        return score(measure, products, rows, names, exponent), ""
    except UndefinedError as error:
        return math.nan, str(error)


def error_estimate(
    measure: str, products: Nine, corrected: Sequence[Nine], rows: int, exponent: int = 0
) -> float:
    """How far an approximate score is from exact, given its products as each check corrects them.

    It is the checks' mean error and its uncertainty, together; NaN if a score is undefined.
    """
    own, *others = (score_or_reason(measure, table, rows)[0] for table in (products, *corrected))
    mean = sum(others) / len(others)
    variance = sum((other - mean) ** 2 for other in others) / len(others)
    error = math.sqrt((mean - own) ** 2 + variance / max(len(others) - 1, 1))
    return error if MEASURES[measure].normalised else error * 2.0 ** min(exponent, 1023)


def collapses(products: Nine, rows: int, names: Sequence[str], widths: Sequence[bool]) -> str:
    """Which of two kernels, where they have a width, are far too narrow or too wide.

    A kernel is all but the identity when its rows have next to no neighbours, or only a few have
    any: one near-duplicate on both sides would then make the whole score.
    """
    notes = []
    for own, name, has_width in zip(products[::2], names, widths, strict=True):
        if has_width and own[RAW] - rows < max(rows / 10, min(rows / 3, 40)):
            notes.append(f"{name}'s kernel has collapsed to the identity")
        elif has_width and own[RAW] > 0.99 * rows**2:
            notes.append(f"{name}'s kernel has collapsed to a constant")
    return "; ".join(dict.fromkeys(notes))


def _why_flat(own: Sequence[float], name: str) -> str:
    if own[CENTRED] <= 0:
        return f"{name} is constant, as far as its kernel can tell"
    return (
        f"{name}'s kernel is flat off its diagonal: sigma is far too narrow, "
        "no two labels are equal, or all rows but one are the same"
    )
