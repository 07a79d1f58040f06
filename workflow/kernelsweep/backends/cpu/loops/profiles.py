"""A `Profile`'s values, on `Lanes`."""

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
from kernelsweep.backends.evaluation import compiled_by
from kernelsweep.common.arrays import Floats
from kernelsweep.common.jit import inline, loop


@inline
def _where_below(values: Lanes, bound: float, then: Lanes, otherwise: Lanes) -> Lanes:
    is_below = below(values, bound)
    return keep(then, is_below, 0.0) + keep(otherwise, ~is_below, 0.0)


_FORMULAS = compiled_by(
    inline, maximum=maximum, minimum=minimum, where_below=_where_below, into_exponent=into_exponent
)
_value_of = _FORMULAS["value_of"]


@inline
def read(profiles: Floats, k: int) -> tuple[float, float, float, float, float]:
    return profiles[k, 0], profiles[k, 1], profiles[k, 2], profiles[k, 3], profiles[k, 4]


@inline
def evaluate(base: Lanes, profile: tuple[float, float, float, float, float]) -> Lanes:
    kind, rate, constant, limit, shift = profile
    return _value_of(base, kind, rate, constant, limit, shift)


@loop
def apply_profile(
    tile: Floats, columns: int, profile: tuple[float, float, float, float, float]
) -> None:
    """Replace the first `columns` bases in each row of `tile` by the profile's values."""
    for i in range(len(tile)):
        for at in range(0, columns, WIDTH):
            store(tile, (i, at), evaluate(load(tile, (i, at)), profile))
