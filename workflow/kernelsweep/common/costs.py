"""The price of every kind of work, for warnings, for choosing a route and for cluster requests.

No artifact's name covers this module, so nothing here may change a result beyond its rounding.
"""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from kernelsweep.common.threads import thread_count
from kernelsweep.common.wording import as_duration

# One core of a modest machine, so that an estimate errs towards the slow side.
SECONDS_PER_MULTIPLY_ADD = 1e-10
SECONDS_PER_KERNEL_ENTRY = 1e-9
LONG_SECONDS = 3600
SOLVER_PASSES = 8
JOB_SECONDS = 0.3
LIGHT_SECONDS = 10  # On a cluster, shorter jobs share a submission.
INTERPRETER_BYTES = 350e6  # With the libraries, and Numba while it compiles.
SNAKEMAKE_BYTES = 600e6  # Two copies of it stand between Slurm and the job.

# In multiply-adds: an entry of a tile, finishing a moment, and setting out on the feature form.
_ENTRY, _MOMENT, _SETUP = 8, 500, 5e6
_LARGEST_STORED_KERNEL = 16e9  # Bytes. Beyond this, a job is expected to go without the matrix.
_SAMPLED_ROWS, _STORED_ROWS = 20_000, 2000

Arguments = dict[str, Any]


class SlowWorkWarning(UserWarning):
    """The work that is starting will take an hour or more."""


def warn_if_slow(core_seconds: float, what: str) -> None:
    if core_seconds > LONG_SECONDS and core_seconds / thread_count() > LONG_SECONDS:
        warnings.warn(
            f"{what} may take {as_duration(core_seconds / thread_count())}; "
            "approximation 'nystrom' is quick, and reports its own error",
            SlowWorkWarning,
            stacklevel=2,
        )


def walk_seconds(rows: int, columns: int, kernels: float) -> float:
    """Core-seconds for one walk over all pairs of rows, with `columns` columns in all."""
    per_pair = columns * SECONDS_PER_MULTIPLY_ADD + kernels * SECONDS_PER_KERNEL_ENTRY
    return rows * rows / 2 * per_pair


def feature_seconds(rows: int, columns: int, features: int) -> float:
    """Core-seconds to map every row to `features` features and take their products."""
    return rows * features * (columns + features) * SECONDS_PER_MULTIPLY_ADD


def permutation_seconds(rows: int, permutations: int, pairs: int) -> float:
    """Up to 128 pairs share each pass over the entries, which then costs as much as 8 lone ones."""
    return permutations * walk_seconds(rows, 0, min(pairs, max(pairs / 16, 8)) / 2)


def solver_seconds(rows: int, columns: int, vectors: int, stored: bool) -> float:
    tiles = walk_seconds(rows, columns, 1) * (1 if stored else SOLVER_PASSES)
    return tiles + walk_seconds(rows, 2 * vectors, 0) * SOLVER_PASSES


def feature_form_is_cheaper(
    rows: int, columns: Sequence[int], pairs: Sequence[tuple[int, int]]
) -> bool:
    """Whether linear kernels cost less as products of their columns than as a walk."""
    used = [columns[k] for k in {k for pair in pairs for k in pair}]
    sums = sum((width + 2) ** 2 for width in used) / 2
    sums += sum((columns[a] + 2) * (columns[b] + 2) for a, b in pairs if a != b)
    walk = rows * rows / 2 * (sum(used) + _ENTRY * len(used) + 3 * len(pairs))
    return _SETUP + (rows + _MOMENT) * sums < walk


class Shape(NamedTuple):
    """The size of one draw. A table or a figure has the rows of its analysis's results."""

    rows: int
    columns: int

    @property
    def size(self) -> float:
        return 8.0 * self.rows * self.columns


def guessed_shape(parameters: Arguments) -> list[int]:
    """Of a user's own generator, from the names of its parameters, until it has run."""
    whole = {name.lower(): value for name, value in parameters.items() if type(value) is int}
    rows = [whole[name] for name in ("samples", "n_samples", "n", "rows", "size") if name in whole]
    columns = [whole[name] for name in ("dimensions", "d", "dim", "columns") if name in whole]
    return [max(rows, default=1000), 2 * max(columns, default=10)]


class Cost(NamedTuple):
    """What a job takes for one draw. Each function below prices one kind of job."""

    seconds: float
    memory: float
    disk: float


def of_data(shape: Shape, job: Arguments) -> Cost:
    return Cost(1e-8 * shape.size, 4 * shape.size, shape.size)


def of_listing(shape: Shape, job: Arguments) -> Cost:
    return of_data(shape, job)._replace(disk=0)


