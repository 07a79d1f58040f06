"""From a user's files to matrices of numbers, with the ids, labels and groups of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.wording import listing
from kernelsweep.data.readers.codes import Codes
from kernelsweep.data.readers.formats import open_table
from kernelsweep.data.readers.missing import drop_incomplete_rows, refuse_codes
from kernelsweep.data.readers.pairing import (
    UsedFile,
    by_position,
    check_same_order,
    common_length,
    join,
)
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


def load(source: FileSource, like: Layout | None = None, held: Table | None = None) -> Loaded:
    """Read the files, or a table that is `held` in their place.

    With the layout `like`, X has exactly those variables and levels.
    """
    files = open_files(source, held)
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
        notes += _pair_by_position(first, last, source.drop_missing)
    for file in files:
        refuse_codes(file.table, file.complete)
    gapped = [*x, *y] if source.keep_gaps else []
    notes += drop_incomplete_rows(files, source.drop_missing, gapped)

    texts = {role: values[file.rows] for file in files for role, values in file.texts.items()}
    if "id" not in texts and first.rows[-1] >= len(first.rows):
        texts["id"] = (first.rows + 1).astype(str)  # Or a result could not be traced to its row.
    return Loaded(
        x=build_side(x, first.rows, like, source.keep_gaps),
        y=build_side(y, last.rows, None, source.keep_gaps) if y else None,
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


def open_files(source: FileSource, held: Table | None = None) -> list[UsedFile]:
    """Open one file or two, and read the columns that are named for a role other than X or Y."""
    roles = {"id": source.id, "label": source.label, "groups": source.groups}
    if source.label_file:
        del roles["label"]
    mentioned = [*filter(None, roles.values()), *source.given, *source.exclude, *source.categorical]
    mentioned += Codes(source.missing).columns
    if source.y_file:
        wanted = [(source.file, source.x), (source.y_file, source.y)]
    else:
        wanted = [(source.file, (*source.x, *source.y))]
    tables = [
        replace(held, codes=Codes(source.missing))
        if held
        else open_table(path, source, own, mentioned)
        for path, own in wanted
    ]
    for name in mentioned:
        if not any(table.match(name) for table in tables):
            tables[0].find(name)

    def matches(table: Table, names: Sequence[str | None]) -> set[str]:
        return {found for name in names if name and (found := table.match(name))}

    reserved = [*roles.values(), *source.exclude]
    files = [
        UsedFile(Selection(table, matches(table, source.categorical), matches(table, reserved)))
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


def _given(files: Sequence[UsedFile], source: FileSource) -> list[tuple[UsedFile, TypedColumn]]:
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


def _given_side(given: Sequence[tuple[UsedFile, TypedColumn]]) -> SideMatrix:
    variables = [replace(each, values=each.values[file.rows]) for file, each in given]
    return build_side(variables, np.arange(len(variables[0].values)), None)


def _subjects(files: Sequence[UsedFile], source: FileSource) -> tuple[UsedFile, TypedColumn] | None:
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


def _add_ids_and_labels(file: UsedFile, source: FileSource) -> None:
    """Take the labels from their own file, and fill in roles that a column plainly has."""
    selection = file.selection
    found = {"id": None if source.id else selection.id_column()}
    if source.label_file:
        table, column = label_column(source.label_file, source)
        labels = read_texts(table, column).strings()
        own, other, _ = by_position(
            file.table, len(file.rows), table, len(labels), "there must be a label for each"
        )
        file.texts["label"] = np.zeros(len(file.rows), labels.dtype)
        file.texts["label"][own] = labels[other]
    elif not source.label:
        found["label"] = selection.label_column()
    for role, name in found.items():
        if name and len(texts := read_texts(file.table, name).strings()) == len(file.rows):
            file.texts[role] = texts
            if name in selection.left_out:
                selection.left_out[name] = f"it gives each row's {role}"


def label_column(path: Path, source: FileSource) -> tuple[Table, str]:
    own = FileSource(path, delimiter=source.delimiter, header=source.header, missing=source.missing)
    table = open_table(path, own)
    if len(table.columns) == 1:
        return table, next(iter(table.columns))
    if not source.label:
        raise ValueError(f"{path} has {listing(table.columns)}. Pick one with {option('label')}.")
    return table, table.find(source.label)


def _pair_by_position(first: UsedFile, last: UsedFile, may_drop: bool) -> list[str]:
    advice = f"set {option('id')} to join them, or {option('transpose')} if columns are samples"
    rows = len(first.rows), len(last.rows)
    first.rows, last.rows, gap = by_position(first.table, rows[0], last.table, rows[1], advice)
    if gap and not may_drop:
        raise ValueError(
            f"{gap[0].path}: row {gap[1] + 1} of the data is empty, so its values are missing. "
            f"Set {option('drop_missing')} to drop it from both files, or delete it if it only "
            "spaces the rows out."
        )
    check_same_order(first, last)
    dropped = sum(rows) - 2 * len(first.rows)
    return [f"Dropped {dropped:,} rows that are empty in one of the files."] if gap else []


def _note_total(file: UsedFile) -> list[str]:
    """A row of totals that nothing labels as one."""
    columns = [v.values for v in file.complete if v.levels is None and v.values.ndim == 1]
    if len(file.rows) < 5 or not any(column[-1] for column in columns):
        return []
    with np.errstate(all="ignore"):
        if not all(np.isclose(c[:-1].sum(dtype=float), c[-1], atol=0) for c in columns):
            return []
    return ["the last row is the sum of the others. Delete it if it is a total."]
