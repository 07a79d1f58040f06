"""Clouds of points, from a handful to a million."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike, NDArray

from kernelsweep.plotting.scales import Floats
from kernelsweep.plotting.style import color, marker

_MOST_VECTOR_POINTS = 2000
_MOST_LINES = 240
_MOST_ROUNDS = 16
_POINTS_PER_ROUND = 100
# Shapes that cover little of their box are enlarged to carry the same weight as a disc.
_ENLARGED = {"*": 1.6, "X": 1.25, "P": 1.25, "s": 0.9, "D": 0.85, **dict.fromkeys("^v<>", 1.15)}


@dataclass(frozen=True)
class Look:
    """How one class of points is drawn."""

    color: ColorType
    marker: str = "o"
    background: bool = False

    def line(self, size: float, alpha: float = 1.0) -> dict[str, Any]:
        """Matplotlib's properties for a line of bare markers."""
        return {
            "linestyle": "none",
            "color": self.color,
            "marker": self.marker,
            "markersize": size * _ENLARGED.get(self.marker, 1),
            "markeredgewidth": 0,
            "alpha": alpha,
            "zorder": 1.9 if self.background else 2,
        }


def distinct_looks(count: int) -> list[Look]:
    return [Look(color(index), marker(index)) for index in range(count)]


def scatter(
    axes: Axes,
    points: Floats,
    codes: NDArray[np.intp] | None = None,
    looks: Sequence[Look] = (Look(color(0)),),
) -> list[Line2D]:
    """Draw rows of two or three coordinates, each in the look that its code selects.

    Lines of one marker draw many times faster than a mixed collection. So that no class covers
    the others, the classes take turns, each laying down a random share of its points per round.
    """
    count = len(points)
    if codes is None:
        codes = np.zeros(count, dtype=np.intp)
    density = max(count, 1) / (axes.bbox.width * axes.bbox.height / axes.figure.dpi**2)
    size, alpha = (  # by points per square inch, from ten to a hundred thousand
        float(np.interp(np.log10(density), [1, 2, 3, 4, 5], values))
        for values in ([4.4, 3.2, 2.0, 1.3, 1.0], [0.9, 0.8, 0.6, 0.4, 0.15])
    )
    classes = len(np.unique(codes))
    rounds = (
        min(count // _POINTS_PER_ROUND, _MOST_LINES // classes, _MOST_ROUNDS) if classes > 1 else 1
    )
    random = np.random.default_rng(0)
    lines = []
    for share in np.array_split(random.permutation(count), max(rounds, 1)):
        for code in random.permutation(np.unique(codes[share])):
            chosen = points[share[codes[share] == code]]
            lines += axes.plot(
                *chosen.T, rasterized=count > _MOST_VECTOR_POINTS, **looks[code].line(size, alpha)
            )
    return lines


def paired(x: ArrayLike, y: ArrayLike) -> Floats:
    """Two columns of equal length as rows of points."""
    if np.ndim(x) != 1 or np.shape(x) != np.shape(y):
        raise ValueError(f"x and y must be 1-D and equally long, not {np.shape(x)}, {np.shape(y)}")
    return np.column_stack([np.asarray(x, dtype=float), np.asarray(y, dtype=float)])
