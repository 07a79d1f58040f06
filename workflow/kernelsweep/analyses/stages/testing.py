"""What the test stages share."""

from typing import TypedDict

from kernelsweep.analyses.stages.draw_view import DrawView, Setting
from kernelsweep.common.errors import NotEnoughMemoryError, UndefinedError
from kernelsweep.dependence.inference.tester import TestOptions


class TestKeys(TypedDict):
    permutations: int | None
    shift: bool
    exchangeable: bool
    sweep: bool  # Whether the analysis names no bandwidth.


def options_of(keys: TestKeys, view: DrawView, cell: Setting) -> TestOptions:
    sweep = keys["sweep"] and cell.get("bandwidth") != "given"
    return TestOptions(keys["permutations"], keys["shift"], keys["exchangeable"], sweep, view.seed)


def excuses(cached: bool) -> tuple[type[ValueError], ...]:
    """The errors that leave a score without its p-value, and with a note.

    Too little memory is one only where nothing is cached. Otherwise the job must fail, so that
    a rerun or a retry can mend it.
    """
    return (UndefinedError,) if cached else (UndefinedError, NotEnoughMemoryError)
