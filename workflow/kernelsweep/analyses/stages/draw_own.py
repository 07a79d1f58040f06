"""The figure stage, for a user's own plot."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from kernelsweep.analyses.frames import PLACE, Kept, read_frame
from kernelsweep.analyses.stages.rendering import as_outputs
from kernelsweep.plotting.export import render
from kernelsweep.plotting.fonts import cover
from kernelsweep.plotting.style import Style
from kernelsweep.runner.output import Output


def run(
    table: Sequence[Output],
    kept: Kept,
    plot: Callable[..., Any],
    name: str,
    options: dict[str, Any],
    style: dict[str, Any],
) -> list[Output]:
    frame = read_frame(table, kept).drop(columns=PLACE)
    frame = frame.loc[:, ~frame.columns.str.fullmatch(r"ratio\d+")]
    drawn = plot(pd.DataFrame({k: _plain(v) for k, v in frame.items()}), **options["parameters"])
    if not isinstance(figure := getattr(drawn, "figure", drawn), Figure):  # Axes will do.
        raise ValueError(f"{name} must return a matplotlib Figure, not {type(drawn).__name__}")
    if options["title"]:
        figure.suptitle(options["title"], parse_math=False)
    notes = cover(figure)
    return as_outputs(render(figure, Style(**style)), notes)


def _plain(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """The type that `read_csv` would give it."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype("str")
    return pd.Series(column.to_numpy()) if column.dtype in ("Int64", "boolean") else column
