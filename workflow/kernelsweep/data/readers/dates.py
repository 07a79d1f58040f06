"""Recognising dates, and turning them into days when a user asks for them."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[ap]m)?\s?(?:z|utc|gmt|[-+]\d\d:?(?:\d\d)?)?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d){1,2}",
    r"(?:19|20)\d\d(?:[-/](?:0[1-9]|1[0-2])|[- ]?q[1-4]|-?w\d\d)",
    r"\d\d?/(?:19|20)\d\d",
    r"\d{4}年\d\d?月\d\d?日",
    r"\d\d?\.? [^\W\d]{3,10}\.? (?:19|20)\d\d",
    rf"\d{{1,4}}(?:st|nd|rd|th)?[- /]?{_MONTH}(?:,?[- /]?\d{{2,4}})?",
    rf"{_MONTH}[- /]?\d{{1,4}}(?:st|nd|rd|th)?(?:,?[- /]\d{{2,4}})?",
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_DATE = re.compile(rf"(?:{_WEEKDAY})?(?:{'|'.join(_DAYS)})(?:,?[ t]{_TIME})?|{_TIME}", re.I)


def are_dates(texts: Sequence[str]) -> bool:
    """Whether most of the first texts are dates or times of day."""
    sample = texts[:100]
    return 2 * sum(_DATE.fullmatch(text) is not None for text in sample) > len(sample)


def are_compact_dates(whole_numbers: NDArray[np.float64]) -> bool:
    """Whether every number is a date written like 20240131."""
    if whole_numbers.min() < 19000101 or whole_numbers.max() > 20991231:
        return False
    month, day = np.divmod(whole_numbers % 10_000, 100)
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def days_since_1970(texts: Sequence[str]) -> NDArray[np.float64] | None:
    """None unless all the texts read in exactly one way, day first or month first."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    with warnings.catch_warnings(action="ignore"):
        guesses = {guess_datetime_format(texts[0], dayfirst=first) for first in (False, True)}
    formats = {guess for guess in guesses if guess and not re.match("%Y.?%d", guess)}
    readings: list[NDArray[np.float64]] = []
    for form in ("ISO8601", *formats):
        times = pd.to_datetime(list(texts), format=form, errors="coerce", utc=True)
        days = np.asarray((times - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1))
        if not times.hasnans and not any(np.array_equal(days, other) for other in readings):
            readings.append(days)
    return readings[0] if len(readings) == 1 else None
