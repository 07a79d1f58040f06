"""Products with a kernel matrix, from the panes of its upper triangle."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from kernelsweep.backends.formulas import Base, Profile
from kernelsweep.backends.gpu.panes import Pane, fitting_panes, most_values
from kernelsweep.backends.gpu.residents import Resident, put
from kernelsweep.common.arrays import Floats
from kernelsweep.common.memory import fits
from kernelsweep.common.tensors import to_numpy


class PaneProducts:
    """A `Multiplier`."""

    width = 8

    def __init__(self, steps: Any, placed: Resident, profile: Profile) -> None:
        self._steps, self._placed, self._profile = steps, placed, profile
        self._panes = list(fitting_panes(range(placed.rows), placed.rows, 2, placed.device))
        self._stored: list[Tensor] = []

    def fits(self, beside: float) -> bool:
        device = self._placed.device
        size = 8 * sum((a.stop - a.start) * (b.stop - b.start) for a, b in self._panes)
        if device.type != "cuda":
            return fits(size + beside)
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free: int = torch.cuda.mem_get_info(device)[0] + cached
        return size + min(3 * size, 24 * most_values(device)) < 0.8 * free

    def store(self) -> None:
        self._stored = list(map(self._computed, self._panes))

    def times(self, vectors: Floats) -> Floats:
        given = put(vectors, self._placed.device)
        products = torch.zeros_like(given)
        values: Iterable[Tensor] = self._stored or map(self._computed, self._panes)
        for (rows, columns), pane in zip(self._panes, values, strict=True):
            products[:, rows] += given[:, columns] @ pane.T
            beyond = max(rows.stop, columns.start)
            products[:, beyond : columns.stop] += given[:, rows] @ pane[:, beyond - columns.start :]
        return to_numpy(products)

    def _computed(self, pane: Pane) -> Tensor:
        (rows, columns), placed = pane, self._placed
        values = self._steps.values(placed, self._profile, placed.points[rows], columns)
        if rows.start == columns.start and placed.base in (Base.GIVEN, Base.FUNCTION):
            square = values[:, : len(values)]  # The solver would not settle on a lopsided matrix.
            square[:] = (square + square.T) / 2
        return values
