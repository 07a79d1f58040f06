"""Deciding which row of one file goes with which row of another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.wording import listing
from kernelsweep.data.readers.selection import Selection
from kernelsweep.data.readers.source import option
from kernelsweep.data.readers.table import Spacing, Table
from kernelsweep.data.readers.typed_columns import TypedColumn, read_texts

RowNumbers = NDArray[np.intp]


@dataclass
class UsedFile:
    """What is used of one file, and which of its rows."""

    selection: Selection
    complete: list[TypedColumn] = field(default_factory=list)  # these may lack no value
    texts: dict[str, NDArray[np.str_]] = field(default_factory=dict)  # by role: id, label or groups
    rows: RowNumbers = field(default_factory=lambda: np.arange(0))

    @property
    def table(self) -> Table:
        return self.selection.table


def common_length(path: Path, lengths: Mapping[str, int]) -> int:
    """The number of rows, on which the arrays of a container must agree."""
    if len(set(lengths.values())) > 1:
        sizes = ", ".join(f"{name!r} has {rows:,}" for name, rows in list(lengths.items())[:12])
        raise ValueError(
            f"{path}: the arrays differ in their number of rows: {sizes}. "
            f"Choose among them with {option('x')} and {option('y')}; or set {option('transpose')} "
            "if the samples lie along their last axes."
        )
    return next(iter(lengths.values()))


def join(first: Table, second: Table, id_name: str) -> tuple[RowNumbers, RowNumbers, list[str]]:
    """The rows of each table that share an id, in the first's order, and notes on the rest."""
    left, right = (_rows_by_id(table, table.find(id_name)) for table in (first, second))
    shared = [key for key in left if key in right]
    if not shared:
        raise ValueError(
            f"{first.path} and {second.path} share no {id_name!r}: one has {listing(left, 3)}, "
            f"the other {listing(right, 3)}."
        )
    notes = []
    for table, own, other in ((first, left, right), (second, right, left)):
        if unmatched := [key for key in own if key not in other]:
            notes.append(
                f"{table.path.name}: left out {len(unmatched):,} of {len(own):,} rows, whose "
                f"{id_name!r} is not in the other file: {listing(unmatched, 5)}."
            )
    return np.array([left[k] for k in shared]), np.array([right[k] for k in shared]), notes


def by_position(
    first: Table, rows: int, second: Table, others: int, advice: str
) -> tuple[RowNumbers, RowNumbers, tuple[Table, int] | None]:
    """The rows of each that stand level, and the first empty row that is level with a full one.

    An empty row holds its place, unless the files are equally long only without such rows.
    """
    left = first.spacing() or Spacing(np.arange(rows), 0)
    right = second.spacing() or Spacing(np.arange(others), 0)
    longer = left.positions[-1] - right.positions[-1]
    if -left.spare <= longer <= right.spare:
        _, own, other = np.intersect1d(left.positions, right.positions, True, return_indices=True)
        lone = np.setxor1d(left.positions, right.positions, True)[:1].tolist()
        return (
            own,
            other,
            (second if lone[0] in left.positions else first, lone[0]) if lone else None,
        )
    if rows != others:
        hint = f", or check {option('header')}" if abs(rows - others) == 1 else ""
        raise ValueError(
            f"{first.path} has {rows:,} rows but {second.path} has {others:,}: {advice}{hint}."
        )
    return np.arange(rows), np.arange(rows), None


def check_same_order(first: UsedFile, second: UsedFile) -> None:
    """Refuse to pair by position two files whose ids show that their rows are in other orders."""
    left_name, right_name = first.selection.id_column(), second.selection.id_column()
    if left_name is None or right_name is None:
        return
    left = read_texts(first.table, left_name).strings()[first.rows]
    right = read_texts(second.table, right_name).strings()[second.rows]
    if (left != right).any() and (left_name == right_name or set(left) == set(right)):
        row = second.rows[(left != right).argmax()]
        raise ValueError(
            f"{second.table.cell(row, right_name)}: the id differs from "
            f"that in the same row of {first.table.path}. Set {option('id')} to join the files "
            f"on it, or name it in {option('exclude')} to pair the rows as they stand."
        )


def _rows_by_id(table: Table, name: str) -> dict[str, int]:
    levels, codes = read_texts(table, name)
    rows: dict[str, int] = {}
    for row, code in enumerate(codes.tolist()):
        key = levels[code]
        if not key:
            raise ValueError(f"{table.cell(row, name)}: the id is empty, so it cannot be joined.")
        if rows.setdefault(key, row) != row:
            raise ValueError(
                f"{table.cell(row, name)}: the id {key!r} is also on {table.place(rows[key])}. "
                "A join needs each id once."
            )
    return rows
