"""Missing values. Whatever marks one, it becomes a gap, and rows with gaps are settled here.

A word or an empty cell becomes a gap as its column is parsed, and a mask or a fill value as its
array is loaded. A code becomes one only where the user declares it.
"""

from collections.abc import Sequence

import numpy as np

from kernelsweep.data.readers.pairing import UsedFile
from kernelsweep.data.readers.source import option
from kernelsweep.data.readers.stray_codes import find_code
from kernelsweep.data.readers.table import Table
from kernelsweep.data.readers.typed_columns import TypedColumn, read_texts


def drop_incomplete_rows(
    files: Sequence[UsedFile], allowed: bool, gapped: Sequence[TypedColumn]
) -> list[str]:
    """Take the same rows from every file, or refuse the first gap. Those of `gapped` may stay."""
    total = len(files[0].rows)
    incomplete, spared, gaps = np.zeros(total, np.bool_), set(map(id, gapped)), 0
    for file in files:
        for variable in file.complete:
            missing = variable.missing()
            if missing.any() and (missing := missing[file.rows]).any():
                if not allowed:
                    raise _missing_value(file.table, variable, int(file.rows[missing.argmax()]))
                if id(variable) in spared:
                    gaps += 1
                else:
                    incomplete |= missing
    if incomplete.all():
        raise ValueError(f"{files[0].table.path}: no row has a value in every column used.")
    for file in files:
        file.rows = file.rows[~incomplete]
    notes = []
    if dropped := incomplete.sum():
        notes.append(f"Dropped {dropped:,} of {total:,} rows for missing or infinite values.")
    if gaps:
        notes.append(
            f"{gaps:,} of {len(gapped):,} columns lack values, so each pair has its `n` rows."
        )
    return notes


def refuse_codes(table: Table, variables: Sequence[TypedColumn]) -> None:
    numeric = [v for v in variables if v.levels is None and not table.codes.are_all_known(v.name)]
    if not (found := find_code([variable.values for variable in numeric])):
        return
    variable, code = numeric[found.variable], f"{found.value!s}".removesuffix(".0")
    name = variable.column_names()[found.column]
    raise ValueError(
        f"{table.cell(found.row, name)}: {code} stands in {found.copies:,} rows, far from the "
        f"other values, which run from {found.low:.6g} to {found.high:.6g}. If it marks a missing "
        f"value, set {option('missing')} to {code}; if it is a real one, to none."
    )


def _missing_value(table: Table, variable: TypedColumn, row: int) -> ValueError:
    advice = f"Correct it, or set {option('drop_missing')} to drop such rows."
    if variable.levels and (text := read_texts(table, variable.name).strings()[row]):
        advice += f" If {str(text)!r} is a category, name the column in {option('categorical')}."
    return ValueError(f"{first_gap(table, variable, row)}. {advice}")


def first_gap(table: Table, variable: TypedColumn, row: int) -> str:
    values = np.ravel(variable.values[row])
    column = int(np.isfinite(values).argmin())
    fault = "infinite" if np.isinf(values[column]) else "missing"
    return f"{table.cell(row, variable.column_names()[column])}: the value is {fault}"
