"""The jobs that make a data set's draws."""

from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernelsweep.common import job_costs
from kernelsweep.config.axes import FILE_AXES, Cell, batches, describe
from kernelsweep.config.datasets import (
    Dataset,
    EmbeddedDataset,
    FileDataset,
    Generated,
    OwnGenerated,
    Seeded,
)
from kernelsweep.config.paths import Place
from kernelsweep.data.readers.source import holds_named_arrays
from kernelsweep.runner.builder import Builder, Function
from kernelsweep.runner.jobs import Job
from kernelsweep.runner.own_source import files_named, roots_of

if TYPE_CHECKING:
    from kernelsweep.analyses.planner import Planner

_MANY_SEEDS, _SEEDS_IN_A_JOB = 32, 25


class Sources:
    def __init__(
        self, builder: Builder, place: Place, seed: int, planner: Callable[[str], "Planner"]
    ) -> None:
        self.builder, self.seed, self._place, self._planner = builder, seed, place, planner

    def batches(self, dataset: Dataset, batched: Iterable[str], layered: bool) -> list[list[int]]:
        """The indices of the points that share each job."""
        if isinstance(dataset, EmbeddedDataset):  # As they did when they were fitted.
            planner = self._planner(dataset.analysis)
            width = len(planner.cells)
            return [
                [p * width + c for p in b["points"] for c in b["cells"]] for b in planner.blocks
            ]
        assert isinstance(dataset, Seeded)
        points = dataset.points
        axes = {*batched, *dataset.batch} - set(dataset.sweeps() if layered else ())
        if (
            len(dataset.seed or ()) >= _MANY_SEEDS
            and "batch" not in dataset.model_fields_set
            and not layered
        ):
            points = [point | {"seed": point["seed"] // _SEEDS_IN_A_JOB} for point in points]
        return [members for _, members in batches(points, axes)]

    def draws(
        self, dataset: Dataset, members: list[int], like: Job | None = None, gaps: bool = False
    ) -> Job:
        """`like` has the columns that a file must be read to match.

        With `gaps`, dropping the rows that lack a value is left to each pair of columns.
        """
        points = [dataset.points[member] for member in members]
        shared = {a: v for a, v in points[0].items() if all(point.get(a) == v for point in points)}
        # Only a sweep has a file's name among its axes, and the job is the same without one.
        label = describe({a: v for a, v in shared.items() if a not in FILE_AXES})
        match dataset:
            case Generated():
                return self._generated(dataset, label, points)
            case OwnGenerated():
                return self._own(dataset, label, points)
            case FileDataset():
                return self._read(dataset, label, points, like, gaps)
            case EmbeddedDataset():
                return self._embedded(dataset, members)
        raise TypeError(f"no job makes a {type(dataset).__name__}")

    def layers(self, dataset: Dataset, point: Cell) -> tuple[Job, dict[str, Any]] | None:
        """Where a point's files hold layers: the job that lists them, and how others open them."""
        if not isinstance(dataset, FileDataset) or self._place.held:
            return None
        if not holds_named_arrays((files := self._files(dataset, point))["file"]):
            return None
        layers = {"files": files, "options": dataset.reading(), "sample": self._sample(point)}
        naming = "stages.list_layers:run", files["file"].name, job_costs.of_listing
        return self.builder.add("data", *naming, layers=layers), layers

    def function(self, target: str, values: Iterable[Any]) -> Function:
        """A user's own. Any of the `values` of its parameters may name a file that it reads."""
        folder, texts = str(self._place.folder), {v for v in values if isinstance(v, str)}
        files = sorted(text for text in texts if files_named(text, roots_of(target, folder)))
        return Function(target, (folder, *files))

    def _files(self, dataset: FileDataset, point: Cell) -> dict[str, Path]:
        named = () if self._place.held else dataset.files(point)
        return {key: self._place.path(name) for key, name in named}

    def _sample(self, point: Cell) -> tuple[int, int] | None:
        return (point["samples"], point.get("seed", self.seed)) if "samples" in point else None

    def _generated(self, dataset: Generated, label: str, points: list[Cell]) -> Job:
        shapes = [[point["samples"], sum(dataset.recipe.columns(point))] for point in points]
        fixed = {"seed": self.seed} | dataset.switches()
        arguments = [
            fixed | {a: v for a, v in point.items() if a != "generator"} for point in points
        ]
        generator = Function(f"data.generators:{dataset.generator}")
        naming = "stages.generate:run", label, job_costs.of_data
        return self.builder.add("data", *naming, shapes, generator=generator, points=arguments)

    def _own(self, dataset: OwnGenerated, label: str, points: list[Cell]) -> Job:
        calls = [
            (p.get("seed", self.seed), {name: p[name] for name in dataset.parameters})
            for p in points
        ]
        generator = self.function(dataset.generator, (v for _, own in calls for v in own.values()))
        shapes = list(map(job_costs.guessed_shape, points))
        naming = "stages.generate_own:run", label, job_costs.of_own_data, shapes
        return self.builder.add(
            "data", *naming, generator=generator, name=dataset.generator, points=calls
        )

    def _read(
        self, dataset: FileDataset, label: str, points: list[Cell], like: Job | None, gaps: bool
    ) -> Job:
        by_files = groupby(points, lambda point: self._files(dataset, point))
        reads = [(files, list(map(self._sample, own))) for files, own in by_files]
        name = reads[0][0].get("file", Path("table")).name
        naming = "stages.read:run", f"{name} {label}", job_costs.of_reading
        options = dataset.reading() | ({"keep_gaps": True} if gaps and dataset.drop_missing else {})
        return self.builder.add("data", *naming, like, reads=reads, options=options, like=like)

    def _embedded(self, dataset: EmbeddedDataset, members: list[int]) -> Job:
        planner = self._planner(dataset.analysis)
        results = [divmod(member, len(planner.cells)) for member in members]
        block, _ = planner.find(*results[0])
        places = [
            (block["points"].index(point), block["cells"].index(cell)) for point, cell in results
        ]
        fits: Job = block["fits"]
        data = self.builder.jobs[str(fits.draws)]
        naming = "embedding.as_data:run", f"{fits.label} embedded", job_costs.of_data, data
        places = [(draw * len(block["cells"]) + cell, draw) for draw, cell in places]
        return self.builder.add(
            "data", *naming, fits=fits, data=data, places=places, x=dataset.x, y=dataset.y
        )


def network_names(layers: dict[str, Any] | None) -> list[str | None]:
    """What the layers that run down and across are called: their files, as briefly as differs."""
    if not layers:
        return [None, None]
    files, options = layers["files"], layers["options"]
    paths = [files["file"], files.get("y_file", files["file"])]
    names: list[str | None] = [
        path.resolve().stem if path.is_dir() else path.stem for path in paths
    ]
    if names[0] == names[1] and paths[0] != paths[1]:
        is_beside = paths[0].parent == paths[1].parent
        names = [path.name if is_beside else f"{path.parent.name}/{path.stem}" for path in paths]
    only_labels = ("label_file" in files or "label" in options) and "y" not in options
    return [names[0], None] if only_labels and "y_file" not in files else names
