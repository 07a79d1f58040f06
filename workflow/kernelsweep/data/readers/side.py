"""Variables laid side by side as one matrix of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import as_array
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.sparse import SparseRows, is_sparse
from kernelsweep.common.threads import for_each
from kernelsweep.common.wording import listing
from kernelsweep.data.readers import limits
from kernelsweep.data.readers.source import option
from kernelsweep.data.readers.typed_columns import TypedColumn

Layout = Mapping[str, Sequence[str] | None]
"""Each variable in order, with its levels if it is a category."""


@dataclass(frozen=True)
class SideMatrix:
    """X or Y: a matrix with a row per sample, in which categories are one-hot and gaps are NaN."""

    values: NDArray[Any]
    names: tuple[str, ...]
    variables: dict[str, slice]
    categories: dict[str, tuple[str, ...]]
    origins: NDArray[np.intp] | None = None  # As `Side` has them.

    @property
    def layout(self) -> Layout:
        """What `load` needs to read new rows in the same way. It survives JSON."""
        return {name: self.categories.get(name) for name in self.variables}


def build_side(
    variables: Sequence[TypedColumn],
    rows: NDArray[np.intp],
    like: Layout | None,
    gapped: bool = False,
) -> SideMatrix:
    """The given rows of the variables, with the levels that they hold or those of `like`.

    Where they are still `gapped`, an infinite value becomes a gap too.
    """
    everything = np.array_equal(rows, np.arange(len(variables[0].values)))
    blocks, spans, categories = [], {}, {}
    names: list[str] = []
    for variable in variables:
        values = variable.values if everything else variable.values[rows]
        if variable.levels is None:
            if gapped and values.dtype.kind == "f" and np.isinf(values).any():
                values = np.where(np.isinf(values), np.nan, values)
            for name in variable.column_names():
                spans[name] = slice(len(names), len(names) + 1)
                names.append(name)
        else:
            name = variable.name or "1"
            levels = tuple(like[name] or ()) if like else _levels_in(variable, values)
            position = {level: j for j, level in enumerate(levels)}
            codes = np.array([position.get(level, -1) for level in variable.levels])[values]
            limits.check_size(f"the one-hot form of {name!r}", 8 * len(codes) * len(levels))
            gaps, values = values < 0, (codes[:, None] == np.arange(len(levels))).astype(np.float64)
            values[gaps] = np.nan
            spans[name], categories[name] = slice(len(names), len(names) + len(levels)), levels
            names += [f"{name}={level}" for level in levels]
        blocks.append(values if values.ndim == 2 else values.reshape(len(rows), -1))
    is_square = len(names) == len(variables[0].values) and not everything and not categories
    return SideMatrix(
        _side_by_side(blocks), tuple(names), spans, categories, rows if is_square else None
    )


def take_columns(values: NDArray[Any], places: Sequence[int]) -> NDArray[Any]:
    """The place just beyond the last stands for a column of zeros."""
    flat = values if values.ndim == 2 else values.reshape(len(values), -1)
    wider = _side_by_side([flat, np.zeros((len(flat), 1), flat.dtype)])
    return as_array(wider.matrix[:, places]) if isinstance(wider, SparseRows) else wider[:, places]


def _levels_in(variable: TypedColumn, codes: NDArray[Any]) -> tuple[str, ...]:
    from natsort import natsorted

    levels = [(variable.levels or ())[code] for code in np.unique(codes[codes >= 0])]
    if len(levels) > limits.LEVELS:
        raise ValueError(
            f"Column {variable.name!r} has {len(levels):,} categories ({listing(levels, 3)}), and "
            f"the limit is {limits.LEVELS:,}. If it names the rows, set it as {option('id')}."
        )
    return tuple(natsorted(sorted(levels)))


def _side_by_side(blocks: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if len(blocks) == 1:
        return blocks[0]
    if any(map(is_sparse, blocks)):
        from scipy import sparse

        parts = (sparse.csr_array(getattr(block, "matrix", block)) for block in blocks)
        return as_array(sparse.hstack(list(parts)))
    limits.check_size("the table", sum(block.nbytes for block in blocks))
    width = sum(block.shape[1] for block in blocks)
    dtype = np.result_type(*{block.dtype for block in blocks})
    whole, turned = np.empty((len(blocks[0]), width), dtype), [block.T for block in blocks]

    def fill(rows: slice) -> None:
        """Some rows at a time, since a whole column would touch every line of the cache."""
        whole[rows] = np.concatenate([block[:, rows] for block in turned]).T

    for_each(fill, row_blocks(len(whole), max(2000, 200_000 // width)))
    return whole
