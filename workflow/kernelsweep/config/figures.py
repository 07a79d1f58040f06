"""The `figures` of an analysis, and the check that a figure hides no swept axis."""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

from pydantic import JsonValue, ValidationInfo, model_validator

from kernelsweep.common.wording import suggest
from kernelsweep.config.axes import Cell, axes_of
from kernelsweep.config.fields import Several, Switch, Text, problem
from kernelsweep.config.figure_style import FILES, LAYOUT, LIMITS, StyleChoice
from kernelsweep.config.own import is_own, require_function
from kernelsweep.config.row_choice import RowChoice


class Plot(NamedTuple):
    function: str  # "module:function", within this package.
    reads: str  # "data", "kernel", "tests", "table", or "own" for a user's function.
    keys: tuple[str, ...]
    caption: str
    shows: tuple[str, ...] = ()  # Axes that it always draws.
    styles: tuple[str, ...] = LIMITS  # The style keys that it has, beside those of every plot.
    suffixes: tuple[str, ...] = ()  # Of its files, beside the `formats`.

    @property
    def style_keys(self) -> tuple[str, ...]:
        return FILES if self.reads == "own" else (*LAYOUT, *self.styles, *FILES)


AXIS_LISTS = ("rows", "columns", "panels", "hue", "over")


class FigureChoice(StyleChoice, RowChoice):
    """One figure. Each swept axis must be drawn, fixed by `where`, or summarised by `over`."""

    plot: str
    """The kind of plot; or your own `plot(table)`, as `FILE.py:FUNCTION`."""
    title: Text | None = None
    """A heading above the figure."""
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
    """For plots of data, the vertical column. For `curves`, `score`, or `rejected` for the share of
    tests that reject."""
    band: Literal["deviation", "interval", "none"] | None = None
    """For `curves`, the spread to show: by default the deviation, and for `rejected` the 95%
    interval."""
    parameters: dict[Text, JsonValue] = {}
    """For your own plot, more arguments."""
    frames: str | None = None
    """The axis that an `animation` runs along."""
    standardize: Switch = False
    """For plots of data: standardise the columns first."""
    color_by: Literal["label", "group"] | None = None
    """What colours the points; by default their labels, or else their groups."""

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

    def check(self, plot: Plot, factors: Sequence[list[Cell]], result_axes: Sequence[str]) -> None:
        keys = ("plot", "title", "where", "diagonal", *plot.keys, *plot.style_keys)
        for key in sorted(self.model_fields_set - set(keys)):
            raise problem(f"{self.plot} has no such key; {suggest(key, keys)}", key)
        named = self.named_axes(plot)
        for key in (key for key, axes in named.items() if None in axes):
            raise problem(f"{self.plot} needs this key", key)
        if "band" in plot.keys and self.y not in (None, "score", "rejected"):
            raise problem(f"must be `score` or `rejected`, not {self.y!r}", "y")
        shown = self.shown(plot)
        for cells in self.kept(factors, result_axes, named):
            if plot.reads != "own" and (hidden := _hidden_axis(cells, shown)):
                advice = " or ".join(f"`{key}`" for key in (*named, "where"))
                raise problem(f"`{hidden}` is swept, but this figure hides it; name it in {advice}")

    def shown(self, plot: Plot) -> set[str]:
        axes = {*plot.shows, *(axis for axes in self.named_axes(plot).values() for axis in axes)}
        # A bandwidth's label carries these.
        return axes | ({"percent", "sigma_x", "sigma_y"} if "bandwidth" in axes else set())

    @model_validator(mode="after")
    def _check_function(self, info: ValidationInfo) -> Self:
        if is_own(self.plot):
            require_function(self.plot, info.context, "plot", given=self.parameters, leading=1)
        return self


def _hidden_axis(cells: list[Cell], shown: set[str]) -> str | None:
    """One in which two cells differ that look alike in all that is shown."""
    axes, first_at = axes_of(cells), dict[str, Cell]()
    for cell in cells:
        twin = first_at.setdefault(json.dumps([cell.get(a) for a in axes if a in shown]), cell)
        if twin is not cell:
            return next(axis for axis in axes if cell.get(axis) != twin.get(axis))
    return None
