"""The check that pandas objects, whose rows are paired by position, mean the same rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

_NEARLY_ALL = 0.9


def require_aligned(tables: Mapping[str, Any]) -> None:
    """Aligning them unasked would silently undo a shuffle that was meant."""
    indexed = [(name, each.index) for name, each in tables.items() if hasattr(each, "iloc")]
    for name, index in indexed[1:]:
        if _disagree(indexed[0][1], index):
            first, own = indexed[0]
            row = int(np.argmax(own.to_numpy(object) != index.to_numpy(object)))
            labels = [each[row : row + 1].tolist()[0] for each in (own, index)]
            raise ValueError(
                f"{first} and {name} have their index in different orders: row {row} is "
                f"{labels[0]!r} in one and {labels[1]!r} in the other. Align them, as with "
                "`b.loc[a.index]`; or pass `.to_numpy()` to pair the rows as they stand"
            )


def _disagree(one: Any, other: Any) -> bool:
    if len(one) != len(other) or one.nlevels != other.nlevels or one.equals(other):
        return False
    if not (one.is_unique and other.is_unique):
        return set(one) == set(other)
    places = other.get_indexer(one)
    moves = (places - np.arange(len(one)))[places >= 0]
    if not len(moves) or np.ptp(moves) == 0:  # Other labels altogether, or a lag.
        return False
    # An index of 0, 1, 2 may have been reset, and then shares some labels by chance.
    is_reset = any(np.array_equal(index, np.arange(len(index))) for index in (one, other))
    return len(moves) >= _NEARLY_ALL * len(one) or not is_reset
