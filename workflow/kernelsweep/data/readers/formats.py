"""Opening any file as a table, with only the library that its format needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from kernelsweep.common.stored_arrays import StoredArrays
from kernelsweep.data.readers import limits
from kernelsweep.data.readers.array_column import WHOLE_ARRAY, ArrayColumn
from kernelsweep.data.readers.codes import Codes
from kernelsweep.data.readers.conversions import refuse_unread
from kernelsweep.data.readers.source import FileSource, holds_named_arrays, is_array_file, option
from kernelsweep.data.readers.table import Table
from kernelsweep.data.readers.token_masks import find_mask, pooled_arrays


def open_table(
    path: Path, source: FileSource, own: Sequence[str] = (), mentioned: Sequence[str] = ()
) -> Table:
    """A matrix stays whole, and so memory-mapped or sparse, unless some of its columns are named.

    Its `own` are surely its, and those that are `mentioned` may be another file's.
    """
    codes, turned = Codes(source.missing), source.is_transposed(path)
    if holds_named_arrays(path) or is_array_file(path):
        arrays = pooled_arrays(path, source)
        # A mask may show a lone array to be a stack of layers.
        if holds_named_arrays(path) or len(arrays.loaders) > 1:
            return replace(_named_arrays(path, arrays), codes=codes)
        named = [*own, *filter(str.isdigit, mentioned)]
        return replace(_lone_array(path, arrays, named), codes=codes)
    if source.mask:
        find_mask(source, {})  # To refuse one that no file has.
    with limits.reading(path):
        table = replace(_read(path, source, [*own, *mentioned]), codes=codes)
        if not turned:
            return table
        if table.are_arrays:
            raise ValueError(f"it has a sample in each row, so leave out {option('transpose')}.")
        from kernelsweep.data.readers.transposing import transposed

        return transposed(table, source)


def _read(path: Path, source: FileSource, named: Sequence[str]) -> Table:
    suffix = Path(path.name.lower().removesuffix(".gz").removesuffix(".bz2")).suffix
    refuse_unread(suffix)
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        from kernelsweep.data.readers.workbook import read_workbook

        return read_workbook(path, source)
    if suffix in (".h5ad", ".libsvm", ".svm", ".svmlight"):
        from kernelsweep.data.readers.matrix_tables import read_h5ad, read_libsvm

        return (read_h5ad if suffix == ".h5ad" else read_libsvm)(path, named)
    if path.is_dir() or suffix in (".parquet", ".pq", ".feather", ".arrow", ".dta", ".arff"):
        from kernelsweep.data.readers import typed_tables as typed

        readers = {".dta": typed.read_stata, ".arff": typed.read_arff}
        readers |= dict.fromkeys([".feather", ".arrow"], typed.read_feather)
        return readers.get(suffix, typed.read_parquet)(path)
    from kernelsweep.data.readers.text_file import read_text

    return read_text(path, source, named)


def _named_arrays(path: Path, own: StoredArrays) -> Table:
    columns = {name: ArrayColumn(load) for name, load in own.loaders.items()}
    return Table(path, columns, tuple(own.notes), on_request=own.on_request, are_arrays=True)


def _lone_array(path: Path, own: StoredArrays, named: Sequence[str]) -> Table:
    [load], notes = own.loaders.values(), tuple(own.notes)
    array = load()
    if not array.size or not array.ndim:
        raise ValueError(f"{path}: there are no rows of data in the shape {array.shape}.")
    if not named:
        return Table(path, {WHOLE_ARRAY: ArrayColumn(load)}, notes)
    columns = enumerate(np.asarray(array).reshape(len(array), -1).T, 1)
    return Table(path, {str(j): ArrayColumn(partial(np.asarray, c)) for j, c in columns}, notes)
