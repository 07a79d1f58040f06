"""What the readers of array files give."""

from dataclasses import dataclass, field

from kernelsweep.common.tokens import Loader

NOTES_MARK = "kernelsweep notes"  # The first line of a .npz file's comment, if the rest are ours.


@dataclass
class StoredArrays:
    loaders: dict[str, Loader]  # In the file's order, where it has one.
    on_request: dict[str, str] = field(default_factory=dict)  # As a `Table` has it.
    notes: list[str] = field(default_factory=list)
