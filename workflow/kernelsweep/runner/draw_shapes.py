"""The shapes of the draws that a job works on: measured once they are made, guessed till then."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from kernelsweep.common import job_costs
from kernelsweep.common.artifacts import TAG, Artifact
from kernelsweep.common.sparse import SparseRows
from kernelsweep.data.draws import Draw, LayerList, shape_of
from kernelsweep.runner.guessing import Outline, outlines
from kernelsweep.runner.jobs import ZIPPED_STAGES, Job, Plan
from kernelsweep.runner.store import Store

Shapes = tuple[job_costs.Shape, ...]
_Read = tuple[dict[str, Any], list[list[int] | None]]  # Files by their roles, and their samples.


def is_guessed(job: Job) -> bool:
    """Whether this is a data job whose draws' shapes are known only once it has run."""
    return job.stage == "data" and job.cost != job_costs.of_data.__name__


class DrawShapes:
    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan, self._store = plan, store
        self._shapes, self._outlines = cache(self._found), cache(outlines)

    def of(self, job: Job) -> Shapes:
        if job.stage in ZIPPED_STAGES:
            return (job_costs.Shape(self._plan.rows, 0),)
        data = job.path if job.stage == "data" else str(job.draws)
        return self._shapes(data, self._store.done(data))

    def bytes_read(self, job: Job) -> tuple[float, float]:
        """Parsed and mapped, in the job's largest read. A sample is cut from the whole file."""

        def of_read(files: dict[str, Any]) -> tuple[float, float]:
            found = [each for file in files.values() for each in self._outlined(job, file)]
            parsed = sum(each.size for each in found if each.is_parsed)
            return parsed, sum(each.size for each in found) - parsed

        return max((of_read(files) for files, _ in _reads(job)[0]), default=(0, 0))

    def _found(self, path: str, made: bool) -> Shapes:
        job, file = self._plan.jobs[path], self._store.folder / path
        if made:
            with suppress(ValueError, OSError):  # The job that reads it will say what is wrong.
                return self._measured(job, list(Artifact(file, shapes_only=True)), file)
        reads, options = _reads(job)
        if reads:
            return tuple(
                self._guessed(job, files, options, sample)
                for files, samples in reads
                for sample in samples
            )
        if isinstance(job.draws, str):
            return self.of(self._plan.jobs[job.draws])[:1]
        return tuple(job_costs.Shape(rows, columns) for rows, columns in job.draws)

    def _measured(self, job: Job, draws: list[Any], file: Path) -> Shapes:
        shapes = list(map(shape_of, draws))
        if isinstance(draws[0], LayerList):
            rows, columns, *_ = shapes[0]
            return (self._shapes(job.path, False)[0]._replace(rows=rows, columns=columns),)
        precision = file.stat().st_size / max(sum(shape.size for shape in shapes), 1)

        def completed(shape: job_costs.Shape, draw: Draw) -> job_costs.Shape:
            values: list[Any] = [side.values for side in draw.sides]
            return shape._replace(
                widest=draw.x.values.size // draw.rows,
                stored=precision * shape.size,
                sparse_width=sum(each.width for each in values if isinstance(each, SparseRows)),
                is_structured=draw.groups is not None or draw.given is not None,
            )

        return tuple(map(completed, shapes, draws))

    def _guessed(
        self, job: Job, files: dict[str, Any], options: dict[str, Any], sample: list[int] | None
    ) -> job_costs.Shape:
        names = {*options["x"], *options.get("y", ())} if options.get("x") else set()
        used: list[Outline] = []
        for role in {"file", "y_file"} & files.keys():
            whole = self._outlined(job, files[role])
            used += [each for each in whole if each.name in names] or whole
        rows = max((each.rows for each in used), default=1)
        columns, size = sum(each.columns for each in used), sum(each.size for each in used)
        if options.get("transpose") is True:
            rows, columns = columns, rows
        if names and all(each.is_parsed for each in used):
            columns = min(columns, len(names))
        shape = job_costs.Shape(max(min(rows, sample[0]) if sample else rows, 1), max(columns, 1))
        if job.cost != job_costs.of_listing.__name__:
            return shape
        widest = max((each.columns for each in used), default=1)
        # A sample is copied out of the mapped files.
        size *= 1 + bool(sample) * shape.rows / max(rows, 1)
        return shape._replace(widest=widest, stored=size, layers=len(used))

    def _outlined(self, job: Job, file: dict[str, Any]) -> list[Outline]:
        return self._outlines(Path(job.files[file[TAG][1]]))


def _reads(job: Job) -> tuple[list[_Read], dict[str, Any]]:
    """What a data job reads, and under which options."""
    arguments = json.loads(job.arguments)
    if layers := arguments.get("layers"):
        return [(layers["files"], [layers["sample"]])], layers["options"]
    return arguments.get("reads", []), arguments.get("options", {})
