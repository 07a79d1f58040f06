"""The activations of a network, an array per layer, and what they are scored against."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Indices, require_paired
from kernelsweep.common.wording import listing
from kernelsweep.data.draws import stratified_rows
from kernelsweep.data.readers.dataset import label_column, open_files
from kernelsweep.data.readers.missing import drop_incomplete_rows, first_gap, refuse_codes
from kernelsweep.data.readers.pairing import UsedFile
from kernelsweep.data.readers.selection import Selection
from kernelsweep.data.readers.source import FileSource, is_array_file, option
from kernelsweep.data.readers.table import Table
from kernelsweep.data.readers.typed_columns import TypedColumn, read_category, read_variable

_WIDEST_MEASURED = 20  # A wider array is taken for activations, which hold no codes.
_LABEL_NAMES = ("label", "labels", "class")


class ReadLayers(NamedTuple):
    sides: list[list[TypedColumn]]  # In their own dtypes and shapes, and mapped where they can be.
    rows: Indices  # Which of the files' rows they have.
    notes: list[str]


def read_layers(source: FileSource, sample: tuple[int, int] | None = None) -> ReadLayers:
    """`sample` is a number of rows, and a seed."""
    files, notes = open_files(source), list[str]()
    first, last = files[0].selection, files[-1].selection
    has_y = bool(source.y or source.y_file)
    ys = _variables(last, source.y, notes) if has_y else []
    sides = [UsedFile(first, _variables(first, source.x, notes))]
    sides += [UsedFile(last, ys)] if has_y else []
    if labels := _labels(source, [first, last]):
        sides.append(labels)
    lead = sides[0].complete[0]
    for side in sides:
        side.rows = np.arange(len(lead.values))
        for each in side.complete:
            require_paired(len(lead.values), len(each.values), (repr(lead.name), repr(each.name)))
        refuse_codes(side.table, [each for each in side.complete if each.width <= _WIDEST_MEASURED])
        notes += _leave_out_broken(side, source.drop_missing)
    if source.drop_missing or labels or not last.table.are_arrays:
        notes += drop_incomplete_rows(sides, source.drop_missing, ())
    rows = sides[0].rows
    if sample:
        classes = (
            labels.complete[0].values[rows] if labels and labels.complete[0].levels else 0 * rows
        )
        rows = rows[stratified_rows(classes, *sample)]
    is_all = len(rows) == len(lead.values)
    found = [
        [v if is_all else replace(v, values=v.values[rows]) for v in s.complete] for s in sides
    ]
    across = [variable for side in found[1:] for variable in side]
    return ReadLayers([found[0], across] if across else found[:1], rows, list(dict.fromkeys(notes)))


def _variables(selection: Selection, names: tuple[str, ...], notes: list[str]) -> list[TypedColumn]:
    table = selection.table
    if not table.are_arrays and not is_array_file(table.path):
        labelled = (name for name in table.columns if name.lower() in _LABEL_NAMES)
        selection.categorical = {
            *selection.categorical,
            *filter(lambda n: _has_classes(table, n), labelled),
        }
    elif not names:
        names = tuple(name for name in selection.free() if _is_layer(selection, name))
        if not names:
            raise ValueError(f"{table.path} holds no arrays of numbers.")
    found = selection.named(names) if names else selection.usable()
    found = [each if each.name else replace(each, name=table.path.stem) for each in found]
    own = selection.all_notes()
    if flat := [each.name for each in found if each.values.ndim == 3]:
        own.append(
            f"flattened for each sample: {listing(flat, 4)}. For tokens, set {option('mask')}."
        )
    if whole := [v.name for v in found if v.width == 1 and not v.levels and _is_whole(v)]:
        own.append(
            f"scored as numbers: {listing(whole, 4)}. For classes, set {option('categorical')}."
        )
    notes += [f"{table.path.name}: {note}" for note in own]
    return found


def _is_layer(selection: Selection, name: str) -> bool:
    if why := selection.table.on_request.get(name):
        selection.left_out[name] = why
        return False
    numbers = selection.table.columns[name].numbers()
    return numbers is not None and numbers.values.size > 1


def _labels(source: FileSource, selections: list[Selection]) -> UsedFile | None:
    if source.label_file:
        table, name = label_column(source.label_file, source)
    elif source.label:
        table = next(each.table for each in selections if each.table.match(source.label))
        name = table.find(source.label)
    else:
        return None
    column = (
        read_category(table, name, declared=False)
        if _has_classes(table, name)
        else read_variable(table, name)
    )
    shown = name if name and not name.isdigit() else "label"
    return UsedFile(Selection(table, (), set()), [replace(column, name=shown)])


def _has_classes(table: Table, name: str) -> bool:
    """Labels with fractions are the target of a regression."""
    try:
        column = read_variable(table, name)
    except ValueError:  # Numbers and words together.
        return True
    return column.width == 1 and _is_whole(column)


def _is_whole(column: TypedColumn) -> bool:
    return bool((column.values[np.isfinite(column.values)] % 1 == 0).all())


def _leave_out_broken(side: UsedFile, may_drop: bool) -> list[str]:
    """A layer that lacks values must not stop the others, nor cost them all their rows."""
    gaps = {
        each.name: each.missing()
        for each in side.complete
        if side.table.are_arrays and not each.levels
    }
    broken = [
        v
        for v in side.complete
        if v.name in gaps and (gaps[v.name].all() if may_drop else gaps[v.name].any())
    ]
    faults = [first_gap(side.table, each, int(gaps[each.name].argmax())) for each in broken]
    advice = "" if may_drop else f"; {option('drop_missing')} drops such rows from every layer"
    if len(broken) == len(side.complete):
        raise ValueError(f"{faults[0]}, and no other layer is left{advice}.")
    side.complete = [each for each in side.complete if all(each is not bad for bad in broken)]
    return [
        f"{each.name!r} is left out. {fault}{advice}."
        for each, fault in zip(broken, faults, strict=True)
    ]
