"""The `figures` of an analysis, and the check that a figure hides no swept axis."""

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from kernelsweep.common.wording import suggest
from kernelsweep.config.axes import Cell, axes_of
from kernelsweep.config.fields import Section, Several, Switch, Text, problem


class Plot(NamedTuple):
    function: str  # "module:function", within this package.
    reads: str  # "data", "kernel", "tests" or "table".
    keys: tuple[str, ...]
    caption: str
    shows: tuple[str, ...] = ()  # Axes that it always draws.
    suffixes: tuple[str, ...] = ("png", "pdf")


AXIS_LISTS = ("rows", "columns", "panels", "hue", "over")


class FigureChoice(Section):
    """One figure. Each swept axis must be drawn, fixed by `where`, or summarised by `over`."""

    plot: str
    """The kind of plot."""
    title: Text | None = None
    """A heading above the figure."""
    where: dict[str, Several[Any]] = {}
    """Keep only these values of these axes; `null` stands for an empty cell."""
    rows: Several[str] = []
    """Axes that run down the figure."""
    columns: Several[str] = []
    """Axes that run across it."""
    panels: Several[str] = []
    """Axes with a panel for each value."""
    hue: Several[str] = []
    """Axes with a colour for each value."""
    over: Several[str] = []
    """Axes to summarise: averaged in heatmaps and curves, pooled in the other plots."""
    x: Text | None = None
    """For `curves`, the horizontal axis. For plots of data, a column, such as `x1` or `y2`."""
    y: Text | None = None
    """For plots of data, the vertical column."""
    frames: str | None = None
    """The axis that an `animation` runs along."""
    standardize: Switch = False
    """For plots of data: standardise the columns first."""

    def named_axes(self, plot: Plot) -> dict[str, list[str]]:
        """The axes that each of the plot's keys names."""
        named = {key: getattr(self, key) for key in AXIS_LISTS if key in plot.keys}
        lone = ("x", "frames") if plot.reads == "table" else ()
        return named | {key: [getattr(self, key)] for key in lone if key in plot.keys}

    def options(self, plot: Plot) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("title", *plot.keys) if key != "over"}

    def caption(self, plot: Plot) -> str:
        fixed = (f"{axis}: {', '.join(map(str, values))}" for axis, values in self.where.items())
        parts = [
            self.title and f"{' '.join(self.title.split())}.",
            plot.caption,
            self.where and f"For {'; '.join(fixed)}.",
            self.over and f"Over all values of {', '.join(self.over)}.",
        ]
        return " ".join(str(part) for part in parts if part)

    def selection(self, cells: Sequence[Cell]) -> list[int]:
        """The indices of the cells that pass `where`, as far as it concerns their axes."""
        wanted = {axis: self.where[axis] for axis in axes_of(cells) if axis in self.where}
        return [
            index
            for index, cell in enumerate(cells)
            if all(_among(cell.get(axis), values) for axis, values in wanted.items())
        ]

    def check(self, plot: Plot, factors: Sequence[list[Cell]]) -> None:
        """The rows that the plot reads are the product of the `factors`."""
        keys = ("plot", "title", "where", *plot.keys)
        for key in sorted(self.model_fields_set - set(keys)):
            raise problem(f"{self.plot} has no such key; {suggest(key, keys)}", key)
        named, present = self.named_axes(plot), [a for cells in factors for a in axes_of(cells)]
        for key, axes in (*named.items(), ("where", list(self.where))):
            for axis in axes:
                if axis is None:
                    raise problem(f"{self.plot} needs this key", key)
                if axis not in present:
                    raise problem(f"no axis {axis!r} here; {suggest(axis, present)}", key)
        shown = {*plot.shows, *(axis for axes in named.values() for axis in axes)}
        if "bandwidth" in shown:  # Its label carries these.
            shown |= {"percent", "sigma_x", "sigma_y"}
        for cells in factors:
            if hidden := _hidden_axis(self._kept(cells), shown):
                advice = " or ".join(f"`{key}`" for key in (*named, "where"))
                raise problem(f"`{hidden}` is swept, but this figure hides it; name it in {advice}")

    def _kept(self, cells: list[Cell]) -> list[Cell]:
        for axis in set(axes_of(cells)) & set(self.where):
            values = [cell.get(axis) for cell in cells]
            for wanted in self.where[axis]:
                if not _among(wanted, values):
                    hint = suggest(wanted, dict.fromkeys(json.dumps(v).strip('"') for v in values))
                    raise problem(f"{axis} is never {wanted!r}; {hint}", "where", axis)
        if not (kept := [cells[index] for index in self.selection(cells)]):
            raise problem("no combination has all of these values", "where")
        return kept


def _hidden_axis(cells: list[Cell], shown: set[str]) -> str | None:
    """One in which two cells differ that look alike in all that is shown."""
    axes, first_at = axes_of(cells), dict[str, Cell]()
    for cell in cells:
        twin = first_at.setdefault(json.dumps([cell.get(a) for a in axes if a in shown]), cell)
        if twin is not cell:
            return next(axis for axis in axes if cell.get(axis) != twin.get(axis))
    return None


def _among(value: Any, values: Sequence[Any]) -> bool:
    """Numbers match to six digits, so that a point of a log range can be typed."""
    if type(value) not in (int, float):
        return value in values
    return any(
        math.isclose(value, other, rel_tol=5e-6 if float in (type(value), type(other)) else 0)
        for other in values
        if type(other) in (int, float)
    )
