"""The time, memory and disk that each kind of job takes, for a scheduler.

No artifact's name covers this module, so nothing here may change a result.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from kernelsweep.common.costs import (
    SECONDS_PER_MULTIPLY_ADD,
    feature_seconds,
    permutation_seconds,
    solver_seconds,
    walk_seconds,
)

JOB_SECONDS = 0.3
LIGHT_SECONDS = 10  # On a cluster, shorter jobs share a submission.
THREAD_SECONDS = 60  # On a cluster, a job gets a thread for each of these.
SNAKEMAKE_BYTES = 150e6  # A copy of it starts the jobs of each submission.
BYTES_PER_PLAN_BYTE = 4  # A job holds the whole plan of its analysis, as does that copy.
LARGEST_STORED = 16e9  # Bytes. On a cluster, kernel PCA goes without a larger matrix.

# Bytes. A job's interpreter with its libraries; Numba's figure lets it compile.
_WITH_NUMPY, _WITH_ARROW, _WITH_NUMBA = 70e6, 130e6, 220e6
_PYTORCH, _CUDA = 300e6, 1.5e9  # More, for the GPU's back end. The second is a guess.
_TILES = 8e6  # What a thread works on.
_BY_DISTANCE = {"rbf", "matern", "laplacian", "distance"}
_SAMPLED_ROWS, _STORED_ROWS, _PLAIN_ROWS = 20_000, 2000, 5000

Arguments = dict[str, Any]


def solver_memory(rows: int, block: int) -> float:
    """As `eigen.working_memory`, which a test holds it to."""
    capacity = max(6 * block, min(12 * block, 240), 64)
    is_small = rows <= max(160, capacity + 4 * block)
    return 8.0 * rows * (5 * rows if is_small else 2 * capacity + 6 * block)


class Shape(NamedTuple):
    """The size of one draw. A table or a figure has the rows of its analysis's results."""

    rows: int
    columns: int  # Of sparse rows, the values in each.
    widest: int = 0  # The columns of X, or of the widest layer, where they are known.
    stored: float = 0  # Bytes in the data's own precision, where they are known.
    layers: int = 0
    sparse_width: int = 0
    is_structured: bool = False  # By groups or confounders.

    @property
    def size(self) -> float:
        return 8.0 * self.rows * self.columns

    @property
    def width(self) -> int:
        return self.widest or self.columns


def guessed_shape(parameters: Arguments) -> list[int]:
    """Of a user's own generator, from the names of its parameters, until it has run."""
    whole = {name.lower(): value for name, value in parameters.items() if type(value) is int}
    rows = [whole[name] for name in ("samples", "n_samples", "n", "rows", "size") if name in whole]
    columns = [whole[name] for name in ("dimensions", "d", "dim", "columns") if name in whole]
    return [max(rows, default=1000), 2 * max(columns, default=10)]


class Cost(NamedTuple):
    """What a job takes for one draw. Each function below prices one kind of job.

    They get the job's arguments, with `room`, the bytes of the largest matrix to store, and
    `hopeful`, whether to count on a shortcut that some data rule out. The memory follows the peaks
    in jobs' logs, and covers whatever the job will ask of `require_memory`.
    """

    seconds: float
    memory: float
    disk: float
    libraries: float = _WITH_NUMBA
    per_thread: float = 0
    # Whole draws where there are enough, or tiles of one draw at a time. None for one thread.
    threads_take: Literal["draws", "tiles", None] = "draws"


def with_pytorch(cost: Cost, on_gpu: bool) -> Cost:
    """One thread drives a card. Its pace is that of a modest one, which is slow in float64."""
    libraries = cost.libraries + (_CUDA if on_gpu else _PYTORCH)
    seconds = cost.seconds / 10 if on_gpu else 5 * cost.seconds
    return cost._replace(seconds=seconds + 3, libraries=libraries, threads_take=None)