def of_sigmas(shape: Shape, job: Arguments) -> Cost:
    rules = job["rules"]
    pairwise = (rule for rule in rules if rule["bandwidth"] == "median" or "percent" in rule)
    walks = {(r["standardize"], "percent" in r) for r in pairwise if not r["per_dimension"]}
    seconds = len(walks) * walk_seconds(min(shape.rows, _SAMPLED_ROWS), 2 * shape.columns, 12)
    seconds += 1e-9 * shape.size * len(rules)
    return Cost(seconds, 5 * shape.size + 100e6, 8 * shape.columns * len(rules))


def of_products(shape: Shape, job: Arguments) -> Cost:
    kernels, shards = _kernels(shape, job), job.get("shards", 1)
    seconds = walk_seconds(*shape, kernels) / shards
    disk = 16 * shape.rows if shards > 1 else 200
    return _of_cells(shape, job, Cost(seconds, 10e6 * kernels, disk))


def of_merging(shape: Shape, job: Arguments) -> Cost:
    return _of_cells(shape, job, Cost(1e-8 * shape.rows * len(job["shards"]), 0, 200))


def of_intervals(shape: Shape, job: Arguments) -> Cost:
    seconds, memory, disk = of_products(shape, job)
    return Cost(
        2.5 * seconds, memory + min(24.0 * shape.rows * _kernels(shape, job) ** 2, 1e9), disk
    )


def of_tests(shape: Shape, job: Arguments) -> Cost:
    kernels, count = _kernels(shape, job), job["keys"]["permutations"] or 100
    pairs = kernels**2 // 2
    if job["keys"]["sweep"] and all(cell.get("bandwidth") == "median" for cell in job["cells"]):
        features = 50 if job["draws"]["split"] or shape.columns == 2 else 180
        work = (32 * shape.rows + min(shape.rows, 160) * count) * features**2 * pairs
        seconds = work * SECONDS_PER_MULTIPLY_ADD + feature_seconds(*shape, 4 * features)
        memory = min(2000.0 * shape.rows * kernels, 6e8) + 300 * shape.rows + 2e8
        cells = len(job["cells"])
        return Cost(cells * seconds, 5 * shape.size + memory, 8 * count * cells)
    seconds = walk_seconds(*shape, kernels) + permutation_seconds(shape.rows, count, pairs)
    memory = min(8 * kernels * shape.rows**2, _LARGEST_STORED_KERNEL)
    return _of_cells(shape, job, Cost(seconds, memory, 8 * count), count)


def of_small_matrices(shape: Shape, job: Arguments) -> Cost:
    rows = min(shape.rows, _STORED_ROWS)
    return _of_cells(shape, job, Cost(walk_seconds(rows, shape.columns, 2), 100e6, 8 * rows**2))


def of_fits(shape: Shape, job: Arguments) -> Cost:
    triangle, count = 4.0 * shape.rows**2, job["components"]
    stored = triangle < _LARGEST_STORED_KERNEL
    seconds = solver_seconds(*shape, max(count, 6), stored)
    memory = triangle * stored + 4000 * shape.rows
    return _of_cells(shape, job, Cost(seconds, memory, 8 * shape.rows * count))


def of_scores(shape: Shape, job: Arguments) -> Cost:
    return Cost(0, 0, 1000)


def of_table(shape: Shape, job: Arguments) -> Cost:
    return Cost(1 + 1e-5 * shape.rows, 1500 * shape.rows, 400 * shape.rows)


def of_figure(shape: Shape, job: Arguments) -> Cost:
    return of_table(shape, job)._replace(disk=5e5)


def _kernels(shape: Shape, job: Arguments) -> int:
    return min(shape.columns, 200) if job["draws"]["split"] else 2


def _of_cells(shape: Shape, job: Arguments, exact: Cost, permutations: int = 0) -> Cost:
    """A job's cells run in turn. `exact` is the cost of one that approximates nothing."""

    def approximate(features: int) -> Cost:
        kept = min(features, shape.rows)
        seconds = feature_seconds(*shape, kept) * (1 + permutations / 200)
        table = 1000 * shape.rows if permutations else 0
        return Cost(seconds, 48 * features * (shape.columns + kept) + table + 100e6, 8e6)

    cells = job["cells"]
    each = (approximate(cell["features"]) if "features" in cell else exact for cell in cells)
    seconds, memory, disk = zip(*each, strict=True)
    return Cost(
        sum(seconds), 5 * shape.size + max(memory) + 80 * shape.rows * len(cells), sum(disk)
    )
