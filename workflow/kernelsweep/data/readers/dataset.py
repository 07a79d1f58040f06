"""From a user's files to matrices of numbers, with the ids, labels and groups of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.wording import listing
from kernelsweep.data.readers.formats import open_table
from kernelsweep.data.readers.pairing import RowNumbers, check_same_order, common_length, join
from kernelsweep.data.readers.row_roles import repeated_id, sort_keys
from kernelsweep.data.readers.selection import Selection
from kernelsweep.data.readers.side import Layout, SideMatrix, build_side
from kernelsweep.data.readers.source import FileSource, option
from kernelsweep.data.readers.table import Table
from kernelsweep.data.readers.typed_columns import (
    TypedColumn,
    is_id_name,
    read_category,
    read_texts,
)

__all__ = ["Layout", "Loaded", "SideMatrix", "load"]

Strings = NDArray[np.str_]


@dataclass(frozen=True)
class Loaded:
    x: SideMatrix
    y: SideMatrix | None
    ids: Strings | None
    labels: Strings | None
    groups: Strings | None
    given: SideMatrix | None
    subjects: tuple[str, NDArray[np.intp]] | None  # an id that repeats: its name, and codes
    keys: dict[str, NDArray[Any]]  # columns that the rows may be sorted by
    notes: tuple[str, ...]  # for the user: what was left out, dropped or assumed, and why


@dataclass
class _File:
    """What is used of one file, and which of its rows."""

    selection: Selection
    complete: list[TypedColumn] = field(default_factory=list)  # these may lack no value
    texts: dict[str, Strings] = field(default_factory=dict)  # by role: id, label or groups
    rows: RowNumbers = field(default_factory=lambda: np.arange(0))

    @property
    def table(self) -> Table:
        return self.selection.table


def load(source: FileSource, like: Layout | None = None, held: Table | None = None) -> Loaded:
    """Read the files, or a table that is `held` in their place.

    With the layout `like`, X has exactly those variables and levels.
    """
    files = _open(source, like, held)
    first, last = files[0], files[-1]
    given = _given(files, source)
    y = last.selection.named(source.y)
    if like:
        x = first.selection.like(like)
    else:
        x = first.selection.named(source.x) or first.selection.usable()
    if source.y_file and not y:
        y = last.selection.usable()
    first.complete += x
    last.complete += y
    subjects = None if source.groups else _subjects(files, source)
    keys = [(file, key) for file in files for key in sort_keys(file.selection, file.complete)]

    for file in files:
        lengths = {variable.name: len(variable.values) for variable in file.complete}
        lengths |= {role: len(texts) for role, texts in file.texts.items()}
        file.rows = np.arange(common_length(file.table.path, lengths))
    _add_ids_and_labels(first, source)
    notes = [
        f"{file.table.path.name}: {note}"
        for file in files
        for note in (*file.selection.all_notes(), *_note_total(file))
    ]
    if source.y_file and source.id:
        first.rows, last.rows, unmatched = join(first.table, last.table, source.id)
        notes += unmatched
    elif source.y_file:
        _check_lengths(first, last.table.path, len(last.rows), f"set {option('id')} to join them")
        check_same_order(first.selection, last.selection)
    gapped = [*x, *y] if source.keep_gaps else []
    notes += _drop_incomplete_rows(files, source.drop_missing, gapped)

    texts = {role: values[file.rows] for file in files for role, values in file.texts.items()}
    return Loaded(
        x=build_side(x, first.rows, like),
        y=build_side(y, last.rows, None) if y else None,
        ids=texts.get("id"),
        labels=texts.get("label"),
        groups=texts.get("groups"),
        given=_given_side(given) if given else None,
        subjects=subjects and (subjects[1].name, _own_codes(subjects[1].values)[subjects[0].rows]),
        keys={
            key.name: key.values[file.rows]
            for file, key in keys
            if len(key.values) > file.rows.max()
        },
        notes=tuple(dict.fromkeys(notes)),
    )


def _open(source: FileSource, like: Layout | None, held: Table | None) -> list[_File]:
    """Open one file or two, and read the columns that are named for a role other than X or Y."""
    roles = {"id": source.id, "label": source.label, "groups": source.groups}
    if source.label_file:
        del roles["label"]
    mentioned = [*filter(None, roles.values()), *source.given, *source.exclude, *source.categorical]
    numbered = [name for name in mentioned if name.isdigit()]
    in_part = like and list(like) != [str(j + 1) for j in range(len(like))]
    x_names = [*source.x, *numbered, *(like if like and in_part else ())]
    if source.y_file:
        wanted = [(source.file, x_names), (source.y_file, [*source.y, *numbered])]
    else:
        wanted = [(source.file, [*x_names, *source.y])]
    tables = [held or open_table(path, source, names) for path, names in wanted]
    for name in mentioned:
        if not any(table.match(name) for table in tables):
            tables[0].find(name)

    def matches(table: Table, names: Sequence[str | None]) -> set[str]:
        return {found for name in names if name and (found := table.match(name))}

    reserved = [*roles.values(), *source.exclude]
    files = [
        _File(Selection(table, matches(table, source.categorical), matches(table, reserved)))
        for table in tables
    ]
    for role, chosen in roles.items():
        if chosen:
            file = next(file for file in files if file.table.match(chosen))
            column = file.table.find(chosen)
            file.texts[role] = read_texts(file.table, column).strings()
            if role == "groups":
                declared = column in file.selection.categorical
                file.complete.append(read_category(file.table, column, declared=declared))
    return files


def _given(files: Sequence[_File], source: FileSource) -> list[tuple[_File, TypedColumn]]:
    found = []
    for name in dict.fromkeys(source.given):
        file = next(file for file in files if file.table.match(name))
        own = (source.y if file is files[-1] else ()) + (source.x if file is files[0] else ())
        if file.table.match(name) in map(file.table.match, own):
            raise ValueError(f"{name!r} is in {option('given')}, so it cannot be in X or Y too.")
        [variable] = file.selection.named([name])
        if variable.levels is None and is_id_name(variable.name):
            variable = read_category(file.table, variable.name, declared=False)
        file.complete.append(variable)
        found.append((file, variable))
    return found


def _given_side(given: Sequence[tuple[_File, TypedColumn]]) -> SideMatrix:
    variables = [replace(each, values=each.values[file.rows]) for file, each in given]
    return build_side(variables, np.arange(len(variables[0].values)), None)


def _subjects(files: Sequence[_File], source: FileSource) -> tuple[_File, TypedColumn] | None:
    for file in files:
        ids = repeated_id(file.selection, source.id)
        if ids and all(len(ids.values) == len(each.values) for each in file.complete):
            if ids.name in file.selection.left_out:
                file.selection.left_out[ids.name] = "it names the subjects of repeated rows"
            return file, ids
    return None


def _own_codes(codes: NDArray[np.intp]) -> NDArray[np.intp]:
    """A row without an id is a subject of its own."""
    return np.where(codes < 0, -1 - np.arange(len(codes)), codes)


def _add_ids_and_labels(file: _File, source: FileSource) -> None:
    """Take the labels from their own file, and fill in roles that a column plainly has."""
    selection = file.selection
    found = {"id": None if source.id else selection.id_column()}
    if source.label_file:
        file.texts["label"] = labels = _read_labels(source.label_file, source)
        _check_lengths(file, source.label_file, len(labels), "there must be a label for each")
    elif not source.label:
        found["label"] = selection.label_column()
    for role, name in found.items():
        if name and len(texts := read_texts(file.table, name).strings()) == len(file.rows):
            file.texts[role] = texts
            if name in selection.left_out:
                selection.left_out[name] = f"it gives each row's {role}"


def _read_labels(path: Path, source: FileSource) -> Strings:
    table = open_table(path, FileSource(path, delimiter=source.delimiter, header=source.header))
    if len(table.columns) == 1:
        return read_texts(table, next(iter(table.columns))).strings()
    if not source.label:
        raise ValueError(f"{path} has {listing(table.columns)}. Pick one with {option('label')}.")
    return read_texts(table, table.find(source.label)).strings()


def _check_lengths(file: _File, other: Path, rows: int, advice: str) -> None:
    if len(file.rows) != rows:
        hint = f", or check {option('header')}" if abs(len(file.rows) - rows) == 1 else ""
        raise ValueError(
            f"{file.table.path} has {len(file.rows):,} rows but {other} has {rows:,}: "
            f"{advice}{hint}."
        )


def _note_total(file: _File) -> list[str]:
    """A row of totals that nothing labels as one."""
    columns = [v.values for v in file.complete if v.levels is None and v.values.ndim == 1]
    if len(file.rows) < 5 or not any(column[-1] for column in columns):
        return []
    with np.errstate(all="ignore"):
        if not all(np.isclose(c[:-1].sum(dtype=float), c[-1], atol=0) for c in columns):
            return []
    return ["the last row is the sum of the others. Delete it if it is a total."]


def _drop_incomplete_rows(
    files: Sequence[_File], allowed: bool, gapped: Sequence[TypedColumn]
) -> list[str]:
    """Take the same rows from every file, or refuse the first missing value."""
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


def _missing_value(table: Table, variable: TypedColumn, row: int) -> ValueError:
    values = np.atleast_1d(variable.values[row])
    column = int(np.isfinite(values).argmin())
    fault = "infinite" if np.isinf(values[column]) else "missing"
    advice = f"Correct it, or set {option('drop_missing')} to drop such rows."
    if variable.levels and (text := read_texts(table, variable.name).strings()[row]):
        advice += f" If {str(text)!r} is a category, name the column in {option('categorical')}."
    place = table.cell(row, variable.column_names()[column])
    return ValueError(f"{place}: the value is {fault}. {advice}")
