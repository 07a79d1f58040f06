"""PyTorch tensors that stay on their device, behind an array's interface.

A choice of rows stays there. Anything else that NumPy does to them works on a copy on the host,
so code that looks at a few rows, or at a block at a time, needs no case of its own.
"""

from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

# The device whose tensors are left in place: that of the back end in use.
resident: ContextVar[Any] = ContextVar("resident", default=None)


class TensorRows(NDArrayOperatorsMixin):
    def __init__(self, tensor: Any) -> None:
        self.tensor, self.shape = tensor, tuple(tensor.shape)
        self.ndim, self.size = tensor.ndim, tensor.numel()

    @property
    def dtype(self) -> np.dtype[Any]:
        return to_numpy(self.tensor.new_empty(0, device="cpu")).dtype

    def __len__(self) -> int:
        return len(self.tensor)

    def __getitem__(self, chosen: Any) -> Any:
        part = self.tensor[chosen]
        return to_numpy(part) if isinstance(chosen, tuple) or part.ndim < 2 else TensorRows(part)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(to_numpy(self.tensor), dtype, copy=copy or None)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        return getattr(ufunc, method)(*map(on_host, inputs), **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def copy(self) -> "TensorRows":
        return TensorRows(self.tensor.clone())

    def reshape(self, *shape: int) -> "TensorRows":
        return TensorRows(self.tensor.reshape(*shape))

    def transpose(self, order: list[int]) -> "TensorRows":
        return TensorRows(self.tensor.permute(order))

    def incomplete(self) -> NDArray[np.bool_]:
        """As `incomplete_rows`."""
        return ~to_numpy(self.tensor.isfinite().flatten(1).all(1))

    def moments(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """As `column_moments`."""
        first = self.tensor[0].double()
        shifted = self.tensor - first
        unit = shifted.abs().amax(0).clamp(min=1e-300)
        shifted /= unit
        return to_numpy(first + shifted.mean(0) * unit), to_numpy(shifted.std(0, False) * unit)

    def token_means(self, kept: NDArray[np.bool_]) -> Any:
        """As `tokens.token_means`."""
        mask = self.tensor.new_tensor(kept).bool().reshape(*kept.shape, *[1] * (self.ndim - 2))
        return TensorRows(self.tensor.where(mask, 0).sum(1, dtype=float) / mask.sum(1))


def of_tensor(tensor: Any) -> Any:
    """`TensorRows` where the back end can use it as it lies, and otherwise an array."""
    stays = tensor.ndim > 1 and tensor.device == resident.get() and not tensor.is_complex()
    return TensorRows(tensor.detach()) if stays else to_numpy(tensor)


def to_numpy(tensor: Any) -> NDArray[Any]:
    """It may have a gradient, or be in bfloat16."""
    tensor = tensor.detach().cpu()
    is_short = tensor.is_floating_point() and tensor.element_size() < 4
    return np.asarray(tensor.float() if is_short else tensor)


def on_host(rows: Any) -> Any:
    return np.asarray(rows) if isinstance(rows, TensorRows) else rows
