"""A matrix with named rows and columns, drawn as coloured cells."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from kernelsweep.plotting.lettering import CHARACTER_INCHES, brief, shorten
from kernelsweep.plotting.scales import Floats, Scale
from kernelsweep.plotting.shading import colormap
from kernelsweep.plotting.style import DPI, style

_MOST_ANNOTATED = (30, 16)  # rows, columns
_LINE_INCHES = 0.14
_SMALLEST_INCHES = 1.2
_LARGEST_INCHES = 8.0
_POINTS, _LEAST_POINTS = 7.5, 4.5


@dataclass(frozen=True)
class CellGrid:
    """The layout that a figure's matrices share."""

    row_names: Sequence[str]
    column_names: Sequence[str]
    row_heading: str = ""
    column_heading: str = ""
    square: float = 0  # If its cells are square, the side of one that holds a number.

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_names), len(self.column_names)

    @property
    def annotated(self) -> bool:
        return bool(np.less_equal(self.shape, _MOST_ANNOTATED).all())

    @property
    def size(self) -> tuple[float, float]:
        """Inches: room for a number in each cell, and for short column names to lie flat."""
        if self.square:
            cell = self.square if self.annotated else _LINE_INCHES
            side = np.clip(cell * max(self.shape), _SMALLEST_INCHES, _LARGEST_INCHES)
            height, width = np.multiply(self.shape, side / max(self.shape))
            return width, height
        if self.annotated:
            lines = [line for name in self.column_names for line in name.split("\n")]
            needed = max(map(len, lines)) * CHARACTER_INCHES
            height, width = np.multiply(
                self.shape, (0.26, max(0.68, needed) if needed < 1.1 else 0.68)
            )
        else:
            lines_per_name = 1 + max(name.count("\n") for name in self.column_names)
            wanted = np.multiply(self.shape, (_LINE_INCHES, _LINE_INCHES * lines_per_name))
            height, width = np.minimum(wanted, _LARGEST_INCHES)
        return max(width, _SMALLEST_INCHES), max(height, _SMALLEST_INCHES)

    def draw(
        self, axes: Axes, values: Floats, scale: Scale, write: Callable[[float], str] = brief
    ) -> bool:
        """Colour the cells and write their values in them. Returns whether there was room to."""
        image = axes.imshow(
            values, colormap(), scale.norm(), aspect="auto", interpolation="nearest"
        )
        axes.spines[:].set_visible(False)
        axes.set(xlabel=self.column_heading, ylabel=self.row_heading)
        width, height = np.divide(axes.bbox.size, DPI * style().zoom)
        axes.set_xticks(*_ticks(self.column_names, math.inf if self.annotated else width))
        axes.set_yticks(*_ticks(self.row_names, math.inf if self.annotated else height))
        squeeze = width / self.shape[1] / self.square if self.square else min(style().stretch)
        points = _POINTS * style().zoom * min(1, squeeze)
        if not self.annotated or points < min(_LEAST_POINTS, _POINTS * style().zoom):
            return False
        light = image.to_rgba(values)[..., :3] @ [0.299, 0.587, 0.114] > 0.47
        for row, column in np.argwhere(np.isfinite(values)):
            note, ink = write(values[row, column]), "black" if light[row, column] else "white"
            axes.text(column, row, note, color=ink, size=points, ha="center", va="center")
        return True


def _ticks(names: Sequence[str], inches: float) -> tuple[range, list[str]]:
    """Every name or, where they would collide, every so many."""
    lines = 1 + max(name.count("\n") for name in names)
    stride = max(1, math.ceil(len(names) * lines * _LINE_INCHES / inches - 1e-9))
    shown = ["\n".join(map(shorten, name.split("\n"))) for name in names[::stride]]
    return range(0, len(names), stride), shown
