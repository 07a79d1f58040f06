"""A `Profile`'s value minus its shift, without the cancellation of a subtraction.

Numba, Triton and PyTorch all run this one text: each gives `compiled_by` its decorator and its
own versions of four steps. Triton would round a variable that holds a plain number to float32,
so every variable here holds a vector.
"""

from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any

from kernelsweep.backends.formulas import DAMPED, EXPONENTIAL, LOG2_E, POWER, TANH

Vector = Any

if TYPE_CHECKING:

    def maximum(values: Vector, bound: float) -> Vector: ...

    def minimum(values: Vector, bound: float) -> Vector: ...

    def where_below(values: Vector, bound: float, then: Vector, otherwise: Vector) -> Vector: ...

    def into_exponent(values: Vector) -> Vector:
        """Each value's lowest bits, moved into the exponent field."""


# Adding this rounds to an integer and leaves it, biased as an exponent, in the lowest bits.
ROUNDER = 1.5 * 2.0**52 + 1023


def exp2_minus(exponent: Vector, shift: float) -> Vector:
    """2^exponent − shift, for |exponent| ≤ 1023."""
    rounded = exponent + ROUNDER
    r = exponent - (rounded - ROUNDER)
    scale = into_exponent(rounded)
    return (scale * r) * exp2_slope(r) + (scale - shift)


def exp2_slope(r: Vector) -> Vector:
    """(2^r − 1)/r, interpolated at the Chebyshev nodes of [−½, ½]: relative error 1.5e-15."""
    # Its even and odd terms are summed side by side, which halves the wait for each step.
    square = r * r
    even = square * 1.0205905413765595e-07 + 1.5252672924850737e-05
    odd = square * 7.070977866508139e-09 + 1.3215451633221434e-06
    even, odd = even * square + 0.0013333558200794592, odd * square + 0.00015403530424776529
    even, odd = even * square + 0.05550410866465167, odd * square + 0.009618129107618665
    even, odd = even * square + 0.6931471805599462, odd * square + 0.24022650695910075
    return odd * r + even


def damped_minus(exponent: Vector, square: float, shift: float) -> Vector:
    """(1 + t + square·t²)·exp(−t) − shift, where exp(−t) is 2^exponent."""
    t = exponent * (-1 / LOG2_E)
    value = exp2_minus(exponent, shift) + exp2_minus(exponent, 0.0) * (t * (t * square + 1.0))
    if shift != 0:  # Near 0 the two terms cancel, so the Taylor series takes their place.
        series = (t * (1 / 30 - square / 6) + (square / 2 - 1 / 8)) * t + (1 / 3 - square)
        value = where_below(t, 2e-3, (series * t + (square - 1 / 2)) * (t * t), value)
    return value


def power_minus(scaled: Vector, constant: float, degree: float, shift: float) -> Vector:
    """(scaled + constant)^degree − shift, where shift is 0 or constant^degree."""
    whole = scaled + constant
    excess = scaled if shift != 0 else whole
    term = excess
    for _ in range(int(degree) - 1):
        term = term * (constant if shift != 0 else 0.0)
        excess = excess * whole + term
    return excess


def tanh_minus(scaled: Vector, constant: float, shift: float) -> Vector:
    """tanh(scaled + constant) − shift, where shift is 0 or tanh(constant)."""
    exponent = (scaled + (0.0 if shift != 0 else constant)) * (2 * LOG2_E)
    growth = exp2_minus(minimum(maximum(exponent, -999.0), 999.0), 1.0)
    return growth * (1 - shift * shift) / (growth * (1 + shift) + 2.0)


def value_of(
    base: Vector, kind: float, rate: float, constant: float, limit: float, shift: float
) -> Vector:
    """The arguments after the base are a `Profile`'s fields."""
    if kind == EXPONENTIAL:
        base = exp2_minus(maximum(base * rate, limit), shift)
    elif kind == DAMPED:
        base = damped_minus(maximum(base * rate, limit), constant, shift)
    elif kind == POWER:
        base = power_minus(base * rate, constant, limit, shift)
    elif kind == TANH:
        base = tanh_minus(base * rate, constant, shift)
    return base


def compiled_by(
    decorator: Callable[[Any], Any], constant: Callable[[float], Any] = float, **steps: Any
) -> dict[str, Any]:
    """The functions above, by name, on these `steps`. A step may replace one of them."""
    names = {k: constant(v) if isinstance(v, float) else v for k, v in globals().items()}
    for formula in exp2_minus, exp2_slope, damped_minus, power_minus, tanh_minus, value_of:
        names[formula.__name__] = decorator(FunctionType(formula.__code__, names))
    names |= steps
    return names
