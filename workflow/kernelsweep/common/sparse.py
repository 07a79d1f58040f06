"""Sparse rows, behind as much of an array's interface as the kernels use.

A choice of rows stays sparse. Anything else that NumPy does to them makes those rows dense, so
code that works a block at a time needs no case of its own.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.common.artifacts import Part
from kernelsweep.common.lazy import lazy
from kernelsweep.common.memory import require_memory

# Dense arithmetic is quicker, so it is used while it takes no more than one of these.
_SMALL_BYTES, _TIMES_THE_SIZE = 16e6, 4


class SparseRows(Part):
    """A matrix in canonical CSR form, plus a `shift` of every row, as standardising leaves."""

    values: NDArray[np.float64]
    columns: NDArray[np.int64]
    starts: NDArray[np.int64]
    width: int
    shift: NDArray[np.float64] | None = None

    ndim, dtype = 2, np.dtype(np.float64)

    @classmethod
    def of(cls, matrix: Any, shift: NDArray[np.float64] | None = None) -> Any:
        """From a SciPy matrix, which is left as it is; or from an array."""
        from scipy.sparse import csr_array

        if not (rows := csr_array(matrix, dtype=np.float64)).has_canonical_format:
            (rows := rows.copy()).sum_duplicates()
        places = (each.astype(np.int64, copy=False) for each in (rows.indices, rows.indptr))
        return cls(np.require(rows.data, None, ["C", "W"]), *places, int(rows.shape[1]), shift)  # type: ignore[call-arg]

    @classmethod
    def named_in(cls, arrays: Mapping[str, Any], name: str) -> Any:
        """The inverse of `to_arrays`."""
        parts = {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(f"{name}.")}
        width = int(parts.pop("width"))
        rows = cls(width=width, **parts)
        rows.matrix.check_format()  # The loops trust its indices.
        return rows

    def to_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        parts = {k: getattr(self, k) for k in ("values", "columns", "starts", "width", "shift")}
        return {f"{name}.{k}": np.asarray(v) for k, v in parts.items() if v is not None}

    @lazy
    def matrix(self) -> Any:
        """Without the shift."""
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.starts), self.shape)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def size(self) -> int:
        """About how many numbers are held, since that is what memory and time go by."""
        return (len(self.values) + len(self)) * bool(self.width)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, chosen: Any) -> Any:
        if isinstance(chosen, tuple):
            rows, columns = chosen
            matrix = (
                self.matrix
                if isinstance(rows, slice) and rows == slice(None)
                else self.matrix[rows]
            )
            shift = None if self.shift is None else self.shift[columns]
            return np.asarray(SparseRows.of(matrix[:, columns], shift))
        if isinstance(chosen, slice) or np.ndim(chosen) == 1:
            return SparseRows.of(self.matrix[chosen], self.shift)
        return np.asarray(self[np.ravel(chosen)]).reshape(*np.shape(chosen), -1)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        require_memory(
            8 * len(self) * self.width,
            f"making {len(self):,} × {self.width:,} sparse values dense, as these settings do,",
            "pass fewer rows or columns",
        )
        dense = self.matrix.toarray()
        if self.shift is not None:
            dense += self.shift
        return np.asarray(dense, dtype)

    def __matmul__(self, right: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self.matrix @ right + (0 if self.shift is None else self.shift @ right))

    def __truediv__(self, divisor: Any) -> Any:
        """By a number, by one for each column, or by one for each row."""
        if np.ndim(divisor) < 2:
            by_column = np.broadcast_to(divisor, self.width)
            values = self.values / by_column[self.columns]
            shift = None if self.shift is None else self.shift / by_column
            return SparseRows(values, self.columns, self.starts, self.width, shift)
        if self.shift is not None:
            return np.asarray(self) / divisor
        values = self.values / np.repeat(divisor[:, 0], np.diff(self.starts))
        return SparseRows(values, self.columns, self.starts, self.width)

    def __sub__(self, row: NDArray[Any]) -> Any:
        shift = (0.0 if self.shift is None else self.shift) - row
        return SparseRows(self.values, self.columns, self.starts, self.width, shift)

    def copy(self) -> Any:
        return SparseRows.of(self.matrix.copy(), self.shift)

    def row_sums(self, terms: NDArray[np.float64]) -> NDArray[np.float64]:
        """Of a term for each value."""
        rows = np.repeat(np.arange(len(self)), np.diff(self.starts))
        return np.bincount(rows, terms, len(self)).astype(np.float64, copy=False)

    def dense_columns(self) -> Iterator[NDArray[np.float64]]:
        step = 1 + 2_000_000 // len(self)
        for left in range(0, self.width, step):
            yield from self[:, left : left + step].T.copy()

    def moments(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """As `column_moments`."""
        low, high, zeros = self._ends_and_zeros()
        unit = np.where(low < high, high - low, 1.0)
        mean = np.bincount(self.columns, self.values / len(self), self.width)
        mean = np.where(low < high, mean, low)
        gaps = (self.values - mean[self.columns]) / unit[self.columns]
        squares = np.bincount(self.columns, gaps**2, self.width) + zeros * (mean / unit) ** 2
        deviation: NDArray[np.float64] = np.sqrt(squares / len(self)) * unit
        return np.asarray(mean + (0.0 if self.shift is None else self.shift), float), deviation

    def graded(self) -> NDArray[np.bool_]:
        """As `is_graded`."""
        low, high, zeros = self._ends_and_zeros()
        inside = self.columns[
            (low[self.columns] < self.values) & (high[self.columns] > self.values)
        ]
        return np.asarray(
            (np.bincount(inside, minlength=self.width) + zeros * (low < 0) * (high > 0)) > 0
        )

    def _ends_and_zeros(self) -> tuple[NDArray[Any], ...]:
        low, high = (end(axis=0).toarray().ravel() for end in (self.matrix.min, self.matrix.max))
        return low, high, len(self) - np.bincount(self.columns, minlength=self.width)


def is_sparse(rows: object) -> bool:
    return isinstance(rows, SparseRows)


def compact(matrix: Any) -> Any:
    """A SciPy matrix as `SparseRows`, unless an array would be small or hardly larger."""
    if matrix.ndim < 2 or matrix.shape[1] < 2 or matrix.dtype.kind not in "biuf":
        return matrix.toarray()
    dense, held = 8 * matrix.shape[0] * matrix.shape[1], 16 * matrix.nnz + 8 * matrix.shape[0]
    is_small = dense <= max(_SMALL_BYTES, _TIMES_THE_SIZE * held)
    return matrix.toarray() if is_small else SparseRows.of(matrix)
