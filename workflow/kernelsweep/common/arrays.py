"""Whatever users pass in, as finite matrices with a row per sample."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kernelsweep.common.errors import MissingValueError
from kernelsweep.common.sparse import SparseRows, compact
from kernelsweep.common.tensors import TensorRows, of_tensor
from kernelsweep.common.threads import for_each, in_order

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Rows = NDArray[Any]  # Numbers of any precision, perhaps still on disk; `SparseRows`; `TensorRows`.

_WIDEST_TEXT = 64
_BLOCK_VALUES = 1 << 19


def as_rows(data: ArrayLike, name: str = "X") -> Rows:
    """A 2-D numeric view in the data's own precision. Tensors are flattened per row."""
    if type(data) is not np.ndarray or data.dtype.kind == "V":
        data = as_array(data, name)
        data = np.asarray(data) if isinstance(data, np.memmap) else data  # Numba takes no subclass.
    if data.dtype.kind not in "fiub":
        data = _as_numbers(data, name)
    if data.ndim == 0 or data.size == 0:
        raise ValueError(f"{name} needs a row per sample, but its shape is {data.shape}")
    return data if data.ndim == 2 else data.reshape(len(data), -1)


def as_array(data: Any, name: str = "X") -> Rows:
    """From any library's array, in its own shape. A value under a mask becomes a missing one."""
    if hasattr(data, "detach"):
        data = of_tensor(data)
    if isinstance(data, SparseRows | TensorRows):
        return data  # type: ignore[return-value]
    if hasattr(data, "columns") and hasattr(data, "sparse") and not np.any(_fill_values(data)):
        data = data.sparse.to_coo()
    if hasattr(data, "toarray"):
        return compact(data)  # type: ignore[no-any-return]
    if isinstance(data, list | tuple) and any(map(np.ma.isMaskedArray, data)):
        data = list(map(as_array, data))
    if np.ma.is_masked(data):
        is_numeric = data.dtype.kind in "biuf"
        data = data.astype(np.result_type(data, np.float32) if is_numeric else object).filled(
            np.nan
        )
    try:
        array = data if isinstance(data, np.memmap) else np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths") from error
    # Such as bfloat16, from JAX or a file.
    return array.astype(np.float32) if array.dtype.type.__module__ == "ml_dtypes" else array


def as_finite_rows(data: ArrayLike, name: str = "X") -> Rows:
    rows = as_rows(data, name)
    require_finite(rows, name, getattr(data, "columns", None))
    return rows


def as_floats(rows: Rows) -> Floats:
    """A C-ordered float64 matrix. It may share memory with `rows`: never write to it.

    Sparse rows stay as they are.
    """
    if isinstance(rows, SparseRows):
        return rows
    matrix = np.ascontiguousarray(rows, dtype=np.float64)
    # Numba would compile every loop again for a read-only array.
    return matrix if matrix.flags.writeable else matrix.copy()


def as_matrix(data: ArrayLike, name: str = "X") -> Floats:
    return as_floats(np.asarray(as_finite_rows(data, name)))


def require_finite(rows: Rows, name: str, columns: Any = None) -> None:
    if type(rows) is np.ndarray and rows.dtype == float and math.isfinite(_sum_of_squares(rows)):
        return
    if not (incomplete := incomplete_rows(rows)).any():
        return
    row = int(incomplete.argmax())
    column = int(np.isfinite(rows[row]).argmin())
    fault = "a missing value (NaN)" if np.isnan(rows[row][column]) else "an infinite value"
    where = f"row {row}, column {column if columns is None else repr(columns[column])}"
    raise MissingValueError(f"{name} has {fault} at {where} (counting from 0)")


def incomplete_rows(rows: Rows) -> NDArray[np.bool_]:
    """Those with a missing or infinite value. A memory-mapped array is never copied whole."""
    if isinstance(rows, SparseRows):
        return rows.row_sums(~np.isfinite(rows.values)) > 0
    if isinstance(rows, TensorRows):
        return rows.incomplete()
    if rows.dtype.kind != "f" or not len(rows):
        return np.zeros(len(rows), np.bool_)
    step = 1 + 500_000 // max(rows[0].size, 1)
    blocks = (np.isfinite(rows[top : top + step]) for top in range(0, len(rows), step))
    return ~np.concatenate([block.all(axis=tuple(range(1, rows.ndim))) for block in blocks])


def as_codes(data: ArrayLike, name: str = "X") -> Indices:
    """Number the distinct labels, or distinct rows of labels, by first appearance."""
    labels = np.asarray(as_array(data, name))
    if labels.ndim == 0 or labels.size == 0:
        raise ValueError(f"{name} needs a label per sample, but its shape is {labels.shape}")
    if labels.size == len(labels) and labels.dtype.kind in "biuUT":  # None of these can be missing.
        _, firsts, places = np.unique(labels.ravel(), return_index=True, return_inverse=True)
        return firsts.argsort().argsort()[places]
    rows = labels.reshape(len(labels), -1).tolist()
    numbers: dict[tuple[Any, ...], int] = {}
    codes = np.array([numbers.setdefault(tuple(row), len(numbers)) for row in rows])
    for label, code in numbers.items():
        for column in (j for j, value in enumerate(label) if _is_missing(value)):
            where = f"row {np.argmax(codes == code)}, column {column}"
            raise ValueError(f"{name} has a missing label at {where} (counting from 0)")
    return codes


