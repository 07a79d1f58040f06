"""From the settings that users give, through any interface, to kernels with all of them known."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.formulas import Base
from kernelsweep.common.arrays import (
    Indices,
    Rows,
    as_array,
    as_codes,
    as_rows,
    require_finite,
    require_paired,
)
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.indexes import require_aligned
from kernelsweep.common.keys import keys_of
from kernelsweep.common.wording import require_choice
from kernelsweep.kernels.bandwidth import Sigma, estimate_sigmas, shared_sigma, usable
from kernelsweep.kernels.catalogue import KERNELS, PARAMETERS, takers
from kernelsweep.kernels.kernel import Kernel, Radial
from kernelsweep.kernels.rules import Rule
from kernelsweep.kernels.supplied import Supplied

KernelLike = str | Callable[[Any, Any], ArrayLike]
SigmaLike = str | float | ArrayLike | None  # A rule's name, or sigma itself.


class Estimated(NamedTuple):
    """A sigma that a rule has already chosen. It is NaN where the data is constant."""

    sigma: Sigma


class RuleOptions(NamedTuple):
    percent: float | None = None
    per_dimension: bool = False
    convention: str = "distance"
    shared: bool = False
    seed: int = 0


_PLAIN = RuleOptions()


class Request(NamedTuple):
    """One variable, and the kernel that is asked for it."""

    name: str
    data: Rows  # As `kernel_input` gives it.
    kernel: KernelLike
    sigma: SigmaLike | Estimated = None
    keyword: str = "sigma"  # What the user called `sigma`.


class Operand(NamedTuple):
    """One variable with its kernel."""

    name: str
    data: Rows
    kernel: Kernel
    sigma: Sigma | None = None  # As it is reported: NaN where the data or a column is constant.
    is_estimated: bool = False  # Whether a rule chose sigma from the data.
    exponent: int = 0  # The kernel of the user's own rows is 2 to this power times that of `data`.


def on_rows(operand: Operand, rows: Indices) -> Operand:
    """The same kernel, between some of the rows."""
    data, kernel = operand.data, operand.kernel
    if isinstance(kernel, Radial) and np.ndim(kernel.sigma) == 2:
        kernel = replace(kernel, sigma=kernel.sigma[rows])
    chosen = np.ix_(rows, rows) if kernel.reads == "matrix" else rows
    return operand._replace(data=data[chosen], kernel=kernel)


def kind_of(kernel: KernelLike) -> type[Kernel]:
    if callable(kernel):
        return Supplied
    require_choice("kernel", kernel, KERNELS)
    return KERNELS[kernel]


def kernel_input(data: ArrayLike, kernel: KernelLike, name: str = "X") -> Rows:
    """`data` as the finite rows that `kernel` works on, in their own precision."""
    if kind_of(kernel).reads == "labels":
        return as_codes(data, name).astype(np.float64)[:, None]
    require_finite(rows := flattened(data, kernel, name), name, getattr(data, "columns", None))
    return rows


def flattened(data: ArrayLike, kernel: KernelLike, name: str) -> Rows:
    """As `kernel_input`, for numbers that are known to be finite."""
    kind = kind_of(kernel)
    if isinstance(data, np.ndarray) and data.ndim > 2 and data.size and kind.base is Base.LINEAR:
        data = data.reshape(len(data), -1, order="A")  # No copy of a Fortran-ordered tensor.
    rows = as_rows(data, name)
    return np.asarray(rows) if kind.reads == "matrix" else rows


def resolve(
    requests: Sequence[Request],
    parameters: Mapping[str, Any] = {},
    options: RuleOptions = _PLAIN,
) -> list[Operand]:
    """Each kernel takes those of the `parameters` that it has. One that none has is an error."""
    given = {k: v for k, v in parameters.items() if v is not None} if parameters else parameters
    for name, value in given.items():
        kinds = [kind_of(request.kernel) for request in requests]
        if not any(name in keys_of(kind) for kind in kinds) and value != PARAMETERS[name].default:
            raise _misplaced(name, kinds[0])
    if options != _PLAIN:
        Rule("median", *options[:3])  # Refuses a bad value even where no rule will use it.
    operands = [_operand(request, requests, given, options) for request in requests]
    if options.shared and len(sigmas := [o.sigma for o in operands if o.sigma is not None]) == 2:
        common = Estimated(shared_sigma(*sigmas))
        return [_operand(r._replace(sigma=common), requests, given, options) for r in requests]
    return operands


def requested_pair(
    X: ArrayLike,
    Y: ArrayLike,
    kernels: tuple[KernelLike, KernelLike | None],
    sigmas: tuple[SigmaLike, SigmaLike],
    **others: object,
) -> list[Request]:
    """`others` also have a value for each row."""
    on_x, on_y = kernels[0], kernels[0] if kernels[1] is None else kernels[1]
    x, y = kernel_input(X, on_x, "X"), kernel_input(Y, on_y, "Y")
    require_paired(len(x), len(y))
    require_aligned({"X": X, "Y": Y, **others})
    if len(x) < 2:
        raise ValueError("a score needs at least 2 rows")
    return [
        Request("X", x, on_x, sigmas[0], "sigma_x"),
        Request("Y", y, on_y, sigmas[1], "sigma_y"),
    ]


def without_row_sigmas(X: Rows, kernel: Kernel) -> tuple[Rows, Kernel]:
    """The same kernel matrix, from rows that are divided by their sigmas where each has one."""
    if isinstance(kernel, Radial) and np.ndim(kernel.sigma) == 2:
        return X / kernel.sigma, replace(kernel, sigma=1.0)
    return X, kernel


def _operand(
    request: Request, requests: Sequence[Request], given: Mapping[str, Any], options: RuleOptions
) -> Operand:
    name, data, kernel, wanted, keyword = request
    kind = kind_of(kernel)
    own = {key: given[key] for key in keys_of(kind) if key in given} if given else {}
    if kind.needs_sigma(given):
        if wanted is None or isinstance(wanted, str):
            rule = Rule("median" if wanted is None else wanted, *options[:3])
            [sigma] = estimate_sigmas(data, [rule], options.seed)
        else:
            sigma = wanted.sigma if type(wanted) is Estimated else _checked(wanted, data, keyword)
        own["sigma"] = usable(sigma)
        return Operand(name, data, kind(**own), sigma, isinstance(wanted, str | Estimated | None))
    if kind.reads == "matrix":
        _require_kernel(data)
    _require_no_sigma(request, requests, kind)
    if not callable(kernel):
        return Operand(name, data, kind(**own))
    (supplied := Supplied(kernel)).require_sound(data)
    return Operand(name, data, supplied)


def _checked(sigma: Any, data: Rows, keyword: str) -> Sigma:
    if type(sigma) is float and 0 < sigma < math.inf:
        return sigma
    values, (rows, columns) = as_array(sigma, keyword), data.shape
    if values.dtype.kind not in "fiu" or not np.all((values > 0) & np.isfinite(values)):
        raise ValueError(f"{keyword} must be positive and finite, not {sigma!r}")
    if values.shape not in ((), (columns,), (rows, 1)):
        raise ValueError(
            f"{keyword} has shape {values.shape}; it must be a number, one per column "
            f"with shape ({columns},), or one per row with shape ({rows}, 1)"
        )
    return values.astype(np.float64) if values.ndim else float(values)


def _require_no_sigma(request: Request, requests: Sequence[Request], kind: type[Kernel]) -> None:
    """A sigma may pass a kernel by if it is the default, or if other variables use it."""
    if request.sigma is None or (isinstance(request.sigma, str) and request.sigma == "median"):
        return
    if kind.needs_sigma():
        raise ValueError("give sigma or gamma, not both: gamma is 1 / (2 sigma²)")
    alike = (other.kernel for other in requests if other.keyword == request.keyword)
    if not any(kind_of(kernel).needs_sigma() for kernel in alike):
        raise _misplaced("sigma", kind)


def _misplaced(parameter: str, kind: type[Kernel]) -> ValueError:
    owners = " and ".join(f"the {name} kernel" for name in takers(parameter))
    return ValueError(f"{parameter} belongs to {owners}, not to {kind.name}")


def _require_kernel(matrix: Rows) -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a precomputed kernel must be square, not of shape {matrix.shape}")
    tolerance = 1e-5 * max(float(matrix.max()), -float(matrix.min()))  # It may come from float32.
    if np.abs(matrix.diagonal()).max() <= tolerance < matrix.max():
        raise ValueError(
            "a precomputed kernel must hold similarities, but this one has zeros on its diagonal, "
            "as distances D do. Pass -D for the distance kernel, or exp(-D² / (2·sigma²)) for RBF; "
            "if these are similarities, put each row's own on the diagonal"
        )
    for band in row_blocks(len(matrix), 256):
        gaps = np.subtract(matrix[band, band.start :], matrix[band.start :, band].T, dtype=float)
        if np.abs(gaps).max() > tolerance:
            raise ValueError("a precomputed kernel must be symmetric")
