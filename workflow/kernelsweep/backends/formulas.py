"""The terms in which a kernel states its formula, and a back end evaluates it.

A kernel's value is a profile of a base. The base is a distance or a product of two rows.
"""

import math
from collections.abc import Callable, Hashable
from enum import Enum, auto
from typing import Any, NamedTuple


class Base(Enum):
    SQUARED_DISTANCE = auto()
    DISTANCE = auto()
    MANHATTAN = auto()
    PRODUCT = auto()
    # The next two are whole kernels, so they may leave out any term that centring removes.
    LINEAR = auto()
    COSINE = auto()
    FUNCTION = auto()  # The geometry's `function` gives the values.
    GIVEN = auto()  # The rows are those of the kernel matrix.


DISTANCES = Base.SQUARED_DISTANCE, Base.DISTANCE, Base.MANHATTAN


class Geometry(NamedTuple):
    """A base, between rows that are first divided by `scales`: one for each column, or row."""

    base: Base
    scales: Any = None
    function: Callable[[Any, Any], Any] | None = None

    @property
    def key(self) -> Hashable:
        """Equal where kernels can share their bases, as all isotropic sigmas do."""
        scales = self.scales if self.scales is None else (self.scales.shape, self.scales.tobytes())
        return id(self.base), scales, self.function


IDENTITY = 1.0  # base
EXPONENTIAL = 0.0  # 2^max(rate·base, limit)
POWER = 2.0  # (rate·base + constant)^limit
TANH = 3.0  # tanh(rate·base + constant)
DAMPED = 4.0  # (1 + t + constant·t²)·exp(−t), where exp(−t) is as for EXPONENTIAL

# Below this share of |x|² + |y|², the product form of a distance has lost four digits.
CANCELLED = 1e-4

LOG2_E = math.log2(math.e)
_UNDERFLOW = -1023.0  # At this limit the exponential is exactly zero.
_SUMMABLE = -510.0  # Squares of anything smaller are subnormal: slow, and imprecise.
_STEEPEST = 1e300


class Profile(NamedTuple):
    """A function of the base, minus `shift`. Compiled loops read it as a row of numbers."""

    kind: float = IDENTITY
    rate: float = 1.0
    constant: float = 0.0
    limit: float = 0.0
    shift: float = 0.0

    @property
    def decays(self) -> bool:
        """Whether it falls from 1 to 0 as the base grows."""
        return self.kind in (EXPONENTIAL, DAMPED)

    def shifted(self) -> "Profile":
        """Less its value at a base of 0, which centring removes, and which would drown the rest."""
        kind, rate, constant, limit, _ = self
        if kind == POWER:
            return Profile(kind, rate, constant, limit, constant**limit)
        if kind == TANH:  # Nearer to ±1, the formula for the difference would itself cancel.
            return self._replace(shift=math.tanh(constant) if abs(constant) < 4 else 0.0)
        return self if kind == IDENTITY else Profile(kind, rate, constant, _SUMMABLE, 1.0)


def decay(rate: float) -> Profile:
    """exp(−rate·base)."""
    return Profile(EXPONENTIAL, -min(rate * LOG2_E, _STEEPEST), 0.0, _UNDERFLOW)


def damped(rate: float, square: float) -> Profile:
    """(1 + t + square·t²)·exp(−t), where t is rate·base."""
    return decay(rate)._replace(kind=DAMPED, constant=float(square))


def power(rate: float, constant: float, degree: int) -> Profile:
    """(rate·base + constant)^degree."""
    return Profile(POWER, float(rate), float(constant), float(degree))


def tanh(rate: float, constant: float) -> Profile:
    """tanh(rate·base + constant)."""
    return Profile(TANH, float(rate), float(constant))
