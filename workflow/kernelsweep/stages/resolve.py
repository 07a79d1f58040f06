"""The kernels that a cell of a sweep stands for, on one draw."""

from functools import cache
from typing import Any

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.kernels.bandwidth import Rule, Sigma, shared_sigma
from kernelsweep.kernels.catalogue import Kernel, checked_sigma
from kernelsweep.kernels.resolver import Pair, paired_kernels
from kernelsweep.stages.records import Record, load
from kernelsweep.stages.task import Cell, Task


class Resolver:
    def __init__(self, task: Task, point: int, record: Record) -> None:
        self.record, self._inputs = record, task.inputs
        self._estimates = cache(lambda slot, side: task.inputs[slot][f"{point}/{side}"])

    def pair(self, cell: Cell) -> Pair:
        x, y = (side.matrix(cell["standardize"]) for side in self.record.sides.values())
        return Pair(x, y, *self._kernels(cell, self.sigmas(cell, "xy")))

    def kernel(self, cell: Cell) -> Kernel:
        """X's kernel, in an analysis that has no use for Y."""
        return self._kernels(cell, self.sigmas(cell, "x") * 2)[0]

    def sigmas(self, cell: Cell, sides: str) -> list[Sigma | None]:
        names = dict(zip("xy", kernel_names(cell), strict=True))
        own = [self._sigma(cell, side) if names[side] == "rbf" else None for side in sides]
        if cell.get("shared") and own[0] is not None and own[1] is not None:
            return [shared_sigma(own[0], own[1])] * 2
        return own

    def describe(self, cell: Cell, sides: str) -> dict[str, Any]:
        """The sigmas for a table, and how many rows they were estimated from."""
        found = zip(sides, self.sigmas(cell, sides), strict=True)
        about: dict[str, Any] = {f"sigma_{side}": spelled(sigma) for side, sigma in found}
        if "rule" in cell:
            rule = Rule(cell["bandwidth"], cell.get("percent"), cell["per_dimension"])
            widest = max(self.record.sides[side].values.shape[1] for side in sides)
            about["rows_used"] = rule.rows_used(self.record.rows, widest)
        return about

    def _kernels(self, cell: Cell, sigmas: list[Sigma | None]) -> tuple[Kernel, Kernel]:
        parameters = cell.get("gamma"), cell.get("degree", 3), cell.get("coef0", 1)
        return paired_kernels(kernel_names(cell), sigmas, *parameters)

    def _sigma(self, cell: Cell, side: str) -> Sigma | None:
        if "rule" in cell:
            slot, index = cell["rule"]
            sigmas: Floats = self._estimates(slot, side)[index]
            return sigmas if cell["per_dimension"] else float(sigmas[0])
        if (given := cell.get(f"sigma_{side}")) is None:
            return None
        if isinstance(given, dict) and "input" in given:
            given = load(self._inputs[given["input"]]).x.matrix(False)
        elif isinstance(given, dict):
            given = given.get("per_column") or np.reshape(given["per_row"], (-1, 1))
        return checked_sigma(given, self.record.sides[side].values.shape, f"sigma_{side}")


def kernel_names(cell: Cell) -> tuple[str, str]:
    return cell["kernel"], cell.get("kernel_y", cell["kernel"])


def spelled(sigma: Sigma | None) -> str:
    if isinstance(sigma, np.ndarray):
        return "per row" if sigma.ndim == 2 else " ".join(map(repr, sigma.tolist()))
    return "" if sigma is None or np.isnan(sigma) else repr(sigma)
