"""What the embed stage leaves."""

from collections.abc import Sequence

import numpy as np

from kernelsweep.analyses.stages.parts import About
from kernelsweep.common.arrays import Floats
from kernelsweep.common.artifacts import Part
from kernelsweep.data.draws import Draw, Strings


class Coordinates(Part):
    values: Floats
    ids: Strings | None
    labels: Strings | None
    groups: Strings | None

    @classmethod
    def of(cls, values: Floats, draw: Draw) -> "Coordinates":
        return cls(values, draw.ids, draw.labels, draw.groups)

    def components(self) -> dict[str, Floats]:
        return {f"pc{k}": values for k, values in enumerate(self.values.T, 1)}

    def columns(self) -> dict[str, Floats | Strings]:
        """Rows without an id of their own are numbered from 1."""
        ids = np.arange(1, len(self.values) + 1).astype(str) if self.ids is None else self.ids
        texts = {"id": ids, "label": self.labels, "group": self.groups}
        return {**{k: v for k, v in texts.items() if v is not None}, **self.components()}


class Fit(Part):
    """One for each draw and cell."""

    about: About
    fitted: Coordinates
    projected: Coordinates | None
    eigenvalues: list[float]
    explained_variance_ratio: list[float]
    negative_part: float
    error_estimate: float | None
    model: bytes | None
    new_notes: Sequence[str]
