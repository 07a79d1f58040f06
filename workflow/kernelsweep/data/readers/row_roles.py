"""What the columns say about the rows: that subjects repeat, or how the table is sorted."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from kernelsweep.common.sorting import is_in_classes, is_sorted
from kernelsweep.data.readers.selection import Selection
from kernelsweep.data.readers.typed_columns import (
    IDENTIFIER,
    TypedColumn,
    is_id_name,
    read_category,
    read_texts,
    read_unasked,
    words_of,
)

_SUBJECT = re.compile(r"subj|participant|patient")
_CLOCK = re.compile(r"(.* )?(year|yr|quarter|month|week|day|hour|time|period|wave|visit)s?( .*)?")
_ENDS, _MOST_KEYS = 32, 4  # A wide table has its classes near one end.


def repeated_id(selection: Selection, named: str | None) -> TypedColumn | None:
    """A column of ids, among those with no other role, in which some id has several rows."""
    table = selection.table
    names = [*filter(None, [named and table.match(named)]), *filter(is_id_name, selection.free())]
    for name in sorted(names, key=lambda name: not _SUBJECT.match(words_of(name))):
        with suppress(ValueError):  # A fault in a column that is not used does no harm.
            if name in selection.taken or read_unasked(table, name) == IDENTIFIER:
                levels, codes = read_texts(table, name)
                if len(levels) == len(codes):
                    continue
                ids = read_category(table, name, declared=True)
                if 1 < len(ids.levels or ()) < np.count_nonzero(ids.values >= 0):
                    return ids
    return None


def sort_keys(selection: Selection, used: Sequence[TypedColumn]) -> list[TypedColumn]:
    """Columns that the table may be sorted by. Time is none: sorting by it makes a series."""
    keys = (
        column
        for column in _columns(selection, used)
        if column.values.ndim == 1
        and not _CLOCK.fullmatch(words_of(column.name))
        and (is_in_classes(column.values) or _is_measured_in_order(column))
    )
    return [key for key, _ in zip(keys, range(_MOST_KEYS), strict=False) if not key.missing().any()]


def _is_measured_in_order(column: TypedColumn) -> bool:
    return column.levels is None and is_sorted(column.values, tested=False)


def _columns(selection: Selection, used: Sequence[TypedColumn]) -> Iterator[TypedColumn]:
    table, known = selection.table, {column.name: column for column in used}
    names = list(table.columns)
    for name in dict.fromkeys([*names[:_ENDS], *names[-_ENDS:]]):
        if name in known:
            yield known[name]
        elif not table.are_arrays:
            with suppress(ValueError):
                if isinstance(column := read_unasked(table, name), TypedColumn):
                    yield column
