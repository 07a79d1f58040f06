"""The question that a call in Python asks."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.common.arrays import Floats, as_array, as_codes, as_matrix, require_paired
from kernelsweep.common.memory import require_memory
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.question import Question, Structure, questions
from kernelsweep.features.approximation import Approximation
from kernelsweep.kernels.resolver import Request, RuleOptions, resolve


def posed(
    pair: list[Request],
    parameters: Mapping[str, Any],
    rule: RuleOptions,
    approximation: Approximation | None,
    groups: ArrayLike | None,
    given: ArrayLike | None,
    difference: bool,
) -> Question:
    grouping = None if groups is None else Grouping(groups)
    confounders = None if given is None else _as_columns(given)
    for name, rows in ("groups", grouping and grouping.codes), ("given", confounders):
        if rows is not None:
            require_paired(len(pair[0].data), len(rows), ("X", name))
    resolver = partial(resolve, parameters=parameters, options=rule)
    structure = Structure(grouping, given=confounders)
    [question] = questions(
        [pair[:1], pair[1:]], structure, resolver, approximation, difference=difference
    )
    return question


def _as_columns(given: Any) -> Floats:
    """Numbers as they are, and a column for each level of anything else."""
    if hasattr(given, "items") and np.ndim(given) != 1:
        columns = {f"given's {name!r}": column for name, column in given.items()}
    elif np.ndim(given) == 2:
        array = as_array(given) if hasattr(given, "dtype") else np.array(given, dtype=object)
        columns = {f"given's column {k}": each for k, each in enumerate(np.asarray(array).T)}
    else:
        columns = {"given": given}
    if not columns:
        raise ValueError("given has no columns")
    return np.hstack([_of_column(column, name) for name, column in columns.items()])


def _of_column(column: Any, name: str) -> Floats:
    values = as_array(column, name)
    is_text = values.dtype.kind in "OSUT" and any(isinstance(v, str | bytes) for v in values.flat)
    if not is_text and str(getattr(column, "dtype", "")) != "category":
        return as_matrix(column, name)
    codes = as_codes(values, name)
    levels = int(codes.max()) + 1
    require_memory(8 * len(codes) * levels, f"{name}, with {levels:,} levels,", "pass it as groups")
    return np.equal.outer(codes, np.arange(levels)).astype(np.float64)
