"""Split a table by the values of some columns, in order of first appearance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

from kernelsweep.dependence.measures import MEASURES
from kernelsweep.plotting.labels import describe, heading
from kernelsweep.plotting.sheet import Sheet

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Groups:
    """The group of each row of a table, and the phrases that describe each group."""

    codes: Indices
    phrases: list[list[str]]

    def __len__(self) -> int:
        return len(self.phrases)

    def names(self, separator: str = ", ") -> list[str]:
        """For ticks and legends, where even a group of missing values needs a name."""
        unnamed = "not set" if len(self) > 1 else ""
        return [separator.join(parts) or unnamed for parts in self.phrases]


class Panel(NamedTuple):
    """Axes, and the positions of the table's rows that belong on them."""

    axes: Axes
    rows: Indices


def require(table: pd.DataFrame, *columns: str) -> None:
    if absent := [name for name in columns if name not in table]:
        present = ", ".join(map(str, table.columns))
        raise ValueError(f"The figure needs a column {absent[0]!r}; the table has: {present}")
    if table.empty:
        raise ValueError("The figure's table has no rows")


def numbers(table: pd.DataFrame, column: str) -> NDArray[np.float64]:
    """A column as floats, with NaN for what is missing."""
    require(table, column)
    try:
        return table[column].to_numpy(dtype=float, na_value=np.nan)
    except ValueError as error:
        raise ValueError(f"The figure needs numbers in column {column!r}: {error}") from error


def group(table: pd.DataFrame, columns: Sequence[str]) -> Groups:
    require(table, *columns)
    codes, keys = distinct_rows(table[list(columns)])
    return Groups(codes, [describe(columns, key) for key in keys])


def distinct_rows(table: pd.DataFrame) -> tuple[Indices, list[list[Any]]]:
    """Each row's index among them, and their values, with None for what is missing."""
    codes = np.zeros(len(table), dtype=np.intp)
    for _name, column in table.items():
        own, values = column.factorize(use_na_sentinel=False)
        codes, _ = pd.factorize(codes * len(values) + own)
    firsts = table.iloc[np.unique(codes, return_index=True)[1]].astype(object)
    return codes, firsts.where(firsts.notna(), None).to_numpy().tolist()


def facet(
    table: pd.DataFrame,
    rows: Sequence[str],
    columns: Sequence[str],
    size: tuple[float, float],
    projection: str | None = None,
) -> tuple[Sheet, list[Panel]]:
    """A panel for each combination in the table. Without `rows`, a long row of them wraps."""
    down, across = group(table, rows), group(table, columns)
    titles = [", ".join(row + column) for row in down.phrases for column in across.phrases]
    sheet = Sheet(titles, size, len(across) if len(down) > 1 else None, projection)
    places = down.codes * len(across) + across.codes
    panels = [Panel(axes, np.flatnonzero(places == at)) for at, axes in enumerate(sheet.panels)]
    for panel in panels:
        if not panel.rows.size:
            panel.axes.set_title("")
            panel.axes.set_axis_off()
    return sheet, [panel for panel in panels if panel.rows.size]


def only_value(table: pd.DataFrame, column: str, rows: Indices) -> str:
    """What these rows hold in the column, or nothing where they hold several values."""
    values = table[column].iloc[rows].dropna().unique() if column in table else []
    return str(values[0]) if len(values) == 1 else ""


def score_name(table: pd.DataFrame, rows: Indices) -> str:
    """The measure that these rows hold, or just "Score" where they hold several."""
    measure = only_value(table, "measure", rows)
    return describe(["measure"], [measure])[0] if measure else heading("score")


def is_bounded(table: pd.DataFrame, rows: Indices) -> list[bool]:
    """For each measure in these rows. One that is not known may be."""
    measures = table["measure"].iloc[rows].unique() if "measure" in table else [""]
    return [name not in MEASURES or MEASURES[name].normalised for name in measures]


def by_measure(table: pd.DataFrame, panels: Sequence[Panel]) -> dict[str, list[Panel]]:
    """Panels under the name of their score: those of one measure should share an axis."""
    named: dict[str, list[Panel]] = {}
    for panel in panels:
        named.setdefault(score_name(table, panel.rows), []).append(panel)
    return named


def pooled(values: NDArray[np.float64], panels: Sequence[Panel]) -> NDArray[np.float64]:
    return np.concatenate([values[panel.rows] for panel in panels])
