"""Tables in Parquet files, and others that Arrow holds."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet

from kernelsweep.data.readers import limits
from kernelsweep.data.readers.header import distinct_names
from kernelsweep.data.readers.spelling import Notation
from kernelsweep.data.readers.table import Table, tidy
from kernelsweep.data.readers.text_cells import TextCells

if TYPE_CHECKING:
    import pandas as pd


def read_parquet(path: Path) -> Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        limits.check_size("the table", 8 * file.metadata.num_rows * file.metadata.num_columns)
        return arrow_table(path, file.read())


def frame_table(frame: "pd.DataFrame") -> Table:
    """A DataFrame, as its Parquet file would read. An index that has a name is a column."""

    def cells(column: "pd.Series[Any]") -> pa.Array:
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # Numbers and text in one column.
            return pa.array(column.astype("str"), from_pandas=True)

    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [frame.index.to_frame()[name] for name in named]
    columns += [column for _, column in frame.items()]
    stored = pa.table(list(map(cells, columns)), names=list(map(str, [*named, *frame.columns])))
    return replace(arrow_table(Path("table"), stored), row_names=tuple(map(str, named)))


def arrow_table(path: Path, stored: pa.Table) -> Table:
    if not stored.num_rows:
        raise ValueError("there are no rows of data.")
    columns, categorical, notes = {}, [], []
    names = distinct_names([tidy(name) for name in stored.column_names])
    for name, cells in zip(names, stored.columns, strict=True):
        if pa.types.is_dictionary(cells.type):
            categorical.append(name)
        try:
            columns[name] = TextCells(_numbers_or_strings(cells), Notation())
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            notes.append(f"column {name!r} is left out: it holds {cells.type}.")
    index = json.loads((stored.schema.metadata or {}).get(b"pandas", "{}")).get("index_columns", [])
    row_names = tuple(name for name in index if isinstance(name, str))
    return Table(path, columns, tuple(notes), row_names=row_names, categorical=tuple(categorical))


def _numbers_or_strings(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells
    return cells.cast(pa.large_string()).fill_null("")
