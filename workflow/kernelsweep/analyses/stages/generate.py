"""The data stage, for made-up data."""

from collections.abc import Callable, Iterator
from typing import Any

from kernelsweep.common.memory import require_memory
from kernelsweep.data.draws import Draw, Side
from kernelsweep.data.generators import Sample


def run(generator: Callable[..., Sample], points: list[dict[str, Any]]) -> Iterator[Draw]:
    for point in points:
        size = 32 * point["samples"] * point.get("dimensions", 1)
        require_memory(size, f"a draw of {point['samples']:,} rows", "ask for fewer")
        X, Y, labels, mutual_information, divisor = generator(**point)
        yield Draw(
            Side.numbered(X, "x", divisor),
            None if Y is None else Side.numbered(Y, "y"),
            labels=None if labels is None else labels.astype(str),
            mutual_information=mutual_information,
        )
