"""Tables whose columns have types: Parquet, Feather, Stata, ARFF and DataFrames."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

from kernelsweep.data.readers import limits
from kernelsweep.data.readers.header import distinct_names
from kernelsweep.data.readers.source import files_in
from kernelsweep.data.readers.spelling import Notation
from kernelsweep.data.readers.table import Table, tidy
from kernelsweep.data.readers.text_cells import TextCells

if TYPE_CHECKING:
    import pandas as pd


def read_parquet(path: Path) -> Table:
    """One file, or a folder of parts. A subfolder such as `year=2024` gives a column."""
    from natsort import natsorted

    parts = natsorted(map(str, files_in(path)))
    shapes = map(pyarrow.parquet.read_metadata, parts)
    limits.check_size("the table", sum(8 * each.num_rows * each.num_columns for each in shapes))
    if not path.is_dir():
        with pyarrow.parquet.ParquetFile(path) as file:
            return arrow_table(path, file.read())
    from pyarrow import dataset

    # Without this, a column that the first part lacks would be lost.
    stored = dataset.dataset(parts, partitioning="hive", partition_base_dir=str(path))
    schemas = [stored.schema, *map(pyarrow.parquet.read_schema, parts)]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    whole = dataset.dataset(parts, schema, partitioning="hive", partition_base_dir=str(path))
    return arrow_table(path, whole.to_table())


def read_feather(path: Path) -> Table:
    return arrow_table(path, pyarrow.feather.read_table(path))


def read_stata(path: Path) -> Table:
    import pandas as pd

    return frame_table(pd.read_stata(path), path)


def read_arff(path: Path) -> Table:
    import arff

    try:
        found = arff.loads(limits.unpacked_bytes(path).decode("utf-8-sig"))
    except arff.ArffException as error:
        raise ValueError(
            f"{error} ARFF is read with numeric, nominal and string attributes; "
            "save any other as CSV, as Weka's `CSVSaver` does."
        ) from error
    names = [name for name, _ in found["attributes"]]
    columns = [pa.array([row[j] for row in found["data"]]) for j in range(len(names))]
    for j, (_, kind) in enumerate(found["attributes"]):
        columns[j] = columns[j].dictionary_encode() if isinstance(kind, list) else columns[j]
    return arrow_table(path, pa.table(columns, names=names))


def frame_table(frame: "pd.DataFrame", path: Path = Path("table")) -> Table:
    """A DataFrame, as its Parquet file would read. An index that has a name is a column."""

    def cells(column: "pd.Series[Any]") -> pa.Array:
        if hasattr(column, "sparse"):
            return pa.array(np.asarray(column), from_pandas=True)
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # Numbers and text in one column.
            return pa.array(column.astype(object).astype("str"), from_pandas=True)

    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [frame.index.to_frame()[name] for name in named]
    columns += [column for _, column in frame.items()]
    stored = pa.table(list(map(cells, columns)), names=list(map(str, [*named, *frame.columns])))
    return replace(arrow_table(path, stored), row_names=tuple(map(str, named)))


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
