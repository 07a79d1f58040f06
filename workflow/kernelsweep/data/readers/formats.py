"""Opening any file as a table, with only the library that its format needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

from kernelsweep.common.arrays import as_array
from kernelsweep.common.tokens import MASK, Loader, over_tokens
from kernelsweep.common.wording import suggest
from kernelsweep.data.readers import limits
from kernelsweep.data.readers.array_column import WHOLE_ARRAY, ArrayColumn
from kernelsweep.data.readers.array_files import list_arrays
from kernelsweep.data.readers.codes import Codes
from kernelsweep.data.readers.conversions import refuse_unread
from kernelsweep.data.readers.source import FileSource, holds_named_arrays, is_array_file, option
from kernelsweep.data.readers.stored_arrays import StoredArrays
from kernelsweep.data.readers.table import Table, tidy


def open_table(
    path: Path, source: FileSource, own: Sequence[str] = (), mentioned: Sequence[str] = ()
) -> Table:
    """A matrix stays whole, and so memory-mapped or sparse, unless some of its columns are named.

    Its `own` are surely its, and those that are `mentioned` may be another file's.
    """
    codes, turned = Codes(source.missing), source.is_transposed(path)
    if holds_named_arrays(path):
        return replace(_named_arrays(path, source), codes=codes)
    if is_array_file(path):
        return replace(
            _lone_array(path, [*own, *filter(str.isdigit, mentioned)], turned), codes=codes
        )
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


def _named_arrays(path: Path, source: FileSource) -> Table:
    """Two networks that read the same tokens need only one mask between them."""
    own = list_arrays(path, source.is_transposed(path))
    loaders: dict[str, Loader] = {tidy(name): cache(load) for name, load in own.loaders.items()}
    others = (each for each in (source.file, source.y_file) if each and each != path)
    lenders = (
        list_arrays(p, source.is_transposed(p)).loaders for p in others if holds_named_arrays(p)
    )
    masks = (
        (name, load)
        for each in chain([loaders], lenders)
        for name, load in each.items()
        if (source.mask or MASK) in (name, name.rpartition("/")[2])
    )
    if mask := next(masks, None):
        arrays = {name: as_array(load()) for name, load in loaders.items()}
        loaders, left_out, notes = over_tokens(arrays, mask[1](), mask[0])
        own = StoredArrays(loaders, own.on_request | left_out, own.notes + notes)
    elif source.mask:
        hint = suggest(source.mask, loaders)
        raise ValueError(f"{path} has no array {source.mask!r} for {option('mask')}; {hint}")
    columns = {name: ArrayColumn(load) for name, load in loaders.items()}
    return Table(path, columns, tuple(own.notes), on_request=own.on_request, are_arrays=True)


def _lone_array(path: Path, named: Sequence[str], turned: bool) -> Table:
    [load] = map(cache, list_arrays(path, turned).loaders.values())
    array = load()
    if not array.size or not array.ndim:
        raise ValueError(f"{path}: there are no rows of data in the shape {array.shape}.")
    if not named:
        return Table(path, {WHOLE_ARRAY: ArrayColumn(load)})
    columns = np.asarray(array).reshape(len(array), -1).T
    return Table(
        path, {str(j): ArrayColumn(partial(np.asarray, c)) for j, c in enumerate(columns, 1)}
    )