def of_data(shape: Shape, job: Arguments) -> Cost:
    copies = 3 + (len(job.get("points", ())) > 1)  # The last draw lives until the next is made.
    return Cost(2e-8 * shape.size, copies * shape.size, shape.size, _WITH_NUMPY, threads_take=None)


def of_own_data(shape: Shape, job: Arguments) -> Cost:
    return of_data(shape, job)._replace(libraries=_WITH_NUMBA)


def of_reading(shape: Shape, job: Arguments) -> Cost:
    """`read` has the bytes that the files take to parse, and those of their arrays."""
    parsed, mapped = job["read"]
    memory = 4 * parsed + min(mapped, LARGEST_STORED) + 0.3 * shape.size
    libraries = _WITH_ARROW if parsed else _WITH_NUMPY
    return Cost(1.2e-8 * parsed + 4e-9 * mapped, memory, shape.size, libraries, threads_take=None)


def of_listing(shape: Shape, job: Arguments) -> Cost:
    return of_reading(shape._replace(columns=shape.width), job)._replace(disk=0)


def of_sigmas(shape: Shape, job: Arguments) -> Cost:
    rules, rows = job["rules"], min(shape.rows, _SAMPLED_ROWS)
    pairwise = (rule for rule in rules if rule["bandwidth"] == "median" or "percent" in rule)
    walks = {(r["standardize"], "percent" in r) for r in pairwise if not r["per_dimension"]}
    seconds = len(walks) * walk_seconds(rows, shape.columns, 4) + 5e-9 * shape.size * len(rules)
    width = 1 if _is_by_column(shape, job) else shape.width
    selection = 0.15 * rows**2 * (width > 1) if walks else 0
    memory = _held(shape, job, rules, 8.0 * (rows if walks else shape.rows) * width)
    return Cost(seconds, memory + selection, 8 * shape.columns * len(rules), per_thread=_TILES)


def of_products(shape: Shape, job: Arguments) -> Cost:
    (kernels, pairs), shards, rows = _kernels(shape, job), job.get("shards", 1), shape.rows
    walk = walk_seconds(rows, shape.columns, kernels + pairs / 6) / shards
    tiles, disk = min(4e6 * kernels, 64e6), 16 * rows if shards > 1 else 200 * pairs
    geometries = set[tuple[Any, ...]]()

    def exact(cell: Arguments) -> Cost:
        names, seconds, memory = _names(cell), walk, 600.0 * pairs
        if shards == 1 and (cell.get("shared") or not cell.get("per_dimension")):
            if (geometry := (cell["standardize"], *sorted(names))) in geometries:
                seconds -= walk_seconds(rows, shape.columns, 0)  # It shares another's distances.
            geometries.add(geometry)
        width = 1 if _is_by_column(shape, job) else shape.width
        if shape.is_structured:
            seconds, memory = 12 * walk, memory + min(53 * rows**1.5, 1.1e9)
        elif job["hopeful"] and shards == 1 and names == {"linear"}:
            if (by_features := feature_seconds(rows, 0, shape.columns)) < walk:
                seconds, memory = by_features, memory + 64 * width**2 + 134e6 * (width > 1024)
        elif job["hopeful"] and shards == 1 and width == 1 and names <= {"rbf", "distance"}:
            seconds = min(walk, rows * (4e-7 * kernels + 1e-7 * pairs))
            return Cost(seconds, memory, disk, per_thread=_TILES)
        if shape.layers and names != {"linear"}:
            memory += shape.size
        return Cost(seconds, memory, disk, per_thread=tiles)

    def approximate(features: int) -> Cost:
        grouped = 16.0 * rows * features * shape.is_structured
        seconds = 1.5 * pairs * feature_seconds(rows, shape.columns, features)
        memory = max(224.0 * features**2, grouped) + 24 * features * shape.columns
        return Cost(seconds, memory, disk, per_thread=min(80_000 * features, 48e6))

    return _of_cells(shape, job, exact, approximate)


