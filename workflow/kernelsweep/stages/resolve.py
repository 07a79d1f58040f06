"""The kernels that a cell of a sweep stands for, on one draw."""

from functools import cache
from typing import Any

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.kernels.bandwidth import Sigma
from kernelsweep.kernels.catalogue import PARAMETERS
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kernels.resolver import Estimated, Operand, Request, RuleOptions, resolve
from kernelsweep.kernels.rules import Rule
from kernelsweep.stages.records import Record, load
from kernelsweep.stages.task import Cell, Task


class Resolver:
    def __init__(self, task: Task, point: int, record: Record) -> None:
        self.record, self._inputs = record, task.inputs
        self._estimates = cache(lambda slot, side: task.inputs[slot][f"{point}/{side}"])

    def pair(self, cell: Cell, sides: str = "xy") -> list[Operand]:
        requests = [
            Request(
                s.upper(),
                self.record.sides[s].rows(cell["standardize"]),
                kernel,
                self._sigma(cell, s) if kernel == "rbf" else None,
            )
            for s, kernel in zip(sides, kernel_names(cell), strict=False)
        ]
        parameters = {name: cell.get(name) for name in PARAMETERS}
        return resolve(requests, parameters, RuleOptions(shared=cell.get("shared", False)))

    def kernel(self, cell: Cell) -> Kernel:
        return self.pair(cell, "x")[0].kernel

    def describe(self, cell: Cell, sides: str) -> dict[str, Any]:
        """The sigmas for a table, and how many rows they were estimated from."""
        found = zip(sides, (each.sigma for each in self.pair(cell, sides)), strict=True)
        about: dict[str, Any] = {f"sigma_{side}": spelled(sigma) for side, sigma in found}
        if "rule" in cell:
            rule = Rule(cell["bandwidth"], cell.get("percent"), cell["per_dimension"])
            widest = max(self.record.sides[side].values.shape[1] for side in sides)
            about["rows_used"] = rule.rows_used(self.record.rows, widest)
        return about

    def _sigma(self, cell: Cell, side: str) -> Any:
        if "rule" in cell:
            slot, index = cell["rule"]
            sigmas: Floats = self._estimates(slot, side)[index]
            return Estimated(sigmas if cell["per_dimension"] else float(sigmas[0]))
        if (given := cell.get(f"sigma_{side}")) is None:
            return None
        if isinstance(given, dict) and "input" in given:
            given = load(self._inputs[given["input"]]).x.matrix(False)
        elif isinstance(given, dict):
            given = given.get("per_column") or np.reshape(given["per_row"], (-1, 1))
        return given


def kernel_names(cell: Cell) -> tuple[str, str]:
    return cell["kernel"], cell.get("kernel_y", cell["kernel"])


def spelled(sigma: Sigma | None) -> str:
    if isinstance(sigma, np.ndarray):
        return "per row" if sigma.ndim == 2 else " ".join(map(repr, sigma.tolist()))
    return "" if sigma is None or np.isnan(sigma) else repr(sigma)