def as_strings(texts: Sequence[str]) -> NDArray[np.str_]:
    """Of one width, which is quicker; unless a long one would make them all as large."""
    return np.array(texts, "T" if max(map(len, texts), default=0) > _WIDEST_TEXT else "U")


def require_paired(x_rows: int, y_rows: int, names: tuple[str, str] = ("X", "Y")) -> None:
    if x_rows != y_rows:
        raise ValueError(
            f"{names[0]} has {x_rows} rows and {names[1]} has {y_rows}; "
            "both need one row per sample, in the same order"
        )


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def require_representable(values: Rows) -> None:
    if not np.isfinite(values).all():
        raise ValueError("the kernel's values are beyond the range of float64; rescale the data")


def by_blocks(of_rows: Callable[[slice], Rows], rows: int, values: int) -> Rows:
    """A quick pass over so many values, shared among the threads where they are very many."""
    if values < 2 * _BLOCK_VALUES:
        return of_rows(slice(0, rows))
    return np.concatenate(list(in_order(of_rows, _blocks(rows, values), seconds=1e-9 * values)))


def taken(X: Rows, rows: slice | Indices = slice(None)) -> Rows:
    """A copy of these rows."""
    if type(X) is not np.ndarray or X.size < 2 * _BLOCK_VALUES:
        return X[rows].copy() if isinstance(rows, slice) else X[rows]
    chosen = np.arange(len(X))[rows]
    copy = np.empty((len(chosen), *X.shape[1:]), X.dtype)

    def fill(part: slice) -> None:
        copy[part] = X[chosen[part]]

    for_each(fill, _blocks(len(copy), copy.size), seconds=1e-9 * copy.size)
    return copy


def squared_lengths(X: Floats) -> Floats:
    if isinstance(X, SparseRows):
        shift = np.zeros(X.width) if X.shift is None else X.shift
        return np.asarray(X.row_sums(X.values * (X.values + 2 * shift[X.columns])) + shift @ shift)
    return by_blocks(lambda rows: np.einsum("ij,ij->i", X[rows], X[rows]), len(X), X.size)


def unit_rows(X: Floats) -> Floats:
    """Rows of length 1; a row of zeros stays so, as in scikit-learn."""
    X = X / binary_unit(X)
    lengths = np.sqrt(squared_lengths(X))
    X /= np.where(lengths > 0, lengths, 1.0)[:, None]
    return X


def binary_unit(values: Floats) -> float:
    """A power of two to divide by, exactly, where squares would leave float64's range; else 1."""
    values = values.values[None] if isinstance(values, SparseRows) else values
    if 1e-150 < _sum_of_squares(values) < 1e150:
        return 1.0
    return math.ldexp(0.5, math.frexp(np.abs(values).max())[1]) if values.any() else 1.0


def middle(sample: Rows) -> Floats:
    """A middle value of each column, because the mean would follow a single outlier."""
    values: Floats = np.sort(sample, axis=0)[len(sample) // 2].astype(np.float64)
    return values


def is_graded(X: Rows) -> NDArray[np.bool_]:
    """Which columns have more than two values. The others mark a category, and have no scale."""
    if isinstance(X, SparseRows):
        return X.graded()
    graded: NDArray[np.bool_] = ((X.min(axis=0) < X) & (X.max(axis=0) > X)).any(axis=0)
    return graded


def ranks(columns: Rows) -> Floats:
    """Along the last axis, between 0 and 1. Equal values share their middle rank."""
    order, n = np.argsort(columns), columns.shape[-1]
    ordered, shares = np.take_along_axis(columns, order, -1), np.empty(columns.shape)
    is_first = np.ones(columns.shape, np.bool_)
    is_first[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    firsts = np.flatnonzero(is_first)
    copies = np.diff(firsts, append=columns.size)
    middles = np.repeat((firsts % n + copies / 2) / n, copies)
    np.put_along_axis(shares, order, middles.reshape(columns.shape), -1)
    return shares


def column_moments(X: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and ddof-0 deviation, which is exactly 0 where the column is constant."""
    if isinstance(X, SparseRows | TensorRows):
        return X.moments()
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


def _blocks(rows: int, values: int) -> list[slice]:
    step = -(-rows * _BLOCK_VALUES // values) if values else 1
    return [slice(top, top + step) for top in range(0, rows, step)]


def _sum_of_squares(values: Floats) -> float:
    """In one pass. BLAS starts sooner, but on a large array it would wake its threads."""
    if values.size < 8000:
        return float(np.vdot(values, values))

    def of_rows(rows: slice) -> Floats:
        return np.array([np.einsum("ij,ij->", values[rows], values[rows])])

    return sum(by_blocks(of_rows, len(values), values.size).tolist())


def _fill_values(frame: Any) -> list[Any]:
    return [dtype.fill_value for dtype in frame.dtypes]


def _as_numbers(array: Rows, name: str) -> Floats:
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
