"""Which of an analysis's results a figure or a summary takes."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from kernelsweep.common.wording import suggest
from kernelsweep.config.axes import Cell, axes_of
from kernelsweep.config.fields import Section, Several, Switch, problem

Share = Annotated[float, Field(gt=0, lt=1)]


class RowChoice(Section):
    where: dict[str, Several[Any]] = {}
    """Keep only these values of these axes; `null` stands for an empty cell."""
    diagonal: Switch = False
    """For `kind: similarity`: keep only the pairs whose two names are the same."""
    alpha: Share = 0.05
    """A test counts as rejected where its p-value is at most this."""

    def selection(self, cells: Sequence[Cell]) -> list[int]:
        """The indices of the cells that pass `where`, as far as it concerns their axes."""
        wanted = {axis: self.where[axis] for axis in axes_of(cells) if axis in self.where}
        return [
            index
            for index, cell in enumerate(cells)
            if all(_among(cell.get(axis), values) for axis, values in wanted.items())
        ]

    def kept(
        self,
        factors: Sequence[list[Cell]],
        result_axes: Sequence[str],
        named: Mapping[str, list[str]],
    ) -> list[list[Cell]]:
        """What `where` leaves of each factor, once it and the `named` axes are checked.

        The results are the product of the `factors`. Only the data has `result_axes`' values.
        """
        present = [*(axis for cells in factors for axis in axes_of(cells)), *result_axes]
        for key, axes in (*named.items(), ("where", list(self.where))):
            for axis in axes:
                if axis not in present:
                    raise problem(f"no axis {axis!r} here; {suggest(axis, present)}", key)
        if self.diagonal and "y" not in result_axes:
            raise problem("only the scores of `kind: similarity` have one", "diagonal")
        return list(map(self._kept_of, factors))

    def _kept_of(self, cells: list[Cell]) -> list[Cell]:
        for axis in set(axes_of(cells)) & set(self.where):
            values = [cell.get(axis) for cell in cells]
            for wanted in self.where[axis]:
                if not _among(wanted, values):
                    hint = suggest(wanted, dict.fromkeys(json.dumps(v).strip('"') for v in values))
                    raise problem(f"{axis} is never {wanted!r}; {hint}", "where", axis)
        if not (kept := [cells[index] for index in self.selection(cells)]):
            raise problem("no combination has all of these values", "where")
        return kept


def _among(value: Any, values: Sequence[Any]) -> bool:
    """Numbers match to six digits, so that a point of a log range can be typed."""
    if type(value) not in (int, float):
        return value in values
    return any(
        math.isclose(value, other, rel_tol=5e-6 if float in (type(value), type(other)) else 0)
        for other in values
        if type(other) in (int, float)
    )
