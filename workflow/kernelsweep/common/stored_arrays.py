"""Named arrays, each loaded only when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field

from kernelsweep.common.arrays import Rows

NOTES_MARK = "kernelsweep notes"  # The first line of a .npz file's comment, if the rest are ours.

Loader = Callable[[], Rows]


@dataclass
class StoredArrays:
    loaders: dict[str, Loader]  # In the file's order, where it has one.
    on_request: dict[str, str] = field(default_factory=dict)  # Left out unless named, and why.
    notes: list[str] = field(default_factory=list)
