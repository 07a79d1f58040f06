"""Axis ranges, their spacing and their ticks, chosen from the values to show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import FuncNorm, LogNorm, Normalize
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike, NDArray

from kernelsweep.plotting.lettering import number, scientific
from kernelsweep.plotting.style import style

Floats = NDArray[np.float64]

_WIDE_RATIO = 100  # values "span decades" from here
_ROUNDING_NOISE = 1e-12  # relative to the largest value
_HEAVY_TAIL = 25  # range over interquartile range; a million normal draws reach about 7
_MOST_TICKS = 6


@dataclass(frozen=True)
class Scale:
    """A range. An asinh scale is linear within `width` of `centre` and logarithmic beyond."""

    low: float
    high: float
    kind: Literal["linear", "log", "asinh"] = "linear"
    centre: float = 0.0
    width: float = 1.0

    def forward(self, values: ArrayLike) -> Floats:
        array = np.asarray(values, dtype=float)
        if self.kind == "asinh":
            array = np.arcsinh((array - self.centre) / self.width)
        return np.log10(array) if self.kind == "log" else array

    def inverse(self, positions: ArrayLike) -> Floats:
        array = np.asarray(positions, dtype=float)
        if self.kind == "asinh":
            array = np.sinh(array) * self.width + self.centre
        return np.power(10.0, array) if self.kind == "log" else array

    def norm(self) -> Normalize:
        if self.kind == "asinh":
            return FuncNorm((self.forward, self.inverse), self.low, self.high)
        return (LogNorm if self.kind == "log" else Normalize)(self.low, self.high)

    def apply(self, axes: Any, name: str, label: str, margin: float = 0.05) -> None:
        """Set up the axis "x", "y" or "z", with a margin as a fraction of its length."""
        limits = getattr(style(), f"{name}_limits", ())
        self.within(limits)._apply(axes, name, label, 0 if limits else margin)

    def within(self, limits: Sequence[float]) -> "Scale":
        if not limits:
            return self
        kind = "linear" if self.kind == "log" and limits[0] <= 0 else self.kind
        return replace(self, low=limits[0], high=limits[1], kind=kind)

    def _apply(self, axes: Any, name: str, label: str, margin: float) -> None:
        if self.kind == "asinh":
            getattr(axes, f"set_{name}scale")("function", functions=(self.forward, self.inverse))
            label = label and f"{label}, asinh scale"
        elif self.kind == "log":
            getattr(axes, f"set_{name}scale")("log")
        start, end = self.forward([self.low, self.high])
        low, high = self.inverse([start - margin * (end - start), end + margin * (end - start)])
        self.mark(getattr(axes, f"{name}axis"), low, high)
        getattr(axes, f"set_{name}lim")(low, high)
        getattr(axes, f"set_{name}label")(label)

    def mark(self, axis: Axis, low: float, high: float) -> None:
        """Fix a few ticks, with full labels: matplotlib's corner offsets are easy to miss."""
        ticks = self._decades(low, high)
        if len(ticks) < 2:
            ticks = _round_steps(low, high)
        largest, smallest = np.abs(ticks).max(), np.abs(ticks[ticks != 0]).min()
        offset = np.ptp(ticks) < 1e-3 * largest
        tiny = (largest if self.kind == "linear" else smallest) < 1e-3
        write = scientific if (tiny or largest >= 1e5) and not offset else number
        axis.set_minor_locator(NullLocator())
        axis.set_ticks(ticks, [write(tick, 14) for tick in ticks])

    def _decades(self, low: float, high: float) -> Floats:
        if self.kind == "linear":
            return np.empty(0)
        if self.kind == "log":
            powers = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            stride = math.ceil(math.log10(high / low) / (_MOST_TICKS - 1))
            multiples = [1, 3] if high / low < 2 * _WIDE_RATIO else [1]
            ticks = np.outer(10.0 ** powers[powers % stride == 0], multiples).ravel()
        else:
            reach = np.abs(self.forward([low, high])) / math.log(10)
            stride = math.ceil(reach.sum() / (_MOST_TICKS - 1))
            steps = self.width * 10.0 ** np.arange(stride, reach.max() + 1, stride)
            ticks = self.centre + np.concatenate([-steps[::-1], [0], steps])
        return np.asarray(ticks[(ticks >= low * (1 - 1e-9)) & (ticks <= high * (1 + 1e-9))])


def finite(values: ArrayLike) -> Floats:
    array: Floats = np.asarray(values, dtype=float)
    return array[np.isfinite(array)]


def linear(values: ArrayLike) -> Scale:
    """The range of the finite values, opened up where they are all equal."""
    shown = finite(values)
    low, high = (float(shown.min()), float(shown.max())) if shown.size else (0.0, 1.0)
    if high - low <= _ROUNDING_NOISE * abs(high):
        room = abs(high) / 10 or 1.0
        return Scale(low - room, high + room)
    return Scale(low, high)


def spanning(values: ArrayLike, ratio: float = _WIDE_RATIO) -> Scale:
    """Logarithmic where the values span this ratio; asinh if they also reach zero or below."""
    plain = linear(values)
    sizes = np.abs(finite(values))
    largest = sizes.max(initial=0)
    if not largest:
        return plain
    if plain.low > _ROUNDING_NOISE * largest:
        wide = plain.high >= ratio * plain.low
        return Scale(plain.low, plain.high, "log") if wide else plain
    small = np.quantile(sizes[sizes > _ROUNDING_NOISE * largest], 0.1)
    if largest < ratio * small:
        return plain
    return Scale(plain.low, plain.high, "asinh", width=_decade(small))


def tailed(values: ArrayLike) -> Scale:
    """Linear, unless outliers would squeeze the bulk into a sliver: then asinh around the bulk."""
    plain, shown = linear(values), finite(values)
    if not shown.size:
        return plain
    lower, median, upper = np.quantile(shown, [0.25, 0.5, 0.75])
    spread = upper - lower
    if spread == 0 or np.ptp(shown) < _HEAVY_TAIL * spread:
        return plain
    width = _decade(spread)
    centre = 0.0 if abs(median) < 3 * spread else round(median / width) * width
    return Scale(plain.low, plain.high, "asinh", centre, width)


def cell_edges(centres: Floats) -> Floats:
    """Boundaries halfway between sorted centres, and as far again beyond the outer two."""
    if len(centres) == 1:
        return np.asarray(centres[0] + np.array([-0.1, 0.1]) * (abs(centres[0]) or 1))
    padded = np.pad(centres, 1, mode="reflect", reflect_type="odd")
    return (padded[:-1] + padded[1:]) / 2


def _decade(value: float) -> float:
    return float(10.0 ** math.floor(math.log10(value)))


def _round_steps(low: float, high: float) -> Floats:
    # The locator takes very small ranges for empty ones, so it works in units of the range.
    unit = _decade(high - low)
    locator = MaxNLocator(_MOST_TICKS - 1, steps=[1, 2, 5, 10], min_n_ticks=3)
    ticks = np.round(locator.tick_values(low / unit, high / unit), 6) * unit
    return np.asarray(ticks[(ticks >= low - 1e-9 * unit) & (ticks <= high + 1e-9 * unit)])
