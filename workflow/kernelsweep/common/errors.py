"""The two refusals that callers tell apart from bad input."""


class UndefinedError(ValueError):
    """The data are valid, but have no such score or test. Tables keep the reason as a note."""


class NotEnoughMemoryError(ValueError):
    """A fact about the machine and not about the data, so it is never stored as a result."""
