"""Result tables as CSV that both pandas and a spreadsheet read back safely."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_NUMBER = re.compile(r"[-+](([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|inf)")
_NEEDS_QUOTES = re.compile('[",\r\n]')
_ROWS_AT_ONCE = 1 << 16


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8 without the index, floats that round-trip, and no text that could run as a formula."""
    # A lone empty cell would be a blank line, which readers skip.
    empty = '""' if table.shape[1] == 1 else ""
    columns = [_cells(column) for _, column in table.items()]
    parts = [(",".join(_text(str(name)) or empty for name in table.columns) + "\n").encode()]
    for start in range(0, len(table), _ROWS_AT_ONCE):
        cells = (column.slice(start, _ROWS_AT_ONCE).dictionary_decode() for column in columns)
        lines = pc.binary_join_element_wise(
            *cells, ",", null_handling="replace", null_replacement=empty
        )
        block = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        parts += [block[0].as_buffer(), b"\n"]
    return b"".join(parts)


def _cells(column: "pd.Series[Any]") -> pa.DictionaryArray:
    """Each distinct value is spelled once: most columns of a sweep have only a few."""
    # As objects, True, 1 and 1.0 would count as one value.
    codes, values = pd.factorize(column.astype("str") if column.dtype == object else column)
    if values.dtype.kind == "f":
        shortest = pa.array(np.asarray(values, np.float64)).cast(pa.string())
        spelled = pc.replace_substring_regex(shortest, r"^(-?[0-9]+)$", r"\1.0")
    elif values.dtype.kind in "iu":
        spelled = pa.array(values).cast(pa.string())
    else:
        spelled = pa.array([_text(str(value)) or None for value in values.tolist()], pa.string())
    return pa.DictionaryArray.from_arrays(codes, spelled, mask=codes < 0)


def _text(text: str) -> str:
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
