"""From one analysis of a config to the jobs behind its tables and figures."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kernelsweep.analyses.analysis import Analysis
from kernelsweep.analyses.sources import Sources, network_names
from kernelsweep.common import job_costs
from kernelsweep.config.axes import (
    SETTING_AXES,
    Cell,
    axes_of,
    batches,
    canonical,
    describe,
    kernel_parameters,
    row_sigma_sources,
)
from kernelsweep.config.datasets import Dataset
from kernelsweep.config.figures import FigureChoice
from kernelsweep.config.own import is_own
from kernelsweep.config.row_choice import RowChoice
from kernelsweep.config.summary_choice import SummaryChoice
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
    device: str

    def add(
        self, stage: str, target: str, cost: Callable[..., Any], part: str = "", /, **more: Any
    ) -> Job:
        naming = target, f"{self.label} {part}", cost, self.data
        more.setdefault("device", self.device)
        return self.builder.add(stage, *naming, draws=self.draws, cells=self.cells, **more)


def points_of(datasets: Mapping[str, Dataset], names: list[str]) -> list[Cell]:
    """The draws of the named data sets."""
    return [{"data": name} | each for name in sorted(set(names)) for each in datasets[name].points]


class Planner:
    def __init__(
        self, analysis: Analysis, datasets: Mapping[str, Dataset], sources: Sources, device: str
    ) -> None:
        """`device` is the config's, for an analysis that names none."""
        self.device = analysis.device or device
        self.analysis, self._datasets, self._sources = analysis, datasets, sources
        self.add, self.points = sources.builder.add, points_of(datasets, analysis.data)
        # For each point: its data set, and its place among that one's points.
        self._origins = [
            (name, k)
            for name in sorted(set(analysis.data))
            for k in range(len(datasets[name].points))
        ]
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
        naming = self.analysis.table_stage, label, job_costs.of_table
        return self.add(
            "table", *naming, sweep=self._layout(self.points, self.cells), blocks=self.blocks
        )

    def summary(self, choice: SummaryChoice) -> Job:
        groups, merged = {}, []
        for place, cells in ("point", self.points), ("cell", self.cells):
            found = batches(cells, choice.over)
            places = {member: k for k, (_, members) in enumerate(found) for member in members}
            groups[place] = [places[member] for member in range(len(cells))]
            merged.append([common for common, _ in found])
        keys = [axis for axis in self.analysis.result_axes if axis not in choice.over]
        if choice.diagonal and len(keys) == 1:  # The two are one axis.
            keys = []
        return self.add(
            "table",
            "stages.summarise:run",
            f"summary {self.table.label}",
            job_costs.of_table,
            table=self.table,
            kept=self._kept(choice),
            groups=groups,
            sweep=self._layout(*merged),
            keys=[*keys, "measure" if self.analysis.measures() else "component"],
            options={"level": choice.level, "alpha": choice.alpha, "digits": choice.digits},
        )

    def figure(self, figure: FigureChoice) -> Job:
        plot = self.analysis.plot_of(figure)
        points, cells = figure.selection(self.points), figure.selection(self.cells)
        inputs: dict[str, Any] = {"plot": Function(plot.function), "options": figure.options(plot)}
        inputs["style"] = figure.style()
        if plot.reads == "data":
            inputs |= {"data": (source := self._alone(points[0])), "name": figure.plot}
        elif plot.reads == "kernel":
            pictures = [self._picture(point, cell) for point in points for cell in cells]
            panels = [self.points[point] | self.cells[cell] for point in points for cell in cells]
            inputs, source = inputs | {"pictures": pictures, "cells": panels}, pictures[0]
        elif plot.reads == "tests":
            block, place = self.find(points[0], cells[0])
            inputs |= {"tests": (source := block["tests"]), "place": place}
        else:
            inputs |= {"table": (source := self.table), "kept": self._kept(figure)}
        if plot.reads == "own":
            function = self._sources.function(figure.plot, figure.parameters.values())
            inputs |= {"plot": function, "name": figure.plot}
        elif plot.reads == "table":
            unnamed = [a for a in self.analysis.result_axes if a not in figure.shown(plot)]
            inputs["unnamed"] = unnamed[:-1] if figure.diagonal else unnamed
            inputs["by_value"] = "sigma_x" not in plot.shows
            if figure.plot == "similarity" and any(self._layers):
                inputs["networks"] = [network_names(each and each[1]) for each in self._layers]
        naming = (
            f"stages.draw_{plot.reads}:run",
            f"{figure.plot} {source.label}",
            job_costs.of_figure,
        )
        return self.add("figure", *naming, **inputs)

    def find(self, point: int, cell: int) -> tuple[dict[str, Any], list[int]]:
        """The block that has this result, and the result's place within it."""
        block = next(b for b in self.blocks if point in b["points"] and cell in b["cells"])
        return block, [block["points"].index(point), block["cells"].index(cell)]

    def lone_draw(self, name: str, like: Job | None = None) -> Job:
        return self._sources.draws(self._datasets[name], [0], like)

    def _layout(self, points: list[Cell], cells: list[Cell]) -> dict[str, Any]:
        axes = {"point_axes": axes_of(points), "cell_axes": axes_of(cells)}
        return {"points": points, "cells": cells, "measures": self.analysis.measures()} | axes

    def _kept(self, choice: RowChoice) -> dict[str, Any]:
        values: dict[str, Any] = {
            "point": choice.selection(self.points),
            "cell": choice.selection(self.cells),
        }
        for axis in choice.where.keys() & {"measure", *self.analysis.result_axes}:
            values[axis] = sorted(map(str, choice.where[axis]))
        return {"values": values, "diagonal": choice.diagonal}

    def _data_jobs(self) -> Iterator[tuple[list[int], Job]]:
        for start, name in ((k, name) for k, (name, own) in enumerate(self._origins) if not own):
            dataset = self._datasets[name]
            layers = self._layers[start : start + len(dataset.points)]
            for members in self._sources.batches(dataset, self.analysis.batch, any(layers)):
                listing = layers[members[0]]
                job = (
                    listing[0]
                    if listing
                    else self._sources.draws(dataset, members, gaps=self.analysis.split)
                )
                yield [start + member for member in members], job

    def _draws(self, data: Job, point: int) -> dict[str, Any]:
        layers = self._layers[point]
        draws = {"data": data, "layers": layers and layers[1], "split": self.analysis.split}
        return draws | {"seed": self._sources.seed} | self.analysis.preparation()

    def _sigmas(
        self, data: Job, point: int, groups: list[tuple[Cell, list[Cell]]]
    ) -> dict[str, Job]:
        """The job that has each rule's sigmas."""
        jobs: dict[str, Job] = {}
        for common, rules in groups:
            naming = (
                "stages.choose_sigmas:run",
                f"{data.label} {describe(common)}",
                job_costs.of_sigmas,
            )
            draws = self._draws(data, point)
            job = self.add("sigma", *naming, data, self.device, draws=draws, rules=rules)
            jobs |= dict.fromkeys(map(_rule_key, rules), job)
        return jobs

    def _batch(
        self, data: Job, point: int, members: list[int], label: str, sigmas: dict[str, Job]
    ) -> Batch:
        cells = [self.cells[member] for member in members]
        rules = {sigmas[key].path: sigmas[key] for cell in cells if (key := _rule_key(cell))}
        draws = self._draws(data, point) | {
            "sides": self.analysis.sides,
            "sigmas": list(rules.values()),
            "row_sigmas": {name: self.lone_draw(name) for name in row_sigma_sources(cells)},
        }
        settings = list(map(self._setting, cells))
        return Batch(
            self._sources.builder, f"{data.label} {label}", data, draws, settings, self.device
        )

    def _setting(self, cell: Cell) -> Cell:
        # Exact work is the same whether or not its analysis also approximates.
        axes = (axis for axis in ("standardize", "kernel", *SETTING_AXES) if axis in cell)
        setting = {axis: cell[axis] for axis in axes if cell[axis] != "exact"}
        parameters = kernel_parameters(cell)
        for axis in "kernel", "kernel_y":
            if is_own(cell.get(axis)):
                setting[axis] = self._sources.function(cell[axis], parameters.values())
        return setting | {"parameters": parameters}

    def _alone(self, point: int) -> Job:
        """One draw in a job of its own, which stays the same as its batch grows."""
        name, place = self._origins[point]
        return self._sources.draws(self._datasets[name], [place])

    def _picture(self, point: int, cell: int) -> Job:
        data, alone = self._alone(point), len(self.find(point, cell)[0]["points"]) == 1
        rules = self._rules if alone else _rule_batches([self.cells[cell]], ())
        label = describe(batches([self.cells[cell]], ())[0][0])
        batch = self._batch(data, point, [cell], label, self._sigmas(data, point, rules))
        naming = "stages.picture_kernels:run", job_costs.of_small_matrices, "matrix"
        return batch.add("kernel", *naming, device="cpu")


def _rule_batches(cells: list[Cell], batched: Any) -> list[tuple[Cell, list[Cell]]]:
    """For each sigma job: what its rules share, and the rules."""
    with_rule = filter(_rule_key, cells)
    rules = canonical(
        {axis: cell[axis] for axis in _RULE_AXES if axis in cell} for cell in with_rule
    )
    return [(common, [rules[k] for k in members]) for common, members in batches(rules, batched)]


def _rule_key(cell: Cell) -> str:
    return "" if cell.get("bandwidth", "given") == "given" else repr([*map(cell.get, _RULE_AXES)])
