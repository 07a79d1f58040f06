"""Sequences of tokens, which count by their mean over the tokens that a mask keeps."""

from collections.abc import Mapping
from functools import cache, partial

import numpy as np

from kernelsweep.common.arrays import Floats, Rows
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.stored_arrays import StoredArrays
from kernelsweep.common.tensors import TensorRows
from kernelsweep.common.threads import in_order
from kernelsweep.common.wording import listing

MASK = "attention_mask"


def over_tokens(arrays: Mapping[str, Rows], mask: Rows, name: str) -> StoredArrays:
    """Every array, changed or not. `name` is the mask's."""
    kept, pooled, done = as_mask(mask, name), StoredArrays({}), []
    for key, array in _unstacked(arrays, kept.shape).items():
        pooled.loaders[key] = partial(_itself, array)
        if key == name:
            pooled.on_request[key] = "it is the mask"
        elif reason := _about_tokens(array, kept.shape):
            pooled.on_request[key] = reason
        elif (sequences := by_token(array, kept.shape)) is not None:
            pooled.loaders[key] = cache(partial(token_means, sequences, kept))
            done.append(key)
    if done:
        pooled.notes.append(pooling_note(list(map(str, done)), name))
    return pooled


def as_mask(mask: Rows, name: str) -> Rows:
    if mask.ndim != 2 or mask.dtype.kind not in "biuf" or not np.isin(mask, (0, 1)).all():
        raise ValueError(
            f"the mask {name!r} needs a row for each sample, with 1 for each real token "
            "and 0 for padding"
        )
    return np.asarray(mask, np.bool_)


def by_token(array: Rows, shape: tuple[int, ...]) -> Rows | None:
    """As (samples, tokens, ...), where two of its axes are those of a mask of this shape."""
    if array.ndim < 3 or array.dtype.kind not in "biuf":
        return None
    for axes in (0, 1), (0, 2), (1, 0):
        if tuple(array.shape[axis] for axis in axes) == shape:
            return np.moveaxis(array, axes, (0, 1))
    return None


def token_means(sequences: Rows, kept: Rows) -> Floats:
    """NaN for a sample with no token. What lies under the padding counts for nothing."""
    if isinstance(sequences, TensorRows):
        return sequences.token_means(kept)

    @np.errstate(invalid="ignore")
    def of_rows(rows: slice) -> Floats:
        pairs = zip(sequences[rows], kept[rows], strict=True)
        return np.array([each[own].sum(0, dtype=float) / own.sum() for each, own in pairs])

    return np.concatenate(list(in_order(of_rows, row_blocks(len(kept), 64))))


def pooling_note(names: list[str], mask: str) -> str:
    return f"pooled by the mean over the tokens that {mask!r} keeps: {listing(names, 4)}."


def _about_tokens(array: Rows, shape: tuple[int, ...]) -> str:
    if array.shape == shape and array.dtype.kind != "f":
        return "it has a code for each token"
    is_square = array.ndim == 4 and (array.shape[0], *array.shape[2:]) == (*shape, shape[1])
    return "it has a weight for each pair of tokens" if is_square else ""


def _unstacked(arrays: Mapping[str, Rows], shape: tuple[int, ...]) -> dict[str, Rows]:
    """NumPy saves a tuple of hidden states as one array, with the layers along its first axis."""
    layers: dict[str, Rows] = {}
    for key, array in arrays.items():
        is_stack = array.ndim == 4 and array.shape[1:3] == shape and len(array) != shape[0]
        layers |= {f"{key}.{k}": each for k, each in enumerate(array)} if is_stack else {key: array}
    return layers


def _itself(array: Rows) -> Rows:
    return array
