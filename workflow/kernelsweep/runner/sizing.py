"""What each job will take, which needs the shape of its data before that exists."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from kernelsweep.common import costs
from kernelsweep.common.artifacts import Artifact
from kernelsweep.data.draws import shape_of
from kernelsweep.runner.execute import parts_of
from kernelsweep.runner.jobs import ZIPPED_STAGES, Job, Plan
from kernelsweep.runner.store import Store

MOST_THREADS = 32
_UNKNOWN = costs.Shape(1000, 20)


@dataclass(frozen=True)
class Demand:
    seconds: float  # On one core.
    memory_per_draw: float
    disk: float
    draws: int

    @property
    def threads(self) -> int:
        return max(min(math.isqrt(int(self.seconds)), MOST_THREADS), 1)

    def memory(self, cores: int = MOST_THREADS) -> float:
        """Each thread may hold a draw of its own."""
        return costs.INTERPRETER_BYTES + min(self.threads, cores, self.draws) * self.memory_per_draw

    def request(self, attempt: int, memory_factor: float) -> dict[str, int]:
        """What to ask of a cluster. Each retry doubles it."""
        growth = 2 ** (attempt - 1)
        megabytes = (1.25 * self.memory() + costs.SNAKEMAKE_BYTES) / 1e6
        return {
            "threads": min(self.threads * growth, MOST_THREADS),
            "mem_mb": math.ceil(megabytes * memory_factor * growth),
            "runtime": math.ceil(5 + 3 * self.seconds / self.threads / 60) * growth,
        }


class Sizing:
    """Of the jobs of one plan."""

    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan, self._store = plan, store
        self._demand, self._shapes = cache(self._priced), cache(self._measured)
        self._total = cache(lambda: sum(self.demand(job).seconds for job in store.pending([plan])))

    def demand(self, job: Job) -> Demand:
        if job.stage in ZIPPED_STAGES:
            return self._demand(job.path, (costs.Shape(self._plan.rows, 0),))
        data = job.path if job.stage == "data" else str(job.draws)
        return self._demand(job.path, self._shapes_of(data))

    def request(self, job: Job, attempt: int) -> dict[str, int]:
        return self.demand(job).request(attempt, self._plan.memory_factor)

    def share(self, job: Job) -> float:
        """The job's part in the work that its analysis has left to do."""
        return self.demand(job).seconds / max(self._total(), 1)

    def _priced(self, path: str, shapes: tuple[costs.Shape, ...]) -> Demand:
        job = self._plan.jobs[path]
        arguments = json.loads(job.arguments)
        each = {shape: getattr(costs, job.cost)(shape, arguments) for shape in set(shapes)}
        seconds, memory, disk = zip(*(each[shape] for shape in shapes), strict=True)
        return Demand(costs.JOB_SECONDS + sum(seconds), max(memory), sum(disk), len(shapes))

    def _shapes_of(self, data: str) -> tuple[costs.Shape, ...]:
        return self._shapes(data, self._store.done(data))

    def _measured(self, path: str, made: bool) -> tuple[costs.Shape, ...]:
        job = self._plan.jobs[path]
        try:
            if made:
                draws: Iterable[Any] = Artifact(self._store.folder / path, shapes_only=True)
            elif isinstance(job.draws, str):
                return self._shapes_of(job.draws)[:1]
            elif job.draws:
                return tuple(costs.Shape(*shape) for shape in job.draws)
            else:
                draws = parts_of(job, self._plan, self._store.artifact)
            return tuple(map(shape_of, draws))
        except (ValueError, OSError):
            return (_UNKNOWN,)  # The data job will say what is wrong, while other work goes on.
