"""Tables that have a variable in each row, and a sample in each column."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kernelsweep.common.wording import listing
from kernelsweep.data.readers.header import distinct_names
from kernelsweep.data.readers.source import FileSource
from kernelsweep.data.readers.table import Table
from kernelsweep.data.readers.text_cells import TextCells
from kernelsweep.data.readers.typed_columns import IDENTIFIER, is_id_name, read_texts, read_unasked


def transposed(table: Table, source: FileSource) -> Table:
    """The columns before the first of numbers describe the variables, and the first names them."""
    if len(table.columns) == 1:
        return table
    corner = source.id and table.match(source.id)
    excluded = {table.match(name) for name in source.exclude}
    names = [name for name in table.columns if name not in excluded and name != corner]
    count = next((j for j, name in enumerate(names) if not _describes(table, name)), 1)
    leading, samples = [*filter(None, [corner]), *names[:count]], names[count:]
    if not samples:
        raise ValueError("no column is left to transpose.")
    cells: Sequence[TextCells] = [table.columns[name] for name in samples]  # type: ignore[misc]
    height, notation, width = len(cells[0].cells), cells[0].notation, len(samples)
    alike = len({each.cells.type for each in cells}) == 1
    columns = (each.cells if alike else each.strings() for each in cells)
    joined = pa.chunked_array([chunk for column in columns for chunk in column.chunks])
    rows = joined.take(np.arange(len(joined)).reshape(width, height).T.ravel())

    written = read_texts(table, leading[0]).strings().tolist() if leading else range(1, height + 1)
    ids = leading[0] if leading else ""
    ids = source.id if source.id and source.id not in written else ids
    ids, *variables = distinct_names([ids, *map(str, written)])
    turned = {ids: pa.chunked_array([samples])}
    turned |= {name: rows.slice(k * width, width) for k, name in enumerate(variables)}
    # What was excluded must still be found, or its name would pass for a typo.
    turned |= {name: pa.chunked_array([[""] * width]) for name in excluded if name}
    notes = [*table.notes, f"transposed to {width:,} samples of {height:,} variables."]
    notes += [f"{listing(leading[1:])}: left out, as they are no samples."] * (len(leading) > 1)
    return Table(
        table.path,
        {name: TextCells(each, notation) for name, each in turned.items()},
        tuple(notes),
        lambda row: f"sample {samples[row]!r}",
        row_names=(ids,),
        codes=table.codes,
    )


def _describes(table: Table, name: str) -> bool:
    """Sample names such as `Sample 1` look like ids, so only the first column goes by its name."""
    if name in table.row_names or (is_id_name(name) and name == next(iter(table.columns))):
        return name in table.row_names or read_unasked(table, name) == IDENTIFIER
    try:
        return table.columns[name].numbers(table.codes.words(name)) is None
    except ValueError:  # Numbers, with a row of classes among them.
        return False
