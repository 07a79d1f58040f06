"""One draw of a data set, as a data artifact stores it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.arrays import Floats, as_matrix, column_moments, standardize
from kernelsweep.stages.task import Artifact, Members

Layout = Mapping[str, Sequence[str] | None]  # Each variable, with its levels if it is one-hot.
TEXTS = ("ids", "labels", "groups")


@dataclass(frozen=True)
class Side:
    values: NDArray[Any]  # In the file's own precision.
    layout: Layout
    divisor: float = 1

    @classmethod
    def numbered(cls, values: NDArray[Any], prefix: str, divisor: float = 1) -> Self:
        return cls(
            values, dict.fromkeys(f"{prefix}{j + 1}" for j in range(values.shape[1])), divisor
        )

    @property
    def columns(self) -> list[str]:
        return [
            f"{name}={level}" if levels else name
            for name, levels in self.layout.items()
            for level in levels or [""]
        ]

    def matrix(self, standardized: bool) -> Floats:
        return self._standardized if standardized else self._plain

    def rows(self, standardized: bool) -> NDArray[Any]:
        """As `matrix`, but in the file's own precision where nothing is to be done."""
        return self.matrix(standardized) if standardized or self.divisor != 1 else self.values

    def moments(self, standardized: bool) -> tuple[Floats, Floats]:
        """What `matrix` takes from each column of `values`, and then divides it by.

        One-hot columns are not standardised: that would let the rarest levels count the most.
        """
        numeric = np.array([not each for each in self.layout.values() for _ in each or [""]])
        if not standardized:
            return np.zeros(len(numeric)), np.where(numeric, float(self.divisor), 1.0)
        mean, deviation = column_moments(as_matrix(self.values))
        return np.where(numeric, mean, 0.0), np.where(numeric, deviation, 1.0)

    @cached_property
    def _plain(self) -> Floats:
        return as_matrix(self.values if self.divisor == 1 else self._scaled(self.moments(False)))

    @cached_property
    def _standardized(self) -> Floats:
        return self._scaled(self.moments(True))

    def _scaled(self, moments: tuple[Floats, Floats]) -> Floats:
        return np.ascontiguousarray(standardize(self.values, moments), np.float64)


@dataclass(frozen=True)
class Record:
    x: Side
    y: Side | None = None
    texts: Mapping[str, NDArray[np.str_]] = field(default_factory=dict)  # By a name in TEXTS.
    mutual_information: float = nan

    @property
    def rows(self) -> int:
        return len(self.x.values)

    @property
    def sides(self) -> dict[str, Side]:
        return {"x": self.x} | ({"y": self.y} if self.y else {})


def store(records: Iterable[Record], notes: Sequence[str] = ()) -> Members:
    shapes = []
    for point, record in enumerate(records):
        about: dict[str, Any] = {"mutual_information": record.mutual_information}
        for name, side in record.sides.items():
            about[name] = {"layout": side.layout, "divisor": side.divisor}
            yield f"{point}/{name}", side.values
        yield from ((f"{point}/{name}", texts) for name, texts in record.texts.items())
        yield f"{point}/about", about
        shapes.append([record.rows, *(side.values.shape[1] for side in record.sides.values())])
    yield "shapes", shapes
    yield "notes", list(notes)


def load(data: Artifact, point: int = 0) -> Record:
    about = data[f"{point}/about"]
    x, *y = (Side(data[f"{point}/{name}"], **about[name]) for name in "xy" if name in about)
    texts = {name: data[f"{point}/{name}"] for name in TEXTS if f"{point}/{name}" in data}
    return Record(x, y[0] if y else None, texts, about["mutual_information"])