def of_merging(shape: Shape, job: Arguments) -> Cost:
    seconds = 1e-8 * shape.rows * len(job["shards"]) * len(job["cells"])
    memory = _held(shape, job, job["cells"]) + 80 * shape.rows * len(job["cells"])
    return Cost(seconds, memory, 200, threads_take=None)


def of_intervals(shape: Shape, job: Arguments) -> Cost:
    cost, pairs = of_products(shape, job), _kernels(shape, job)[1]
    by_row = min(100.0 * shape.rows * pairs, 1e9)
    return cost._replace(seconds=2.5 * cost.seconds, memory=cost.memory + by_row)


def of_tests(shape: Shape, job: Arguments) -> Cost:
    (kernels, pairs), rows = _kernels(shape, job), shape.rows
    count, split = job["keys"]["permutations"] or 100, job["draws"]["split"]

    def pooled(is_sweep: bool) -> Cost:
        features = 50 if split or shape.columns == 2 else 180
        work = (8 * rows + min(rows, 160) * count) * features**2 * pairs
        seconds = work * SECONDS_PER_MULTIPLY_ADD + feature_seconds(rows, shape.columns, features)
        memory = min(300.0 * rows * kernels, 6e8) + 40e6 if split else 70e6 + 100e6 * is_sweep
        return Cost(seconds, memory + 150 * rows, 8 * count, per_thread=4 * _TILES)

    def exact() -> Cost:
        filling = walk_seconds(rows, shape.columns, 30 + 10 * pairs)
        triangles, band = (4, 40) if pairs >= 8 else (1, 3)
        seconds = filling + permutation_seconds(rows, count, pairs)
        return Cost(seconds, 4.0 * triangles * rows**2, 8 * count, per_thread=256 * band * rows)

    def approximate(features: int) -> Cost:
        seconds = feature_seconds(rows, shape.columns, features) * (1 + count / 200)
        components = min(max((1 << 24) // rows, 24), 128, features) + 2
        memory = 16.0 * rows * components + 8 * features * (5 * features + 3 * shape.columns)
        return Cost(seconds, memory, 8 * count, per_thread=_TILES + 16_000 * features)

    def of_cell(cell: Arguments) -> Cost:
        is_free = job["keys"]["sweep"] and cell.get("bandwidth") != "given"
        is_sweep = is_free and cell.get("bandwidth") == "median"
        if is_sweep or shape.is_structured or (is_free and rows > _PLAIN_ROWS):
            return pooled(is_sweep)
        return approximate(cell["features"]) if "features" in cell else exact()

    return _of_cells(shape, job, of_cell)


def of_small_matrices(shape: Shape, job: Arguments) -> Cost:
    rows, width = shape.rows if shape.rows <= _STORED_ROWS else 0, shape.width

    def of_cell(cell: Arguments) -> Cost:
        features = cell.get("features", 0)
        if cell.get("approximation") == "fourier":
            return Cost(0, 12.0 * (width + 1024) * features, 4 * width * features)
        if landmarks := min(features, shape.rows):
            memory = 8.0 * landmarks * (5 * landmarks + 3 * width)
            return Cost(feature_seconds(landmarks, width, landmarks), memory, memory / 4)
        return Cost(walk_seconds(rows, width, 2), 8 * rows**2, 4 * rows**2)

    return _of_cells(shape, job, of_cell)._replace(threads_take=None)


def of_fits(shape: Shape, job: Arguments) -> Cost:
    rows, width, count = shape.rows, shape.width, job["components"]
    disk, copy = 8 * rows * count, 8.0 * rows * width

    def of_features(features: int) -> Cost:
        side = min(features, rows)
        seconds, sums = feature_seconds(rows, width, side), 24.0 * features * side
        if rows > 2 * max(4096, features) and features > 8 * count + 128:  # By a few sweeps.
            seconds = min(seconds, rows * features * (2 * width + 64) * SECONDS_PER_MULTIPLY_ADD)
        memory = 1.4 * sums + 4 * disk + solver_memory(side, count + count // 8 + 16)
        if side == rows:
            return Cost(seconds, memory + 0.8 * sums, disk, per_thread=_TILES)
        return Cost(seconds, memory, disk, per_thread=_TILES + 10_000 * features)

    def exact(cell: Arguments) -> Cost:
        if cell["kernel"] == "linear" and width < rows:
            return of_features(width)
        # `exact_components` stores the triangle if it finds this much room.
        room = 4.0 * rows * (rows + 512) + solver_memory(rows, max(2 * count, 6))
        stored = room < job["room"]
        streaming = solver_memory(rows, max(count + 1 + count // 8, 6 * min(1 + width // 64, 21)))
        seconds = solver_seconds(rows, width, max(count, 6), stored)
        memory = copy + (room if stored else streaming + 4 * disk)
        return Cost(seconds, memory, disk, per_thread=_TILES + 200 * rows)

    cost = _of_cells(shape, job, exact, of_features)
    moments = copy * any(cell["standardize"] for cell in job["cells"])
    return cost._replace(memory=cost.memory + moments, threads_take="tiles")


def of_scores(shape: Shape, job: Arguments) -> Cost:
    return Cost(0, 0, 1000, _WITH_NUMPY, threads_take=None)


def of_table(shape: Shape, job: Arguments) -> Cost:
    return Cost(1 + 1e-5 * shape.rows, 1500 * shape.rows, 400 * shape.rows, threads_take=None)


def of_figure(shape: Shape, job: Arguments) -> Cost:
    return of_table(shape, job)._replace(disk=5e5)


def _is_by_column(shape: Shape, job: Arguments) -> bool:
    """Whether each kernel is of one column."""
    return not shape.layers if job["draws"]["split"] else shape.columns <= 2 and shape.widest < 2


def _names(cell: Arguments) -> set[str]:
    return {str(cell["kernel"]), str(cell.get("kernel_y", cell["kernel"]))}


def _kernels(shape: Shape, job: Arguments) -> tuple[int, int]:
    """How many there are, and how many pairs of them."""
    if not job["draws"]["split"]:
        return 2, 1
    kernels = shape.layers or shape.sparse_width or shape.columns
    ys = 0 if shape.layers else shape.columns - shape.width
    return kernels, shape.width * ys or kernels * (kernels + 1) // 2


def _held(shape: Shape, job: Arguments, cells: list[Arguments], scratch: float = 0) -> float:
    """The draw, with the copies that preparing it takes."""
    draws, one_side = job["draws"], 8.0 * shape.rows * shape.width
    stored, is_scaled = shape.stored or shape.size, any(cell["standardize"] for cell in cells)
    used = one_side if draws.get("sides") == 1 and not draws["split"] else shape.size
    if shape.layers:  # They are mapped, and a linear kernel reads them a piece at a time.
        stored = min(stored, LARGEST_STORED)
    elif draws["split"] or draws.get("difference") or shape.is_structured:
        stored += max(shape.size, 8.0 * shape.rows * shape.sparse_width)
    elif is_scaled and any(_names(cell) - _BY_DISTANCE for cell in cells if "kernel" in cell):
        stored += 8.0 * shape.rows * shape.sparse_width
    return stored + (used + max(0.8 * one_side, scratch) if is_scaled else scratch)


def _of_cells(
    shape: Shape,
    job: Arguments,
    exact: Callable[[Arguments], Cost],
    approximate: Callable[[int], Cost] | None = None,
) -> Cost:
    """A job's cells run in turn. `approximate` prices one by its number of features."""
    cells = job["cells"]
    each = [
        approximate(cell["features"]) if approximate and "features" in cell else exact(cell)
        for cell in cells
    ]
    return Cost(
        sum(cost.seconds for cost in each),
        _held(shape, job, cells) + max(cost.memory for cost in each) + 50 * shape.rows * len(cells),
        sum(cost.disk for cost in each),
        per_thread=max(cost.per_thread for cost in each),
    )
