"""Whatever users pass in, as finite matrices with a row per sample."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def as_rows(data: ArrayLike, name: str = "X") -> NDArray[Any]:
    """A 2-D numeric view in the data's own precision. Tensors are flattened per row."""
    if type(data) is not np.ndarray:
        data = _as_array(data, name)
    if data.dtype.kind not in "fiub":
        data = _as_numbers(data, name)
    if data.ndim == 0 or data.size == 0:
        raise ValueError(f"{name} needs a row per sample, but its shape is {data.shape}")
    return data if data.ndim == 2 else data.reshape(len(data), -1)


def as_matrix(data: ArrayLike, name: str = "X") -> Floats:
    """A finite, C-ordered float64 matrix. It may share memory with `data`: never write to it."""
    matrix = np.ascontiguousarray(as_rows(data, name), dtype=np.float64)
    if not matrix.flags.writeable:  # Numba would compile every loop again for such an array.
        matrix = matrix.copy()
    require_finite(matrix, name, getattr(data, "columns", None))
    return matrix


def require_finite(rows: NDArray[Any], name: str, columns: Any = None, first_row: int = 0) -> None:
    if rows.size > 10_000 and rows.dtype == np.float64 and np.isfinite(np.einsum("ij->", rows)):
        return  # One pass, and no temporary array.
    finite = np.isfinite(rows)
    if np.count_nonzero(finite) == finite.size:
        return
    row, column = np.unravel_index(finite.argmin(), finite.shape)
    problem = "a missing value (NaN)" if np.isnan(rows[row, column]) else "an infinite value"
    where = f"row {first_row + row}, column {column if columns is None else repr(columns[column])}"
    raise ValueError(f"{name} has {problem} at {where} (counting from 0)")


def as_codes(data: ArrayLike, name: str = "X") -> NDArray[np.intp]:
    """Number the distinct labels, or distinct rows of labels, by first appearance."""
    labels = np.asarray(data)
    if labels.ndim == 0 or labels.size == 0:
        raise ValueError(f"{name} needs a label per sample, but its shape is {labels.shape}")
    rows = labels.reshape(len(labels), -1).tolist()
    numbers: dict[tuple[Any, ...], int] = {}
    codes = np.array([numbers.setdefault(tuple(row), len(numbers)) for row in rows])
    for label, code in numbers.items():
        for column in (j for j, value in enumerate(label) if _is_missing(value)):
            where = f"row {np.argmax(codes == code)}, column {column}"
            raise ValueError(f"{name} has a missing label at {where} (counting from 0)")
    return codes


def require_paired(x_rows: int, y_rows: int, names: tuple[str, str] = ("X", "Y")) -> None:
    if x_rows != y_rows:
        raise ValueError(
            f"{names[0]} has {x_rows} rows and {names[1]} has {y_rows}; "
            "both need one row per sample, in the same order"
        )


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def require_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}")


def binary_unit(values: Floats) -> float:
    """A power of two to divide by, exactly, where squares would leave float64's range; else 1."""
    if 1e-150 < np.einsum("ij,ij->", values, values) < 1e150:
        return 1.0
    return math.ldexp(0.5, math.frexp(np.abs(values).max())[1]) if values.any() else 1.0


def middle(sample: NDArray[Any]) -> Floats:
    """A middle value of each column, because the mean would follow a single outlier."""
    values: Floats = np.sort(sample, axis=0)[len(sample) // 2].astype(np.float64)
    return values


def column_moments(X: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and ddof-0 deviation, which is exactly 0 where the column is constant."""
    shifted = X - X[0]
    reach = np.maximum(shifted.max(axis=0), -shifted.min(axis=0))
    unit = np.ldexp(0.5, np.frexp(reach)[1])
    shifted /= unit
    mean = shifted.mean(axis=0)
    shifted -= mean
    return X[0] + mean * unit, np.sqrt(np.einsum("ij,ij->j", shifted, shifted) / len(X)) * unit


def standardize(X: Floats, moments: tuple[Floats, Floats] | None = None) -> Floats:
    """Columns of mean 0 and deviation 1, by `moments` or X's own. A constant column becomes 0."""
    mean, deviation = moments or column_moments(X)
    result = X - mean
    result /= np.where(deviation > 0, deviation, 1.0)
    return result


def _as_array(data: Any, name: str) -> NDArray[Any]:
    if hasattr(data, "detach"):  # A torch tensor, perhaps with a gradient or in bfloat16.
        data = data.detach().cpu()
        data = data.float() if data.element_size() < 4 else data
    if hasattr(data, "toarray"):
        data = data.toarray()
    if np.ma.is_masked(data):
        data = data.astype(np.float64).filled(np.nan)
    try:
        return np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths") from error


def _as_numbers(array: NDArray[Any], name: str) -> Floats:
    if array.dtype.kind != "O":
        hint = "; for labels use kernel='delta'" if array.dtype.kind in "SUT" else ""
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}{hint}")
    try:
        return np.where(np.vectorize(_is_missing, "?")(array), np.nan, array).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold real numbers ({error}); for labels use kernel='delta'"
        ) from error


def _is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA, which does not even say whether it equals itself."""
    return value is None or (value == value) not in {True}
