"""The values that a user declares to be missing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelsweep.common.arrays import Rows
from kernelsweep.common.sparse import SparseRows

_NO_OTHERS = "none"


@dataclass(frozen=True)
class Codes:
    """Each is `CODE`, or `COLUMN=CODE` for one column. `none` says that there are no others."""

    declared: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        return [column for code in self.declared if (column := code.rpartition("=")[0].strip())]

    def words(self, column: str) -> list[str]:
        return [code for code in self._of(column) if code != _NO_OTHERS]

    def are_all_known(self, column: str) -> bool:
        return _NO_OTHERS in self._of(column)

    def among(self, texts: Sequence[str], column: str) -> set[str]:
        """-99 is also -99.0."""
        words = self.words(column)
        numbers = set(map(_number, words))
        return {
            text
            for text in (texts if words else ())
            if text in words or _number(text) in numbers - {None}
        }

    def blanked(self, values: Any, column: str) -> Rows:
        """With NaN for each code. They are compared in the array's own precision."""
        numbers = [number for number in map(_number, self.words(column)) if number is not None]
        if not numbers:
            return values  # type: ignore[no-any-return]
        if isinstance(values, SparseRows) and 0 not in numbers:
            return replace(values, values=self.blanked(values.values, column))  # type: ignore[return-value]
        values = np.asarray(values)
        with np.errstate(over="ignore"):
            coded = np.isin(
                values, np.array(numbers, values.dtype if values.dtype.kind == "f" else float)
            )
        return np.where(coded, np.nan, values) if coded.any() else values

    def _of(self, column: str) -> list[str]:
        parts = (code.rpartition("=") for code in self.declared)
        return [
            code.strip()
            for own, _, code in parts
            if own.strip().casefold() in ("", column.casefold())
        ]


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return None if math.isnan(number) else number
