"""The refusals and warnings that callers tell apart from bad input."""

import math


class UndefinedError(ValueError):
    """The data are valid, but have no such score or test. Tables keep the reason as a note."""


class TrendError(UndefinedError):
    """Both sides trend, so no test of their levels is valid."""


class MissingValueError(ValueError):
    """An array has a value that is missing or infinite."""


class NotEnoughMemoryError(ValueError):
    """A fact about the machine and not about the data, so it is never stored as a result."""


class CollapsedKernelWarning(UserWarning):
    """A bandwidth is so narrow or so wide that the score says little about the data."""


class DoubtfulTestWarning(UserWarning):
    """These rows have no valid test, or one whose level cannot be trusted."""


def require_finite_sums(total: float) -> None:
    if not math.isfinite(total):
        raise UndefinedError("the kernel's values overflow float64; rescale the data")
