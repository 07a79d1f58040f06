"""What messages share. No artifact's name covers this module, so editing it recomputes nothing."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


def suggest(given: object, valid: Iterable[str]) -> str:
    """Point from a name that does not exist to the nearest one that does."""
    names = list(valid)
    nearest = get_close_matches(str(given).lower(), names, n=1, cutoff=0.5)
    choices = f"choose from {', '.join(names)}" if names else "there is none to choose from"
    return f"did you mean '{nearest[0]}'?" if nearest else choices


def require_choice(what: str, given: object, valid: Collection[str]) -> None:
    if not isinstance(given, str) or given not in valid:
        raise ValueError(f"unknown {what} {given!r}; {suggest(given, valid)}")


def as_duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def as_size(size: float) -> str:
    for unit, length in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if size >= length:
            return f"{size / length:,.1f} {unit}"
    return f"{size / 1e3:,.0f} kB"


def listing(texts: Iterable[str], most: int = 12) -> str:
    """The first few texts, quoted for a message."""
    every = list(texts)
    shown = ", ".join(repr(text if len(text) <= 60 else f"{text[:57]}...") for text in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"
