"""The job that makes a data set's draws."""

from pathlib import Path
from typing import Any

from kernelsweep.common import costs
from kernelsweep.config.axes import Cell, describe
from kernelsweep.config.datasets import Dataset, FileDataset, Generated
from kernelsweep.config.paths import Place
from kernelsweep.data.readers.source import holds_named_arrays
from kernelsweep.runner.builder import Builder, Function
from kernelsweep.runner.jobs import Job

_LAYER_KEYS = ("file", "y_file", "x", "y")


class Sources:
    def __init__(self, builder: Builder, place: Place, seed: int) -> None:
        self.builder, self.place, self.seed = builder, place, seed

    def draws(self, dataset: Dataset, common: Cell, points: list[Cell], like: Job | None) -> Job:
        """`common` is what the points share. `like` has the columns that a file must match."""
        label = describe({axis: value for axis, value in common.items() if axis != "data"})
        if isinstance(dataset, Generated):
            return self._generated(dataset, label, points)
        assert isinstance(dataset, FileDataset)
        samples = [
            [p["samples"], p.get("seed", self.seed)] if "samples" in p else None for p in points
        ]
        files = self._files(dataset, points[0])
        return self.builder.add(
            "data",
            "stages.read:run",
            f"{files['file'].name} {label}",
            costs.of_data,
            like,
            files=files,
            options=dataset.reading(),
            samples=samples,
            like=like,
        )

    def layers(self, dataset: Dataset, point: Cell) -> tuple[Job, dict[str, Any]] | None:
        """Where the files hold layers: the job that lists them, and how others open them."""
        if not isinstance(dataset, FileDataset):
            return None
        if not holds_named_arrays((files := self._files(dataset, point))["file"]):
            return None
        if extra := dataset.model_fields_set - set(_LAYER_KEYS):
            key = f"datasets.{point['data']}.{min(extra)}"
            raise ValueError(f"{key}: layers take only {', '.join(_LAYER_KEYS)}")
        layers = {"files": files, "x": dataset.x, "y": dataset.y}
        naming = "stages.list_layers:run", files["file"].name, costs.of_listing
        return self.builder.add("data", *naming, layers=layers), layers

    def _files(self, dataset: FileDataset, point: Cell) -> dict[str, Path]:
        return {key: self.place.path(name) for key, name in dataset.files(point)}

    def _generated(self, dataset: Generated, label: str, points: list[Cell]) -> Job:
        arguments = [
            {"seed": self.seed}
            | dataset.switches()
            | {axis: value for axis, value in point.items() if axis not in ("data", "generator")}
            for point in points
        ]
        return self.builder.add(
            "data",
            "stages.generate:run",
            label,
            costs.of_data,
            [[point["samples"], sum(dataset.recipe.columns(point))] for point in points],
            generator=Function(f"data.generators:{dataset.generator}"),
            points=arguments,
        )
