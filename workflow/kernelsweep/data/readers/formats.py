"""Opening any file as a table, with only the library that its format needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from kernelsweep.data.readers import limits
from kernelsweep.data.readers.array_files import Loader, list_arrays
from kernelsweep.data.readers.source import FileSource, holds_named_arrays, is_array_file
from kernelsweep.data.readers.table import Numbers, Table, Texts, tidy

WHOLE_ARRAY = ""  # the one column of a .npy or IDX file that is not taken apart
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class ArrayColumn:
    """An array with a sample along its first axis."""

    load: Loader

    def numbers(self) -> Numbers | None:
        array = np.atleast_1d(self.load())
        if array.dtype.kind not in "biuf":
            return None
        if array.dtype == np.bool_:
            array = array.view(np.uint8)
        return Numbers(array.reshape(len(array), -1) if array.ndim > 2 and array.size else array)

    def texts(self) -> Texts:
        array = np.atleast_1d(self.load())
        if array.size != len(array):
            raise ValueError(f"one value per row is needed, but the shape is {array.shape}.")
        levels, codes = np.unique(array.reshape(-1), return_inverse=True)
        texts = np.char.decode(levels) if levels.dtype.kind == "S" else levels.astype(str)
        if levels.dtype.kind == "f":  # MATLAB's class 3 is 3.0
            return Texts.tidied((text.removesuffix(".0") for text in texts.tolist()), codes)
        return Texts.tidied(texts.tolist(), codes)


def open_table(path: Path, source: FileSource, named: Sequence[str] = ()) -> Table:
    """A lone array stays whole, and so memory-mapped, unless some of its columns are `named`."""
    if holds_named_arrays(path):
        arrays = list_arrays(path)
        return Table(path, {tidy(name): ArrayColumn(cache(load)) for name, load in arrays.items()})
    if is_array_file(path):
        return _lone_array(path, named)
    with limits.reading(path):
        if path.suffix.lower() in _WORKBOOK_SUFFIXES:
            from kernelsweep.data.readers.workbook import read_workbook

            return read_workbook(path, source)
        if path.suffix.lower() in (".parquet", ".pq"):
            from kernelsweep.data.readers.parquet import read_parquet

            return read_parquet(path)
        from kernelsweep.data.readers.text_file import read_text

        return read_text(path, source)


def _lone_array(path: Path, named: Sequence[str]) -> Table:
    [load] = map(cache, list_arrays(path).values())
    array = load()
    if not array.size or not array.ndim:
        raise ValueError(f"{path}: there are no rows of data in the shape {array.shape}.")
    if not named:
        return Table(path, {WHOLE_ARRAY: ArrayColumn(load)})
    columns = array.reshape(len(array), -1).T
    return Table(
        path, {str(j): ArrayColumn(partial(np.asarray, c)) for j, c in enumerate(columns, 1)}
    )
