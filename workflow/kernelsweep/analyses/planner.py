"""From one analysis of a config to the jobs behind its tables and figures."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kernelsweep.analyses.analysis import Analysis
from kernelsweep.analyses.sources import Sources
from kernelsweep.common import costs
from kernelsweep.config.axes import (
    SETTING_AXES,
    Cell,
    axes_of,
    batches,
    canonical,
    describe,
    kernel_parameters,
)
from kernelsweep.config.datasets import Dataset
from kernelsweep.config.figures import FigureChoice
from kernelsweep.runner.builder import Builder, Function
from kernelsweep.runner.jobs import Job

_RULE_AXES = ("standardize", "convention", "bandwidth", "percent", "per_dimension")


@dataclass(frozen=True)
class Batch:
    """Some draws under some cells: the share of an analysis that one job of each stage takes."""

    builder: Builder
    label: str
    data: Job
    draws: dict[str, Any]  # A stage receives these two as `Draws` and as a list of `Setting`.
    cells: list[Cell]

    def add(
        self, stage: str, target: str, cost: Callable[..., Any], part: str = "", /, **more: Any
    ) -> Job:
        naming = target, f"{self.label} {part}", cost, self.data
        return self.builder.add(stage, *naming, draws=self.draws, cells=self.cells, **more)


def points_of(datasets: Mapping[str, Dataset], names: list[str]) -> list[Cell]:
    """The draws of the named data sets."""
    return [{"data": name} | each for name in sorted(set(names)) for each in datasets[name].points]


class Planner:
    def __init__(
        self, analysis: Analysis, datasets: Mapping[str, Dataset], sources: Sources
    ) -> None:
        self.analysis, self._datasets, self._sources = analysis, datasets, sources
        self.add, self.points = sources.builder.add, points_of(datasets, analysis.data)
        self._layers = [
            sources.layers(datasets[point["data"]], point) if analysis.split else None
            for point in self.points
        ]
        self.cells = analysis.cells("linear" if any(self._layers) else "rbf")
        self._rules = _rule_batches(self.cells, analysis.batch)

    @cached_property
    def blocks(self) -> list[dict[str, Any]]:
        """For each batch: the indices of its points and of its cells, and its jobs."""
        blocks, groups = [], batches(self.cells, self.analysis.batch)
        for points, data in self._data_jobs():
            sigmas = self._sigmas(data, points[0], self._rules)
            for common, cells in groups:
                batch = self._batch(data, points[0], cells, describe(common), sigmas)
                blocks.append({"points": points, "cells": cells} | self.analysis.jobs(self, batch))
        return blocks

    @cached_property
    def table(self) -> Job:
        label = " ".join(sorted(set(self.analysis.data)))
        sweep = {"points": self.points, "cells": self.cells, "measures": self.analysis.measures()}
        sweep |= {"point_axes": axes_of(self.points), "cell_axes": axes_of(self.cells)}
        naming = self.analysis.table_stage, label, costs.of_table
        return self.add("table", *naming, sweep=sweep, blocks=self.blocks)

    def figure(self, figure: FigureChoice) -> Job:
        plot = self.analysis.plots[figure.plot]
        points, cells = figure.selection(self.points), figure.selection(self.cells)
        inputs: dict[str, Any]
        if plot.reads == "data":
            inputs = {"data": (source := self._alone(points[0])), "name": figure.plot}
        elif plot.reads == "kernel":
            pictures = [self._picture(point, cell) for point in points for cell in cells]
            panels = [self.points[point] | self.cells[cell] for point in points for cell in cells]
            inputs, source = {"pictures": pictures, "cells": panels}, pictures[0]
        elif plot.reads == "tests":
            block, place = self.find(points[0], cells[0])
            inputs = {"tests": (source := block["tests"]), "place": place}
        else:
            measures = [{"measure": name} for name in self.analysis.measures()]
            kept: dict[str, list[Any]] = {"point": points, "cell": cells}
            if measures:
                kept["measure"] = [measures[k]["measure"] for k in figure.selection(measures)]
            inputs = {"table": (source := self.table), "kept": kept}
            inputs["by_value"] = "sigma_x" not in plot.shows
        naming = f"stages.draw_{plot.reads}:run", f"{figure.plot} {source.label}", costs.of_figure
        return self.add(
            "figure", *naming, plot=Function(plot.function), options=figure.options(plot), **inputs
        )

    def find(self, point: int, cell: int) -> tuple[dict[str, Any], list[int]]:
        """The block that has this result, and the result's place within it."""
        block = next(b for b in self.blocks if point in b["points"] and cell in b["cells"])
        return block, [block["points"].index(point), block["cells"].index(cell)]

    def lone_draw(self, name: str, like: Job | None = None) -> Job:
        [point] = points_of(self._datasets, [name])
        return self._sources.draws(self._datasets[name], point, [point], like)

    def _data_jobs(self) -> Iterator[tuple[list[int], Job]]:
        for name in dict.fromkeys(point["data"] for point in self.points):
            own, dataset = (
                [k for k, p in enumerate(self.points) if p["data"] == name],
                self._datasets[name],
            )
            axes = {*self.analysis.batch, *dataset.batch} - {"data", "generator"}
            for common, members in batches([self.points[k] for k in own], axes):
                points = [own[member] for member in members]
                if layers := self._layers[points[0]]:
                    yield points, layers[0]
                else:
                    yield (
                        points,
                        self._sources.draws(
                            dataset, common, [self.points[k] for k in points], None
                        ),
                    )

    def _draws(self, data: Job, point: int) -> dict[str, Any]:
        layers = self._layers[point]
        draws = {"data": data, "layers": layers and layers[1], "split": self.analysis.split}
        return draws | {"seed": self._sources.seed}

    def _sigmas(
        self, data: Job, point: int, groups: list[tuple[Cell, list[Cell]]]
    ) -> dict[str, Job]:
        """The job that has each rule's sigmas."""
        jobs: dict[str, Job] = {}
        for common, rules in groups:
            naming = "stages.choose_sigmas:run", f"{data.label} {describe(common)}", costs.of_sigmas
            job = self.add("sigma", *naming, data, draws=self._draws(data, point), rules=rules)
            jobs |= dict.fromkeys(map(_rule_key, rules), job)
        return jobs

    def _batch(
        self, data: Job, point: int, members: list[int], label: str, sigmas: dict[str, Job]
    ) -> Batch:
        cells = [self.cells[member] for member in members]
        rules = {sigmas[key].path: sigmas[key] for cell in cells if (key := _rule_key(cell))}
        given = (cell.get(side) for cell in cells for side in ("sigma_x", "sigma_y"))
        per_row = (sigma.get("per_row") for sigma in given if isinstance(sigma, dict))
        draws = self._draws(data, point) | {
            "sides": self.analysis.sides,
            "sigmas": list(rules.values()),
            "row_sigmas": {name: self.lone_draw(name) for name in per_row if isinstance(name, str)},
        }
        settings = list(map(self._setting, cells))
        return Batch(self._sources.builder, f"{data.label} {label}", data, draws, settings)

    def _setting(self, cell: Cell) -> Cell:
        # Exact work is the same whether or not its analysis also approximates.
        axes = (axis for axis in ("standardize", "kernel", *SETTING_AXES) if axis in cell)
        setting = {axis: cell[axis] for axis in axes if cell[axis] != "exact"}
        return setting | {"parameters": kernel_parameters(cell)}

    def _alone(self, point: int) -> Job:
        """One draw in a job of its own, which stays the same as its batch grows."""
        [(common, _)] = batches([self.points[point]], ())
        return self._sources.draws(
            self._datasets[common["data"]], common, [self.points[point]], None
        )

    def _picture(self, point: int, cell: int) -> Job:
        data, alone = self._alone(point), len(self.find(point, cell)[0]["points"]) == 1
        rules = self._rules if alone else _rule_batches([self.cells[cell]], ())
        label = describe(batches([self.cells[cell]], ())[0][0])
        batch = self._batch(data, point, [cell], label, self._sigmas(data, point, rules))
        return batch.add("kernel", "stages.picture_kernels:run", costs.of_small_matrices, "matrix")


def _rule_batches(cells: list[Cell], batched: Any) -> list[tuple[Cell, list[Cell]]]:
    """For each sigma job: what its rules share, and the rules."""
    with_rule = filter(_rule_key, cells)
    rules = canonical(
        {axis: cell[axis] for axis in _RULE_AXES if axis in cell} for cell in with_rule
    )
    return [(common, [rules[k] for k in members]) for common, members in batches(rules, batched)]


def _rule_key(cell: Cell) -> str:
    return "" if cell.get("bandwidth", "given") == "given" else repr([*map(cell.get, _RULE_AXES)])
