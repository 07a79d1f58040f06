"""The time that each kind of work takes: for warnings, for threads and for choosing a route.

No artifact's name covers this module, so nothing here may change a result beyond its rounding.
"""

import warnings
from collections.abc import Sequence

from kernelsweep.common.threads import thread_count
from kernelsweep.common.wording import as_duration

# One core of a modest machine, so that an estimate errs towards the slow side.
SECONDS_PER_MULTIPLY_ADD = 1e-10
SECONDS_PER_KERNEL_ENTRY = 1e-9
LONG_SECONDS = 3600
SOLVER_PASSES = 8

# In multiply-adds: an entry of a tile, finishing a moment, and setting out on the feature form.
_ENTRY, _MOMENT, _SETUP = 8, 500, 5e6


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
