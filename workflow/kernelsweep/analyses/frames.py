"""Tidy tables: a row per result, and a column per axis."""

import json
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from kernelsweep.analyses.spreadsheet import csv_bytes
from kernelsweep.common.wording import suggest
from kernelsweep.runner.output import Output

# Columns that place a row in the plan. They order it and select it, and are not published.
PLACE = ["point", "cell"]


class SweepLayout(TypedDict):
    points: list[dict[str, Any]]
    cells: list[dict[str, Any]]
    point_axes: list[str]
    cell_axes: list[str]
    measures: list[str]


class Kept(TypedDict):
    """The rows that a figure or a summary takes."""

    values: dict[str, list[Any]]  # Of some columns.
    diagonal: bool


def with_axes(sweep: SweepLayout, results: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The results in the plan's order, however they were batched, behind their axes' columns."""
    table = pd.concat(results).sort_values(PLACE, kind="stable", ignore_index=True)
    columns: dict[str, Any] = {}
    for place, cells, axes in (
        ("point", sweep["points"], sweep["point_axes"]),
        ("cell", sweep["cells"], sweep["cell_axes"]),
    ):
        for axis in axes:
            columns[axis] = axis_values(cells, axis).take(table[place].to_numpy())
            if axis == "bandwidth" and "percent" not in axes:
                columns["percent"] = np.nan
    own = {axis: values for axis, values in columns.items() if axis not in table}
    return pd.concat([pd.DataFrame(own, table.index), table], axis=1)


def unswept(sweep: SweepLayout) -> list[str]:
    """The columns of the axes that have one value. A glob's stays, however few it matches."""
    sides = (sweep["points"], sweep["point_axes"]), (sweep["cells"], sweep["cell_axes"])
    lone = [a for cells, axes in sides for a in axes if len(pd.unique(axis_values(cells, a))) == 1]
    if "bandwidth" in lone and "percent" not in sweep["cell_axes"]:
        lone.append("percent")  # The empty column that goes with `bandwidth`.
    return [axis for axis in lone if axis not in ("file", "y_file")]


def as_csv(name: str, table: pd.DataFrame, without: Sequence[str] = ()) -> Output:
    return Output(f"{name}.csv", csv_bytes(table.drop(columns=[*PLACE, *without], errors="ignore")))


def as_frame(table: pd.DataFrame, notes: Iterable[str]) -> Output:
    """The first part of a table's artifact, for figures. Arrow keeps types and text as they are."""
    stream, columns = BytesIO(), pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    with pa.ipc.new_stream(stream, columns.schema) as writer:
        writer.write(columns)
    return Output("", stream.getvalue(), list(dict.fromkeys(notes)))


def read_frame(table: Sequence[Output], kept: Kept | None = None) -> pd.DataFrame:
    frame: pd.DataFrame = pa.ipc.open_stream(table[0].content).read_pandas()
    for column, values in kept["values"].items() if kept else ():
        for absent in set(values) - set(present := frame[column].unique()):
            raise ValueError(f"{column} is never {absent!r}; {suggest(absent, map(str, present))}")
        frame = frame[frame[column].isin(values)]
    if kept and kept["diagonal"] and (frame := frame[frame["x"] == frame["y"]]).empty:
        raise ValueError("`diagonal` keeps the pairs whose names are the same, and there are none")
    return frame.reset_index(drop=True)


def axis_values(cells: Sequence[Mapping[str, Any]], axis: str) -> Any:
    values = [cell.get(axis) for cell in cells]
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool}:
        return pd.array(values, "boolean")
    if kinds == {int}:
        return pd.array(values, "Int64")
    if kinds <= {int, float}:
        return np.array(values, dtype=float)
    return pd.Categorical([None if value is None else str(as_text(value)) for value in values])


def as_text(value: Any) -> Any:
    """A value that is a list or a mapping, as the text of one cell."""
    if isinstance(value, dict) and len(value) == 1 and value.keys() <= {"per_row", "per_column"}:
        [(kind, sigmas)] = value.items()
        return f"{kind} {sigmas if isinstance(sigmas, str) else ' '.join(map(str, sigmas))}"
    return json.dumps(value) if isinstance(value, dict | list) else value
