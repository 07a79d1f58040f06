"""Rough prices of the work, for warnings and for cluster requests. No result depends on them."""

# One core of a modest machine, so that an estimate errs towards the slow side.
SECONDS_PER_MULTIPLY_ADD = 1e-10
SECONDS_PER_KERNEL_ENTRY = 1e-9
LONG_SECONDS = 3600


def walk_seconds(rows: int, columns: int, kernels: float) -> float:
    """Core-seconds for one walk over all pairs of rows, with `columns` columns in all."""
    per_pair = columns * SECONDS_PER_MULTIPLY_ADD + kernels * SECONDS_PER_KERNEL_ENTRY
    return rows * rows / 2 * per_pair


def feature_seconds(rows: int, columns: int, features: int) -> float:
    """Core-seconds to map every row to `features` features and take their products."""
    return rows * features * (columns + features) * SECONDS_PER_MULTIPLY_ADD


def as_duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def as_size(size: float) -> str:
    for unit, length in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if size >= length:
            return f"{size / length:,.1f} {unit}"
    return f"{size / 1e3:,.0f} kB"
