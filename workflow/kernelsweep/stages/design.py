"""Which orders of the rows a test may compare, and when the plain test is no evidence."""

from typing import Any

from kernelsweep.dependence.inference.serial import STRONGLY_SERIAL, serial_dependence
from kernelsweep.stages.task import Cell

WITHHELD = (
    "no p-value: neighbouring rows resemble each other on both sides, so shuffling them would "
    "prove nothing. For a time series without a trend (difference it first) set `shift` (--shift); "
    "for repeated measures, `groups` (--groups); for independent rows that are merely sorted, "
    "`exchangeable` (--exchangeable)"
)


def options_of(test: Cell, groups: Any) -> dict[str, Any]:
    return {key: test[key] for key in ("permutations", "shift", "seed")} | {"groups": groups}


def looks_serial(test: Cell, groups: Any, data: Any, kernel: str) -> bool:
    """Whether these rows look like a series, where the user has not said what they are."""
    if test["shift"] or test["exchangeable"] or groups is not None:
        return False
    return serial_dependence(data, kernel) > STRONGLY_SERIAL
