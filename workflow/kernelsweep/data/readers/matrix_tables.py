"""Files of one wide matrix, perhaps sparse, with some columns beside it: libsvm and AnnData."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from kernelsweep.common.arrays import as_array
from kernelsweep.data.readers.array_column import WHOLE_ARRAY, ArrayColumn
from kernelsweep.data.readers.header import distinct_names
from kernelsweep.data.readers.table import Table, tidy
from kernelsweep.data.readers.typed_tables import frame_table


def read_libsvm(path: Path, named: Sequence[str]) -> Table:
    """A feature is called by its number in the file."""
    from sklearn.datasets import load_svmlight_file

    matrix, labels, queries = load_svmlight_file(path, zero_based=True, query_id=True)
    first = int(not (matrix.indices == 0).any())
    beside = {"label": labels} | ({"qid": queries} if len(queries) else {})
    columns = {name: ArrayColumn(partial(np.asarray, each)) for name, each in beside.items()}
    names = [str(j) for j in range(first, matrix.shape[1])]
    table = Table(path, columns, has_more_zeros=True)
    return _with_matrix(table, matrix[:, first:], names, named, "it is no feature")


def read_h5ad(path: Path, named: Sequence[str]) -> Table:
    try:
        import anndata
    except ImportError:
        raise ValueError(
            ".h5ad files need the extra `h5ad`: run `pip install '.[h5ad]'` in kernelsweep's "
            "folder, or `pip install anndata`."
        ) from None
    with warnings.catch_warnings(action="ignore"):  # Of names that repeat, and of old layouts.
        stored = anndata.read_h5ad(path)
    if stored.X is None:
        raise ValueError("it has no matrix X.")
    name = stored.obs.index.name
    table = frame_table(
        stored.obs.rename_axis("obs_names" if name in (None, *stored.obs) else name), path
    )
    others = {key: each for key, each in {**stored.layers, **stored.obsm}.items() if key}
    arrays = {key: ArrayColumn(cache(partial(as_array, each))) for key, each in others.items()}
    table = replace(table, columns={**arrays, **table.columns})
    names = distinct_names([tidy(str(name)) for name in stored.var_names])
    return _with_matrix(table, stored.X, names, named, "it is not in X")


def _with_matrix(
    table: Table, matrix: Any, names: list[str], named: Sequence[str], reason: str
) -> Table:
    """The columns that are `named` leave the matrix, and the others stay together."""
    wanted = {tidy(name).casefold() for name in named if not table.match(name)}
    is_apart = np.array([name.casefold() in wanted for name in names], np.bool_)

    def load(places: Any) -> Any:
        return as_array(matrix if len(places) == len(names) else matrix[:, places])

    columns = {names[j]: ArrayColumn(cache(partial(load, [j]))) for j in np.flatnonzero(is_apart)}
    if len(rest := np.flatnonzero(~is_apart)):
        columns[WHOLE_ARRAY] = ArrayColumn(cache(partial(load, rest)), [names[j] for j in rest])
    on_request = dict.fromkeys(table.columns, reason)
    return replace(
        table, columns={**columns, **table.columns}, on_request=on_request, are_arrays=True
    )
