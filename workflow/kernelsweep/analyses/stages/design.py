"""Which orders of the rows a test may compare, and when the plain test is no evidence."""

from typing import TypedDict

from kernelsweep.analyses.stages.draw_view import DrawView
from kernelsweep.common.errors import NotEnoughMemoryError, UndefinedError
from kernelsweep.dependence.inference.serial import STRONGLY_SERIAL, serial_dependence
from kernelsweep.dependence.inference.shuffles import Shuffles
from kernelsweep.kernels.resolver import Operand

WITHHELD = (
    "no p-value: neighbouring rows resemble each other on both sides, so shuffling them would "
    "prove nothing. For a time series without a trend (difference it first) set `shift` (--shift); "
    "for repeated measures, `groups` (--groups); for independent rows that are merely sorted, "
    "`exchangeable` (--exchangeable)"
)


class Design(TypedDict):
    permutations: int
    shift: bool
    exchangeable: bool


def shuffles_of(design: Design, view: DrawView) -> Shuffles:
    return Shuffles(view.rows, design["permutations"], view.groups, design["shift"], view.seed)


def looks_serial(design: Design, view: DrawView, operand: Operand) -> bool:
    """Whether these rows look like a series, where the user has not said what they are."""
    if design["shift"] or design["exchangeable"] or view.groups is not None:
        return False
    kernel = "delta" if operand.kernel.reads == "labels" else "rbf"
    return serial_dependence(operand.data, kernel) > STRONGLY_SERIAL


def excuses(cached: bool) -> tuple[type[ValueError], ...]:
    """The errors that leave a score without its p-value, and with a note.

    Too little memory is one only where nothing is cached. Otherwise the job must fail, so that
    a rerun or a retry can mend it.
    """
    return (UndefinedError,) if cached else (UndefinedError, NotEnoughMemoryError)
