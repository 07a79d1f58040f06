"""Every measure, as arithmetic on the inner products of `forms`."""

import math
from collections.abc import Sequence

from kernelsweep.dependence.centring import CENTRED, FEWEST_UNBIASED_ROWS, RAW, U_CENTRED
from kernelsweep.names import Measure

Products = Sequence[Sequence[float]]

_FORMS = {
    "ka": RAW,
    "hsic": CENTRED,
    "cka": CENTRED,
    "hsic_unbiased": U_CENTRED,
    "cka_unbiased": U_CENTRED,
}


class UndefinedScoreError(ValueError):
    """The data are valid, but this measure has no value on them."""


def score(
    measure: Measure,
    products: Products,
    rows: int,
    names: tuple[str, str] = ("X", "Y"),
) -> float:
    form = _FORMS[measure]
    if form == U_CENTRED and rows < FEWEST_UNBIASED_ROWS:
        raise UndefinedScoreError(f"unbiased measures need at least 4 rows, and there are {rows}")
    own_x, cross, own_y = products[0][form], products[1][form], products[2][form]
    if not math.isfinite(own_x + cross + own_y):
        raise UndefinedScoreError("the kernel's values overflow float64; rescale the data")
    if measure == "hsic":
        return cross / rows**2
    if measure == "hsic_unbiased":
        return cross / (rows * (rows - 3))
    if own_x <= 0 or own_y <= 0:
        side = 0 if own_x <= 0 else 1
        reason = _why_flat(products[2 * side], names[side])
        raise UndefinedScoreError(f"{measure} is undefined: {reason}")
    return max(-1.0, min(1.0, cross / math.sqrt(own_x) / math.sqrt(own_y)))


def score_or_reason(
    measure: Measure,
    products: Products,
    rows: int,
    names: tuple[str, str] = ("X", "Y"),
) -> tuple[float, str]:
    """For sweeps, which go on past an undefined score: (score, "") or (NaN, the reason)."""
    try:
        return score(measure, products, rows, names), ""
    except UndefinedScoreError as error:
        return math.nan, str(error)


def error_estimate(
    measure: Measure, products: Products, corrected: Sequence[Products], rows: int
) -> float:
    """How far an approximate score is from exact, given its products as each check corrects them.

    It is the checks' mean error and its uncertainty, together; NaN if a score is undefined.
    """
    own, *others = (score_or_reason(measure, table, rows)[0] for table in (products, *corrected))
    mean = sum(others) / len(others)
    variance = sum((other - mean) ** 2 for other in others) / len(others)
    return math.sqrt((mean - own) ** 2 + variance / max(len(others) - 1, 1))


def collapse(products: Products, rows: int, side: int) -> str | None:
    """What an RBF kernel has all but become, if its sigma is far too narrow or too wide."""
    mean_square = products[2 * side][RAW] / rows**2
    if mean_square * rows < 1.01:
        return "the identity"
    return "a constant" if mean_square > 0.99 else None


def _why_flat(own: Sequence[float], name: str) -> str:
    if own[CENTRED] <= 0:
        return f"{name} is constant, as far as its kernel can tell"
    return (
        f"{name}'s kernel is flat off its diagonal: sigma is far too narrow, "
        "no two labels are equal, or all rows but one are the same"
    )
