"""Each job's demand, which needs the shape of its data before that exists."""

from functools import cached_property

from kernelsweep.common.archives import Bundle
from kernelsweep.pipeline.execute import members_of
from kernelsweep.pipeline.project import Project
from kernelsweep.study.demand import Demand, Shape, demand
from kernelsweep.study.jobs import Job

_COLUMNS = {"toy": [1, 1], "rings": [2], "mnist": [784]}
_UNKNOWN: list[Shape] = [[1000, 10, 10]]


class Sizing:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._shapes: dict[str, list[Shape]] = {}
        self._demands: dict[str, Demand] = {}
        self._totals: dict[str, float] = {}
        self._rows = {each.tables: each.rows for each in project.plan.analyses.values()}

    def demand(self, job: Job) -> Demand:
        if job.path not in self._demands:
            self._demands[job.path] = self._demand(job)
        return self._demands[job.path]

    def share(self, job: Job) -> float:
        """The job's part in the work that its analysis has left to do."""
        for name, paths in self._members.items():
            if job.path in paths:
                if name not in self._totals:
                    pending = self._project.pending([name])
                    self._totals[name] = sum(self.demand(each).seconds for each in pending)
                return self.demand(job).seconds / max(self._totals[name], 1)
        return 1.0

    @cached_property
    def _members(self) -> dict[str, set[str]]:
        analyses = self._project.plan.analyses
        return {name: set(each.provenance["artifacts"]) for name, each in analyses.items()}

    def _demand(self, job: Job) -> Demand:
        if job.stage in ("table", "figure"):
            return demand(job, [], self._rows.get(job.path) or self._rows.get(job.inputs[0], 0))
        data = job
        while data.stage != "data":
            data = self._project.plan.jobs[data.inputs[0]]
        if data.path not in self._shapes:
            self._shapes[data.path] = self._measure(data)
        return demand(job, self._shapes[data.path])

    def _measure(self, data: Job) -> list[Shape]:
        if not data.files:
            return [
                [point["samples"], *(_COLUMNS.get(point["generator"]) or [point["dimensions"]] * 2)]
                for point in data.settings["points"]
            ]
        try:
            if self._project.done(data.path):
                return list(Bundle(self._project.results / data.path)["shapes"])
            return list(dict(m for m in members_of(data, []) if m[0] == "shapes")["shapes"])
        except (ValueError, OSError):
            return _UNKNOWN  # The data job will say what is wrong, while other work goes on.
