"""What a job will take, from the shape of its data."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from kernelsweep.common import costs as cost
from kernelsweep.study.jobs import Job

Shape = Sequence[int]  # Rows, X's columns and, if there is a Y, its columns.

MOST_THREADS = 32
_INTERPRETER_BYTES = 350e6  # With the libraries, and Numba while it compiles.
_SNAKEMAKE_BYTES = 600e6  # Two copies of it stand between Slurm and the job.
_STORED_KERNEL_BYTES = 16e9  # Beyond this, work goes without the matrix.
_SAMPLED_ROWS = 20_000


@dataclass(frozen=True)
class Demand:
    seconds: float  # On one core.
    memory_per_draw: float
    disk: float
    draws: int = 1

    @property
    def threads(self) -> int:
        return max(min(math.isqrt(int(self.seconds)), MOST_THREADS), 1)

    def memory(self, cores: int = MOST_THREADS) -> float:
        """Each thread may hold a draw of its own."""
        return _INTERPRETER_BYTES + min(self.threads, cores, self.draws) * self.memory_per_draw

    def request(self, attempt: int, memory_factor: float) -> dict[str, int]:
        """What to ask of a cluster. Each retry doubles it."""
        growth = 2 ** (attempt - 1)
        megabytes = (1.25 * self.memory() + _SNAKEMAKE_BYTES) / 1e6
        return {
            "threads": min(self.threads * growth, MOST_THREADS),
            "mem_mb": math.ceil(megabytes * memory_factor * growth),
            "runtime": math.ceil(5 + 3 * self.seconds / self.threads / 60) * growth,
        }


def demand(job: Job, shapes: Sequence[Shape], results: int = 0) -> Demand:
    """`shapes` are those of the draws behind the job; `results`, the rows of a table."""
    if job.stage in ("table", "figure"):
        disk = 400 * results if job.stage == "table" else 5e5
        return Demand(1 + 1e-5 * results, 1500 * results, disk)
    seconds, memory, disk = _in_turn(_of_draw(job, shape) for shape in shapes)
    return Demand(0.3 + seconds, memory, disk, len(shapes))


def _in_turn(costs: Iterable[tuple[float, float, float]]) -> tuple[float, float, float]:
    seconds, memory, disk = zip(*costs, strict=True)
    return sum(seconds), max(memory), sum(disk)


def _of_draw(job: Job, shape: Shape) -> tuple[float, float, float]:
    rows, columns = shape[0], sum(shape[1:])
    data = 8.0 * rows * columns
    if job.stage == "data":
        return 1e-8 * data, 4 * data, 0 if job.modules[0].endswith("layers") else data
    if job.stage == "score":
        return 0, 0, 1000
    if job.stage == "sigma":
        rules = job.settings["rules"]
        pairwise = (r for r in rules if r["bandwidth"] == "median" or "percent" in r)
        walks = {(r["standardize"], "percent" in r) for r in pairwise if not r["per_dimension"]}
        seconds = len(walks) * cost.walk_seconds(min(rows, _SAMPLED_ROWS), 2 * columns, 12)
        return seconds + 1e-9 * data * len(rules), 5 * data + 100e6, 8 * columns * len(rules)
    cells = job.settings["cells"]
    seconds, memory, disk = _in_turn(_of_cell(job, cell, shape) for cell in cells)
    return seconds, 5 * data + memory + 80 * rows * len(cells), disk


def _of_cell(job: Job, cell: dict[str, Any], shape: Shape) -> tuple[float, float, float]:
    task, rows, columns = job.modules[0].rpartition(".")[2], shape[0], sum(shape[1:])
    permutations = job.settings.get("test", {}).get("permutations", 0)
    triangle = 4.0 * rows * rows
    if features := cell.get("features"):
        seconds = cost.feature_seconds(rows, columns, min(features, rows))
        memory = 48 * features * (columns + min(features, rows)) + 100e6
        return seconds * (1 + permutations / 200), memory + 1000 * rows * bool(permutations), 8e6
    if task in ("represent", "matrix"):
        return cost.walk_seconds(min(rows, 2000), columns, 2), 100e6, 8 * min(rows, 2000) ** 2
    if task == "embed":
        stored = triangle < _STORED_KERNEL_BYTES
        seconds = cost.walk_seconds(rows, columns, 1) * (3 if stored else 10)
        return seconds, triangle * stored + 4000 * rows, 8 * rows * job.settings["components"]
    kernels = min(columns, 200) if task.startswith("cross") else 2
    seconds = cost.walk_seconds(rows, columns, kernels) / job.settings.get("shards", 1)
    if permutations:
        seconds += permutations * cost.walk_seconds(rows, kernels**2, 0.3 * kernels)
        return seconds, min(2 * kernels * triangle, _STORED_KERNEL_BYTES), 8 * permutations
    return seconds, 10e6 * kernels, 16 * rows if task == "shard" else 200
