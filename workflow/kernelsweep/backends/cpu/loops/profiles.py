"""Evaluating a `Profile`: its value minus its shift, without the cancellation of a subtraction."""

from kernelsweep.backends.cpu.loops.lanes import (
    WIDTH,
    Lanes,
    below,
    into_exponent,
    keep,
    load,
    maximum,
    minimum,
    store,
)
from kernelsweep.backends.formulas import DAMPED, EXPONENTIAL, LOG2_E, POWER, TANH
from kernelsweep.common.arrays import Floats
from kernelsweep.common.jit import inline, loop

# Adding this rounds to an integer and leaves it, biased as an exponent, in the lowest bits.
_ROUNDER = 1.5 * 2.0**52 + 1023


@inline
def _exp2_minus(exponent: Lanes, shift: float) -> Lanes:
    """2^exponent − shift, for |exponent| ≤ 1023."""
    rounded = exponent + _ROUNDER
    r = exponent - (rounded - _ROUNDER)
    # (2^r − 1)/r, interpolated at the Chebyshev nodes of [−½, ½]: relative error 1.5e-15.
    # Its even and odd terms are summed side by side, which halves the wait for each step.
    square = r * r
    even = square * 1.0205905413765595e-07 + 1.5252672924850737e-05
    odd = square * 7.070977866508139e-09 + 1.3215451633221434e-06
    even, odd = even * square + 0.0013333558200794592, odd * square + 0.00015403530424776529
    even, odd = even * square + 0.05550410866465167, odd * square + 0.009618129107618665
    even, odd = even * square + 0.6931471805599462, odd * square + 0.24022650695910075
    series = odd * r + even
    scale = into_exponent(rounded)
    return (scale * r) * series + (scale - shift)


@inline
def _damped_minus(exponent: Lanes, square: float, shift: float) -> Lanes:
    """(1 + t + square·t²)·exp(−t) − shift, where exp(−t) is 2^exponent."""
    t = exponent * (-1 / LOG2_E)
    value = _exp2_minus(exponent, shift) + _exp2_minus(exponent, 0.0) * (t * (t * square + 1.0))
    if not shift:
        return value
    # Near 0 the two terms cancel, so the Taylor series takes their place.
    series = (t * (1 / 30 - square / 6) + (square / 2 - 1 / 8)) * t + (1 / 3 - square)
    series, near = (series * t + (square - 1 / 2)) * (t * t), below(t, 2e-3)
    return keep(series, near, 0.0) + keep(value, ~near, 0.0)


@inline
def _power_minus(scaled: Lanes, constant: float, degree: float, shift: float) -> Lanes:
    """(scaled + constant)^degree − shift, where shift is 0 or constant^degree."""
    whole = scaled + constant
    step, level = (scaled, constant) if shift else (whole, 0.0)
    excess, level_power = step, level
    for _ in range(int(degree) - 1):
        excess = excess * whole + step * level_power
        level_power *= level
    return excess


@inline
def _tanh_minus(scaled: Lanes, constant: float, shift: float) -> Lanes:
    """tanh(scaled + constant) − shift, where shift is 0 or tanh(constant)."""
    exponent = (scaled + (0.0 if shift else constant)) * (2 * LOG2_E)
    growth = _exp2_minus(minimum(maximum(exponent, -999.0), 999.0), 1.0)
    return growth * (1 - shift * shift) / (growth * (1 + shift) + 2.0)


@inline
def read(profiles: Floats, k: int) -> tuple[float, float, float, float, float]:
    return profiles[k, 0], profiles[k, 1], profiles[k, 2], profiles[k, 3], profiles[k, 4]


@inline
def evaluate(base: Lanes, profile: tuple[float, float, float, float, float]) -> Lanes:
    kind, rate, constant, limit, shift = profile
    if kind == EXPONENTIAL:
        return _exp2_minus(maximum(base * rate, limit), shift)
    if kind == DAMPED:
        return _damped_minus(maximum(base * rate, limit), constant, shift)
    if kind == POWER:
        return _power_minus(base * rate, constant, limit, shift)
    if kind == TANH:
        return _tanh_minus(base * rate, constant, shift)
    return base


@loop
def apply_profile(
    tile: Floats, columns: int, profile: tuple[float, float, float, float, float]
) -> None:
    """Replace the first `columns` bases in each row of `tile` by the profile's values."""
    for i in range(len(tile)):
        for at in range(0, columns, WIDTH):
            store(tile, (i, at), evaluate(load(tile, (i, at)), profile))
