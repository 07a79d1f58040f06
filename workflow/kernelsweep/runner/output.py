"""What tables and figures leave for publishing."""

from collections.abc import Sequence

from kernelsweep.common.artifacts import Part


class Output(Part):
    name: str  # A table's file name, or a figure's suffix. One without a name is not published.
    content: bytes
    notes: Sequence[str] = ()
