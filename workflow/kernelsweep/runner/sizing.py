"""What each job will take, and so what to ask of a scheduler."""

import json
import math
from dataclasses import dataclass
from functools import cache

from kernelsweep.common import job_costs
from kernelsweep.common.memory import USABLE_SHARE
from kernelsweep.runner.draw_shapes import DrawShapes, Shapes
from kernelsweep.runner.jobs import Job, Plan
from kernelsweep.runner.store import Store

MOST_THREADS = 32


@dataclass(frozen=True)
class Demand:
    cost: job_costs.Cost  # The seconds and disk of all its draws, and the memory of the largest.
    draws: int
    is_submitted: bool  # To a cluster, where a copy of Snakemake shares its grant.

    @property
    def seconds(self) -> float:
        """On one core."""
        return job_costs.JOB_SECONDS + self.cost.seconds

    @property
    def threads(self) -> int:
        """A cluster holds a job's cores from its start to its end, so each must be worth it."""
        worth = self.seconds / job_costs.THREAD_SECONDS if self.is_submitted else self.seconds**0.5
        return max(min(int(worth), MOST_THREADS), 1) if self.cost.threads_take else 1

    def memory(self, cores: int = MOST_THREADS) -> float:
        cost, threads = self.cost, min(self.threads, cores)
        draws = threads if cost.threads_take == "draws" and self.draws >= threads else 1
        return cost.libraries + draws * cost.memory + threads * cost.per_thread

    def request(
        self, attempt: int, memory_factor: float, cores: int = MOST_THREADS
    ) -> dict[str, int]:
        """Snakemake's resources. Each retry doubles them."""
        growth = 2 ** (attempt - 1)
        # With this margin, all that the estimate covers passes the job's own checks.
        size = self.memory(cores) / USABLE_SHARE + self.is_submitted * job_costs.SNAKEMAKE_BYTES
        return {
            "mem_mb": math.ceil(size / 1e6 * memory_factor * growth),
            "runtime": math.ceil(5 + 3 * self.seconds / min(self.threads, cores) / 60) * growth,
        }


class Sizing:
    """Of the jobs of one plan."""

    def __init__(self, plan: Plan, store: Store, machine: float | None = None) -> None:
        """`machine` is the memory of this one, in bytes, unless the jobs go to a cluster."""
        self._plan, self._machine, self._shapes = plan, machine, DrawShapes(plan, store)
        self._demand = cache(self._priced)
        pending = cache(lambda: store.pending([plan]))
        self._total = cache(lambda: sum(self.demand(job).seconds for job in pending()))
        self._leads = cache(lambda: self._chains(pending()))

    def demand(self, job: Job, attempt: int = 1) -> Demand:
        """A retry counts on no shortcut, since the lack of one may be what ran out the time."""
        return self._demand(job.path, self._shapes.of(job), attempt == 1)

    def request(self, job: Job, attempt: int, threads: int) -> dict[str, int]:
        return self.demand(job, attempt).request(attempt, self._plan.memory_factor, threads)

    def lead(self, job: Job) -> float:
        """The seconds of the longest chain of jobs that starts with this one."""
        return self._leads().get(job.path, 0.0)

    def share(self, job: Job) -> float:
        """That chain's part in the work that its analysis has left to do."""
        return self.lead(job) / max(self._total(), 1)

    def _chains(self, pending: list[Job]) -> dict[str, float]:
        leads: dict[str, float] = {}
        for job in reversed(pending):
            leads[job.path] = lead = leads.get(job.path, 0.0) + self.demand(job).seconds
            leads |= {path: max(leads.get(path, 0.0), lead) for path in job.inputs}
        return leads

    def _priced(self, path: str, shapes: Shapes, hopeful: bool) -> Demand:
        job, room = self._plan.jobs[path], self._machine or job_costs.LARGEST_STORED
        arguments = json.loads(job.arguments) | {
            "room": 0 if job.needs_gpu else room,
            "hopeful": hopeful,
        }
        if job.stage == "data":
            arguments["read"] = self._shapes.bytes_read(job)
        each = {shape: getattr(job_costs, job.cost)(shape, arguments) for shape in set(shapes)}
        largest = max(each.values(), key=lambda cost: cost.memory)
        plans = (
            job_costs.BYTES_PER_PLAN_BYTE * len(self._plan.as_json) * (1 if self._machine else 2)
        )
        whole = largest._replace(
            libraries=largest.libraries + plans,
            seconds=sum(each[shape].seconds for shape in shapes),
            disk=sum(each[shape].disk for shape in shapes),
        )
        if job.device != "cpu":
            whole = job_costs.with_pytorch(whole, job.needs_gpu)
        return Demand(whole, len(shapes), self._machine is None)
