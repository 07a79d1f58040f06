"""Choosing the variables of one file: those named, those of a saved model, or all usable ones."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from kernelsweep.common.wording import listing
from kernelsweep.data.readers.array_column import WHOLE_ARRAY
from kernelsweep.data.readers.side import Layout, take_columns
from kernelsweep.data.readers.source import option
from kernelsweep.data.readers.table import Table
from kernelsweep.data.readers.typed_columns import (
    IDENTIFIER,
    TypedColumn,
    is_id_name,
    read_category,
    read_measurement,
    read_texts,
    read_unasked,
)


@dataclass
class Selection:
    """The columns of a table that have a role so far, and what to tell the user about them."""

    table: Table
    categorical: Collection[str]
    taken: set[str]
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason for each
    notes: list[str] = field(default_factory=list)

    def named(self, names: Sequence[str]) -> list[TypedColumn]:
        found = list(dict.fromkeys(map(self.table.find, names)))
        self.taken.update(found)
        variables = (self._declared(name) or read_measurement(self.table, name) for name in found)
        return list(map(self._noted, variables))

    def usable(self) -> list[TypedColumn]:
        """Every column without a role that measures something."""
        label = self.label_column()
        variables = self._measurements([name for name in self.free() if name != label])
        if label and variables:
            self.left_out[label] = "it holds the rows' classes"
        elif label:
            variables = self._measurements([label])
        if not variables:
            reasons = "".join(f" {name!r}: {why}." for name, why in self.left_out.items())
            raise ValueError(
                f"{self.table.path}: no column is left to use.{reasons} "
                f"Name the columns in {option('x')} and {option('y')}."
            )
        self.taken.update(variable.name for variable in variables)
        if len(variables) > 1 and any(variable.values.ndim > 1 for variable in variables):
            used = listing(variable.name for variable in variables)
            self.notes.append(f"the arrays {used} are used together; {option('x')} picks some.")
        return list(map(self._noted, variables))

    def like(self, layout: Layout) -> list[TypedColumn]:
        """The variables of a saved model, whatever their order in the table."""
        holders: dict[str, list[str]] = {}
        for wanted in layout:
            holders.setdefault(self._holder_of(wanted), []).append(wanted)
        self.taken.update(holders)
        variables = [
            self._parts_of(self._as_before(name, layout[wanted[0]]), wanted)
            for name, wanted in holders.items()
        ]
        width = sum(variable.width for variable in variables)
        if list(layout) == [str(j + 1) for j in range(len(layout))]:
            # Numbered columns match by position alone, so an extra one may shift them all.
            width += sum(name.isdigit() for name in self.free())
        if width != len(layout):
            raise ValueError(
                f"{self.table.path} has {width:,} columns, but the model was fitted on "
                f"{len(layout):,}. Name any others in {option('exclude')}."
            )
        return variables

    def all_notes(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for name, why in self.left_out.items():
            by_reason.setdefault(why, []).append(name)
        left_out = (
            f"{'column' if len(names) == 1 else 'each of'} {listing(names, 6)} is left out: {why}. "
            "Name it in `x` or `y` (--x, --y) to use it."
            for why, names in by_reason.items()
        )
        return [*self.table.notes, *left_out, *self.notes]

    def label_column(self) -> str | None:
        """A column called label that has no other role."""
        return next((name for name in self.free() if name.lower() in ("label", "labels")), None)

    def id_column(self) -> str | None:
        """The first column without a role that tells all the rows apart."""
        for name in self.free():
            if self.table.are_arrays and not is_id_name(name) and name not in self.table.row_names:
                continue
            with suppress(ValueError):  # a fault in a column that is not used does no harm
                if read_unasked(self.table, name) == IDENTIFIER:
                    levels, codes = read_texts(self.table, name)
                    if len(levels) == len(codes):
                        return name
        return None

    def free(self) -> list[str]:
        return [name for name in self.table.columns if name not in self.taken]

    def _measurements(self, names: Sequence[str]) -> list[TypedColumn]:
        found = {
            name: self.table.on_request.get(name)
            or self._declared(name)
            or read_unasked(self.table, name)
            for name in names
        }
        rows = max((len(v.values) for v in found.values() if isinstance(v, TypedColumn)), default=0)
        variables = []
        for name, variable in found.items():
            if isinstance(variable, str):
                self.left_out[name] = variable
            elif len(variable.values) == 1 < rows:
                self.left_out[name] = "it is a single value"
            else:
                variables.append(variable)
        return variables

    def _declared(self, name: str) -> TypedColumn | None:
        declared = name in self.categorical or name in self.table.categorical
        return read_category(self.table, name, declared=True) if declared else None

    def _noted(self, variable: TypedColumn) -> TypedColumn:
        if variable.remark:
            self.notes.append(f"column {variable.name!r} is {variable.remark}.")
        if levels := variable.levels:
            note = f"column {variable.name!r} is a category: {listing(levels, 6)}."
            plain = {unicodedata.normalize("NFKC", text).casefold().rstrip(".") for text in levels}
            if len(plain) < len(levels):
                note += " Some of these look like one level spelled in two ways."
            self.notes.append(note)
        return variable

    def _holder_of(self, wanted: str) -> str:
        """The column of that name, or the array that it is a column of."""
        if WHOLE_ARRAY in self.table.columns and wanted not in self.table.columns:
            return WHOLE_ARRAY
        if wanted not in self.table.columns and (part := re.fullmatch(r"(.+)\[\d+\]", wanted)):
            return self.table.match(part[1]) or self.table.find(wanted)
        return self.table.find(wanted)

    def _parts_of(self, variable: TypedColumn, wanted: list[str]) -> TypedColumn:
        """An array's columns of these names, unless it is too wide or narrow to be the same."""
        if variable.width == 1 and not variable.parts:
            return replace(variable, name=wanted[0])
        own = {name.casefold(): j for j, name in enumerate(variable.column_names())}
        places = [own.get(name.casefold(), len(own)) for name in wanted]
        if self.table.has_more_zeros:
            if len(set(places) - {len(own)}) < len(own):
                return variable
        elif not variable.parts and places[: len(own)] == list(range(min(len(own), len(places)))):
            return variable
        elif len(own) in places:
            absent = wanted[places.index(len(own))]
            raise ValueError(f"{self.table.path} has no column {absent!r}, which the model needs.")
        return TypedColumn("", take_columns(variable.values, places), parts=wanted)

    def _as_before(self, name: str, levels: Sequence[str] | None) -> TypedColumn:
        if levels is None:
            variable = read_measurement(self.table, name)
        else:
            variable = read_category(self.table, name, declared=False, known=levels)
        for code, level in enumerate(variable.levels or ()):
            if level not in (levels or ()):
                expected = f"one of {listing(levels)}" if levels else "a number"
                raise ValueError(
                    f"{self.table.cell(int(np.argmax(variable.values == code)), name)}: "
                    f"{listing([level])} is new to the model, which expects {expected}."
                )
        return variable
