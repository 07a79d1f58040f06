"""Axes and their values. Their order is our own, so that reordering a config changes nothing."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

from natsort import natsort_key

from kernelsweep.common.keys import keys_of
from kernelsweep.data.generators import GENERATORS
from kernelsweep.dependence.measures import MEASURES
from kernelsweep.kernels.catalogue import KERNELS
from kernelsweep.kernels.rules import CONVENTIONS, RULES

Cell = dict[str, Any]  # A value for each axis that applies.

FILE_AXES = ("file", "y_file")
# The axes of an analysis's settings, apart from its kernel's own parameters.
SETTING_AXES = (
    *("kernel_y", "convention", "bandwidth", "percent", "sigma_x", "sigma_y", "shared"),
    *("per_dimension", "features", "approximation"),
)
# Only the order of columns: any other axis goes between these two lists.
_FIRST = (
    *("data", "file", "y_file", "generator", "shape", "std", "nu", "samples", "dimensions"),
    *("noise", "scale_x", "standardize", "kernel", "gamma", "degree", "coef0"),
)
_LAST = ("trial", "seed", *SETTING_AXES, "measure")
NAMED_AXES = (*_FIRST, *_LAST, "sigma")

# Naming one of these in `batch` or `over` names the axes that belong to it.
_FAMILIES = {
    "bandwidth": ("percent", "sigma_x", "sigma_y"),
    "data": ("generator",),
    "sigma": ("sigma_x", "sigma_y"),
    "features": ("approximation",),
}
_ORDERS: dict[str, Sequence[Any]] = {
    **{axis: key.choices for g in GENERATORS.values() for axis, key in keys_of(g.function).items()},
    "kernel": list(KERNELS),
    "convention": CONVENTIONS,
    "bandwidth": (*RULES, "given"),
    "measure": list(MEASURES),
}


def combinations(sweeps: Mapping[str, Sequence[Any] | None]) -> list[Cell]:
    """Every combination of the sweeps' values. An axis without a sweep is left out."""
    given = {axis: values for axis, values in sweeps.items() if values is not None}
    return [dict(zip(given, values, strict=True)) for values in product(*given.values())]


def axes_of(cells: Iterable[Cell]) -> list[str]:
    present = set[str]().union(*cells)
    return [a for a in (*_FIRST, *sorted(present - {*_FIRST, *_LAST}), *_LAST) if a in present]


def swept_axes(cells: Sequence[Cell]) -> list[str]:
    return [a for a in axes_of(cells) if any(cell.get(a) != cells[0].get(a) for cell in cells)]


def kernel_parameters(cell: Cell) -> Cell:
    return {a: v for a, v in cell.items() if a not in (*SETTING_AXES, "standardize", "kernel")}


def row_sigma_sources(cells: Iterable[Cell]) -> list[str]:
    """The data sets that these cells name for a sigma on each row."""
    sigmas = (cell.get(axis) for cell in cells for axis in ("sigma_x", "sigma_y"))
    per_row = (sigma.get("per_row") for sigma in sigmas if isinstance(sigma, dict))
    return sorted({name for name in per_row if isinstance(name, str)})


def canonical(cells: Iterable[Cell]) -> list[Cell]:
    """The distinct cells, in order."""
    axes = axes_of(cells := list(cells))
    by_rank = {tuple([_rank(axis, cell.get(axis)) for axis in axes]): cell for cell in cells}
    return [by_rank[rank] for rank in sorted(by_rank)]


def batches(cells: Sequence[Cell], batched: Collection[str]) -> list[tuple[Cell, list[int]]]:
    """Split the cells into jobs: what the cells of a job have in common, and their indices."""
    merged = {member for axis in batched for member in (axis, *_FAMILIES.get(axis, ()))}
    if "kernel" in merged:
        merged.update(*(kernel_parameters(cell) for cell in cells if "kernel" in cell))
    kept = [axis for axis in axes_of(cells) if axis not in merged]
    jobs: dict[str, tuple[Cell, list[int]]] = {}
    for index, cell in enumerate(cells):
        common = {axis: cell[axis] for axis in kept if axis in cell}
        jobs.setdefault(repr(common), (common, []))[1].append(index)
    return list(jobs.values())


def describe(cell: Cell) -> str:
    """A readable name for an artifact. Nothing parses it."""
    words = []
    for axis, value in cell.items():
        if value is True or isinstance(value, dict | list):
            words.append(axis)
        elif isinstance(value, str):
            words += [] if axis != "kernel" and value in ("exact", "given", "distance") else [value]
        elif value is not False and value is not None:
            words.append(f"{axis}{value:.6g}" if isinstance(value, float) else f"{axis}{value}")
    return " ".join(words)


def _rank(axis: str, value: Any) -> tuple[int, Any]:
    if value is None or isinstance(value, int | float):
        return (0, 0) if value is None else (1, value)
    return _rank_of_text(axis, value) if isinstance(value, str) else (4, json.dumps(value))


@cache
def _rank_of_text(axis: str, value: str) -> tuple[int, Any]:
    if axis in FILE_AXES:
        return 3, (natsort_key(value), value)
    return (2, _ORDERS[axis].index(value)) if value in _ORDERS.get(axis, ()) else (3, value)
