"""Named arrays, each checked and given its kernel: the rows and columns of a matrix of scores."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kernelsweep.backends.cpu.tiles import Geometry
from kernelsweep.common.arrays import as_matrix, as_rows, require_finite, require_paired
from kernelsweep.common.memory import require_memory
from kernelsweep.common.threads import in_order
from kernelsweep.dependence.feature_form import StreamedProducts
from kernelsweep.kernels.bandwidth import Rule, estimate_sigmas, usable
from kernelsweep.kernels.catalogue import Kernel
from kernelsweep.kernels.resolver import Bandwidth, kernel_input, resolve_kernel


class Variable(NamedTuple):
    name: str
    data: NDArray[Any]  # Under the linear kernel, in its own precision and perhaps still on disk.
    kernel: Kernel

    def geometry(self) -> Geometry:
        if self.kernel.name == "linear":
            return StreamedProducts(self.data)
        return self.kernel.geometry(as_matrix(self.data))


def resolve_variables(
    arrays: Mapping[str, ArrayLike],
    kernel: str | Mapping[str, str] = "linear",
    sigma: Rule | Bandwidth = None,
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1,
    *,
    seed: int = 0,
) -> list[Variable]:
    """`kernel` is one name for all, or one for each array.

    A `Rule` applies to the rbf kernels only, and the delta kernel ignores every setting.
    """
    if not hasattr(arrays, "items") or not len(arrays):
        raise ValueError("give a dict of at least one array, each with a row per sample")
    if not isinstance(kernel, str) and (missing := [key for key in arrays if key not in kernel]):
        raise ValueError(f"kernel is one name or has one for each array, but lacks {missing[0]!r}")
    variables = []
    for key, array in arrays.items():
        name, kind = repr(key), kernel if isinstance(kernel, str) else kernel[key]
        if kind == "delta":
            variables.append(Variable(key, kernel_input(array, kind, name), Kernel(kind)))
            continue
        data = _checked_rows(array, name, any_order=kind == "linear")
        matrix, own = data, None if isinstance(sigma, Rule) else sigma
        if kind != "linear":
            _require_room(2 * data.size)
            matrix = as_matrix(data)
        if isinstance(sigma, Rule) and kind == "rbf" and gamma is None:
            own = usable(estimate_sigmas(matrix, [sigma], seed)[0])
        resolved = resolve_kernel(matrix, kind, own, gamma, degree, coef0, seed=seed)
        variables.append(Variable(key, data, resolved))
    return variables


def common_rows(variables: Sequence[Variable]) -> int:
    first = variables[0]
    for other in variables:
        require_paired(len(first.data), len(other.data), (repr(first.name), repr(other.name)))
    return len(first.data)


def geometries(variables: Sequence[Variable]) -> list[Geometry]:
    _require_room(sum(v.data.size for v in variables if v.kernel.name != "linear"))
    return list(in_order(Variable.geometry, variables))


def _require_room(values: int) -> None:
    require_memory(
        8 * values,
        "holding the arrays in float64",
        "the linear kernel reads them a piece at a time; or pass fewer arrays or rows",
    )


def _checked_rows(array: ArrayLike, name: str, any_order: bool) -> NDArray[Any]:
    if any_order and isinstance(array, np.ndarray) and array.ndim > 2 and array.size:
        array = array.reshape(len(array), -1, order="A")  # No copy of a Fortran-ordered tensor.
    rows = as_rows(array, name)
    if len(rows) < 2:
        raise ValueError("a score needs at least 2 rows")
    step = -(-(1 << 20) // rows.shape[1])
    for top in range(0, len(rows), step):
        require_finite(rows[top : top + step], name, getattr(array, "columns", None), top)
    return rows
